/*
 * The fixture on a network that a test can break. In the guest that is the veth pair. On tcp it is
 * three namespaces: the client's, which the test is in, a router's, and the server's. The addresses
 * are the same in both, and nothing leads anywhere else.
 */
#ifndef TESTS_SUPPORT_NETWORK_H
#define TESTS_SUPPORT_NETWORK_H

#include "node.h"

enum host {
	CLIENT_HOST,
	ROUTER,
	SERVER_HOST
};

/* Leaves the server listening. */
void network_open(void);
void network_close(void);

extern const struct fixture network_fixture;

/*
 * On tcp: gives each host a second link to the router, v2 for the client and v3 for the server, and
 * the Multipath TCP settings of docs/tcp.md.
 */
void add_second_path(void);

void lose_packets_from(const struct node *node);
void mend_network(void);

/* In the guest: delays both directions, until the network is mended. */
void delay_packets(uint32_t milliseconds);

/* On tcp: moves the calling thread, and so the sockets and the commands that it starts. */
void move_to(enum host host);

/* On tcp: runs a shell command in the router's namespace. */
void at_router(const char *command);

#endif
