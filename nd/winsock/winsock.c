/* The Winsock calls that libc lacks. They are here because the core knows addresses and routes. */
#include "compat/win32/error.h"
#include "compat/win32/text.h"
#include "include/win32/ndkit/sockets.h"
#include "nd/winsock/io_queue.h"
#include "nd/winsock/socket_calls.h"
#include "nd/winsock/socket_io.h"
#include "wv/core/common/address.h"
#include "wv/core/common/route.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define HIGHEST_VERSION MAKEWORD(2, 2)
#define DIGITS "0123456789"

static atomic_uint startups;

/* Clearing errno is what tells WSAGetLastError that no call of libc has failed since. */
void WSASetLastError(int error)
{
	SetLastError((DWORD)error);
	errno = 0;
}

int WSAGetLastError(void)
{
	const DWORD error = socket_error_from_errno(errno);

	return (int)(error ? error : GetLastError());
}

static int socket_result(int error)
{
	if (error)
		WSASetLastError(error);
	return error ? SOCKET_ERROR : 0;
}

int WSAStartup(WORD version, WSADATA *data)
{
	const BYTE major = MIN(LOBYTE(version), LOBYTE(HIGHEST_VERSION));
	const BYTE minor = HIBYTE(version);

	if (!data)
		return WSAEFAULT;
	/* The highest minor version equals its major version: 1.1 and 2.2. */
	*data = (WSADATA){ .wVersion = MAKEWORD(major, major < LOBYTE(version) ? major
									       : MIN(minor, major)),
			   .wHighVersion = HIGHEST_VERSION,
			   .szDescription = "libnetdirect",
			   .szSystemStatus = "Running" };
	if (!major)
		return WSAVERNOTSUPPORTED;
	startups++;
	return 0;
}

int WSACleanup(void)
{
	unsigned int count = startups;

	while (count && !atomic_compare_exchange_weak(&startups, &count, count - 1))
		continue;
	return socket_result(count ? 0 : WSANOTINITIALISED);
}

static bool is_socket(SOCKET descriptor)
{
	struct stat facts;

	return !fstat(descriptor, &facts) && S_ISSOCK(facts.st_mode);
}

int closesocket(SOCKET descriptor)
{
	if (!is_socket(descriptor))
		return socket_result(WSAENOTSOCK);
	io_queue_cancel(descriptor, NULL);
	ov_file_forget_socket(descriptor);
	socket_interrupt_calls(descriptor);
	close(descriptor);
	return 0;
}

/*
 * Cuts `mark` and the number after it off the end of `text`. *number is 0 if there is no mark.
 * Returns false if the number is malformed or above `maximum`.
 */
static bool cut_number(char *text, char mark, uint32_t maximum, uint32_t *number)
{
	char *found = strchr(text, mark);

	*number = 0;
	if (!found)
		return true;
	*found++ = '\0';

	const unsigned long long value = strtoull(found, NULL, 10);
	*number = (uint32_t)value;
	return *found && !found[strspn(found, DIGITS)] && value <= maximum;
}

static bool parse_v4(char *text, union wv_address *address, uint32_t *port)
{
	/* inet_aton takes the short and octal forms, as Windows does, but stops at a space. */
	return !strpbrk(text, " \t\n\v\f\r") && cut_number(text, ':', UINT16_MAX, port) &&
	       inet_aton(text, &address->v4.sin_addr);
}

static bool parse_v6(char *text, union wv_address *address, uint32_t *port)
{
	if (*text == '[') {
		char *rest = strchr(++text, ']');

		if (!rest)
			return false;
		*rest++ = '\0';
		if (!cut_number(rest, ':', UINT16_MAX, port) || *rest)
			return false;
	}
	return cut_number(text, '%', UINT32_MAX, &address->v6.sin6_scope_id) &&
	       inet_pton(AF_INET6, text, &address->v6.sin6_addr) == 1;
}

