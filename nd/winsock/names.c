/* Winsock's forms of inet_pton, inet_ntop and getaddrinfo. */
#include "compat/win32/error.h"
#include "compat/win32/text.h"
#include "include/win32/ndkit/sockets.h"

#include <arpa/inet.h>
#include <stdlib.h>

INT InetPtonA(INT family, LPCSTR text, void *address)
{
	const int result = text && address ? inet_pton(family, text, address) : -1;

	if (result < 0)
		SetLastError(text && address ? WSAEAFNOSUPPORT : WSAEFAULT);
	return result;
}

INT InetPtonW(INT family, LPCWSTR text, void *address)
{
	char *narrow = text_narrow(text);
	const INT result = InetPtonA(family, narrow, address);

	free(narrow);
	return result;
}

LPCSTR InetNtopA(INT family, const void *address, LPSTR text, size_t size)
{
	const char *result =
		address && text ? inet_ntop(family, address, text, saturate_u32(size)) : NULL;

	if (!result)
		SetLastError(family == AF_INET || family == AF_INET6 ? ERROR_INVALID_PARAMETER
								     : WSAEAFNOSUPPORT);
	return result;
}

LPCWSTR InetNtopW(INT family, const void *address, LPWSTR text, size_t size)
{
	char narrow[INET6_ADDRSTRLEN];

	if (!InetNtopA(family, address, narrow, text ? MIN(size, sizeof(narrow)) : 0))
		return NULL;
	text_widen_into(text, size, narrow, strlen(narrow) + 1);
	return text;
}

static INT error_of_lookup(int result)
{
	switch (result) {
	case 0:
		return 0;
	case EAI_NONAME:
	case EAI_NODATA:
	case EAI_ADDRFAMILY:
		return WSAHOST_NOT_FOUND;
	case EAI_AGAIN:
		return WSATRY_AGAIN;
	case EAI_SERVICE:
		return WSATYPE_NOT_FOUND;
	case EAI_FAMILY:
		return WSAEAFNOSUPPORT;
	case EAI_SOCKTYPE:
		return WSAESOCKTNOSUPPORT;
	case EAI_BADFLAGS:
		return WSAEINVAL;
	case EAI_MEMORY:
		return WSA_NOT_ENOUGH_MEMORY;
	default:
		return WSANO_RECOVERY;
	}
}

INT GetAddrInfoA(LPCSTR node, LPCSTR service, const ADDRINFOA *hints, ADDRINFOA **list)
{
	*list = NULL;

	const INT error = error_of_lookup(getaddrinfo(node, service, hints, list));
	SetLastError((DWORD)error);
	return error;
}

void FreeAddrInfoA(ADDRINFOA *list)
{
	if (list)
		freeaddrinfo(list);
}

/* Each entry of a wide list is one block. */
struct wide_entry {
	ADDRINFOW info;
	struct sockaddr_storage address;
	WCHAR name[];
};

static ADDRINFOW *widen_entry(const ADDRINFOA *narrow)
{
	const size_t name_size = narrow->ai_canonname ? strlen(narrow->ai_canonname) + 1 : 0;
	struct wide_entry *entry = malloc(sizeof(*entry) + name_size * sizeof(WCHAR));

	if (!entry)
		return NULL;
	entry->info = (ADDRINFOW){ .ai_flags = narrow->ai_flags,
				   .ai_family = narrow->ai_family,
				   .ai_socktype = narrow->ai_socktype,
				   .ai_protocol = narrow->ai_protocol,
				   .ai_addrlen = narrow->ai_addrlen,
				   .ai_canonname = name_size ? entry->name : NULL,
				   .ai_addr = (SOCKADDR *)&entry->address };
	memcpy(&entry->address, narrow->ai_addr, narrow->ai_addrlen);
	if (name_size)
		text_widen_into(entry->name, name_size, narrow->ai_canonname, name_size);
	return &entry->info;
}

static INT widen_list(const ADDRINFOA *narrow, ADDRINFOW **list)
{
	for (ADDRINFOW **end = list; narrow; narrow = narrow->ai_next, end = &(*end)->ai_next) {
		*end = widen_entry(narrow);
		if (!*end) {
			FreeAddrInfoW(*list);
			*list = NULL;
			return WSA_NOT_ENOUGH_MEMORY;
		}
	}
	return 0;
}

INT GetAddrInfoW(LPCWSTR node, LPCWSTR service, const ADDRINFOW *hints, ADDRINFOW **list)
{
	const ADDRINFOW given = hints ? *hints : (ADDRINFOW){ 0 };
	const ADDRINFOA narrow_hints = { .ai_flags = given.ai_flags,
					 .ai_family = given.ai_family,
					 .ai_socktype = given.ai_socktype,
					 .ai_protocol = given.ai_protocol };
	char *narrow_node = text_narrow(node);
	char *narrow_service = text_narrow(service);
	ADDRINFOA *narrow = NULL;
	INT error = WSA_NOT_ENOUGH_MEMORY;

	*list = NULL;
	if (!node == !narrow_node && !service == !narrow_service)
		error = GetAddrInfoA(narrow_node, narrow_service, &narrow_hints, &narrow);
	if (!error)
		error = widen_list(narrow, list);
	FreeAddrInfoA(narrow);
	free(narrow_node);
	free(narrow_service);
	SetLastError((DWORD)error);
	return error;
}

void FreeAddrInfoW(ADDRINFOW *list)
{
	while (list) {
		ADDRINFOW *next = list->ai_next;

		free(list);
		list = next;
	}
}
