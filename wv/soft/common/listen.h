/*
 * The software device's bound addresses, their listeners, and its connections on either link. All
 * are under the control lock.
 */
#ifndef WV_SOFT_COMMON_LISTEN_H
#define WV_SOFT_COMMON_LISTEN_H

#include "wv/core/cm/connection.h"
#include "wv/core/loop/progress.h"

struct soft_bound_port;

/* These bits say how a failed attempt is repeated: see wv_connection_fall_back. */
enum soft_fallback {
	FALLBACK_TCP = 1 << 0,
	FALLBACK_MPA_REVISION_1 = 1 << 1,
	FALLBACK_REPEAT = 1 << 2, /* the attempt is being repeated unchanged */
};

struct soft_connection {
	struct wv_connection base;
	uint32_t fallback;		/* the active side's soft_fallback bits */
	struct soft_listener *listener; /* set only while the connection is pending */
	TAILQ_ENTRY(soft_connection) pending_entry;
};

/* A listener is the listening socket of one link. */
struct soft_listener {
	struct soft_bound_port *port;
	int socket;
	/* Takes ownership of an accepted socket. It is NULL if the link is not in use. */
	void (*on_accept)(struct soft_listener *listener, int socket);
	/* While this many requests await the program, new sockets stay in the kernel. */
	uint32_t max_waiting;
	bool is_open;
	struct wv_watch watch;
	struct wv_timer pause;
	/*
	 * These connections are accepted, but have yet to send their request. The oldest is first.
	 */
	TAILQ_HEAD(, soft_connection) pending;
	uint32_t pending_count;
};

struct soft_bound_port {
	struct wv_bound_port base;
	union wv_address address;
	struct soft_listener tcp; /* its socket claims the TCP port, even if tcp is not in use */
	struct soft_listener shm;
};

static inline struct soft_bound_port *to_soft_port(struct wv_bound_port *port)
{
	return container_of(port, struct soft_bound_port, base);
}

/* Sets whether another socket may bind the same TCP port, to connect from it. Ignores NULL. */
void soft_port_share(struct wv_bound_port *base, bool is_shared);

void soft_listener_add_pending(struct soft_listener *listener, struct soft_connection *connection);

/*
 * Closes the oldest pending connection if there are more than `limit`, so that idle sockets cannot
 * keep a real client out.
 */
void soft_listener_limit_pending(struct soft_listener *listener, uint32_t limit);

/* Does nothing unless the connection is pending. */
void soft_listener_remove_pending(struct soft_connection *connection);

/* Hands a pending connection, whose request has come, to the core, which may close it. */
void soft_listener_report_request(struct soft_connection *connection);

/*
 * Starts the attempt again: unchanged the first time, and with `fallback` the second. One failure
 * is no reason to fall back, since a listener that is just opening or closing drops requests too.
 */
void soft_repeat_or_fall_back(struct soft_connection *connection, enum soft_fallback fallback);

void soft_set_option(int socket, int level, int option, int value);

/*
 * Applies the configured traffic class, if any, which the sockets that a listener accepts inherit.
 * It needs the control lock.
 */
void soft_set_traffic_class(int socket, sa_family_t family);
bool soft_peer_has_closed(int socket);

bool soft_is_this_host(const union wv_address *own, const union wv_address *peer);

#endif
