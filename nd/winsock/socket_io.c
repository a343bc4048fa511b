/* WSASend, WSARecv, AcceptEx and ConnectEx, and what each does when its socket is ready. */
#include "nd/winsock/socket_io.h"

#include "include/win32/ndkit/io.h"
#include "include/win32/ndkit/socket_calls.h"
#include "include/win32/ndkit/socket_io.h"
#include "nd/winsock/io_queue.h"
#include "nd/winsock/socket_calls.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>

/* AcceptEx is given this many bytes more than each address needs. */
#define ADDRESS_MARGIN 16

static struct socket_request *create_request(SOCKET descriptor, const WSABUF *buffers, DWORD count)
{
	struct socket_request *request = calloc(1, sizeof(*request) + count * sizeof(struct iovec));

	if (!request)
		return NULL;
	request->descriptor = descriptor;
	request->message = (struct msghdr){ .msg_iov = request->pieces, .msg_iovlen = count };
	for (DWORD i = 0; i < count; i++)
		request->pieces[i] = (struct iovec){ buffers[i].buf, buffers[i].len };
	return request;
}

/* Drops `size` bytes from the front of the message, and returns whether any remain. */
static bool skip_bytes(struct msghdr *message, size_t size)
{
	for (; message->msg_iovlen && size >= message->msg_iov->iov_len; message->msg_iovlen--)
		size -= message->msg_iov++->iov_len;
	if (!message->msg_iovlen)
		return false;
	message->msg_iov->iov_base = (char *)message->msg_iov->iov_base + size;
	message->msg_iov->iov_len -= size;
	return true;
}

static int attempt_send(struct socket_request *request)
{
	ssize_t sent;

	do {
		sent = sendmsg(request->descriptor, &request->message,
			       request->flags | MSG_DONTWAIT | MSG_NOSIGNAL);
		if (sent < 0)
			return errno;
		request->done += (DWORD)sent;
	} while (skip_bytes(&request->message, (size_t)sent));
	return 0;
}

static int attempt_receive(struct socket_request *request)
{
	const int flags = (request->flags & ~MSG_WAITALL) | MSG_DONTWAIT;
	ssize_t received;
	char byte;

	/* Programs post a receive of no bytes to learn when data has come. */
	if (!skip_bytes(&request->message, 0))
		return recv(request->descriptor, &byte, 1, flags | MSG_PEEK) < 0 ? errno : 0;
	do {
		received = recvmsg(request->descriptor, &request->message, flags);
		if (received < 0)
			return errno;
		request->done += (DWORD)received;
	} while (received && request->flags & MSG_WAITALL &&
		 skip_bytes(&request->message, (size_t)received));
	return request->message.msg_flags & MSG_TRUNC ? EMSGSIZE : 0;
}

static DWORD transfer_now(struct socket_request *request, DWORD *done)
{
	const ssize_t result =
		request->is_output
			? netdirect_sendmsg(request->descriptor, &request->message, request->flags)
			: netdirect_recvmsg(request->descriptor, &request->message, request->flags);
	const bool was_cut = request->message.msg_flags & MSG_TRUNC;

	free(request);
	if (result < 0)
		return GetLastError();
	if (done)
		*done = (DWORD)result;
	return was_cut ? WSAEMSGSIZE : 0;
}

static DWORD start_transfer(SOCKET descriptor, bool is_output, const WSABUF *buffers, DWORD count,
			    DWORD flags, DWORD *done, OVERLAPPED *overlapped)
{
	if (count && !buffers)
		return WSAEFAULT;

	struct socket_request *request =
		count <= IOV_MAX ? create_request(descriptor, buffers, count) : NULL;
	if (!request)
		return WSAENOBUFS;
	request->attempt = is_output ? attempt_send : attempt_receive;
	request->is_output = is_output;
	request->flags = (int)flags;
	return overlapped ? io_queue_submit(request, overlapped, done)
			  : transfer_now(request, done);
}

static int socket_result(DWORD error)
{
	SetLastError(error);
	return error ? SOCKET_ERROR : 0;
}

