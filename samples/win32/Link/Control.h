// The TCP connection over which the programs agree on a transfer, and compare its result.
#pragma once

#include "link.h"

// The fields are in the order of the host, since both ends are little-endian.
struct Message {
	UINT8 version : 4;
	UINT32 port : 16; // of the ND listener
	UINT16 spare : 1;
	UINT64 value; // the file's size, and later its checksum
};
C_ASSERT(sizeof(Message) == 24);

class Control
{
public:
	Control() = default;
	~Control();
	Control(const Control &) = delete;
	Control &operator=(const Control &) = delete;

	// Prints the address on which it listens.
	void Accept(_In_z_ LPCSTR host, _In_z_ LPCSTR port);
	void Connect(_In_z_ LPCWSTR host, _In_z_ LPCWSTR port);

	void Send(UINT64 value, USHORT port = 0);
	Message Receive();

	SOCKADDR_IN LocalAddress() const;
	SOCKADDR_IN PeerAddress() const;

private:
	void Watch();

	Request m_request;
	CompletionPort m_port;
	SOCKET m_socket = INVALID_SOCKET;
	SOCKET m_listener = INVALID_SOCKET;
};
