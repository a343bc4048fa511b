/* Addresses as people type and read them. */
#ifndef SAMPLES_ADDRESS_H
#define SAMPLES_ADDRESS_H

#include "tool.h"

union address {
	struct sockaddr_in6 v6;
	struct sockaddr_in v4;
	struct sockaddr any;
};

struct address_text {
	char text[96];
};

/* HOST, HOST:PORT, an IPv6 address, or [IPv6]:PORT. Of a name's addresses, IPv4 goes first. */
union address address_parse(const char *text, uint16_t default_port);

uint16_t address_port(const union address *address);

/* Whether it is 0.0.0.0 or ::. */
bool address_is_wildcard(const union address *address);

/* The family and the port stay. */
void address_make_loopback(union address *address);

/* The port is left out if it is 0. */
struct address_text address_format(const union address *address);

/* The list is that of NdQueryAddressList, and the caller frees it. */
SOCKET_ADDRESS_LIST *address_list(DWORD flags);
union address address_at(const SOCKET_ADDRESS_LIST *list, int index);

/* A whole decimal number within the bounds, with spaces around it allowed. */
bool number_parse(const char *text, uint32_t least, uint32_t most, uint32_t *number);

/* Cuts the spaces off both ends, in place. */
char *text_trim(char *text);

#endif