int WSASend(SOCKET descriptor, const WSABUF *buffers, DWORD count, DWORD *sent, DWORD flags,
	    OVERLAPPED *overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine)
{
	return socket_result(routine ? WSAEOPNOTSUPP
				     : start_transfer(descriptor, true, buffers, count, flags, sent,
						      overlapped));
}

int WSARecv(SOCKET descriptor, const WSABUF *buffers, DWORD count, DWORD *received, DWORD *flags,
	    OVERLAPPED *overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine)
{
	if (!flags || routine)
		return socket_result(flags ? WSAEOPNOTSUPP : WSAEFAULT);

	/*
	 * Once the request is pending, another thread may have freed all that the arguments point
	 * to.
	 */
	const DWORD given = *flags;
	*flags = 0;
	return socket_result(
		start_transfer(descriptor, false, buffers, count, given, received, overlapped));
}

BOOL WSAGetOverlappedResult(SOCKET descriptor, OVERLAPPED *overlapped, DWORD *bytes, BOOL wait,
			    DWORD *flags)
{
	if (!overlapped)
		return win32_result(WSAEFAULT);
	if (flags)
		*flags = 0;
	if (GetOverlappedResult((HANDLE)(intptr_t)descriptor, overlapped, bytes, wait))
		return TRUE;
	return GetLastError() != ERROR_IO_INCOMPLETE &&
	       win32_result(io_queue_error((HRESULT)overlapped->Internal));
}

BOOL CancelIoEx(HANDLE handle, OVERLAPPED *overlapped)
{
	if ((uintptr_t)handle < LOWEST_HANDLE)
		return win32_result(io_queue_cancel((int)(uintptr_t)handle, overlapped)
					    ? ERROR_SUCCESS
					    : ERROR_NOT_FOUND);

	/* A disk file never has a request pending, and those of an ND file are its objects'. */
	struct ov_file *file = ov_file_get(handle);
	if (file)
		ov_file_put(file);
	return win32_result(file ? ERROR_NOT_SUPPORTED : ERROR_NOT_FOUND);
}

/* accept and connect take no MSG_DONTWAIT. This returns the flags to restore. */
static int stop_blocking(int descriptor)
{
	const int flags = fcntl(descriptor, F_GETFL);

	fcntl(descriptor, F_SETFL, flags | O_NONBLOCK);
	return flags;
}

/* An address of AcceptEx stands at the first aligned byte of its part of the buffer. */
static SOCKADDR *address_at(void *buffer, size_t offset)
{
	return (SOCKADDR *)roundup((uintptr_t)buffer + offset, _Alignof(struct sockaddr_storage));
}

static int store_addresses(const struct socket_request *request, int connection)
{
	void *buffer = request->pieces[0].iov_base;
	const size_t data_size = request->pieces[0].iov_len;
	socklen_t local_room = request->local_size - ADDRESS_MARGIN;
	socklen_t remote_room = request->remote_size - ADDRESS_MARGIN;

	if (request->local_size &&
	    getsockname(connection, address_at(buffer, data_size), &local_room))
		return errno;
	return getpeername(connection, address_at(buffer, data_size + request->local_size),
			   &remote_room)
		       ? ECONNRESET
		       : 0;
}

static int attempt_accept(struct socket_request *request)
{
	const int flags = stop_blocking(request->descriptor);
	const int connection =
		accept4(request->descriptor, NULL, NULL,
			SOCK_CLOEXEC | (fcntl(request->accepted, F_GETFL) & O_NONBLOCK));
	int error = errno;

	fcntl(request->descriptor, F_SETFL, flags);
	if (connection < 0)
		return error;
	error = store_addresses(request, connection);
	if (!error)
		error = ov_file_replace_socket(request->accepted, connection);
	close(connection);
	if (error || !request->pieces[0].iov_len)
		return error;
	request->descriptor = request->accepted;
	request->attempt = attempt_receive;
	return attempt_receive(request);
}

