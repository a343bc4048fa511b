#include "stdafx.h"

#include "control.h"

#include <memory>

static const UINT8 Version = 1;

static SOCKADDR_IN AddressOf(SOCKET end, bool ofPeer)
{
	SOCKADDR_IN result = {};
	SOCKADDR *const address = reinterpret_cast<SOCKADDR *>(&result);
	int size = sizeof(result);

	CheckWin32((ofPeer ? getpeername(end, address, &size) : getsockname(end, address, &size)) ==
			   0,
		   L"Reading a socket's address");
	return result;
}

Control::~Control()
{
	closesocket(m_socket);
	closesocket(m_listener);
}

void Control::Accept(LPCSTR host, LPCSTR port)
{
	SOCKADDR_IN local = {};

	local.sin_family = AF_INET;
	local.sin_port = htons(static_cast<USHORT>(strtoul(port, nullptr, 10)));
	Check(InetPtonA(AF_INET, host, &local.sin_addr) == 1 ? S_OK : E_INVALIDARG,
	      L"Reading the address");
	m_listener = WSASocket(AF_INET, SOCK_STREAM, IPPROTO_TCP, nullptr, 0, WSA_FLAG_OVERLAPPED);
	CheckWin32(bind(m_listener, reinterpret_cast<SOCKADDR *>(&local), sizeof(local)) == 0,
		   L"bind");
	CheckWin32(listen(m_listener, 1) == 0, L"listen");
	printf("Listening on %s %u\n", host, ntohs(AddressOf(m_listener, false).sin_port));
	fflush(stdout);
	m_socket = accept(m_listener, nullptr, nullptr);
	Watch();
}

void Control::Connect(LPCWSTR host, LPCWSTR port)
{
	ADDRINFOW hints = {};
	ADDRINFOW *found;

	hints.ai_family = AF_INET;
	hints.ai_socktype = SOCK_STREAM;
	CheckWin32(GetAddrInfo(host, port, &hints, &found) == 0, L"GetAddrInfo");

	const std::unique_ptr<ADDRINFOW, decltype(&FreeAddrInfoW)> owner(found, FreeAddrInfoW);
	m_socket = WSASocket(AF_INET, SOCK_STREAM, IPPROTO_TCP, nullptr, 0, WSA_FLAG_OVERLAPPED);
	CheckWin32(connect(m_socket, found->ai_addr, static_cast<int>(found->ai_addrlen)) == 0,
		   L"connect");
	Watch();
}

void Control::Watch()
{
	CheckWin32(m_socket != INVALID_SOCKET, L"accept");
	m_port.Watch(reinterpret_cast<HANDLE>(m_socket));
}

void Control::Send(UINT64 value, USHORT port)
{
	Message message;

	ZeroMemory(&message, sizeof(message));
	message.version = Version;
	message.port = port;
	message.value = value;
	CheckWin32(send(m_socket, reinterpret_cast<char *>(&message), sizeof(message), 0) ==
			   sizeof(message),
		   L"send");
}

Message Control::Receive()
{
	Message message = {};
	WSABUF rest = { sizeof(message), reinterpret_cast<char *>(&message) };

	while (rest.len) {
		DWORD flags = 0;
		DWORD bytes;

		if (WSARecv(m_socket, &rest, 1, nullptr, &flags, &m_request, nullptr) != 0) {
			CheckWin32(WSAGetLastError() == WSA_IO_PENDING, L"WSARecv");
			m_request.Wait();
		}
		CheckWin32(WSAGetOverlappedResult(m_socket, &m_request, &bytes, FALSE, &flags),
			   L"WSARecv");
		Check(bytes ? S_OK : HRESULT_FROM_WIN32(ERROR_HANDLE_EOF),
		      L"Hearing from the peer");
		rest.buf += bytes;
		rest.len -= bytes;
	}
	Check(message.version == Version ? S_OK : E_UNEXPECTED, L"Agreeing on a version");
	return message;
}

SOCKADDR_IN Control::LocalAddress() const
{
	return AddressOf(m_socket, false);
}

SOCKADDR_IN Control::PeerAddress() const
{
	return AddressOf(m_socket, true);
}