/* This function frees `text`, which may be NULL. */
static int parse_address(char *text, INT family, SOCKADDR *out, INT *size)
{
	union wv_address address = { 0 };
	uint32_t port = 0;
	const bool valid = text && ((family == AF_INET && parse_v4(text, &address, &port)) ||
				    (family == AF_INET6 && parse_v6(text, &address, &port)));

	free(text);
	if (!size)
		return WSAEFAULT;
	if (!valid)
		return WSAEINVAL;
	address.any.sa_family = (sa_family_t)family;
	wv_address_set_port(&address, (uint16_t)port);

	const INT room = out ? *size : 0;
	*size = (INT)wv_address_size(&address);
	if (!out || room < *size)
		return WSAEFAULT;
	memcpy(out, &address, (size_t)*size);
	return 0;
}

INT WSAStringToAddressA(LPCSTR text, INT family, const void *protocol, SOCKADDR *address, INT *size)
{
	(void)protocol;
	return socket_result(parse_address(text ? strdup(text) : NULL, family, address, size));
}

INT WSAStringToAddressW(LPCWSTR text, INT family, const void *protocol, SOCKADDR *address,
			INT *size)
{
	(void)protocol;
	return socket_result(parse_address(text_narrow(text), family, address, size));
}

/*
 * wv_address_import drops a needless scope and unmaps an IPv4-mapped address. Winsock keeps both as
 * they are.
 */
static enum wv_cause import_unchanged(union wv_address *address, const SOCKADDR *given, DWORD size)
{
	const enum wv_cause cause = wv_address_import(address, given, size);

	if (!cause && given->sa_family == AF_INET6)
		memcpy(address, given, sizeof(address->v6));
	return cause;
}

static int print_address(const SOCKADDR *given, DWORD size, bool wide, void *buffer, DWORD *length)
{
	union wv_address address;

	if (!length)
		return WSAEFAULT;
	if (import_unchanged(&address, given, size))
		return WSAEINVAL;

	struct wv_address_text printed = wv_address_text(&address);
	const struct text text = { .bytes = printed.text, .length = strlen(printed.text) };
	const bool fits = buffer && text.length < *length;
	*length = (DWORD)text.length + 1;
	if (fits)
		text_store(&text, wide, buffer, text.length, true);
	return fits ? 0 : WSAEFAULT;
}

INT WSAAddressToStringA(const SOCKADDR *address, DWORD size, const void *protocol, LPSTR text,
			DWORD *length)
{
	(void)protocol;
	return socket_result(print_address(address, size, false, text, length));
}

INT WSAAddressToStringW(const SOCKADDR *address, DWORD size, const void *protocol, LPWSTR text,
			DWORD *length)
{
	(void)protocol;
	return socket_result(print_address(address, size, true, text, length));
}

static int query_route(const void *input, DWORD input_size, void *output, DWORD output_size,
		       DWORD *returned)
{
	union wv_address remote;
	union wv_address local;
	const enum wv_cause cause = import_unchanged(&remote, input, input_size);

	if (cause || !returned)
		return cause == CAUSE_INVALID_ADDRESS ? WSAEAFNOSUPPORT : WSAEFAULT;
	if (wv_host_route(&remote, &local))
		return WSAENETUNREACH;
	*returned = wv_address_size(&local);
	if (!output || output_size < *returned)
		return WSAEFAULT;
	memcpy(output, &local, *returned);
	return 0;
}

static int find_extension(const void *input, DWORD input_size, void *output, DWORD output_size,
			  DWORD *returned)
{
	if (!input || input_size < sizeof(GUID) || !output || output_size < sizeof(FARPROC) ||
	    !returned)
		return WSAEFAULT;

	const FARPROC function = socket_extension(input);
	if (!function)
		return WSAEINVAL;
	memcpy(output, &function, sizeof(function));
	*returned = sizeof(function);
	return 0;
}

int WSAIoctl(SOCKET descriptor, DWORD code, const void *input, DWORD input_size, void *output,
	     DWORD output_size, DWORD *returned, OVERLAPPED *overlapped,
	     LPWSAOVERLAPPED_COMPLETION_ROUTINE routine)
{
	if (!is_socket(descriptor))
		return socket_result(WSAENOTSOCK);
	if (code == SIO_GET_EXTENSION_FUNCTION_POINTER && !overlapped && !routine)
		return socket_result(
			find_extension(input, input_size, output, output_size, returned));
	if (code != SIO_ROUTING_INTERFACE_QUERY || overlapped || routine)
		return socket_result(WSAEOPNOTSUPP);
	return socket_result(query_route(input, input_size, output, output_size, returned));
}
