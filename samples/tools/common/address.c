#include "address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <net/if.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>

char *text_trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

bool number_parse(const char *text, uint32_t least, uint32_t most, uint32_t *number)
{
	char *end;

	text += strspn(text, " \t");
	if (!isdigit((unsigned char)*text))
		return false;

	const unsigned long long value = strtoull(text, &end, 10);
	*number = (uint32_t)value;
	return !end[strspn(end, " \t\r\n")] && value >= least && value <= most;
}

/* Leaves the host in *host, and the port or NULL in *port. */
static bool split(char **host, char **port)
{
	char *colon = strchr(*host, ':');

	if (**host == '[') {
		char *bracket = strchr(++*host, ']');

		if (!bracket || (bracket[1] && bracket[1] != ':'))
			return false;
		*bracket = '\0';
		colon = bracket[1] ? bracket + 1 : NULL;
	} else if (colon != strrchr(*host, ':')) {
		colon = NULL;
	}
	*port = colon ? colon + 1 : NULL;
	if (colon)
		*colon = '\0';
	return **host;
}

static union address look_up(const char *host)
{
	/* Text that cannot be a name is not worth a question to a name server. */
	const bool is_literal = strchr(host, ':') || !host[strspn(host, "0123456789.")];
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM,
					.ai_flags = is_literal ? AI_NUMERICHOST : 0 };
	union address address = { 0 };
	struct addrinfo *found;

	/* getaddrinfo would read 10.1 as 10.0.0.1, and 010 as 8. */
	if (is_literal && !strchr(host, ':') && !inet_pton(AF_INET, host, &address.v4.sin_addr))
		tool_fail(ND_INVALID_ADDRESS, "'%s' is not an IPv4 address", host);

	const int error = getaddrinfo(host, NULL, &hints, &found);
	if (error && is_literal && strchr(host, '%') && !if_nametoindex(strchr(host, '%') + 1))
		tool_fail(ND_INVALID_ADDRESS,
			  "what follows %% in '%s' is not an interface of this host", host);
	if (error && is_literal)
		tool_fail(ND_INVALID_ADDRESS, "'%s' is not an IPv6 address", host);
	if (error)
		tool_fail(ND_INVALID_ADDRESS, "cannot look up '%s' (%s)", host,
			  gai_strerror(error));

	address = (union address){ 0 };
	for (const struct addrinfo *it = found; it && address.any.sa_family != AF_INET;
	     it = it->ai_next) {
		if (!address.any.sa_family || it->ai_family == AF_INET) {
			address = (union address){ 0 };
			memcpy(&address, it->ai_addr, it->ai_addrlen);
		}
	}
	freeaddrinfo(found);

	/* Debian gives the host's own name 127.0.1.1, which no interface has. */
	if (!is_literal && address.any.sa_family == AF_INET &&
	    ntohl(address.v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET)
		address.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	return address;
}

bool address_is_wildcard(const union address *address)
{
	if (address->any.sa_family == AF_INET)
		return address->v4.sin_addr.s_addr == INADDR_ANY;
	return address->any.sa_family == AF_INET6 &&
	       IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr);
}

void address_make_loopback(union address *address)
{
	if (address->any.sa_family == AF_INET)
		address->v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	else
		address->v6.sin6_addr = in6addr_loopback;
}

union address address_parse(const char *text, uint16_t default_port)
{
	char copy[NI_MAXHOST];
	uint32_t port = default_port;
	char *port_text;

	const bool fits = (size_t)snprintf(copy, sizeof(copy), "%s", text) < sizeof(copy);
	char *host = text_trim(copy);
	if (!fits || !split(&host, &port_text))
		tool_fail(ND_INVALID_ADDRESS, "'%.200s' is not HOST, HOST:PORT or [IPv6]:PORT",
			  text);
	if (port_text && !number_parse(port_text, 0, UINT16_MAX, &port))
		tool_fail(ND_INVALID_ADDRESS, "'%s' is not a port from 0 to 65535", port_text);

	union address address = look_up(host);
	/* That is no mistake yet, since the library finds the interface of a local address. */
	if (address.any.sa_family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&address.v6.sin6_addr) &&
	    !address.v6.sin6_scope_id)
		tool_hint(ND_INVALID_ADDRESS,
			  "a link-local address needs its %%interface, as in %s%%eth0", host);
	/* Both families keep the port in the same place. */
	address.v4.sin_port = htons((uint16_t)port);
	return address;
}

uint16_t address_port(const union address *address)
{
	return ntohs(address->v4.sin_port);
}

struct address_text address_format(const union address *address)
{
	char host[INET6_ADDRSTRLEN + IF_NAMESIZE] = "?";
	struct address_text out;

	getnameinfo(&address->any, sizeof(*address), host, sizeof(host), NULL, 0, NI_NUMERICHOST);
	if (!address_port(address))
		snprintf(out.text, sizeof(out.text), "%s", host);
	else if (address->any.sa_family == AF_INET6)
		snprintf(out.text, sizeof(out.text), "[%s]:%u", host, address_port(address));
	else
		snprintf(out.text, sizeof(out.text), "%s:%u", host, address_port(address));
	return out;
}

/* Addresses can come between asking for the size and asking for the list. */
SOCKET_ADDRESS_LIST *address_list(DWORD flags)
{
	SIZE_T size = sizeof(SOCKET_ADDRESS_LIST);

	for (;;) {
		SOCKET_ADDRESS_LIST *list = tool_alloc(size);
		const HRESULT status = NdQueryAddressList(flags, list, &size);

		if (status == ND_SUCCESS)
			return list;
		free(list);
		if (status != ND_BUFFER_OVERFLOW)
			tool_fail(status, "cannot list the addresses");
	}
}

union address address_at(const SOCKET_ADDRESS_LIST *list, int index)
{
	const SOCKET_ADDRESS *entries =
		(const void *)((const char *)list + offsetof(SOCKET_ADDRESS_LIST, Address));
	union address address = { 0 };

	memcpy(&address, entries[index].lpSockaddr, (size_t)entries[index].iSockaddrLength);
	return address;
}