BOOL AcceptEx(SOCKET listener, SOCKET accepted, void *buffer, DWORD data_size, DWORD local_size,
	      DWORD remote_size, DWORD *received, OVERLAPPED *overlapped)
{
	struct sockaddr_storage address;
	socklen_t size = sizeof(address);

	if (getsockname(accepted, (SOCKADDR *)&address, &size))
		return win32_result(WSAENOTSOCK);
	if (!overlapped)
		return win32_result(ERROR_INVALID_PARAMETER);
	if (!buffer || (local_size && local_size < size + ADDRESS_MARGIN) ||
	    remote_size < size + ADDRESS_MARGIN)
		return win32_result(WSAEFAULT);

	struct socket_request *request =
		create_request(listener, &(WSABUF){ data_size, buffer }, 1);
	if (!request)
		return win32_result(WSAENOBUFS);
	request->attempt = attempt_accept;
	request->is_accept = true;
	request->accepted = accepted;
	request->local_size = local_size;
	request->remote_size = remote_size;
	return win32_result(io_queue_submit(request, overlapped, received));
}

static void give_address(SOCKADDR *address, SOCKADDR **output, INT *length)
{
	if (!output || !length)
		return;
	*output = address;
	*length = address->sa_family == AF_INET6 ? sizeof(SOCKADDR_IN6) : sizeof(SOCKADDR_IN);
}

void GetAcceptExSockaddrs(void *buffer, DWORD data_size, DWORD local_size, DWORD remote_size,
			  SOCKADDR **local, INT *local_length, SOCKADDR **remote,
			  INT *remote_length)
{
	(void)remote_size;
	if (local_size)
		give_address(address_at(buffer, data_size), local, local_length);
	give_address(address_at(buffer, (size_t)data_size + local_size), remote, remote_length);
}

static int attempt_end_of_connect(struct socket_request *request)
{
	struct pollfd state = { .fd = request->descriptor, .events = POLLOUT };
	int error = 0;
	socklen_t size = sizeof(error);

	if (poll(&state, 1, 0) <= 0)
		return EAGAIN;
	if (getsockopt(request->descriptor, SOL_SOCKET, SO_ERROR, &error, &size))
		return errno;
	request->attempt = attempt_send;
	return error ? error : attempt_send(request);
}

/* Even a refusal over loopback, which Linux knows at once, must arrive as a completion. */
static int attempt_start_of_connect(struct socket_request *request)
{
	const int flags = stop_blocking(request->descriptor);
	const int error = connect(request->descriptor, request->message.msg_name,
				  request->message.msg_namelen)
				  ? errno
				  : EINPROGRESS;

	fcntl(request->descriptor, F_SETFL, flags);
	request->message.msg_name = NULL;
	request->message.msg_namelen = 0;
	request->attempt = attempt_end_of_connect;
	return error == EINPROGRESS ? EAGAIN : error;
}

static BOOL connect_overlapped(SOCKET descriptor, const SOCKADDR *address, int size, void *data,
			       DWORD data_size, DWORD *sent, OVERLAPPED *overlapped)
{
	if (!overlapped)
		return win32_result(ERROR_INVALID_PARAMETER);

	struct socket_request *request =
		create_request(descriptor, &(WSABUF){ data ? data_size : 0, data }, 1);
	if (!request)
		return win32_result(WSAENOBUFS);
	request->attempt = attempt_start_of_connect;
	request->is_output = true;
	request->needs_empty_queue = true;
	request->message.msg_name = (void *)address;
	request->message.msg_namelen = (socklen_t)size;
	return win32_result(io_queue_submit(request, overlapped, sent));
}

FARPROC socket_extension(const GUID *id)
{
	static const struct {
		GUID id;
		FARPROC function;
	} extensions[] = {
		{ WSAID_ACCEPTEX, (FARPROC)AcceptEx },
		{ WSAID_GETACCEPTEXSOCKADDRS, (FARPROC)GetAcceptExSockaddrs },
		{ WSAID_CONNECTEX, (FARPROC)connect_overlapped },
	};

	for (size_t i = 0; i < ARRAY_SIZE(extensions); i++) {
		if (IsEqualGUID(id, &extensions[i].id))
			return extensions[i].function;
	}
	return NULL;
}
