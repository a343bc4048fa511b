/* The software device's ports, and its connections on either link. All under the control lock. */
#ifndef WV_SOFT_COMMON_LISTEN_H
#define WV_SOFT_COMMON_LISTEN_H

#include "wv/core/cm/connection.h"
#include "wv/core/loop/progress.h"

struct soft_port;

/* These are the ways in which an attempt is made again: see wv_connection_fall_back. */
enum soft_fallback {
	FALLBACK_TCP = 1,
	FALLBACK_MPA_REVISION_1,
};

/* A link's part of the transport's table. */
struct soft_connection_ops {
	bool (*is_abandoned)(struct wv_connection *connection);
	enum wv_cause (*accept)(struct wv_connection *connection, struct wv_qp *qp,
				const struct wv_conn_param *param);
	enum wv_cause (*establish)(struct wv_connection *connection,
				   const struct wv_conn_param *agreed);
	void (*start)(struct wv_connection *connection);
	void (*reject)(struct wv_connection *connection, const struct wv_conn_param *param);
	void (*disconnect)(struct wv_connection *connection);
	void (*close)(struct wv_connection *connection);
};

struct soft_connection {
	struct wv_connection base;
	const struct soft_connection_ops *ops;
	struct soft_listener *listener; /* while it is a newcomer */
	TAILQ_ENTRY(soft_connection) pending_entry;
};

/* Where one link's peers come in. */
struct soft_listener {
	struct soft_port *port;
	int socket;
	/* Takes over an accepted socket. NULL if the link is not in use. */
	void (*on_accept)(struct soft_listener *listener, int socket);
	uint32_t
		max_waiting; /* requests of the listener, beyond which sockets stay in the kernel */
	bool is_open;
	struct wv_watch watch;
	struct wv_timer pause;
	/* Accepted, but their request has yet to come. Oldest first. */
	TAILQ_HEAD(, soft_connection) pending;
	uint32_t pending_count;
};

struct soft_port {
	struct wv_port base;
	union wv_address address;
	struct soft_listener tcp; /* its socket claims the port, whichever links are in use */
	struct soft_listener shm;
};

static inline struct soft_port *to_soft_port(struct wv_port *port)
{
	return container_of(port, struct soft_port, base);
}

/* Whether a socket may bind the port too, to dial from it. Ignores NULL. */
void soft_port_share(struct wv_port *base, bool is_shared);

void soft_listener_add_pending(struct soft_listener *listener, struct soft_connection *connection);

/* Closes the oldest beyond the limit, so that idle sockets cannot keep a real client out. */
void soft_listener_limit_pending(struct soft_listener *listener, uint32_t limit);

/* Does nothing unless it is a newcomer. */
void soft_listener_remove_pending(struct soft_connection *connection);

/* Hands a newcomer to the listener, which may close it. */
void soft_listener_report_request(struct soft_connection *connection);

void soft_set_option(int socket, int level, int option, int value);

/* Under the control lock. The sockets that a listener accepts inherit it. */
void soft_set_traffic_class(int socket, sa_family_t family);
bool soft_peer_has_closed(int socket);

bool soft_is_this_host(const union wv_address *own, const union wv_address *peer);

#endif
