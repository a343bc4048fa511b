/* A port of the software device, with a door for each link. */
#include "wv/soft/bind.h"

#include "compat/util/log.h"
#include "wv/soft/common/settings.h"
#include "wv/soft/connect.h"
#include "wv/soft/shm/shm.h"
#include "wv/soft/tcp/socket.h"
#include "wv/soft/tcp/tcp.h"

#include <errno.h>
#include <stdlib.h>

#define PAUSE_MS 50

/* The kernel knows who owns a port, how wildcards overlap, and which ports need privileges. */
static int claim_tcp_port(struct soft_port *port)
{
	const union wv_address *address = &port->address;
	const int fd = wv_fd_adopt(
		socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));

	port->tcp.socket = fd;
	if (fd < 0)
		return errno;
	if (address->any.sa_family == AF_INET6)
		soft_set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 1);
	soft_set_traffic_class(fd, address->any.sa_family);

	/*
	 * Reuse gets past connections in time-wait. Only listening, if for a moment, makes the
	 * kernel stop sharing the port; the shutdown then keeps it bound, and refuses TCP peers.
	 */
	soft_port_share(&port->base, true);
	if (bind(fd, &address->any, wv_address_size(address)) || listen(fd, 0))
		return errno;
	soft_port_share(&port->base, false);
	shutdown(fd, SHUT_RD);
	return 0;
}

static void close_door(struct soft_door *door)
{
	while (!TAILQ_EMPTY(&door->newcomers))
		soft_close(&TAILQ_FIRST(&door->newcomers)->base);
	wv_timer_stop(&door->pause);
	wv_fd_close(door->socket);
	door->socket = -1;
	door->greet = NULL;
}

/* A port that has tcp does without shm: peers that find no name there dial the TCP port. */
static enum wv_cause do_without_shm(struct soft_port *port, enum wv_cause cause)
{
	if (!port->tcp.greet)
		return cause;
	close_door(&port->shm);
	return CAUSE_OK;
}

static enum wv_cause claim_name(struct soft_port *port)
{
	struct sockaddr_un name;
	const socklen_t size = shm_socket_name(&port->address, &name);
	const int fd = shm_socket_open();

	port->shm.socket = fd;
	if (fd >= 0 && !bind(fd, (struct sockaddr *)&name, size))
		return CAUSE_OK;
	return do_without_shm(port, shm_setup_failed(&port->address, "bind a Unix socket", errno));
}

/* The requests can wait in the kernel, in their order. Trying again at once would spin. */
static void pause_door(struct soft_door *door)
{
	wv_fd_unwatch(door->socket);
	wv_timer_start(&door->pause, PAUSE_MS);
}

static void accept_newcomer(struct wv_watch *watch)
{
	struct soft_door *door = container_of(watch, struct soft_door, watch);
	struct soft_port *port = door->port;

	if (wv_port_waiting_requests(&port->base) >= door->max_waiting) {
		pause_door(door);
		return;
	}

	const int socket =
		wv_fd_adopt(accept4(door->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
	if (socket >= 0) {
		door->greet(door, socket);
	} else if (door == &port->shm && port->tcp.greet && (errno == EACCES || errno == EPERM)) {
		/* Unlike a shortage, a security policy does not pass. */
		shm_setup_failed(&port->address, "accept on its socket", errno);
		close_door(door);
	} else if (errno != EAGAIN && errno != ECONNABORTED) {
		log_warn("cannot take a connection on %s: %s", wv_address_text(&port->address).text,
			 strerror(errno));
		pause_door(door);
	}
}

static void end_pause(struct wv_timer *timer)
{
	struct soft_door *door = container_of(timer, struct soft_door, pause);

	if (wv_fd_watch(door->socket, &door->watch))
		wv_timer_start(timer, PAUSE_MS);
}

static void init_door(struct soft_door *door, struct soft_port *port, uint32_t max_waiting)
{
	door->port = port;
	door->max_waiting = max_waiting;
	door->socket = -1;
	door->watch.readable = accept_newcomer;
	door->pause.expired = end_pause;
	TAILQ_INIT(&door->newcomers);
}

enum wv_cause soft_open_port(struct wv_device *device, const union wv_address *local,
			     struct wv_port **out)
{
	struct soft_port *port = calloc(1, sizeof(*port));

	assert_control_held();
	(void)device;
	if (!port)
		return CAUSE_NO_MEMORY;
	port->address = *local;
	init_door(&port->tcp, port, TCP_MAX_WAITING);
	init_door(&port->shm, port, SHM_MAX_WAITING);
	port->tcp.greet = soft_settings.uses_tcp ? tcp_greet : NULL;
	port->shm.greet = soft_settings.uses_shm ? shm_greet : NULL;

	const int error = claim_tcp_port(port);
	enum wv_cause cause = error ? wv_bind_cause(local, error) : CAUSE_OK;

	if (!cause && port->shm.greet)
		cause = claim_name(port);
	if (cause)
		soft_close_port(&port->base);
	else
		*out = &port->base;
	return cause;
}

static enum wv_cause open_door(struct soft_door *door)
{
	if (!door->greet || door->is_open)
		return CAUSE_OK;
	if (listen(door->socket, INT_MAX))
		return door == &door->port->shm
			       ? shm_setup_failed(&door->port->address, "listen", errno)
			       : wv_cause_from_errno(errno);

	const enum wv_cause cause = wv_fd_watch(door->socket, &door->watch);
	door->is_open = !cause;
	return cause;
}

/* shm first, so that a peer on this host never finds only the other. */
enum wv_cause soft_listen(struct wv_port *base)
{
	struct soft_port *port = to_soft_port(base);
	enum wv_cause cause = open_door(&port->shm);

	assert_control_held();
	if (cause)
		cause = do_without_shm(port, cause);
	if (cause || !port->tcp.greet)
		return cause;
	/* Accepted sockets inherit it, and so leave the port to the next listener. */
	soft_port_share(base, true);
	tcp_socket_defer_accept(port->tcp.socket);
	return open_door(&port->tcp);
}

void soft_close_port(struct wv_port *base)
{
	struct soft_port *port = to_soft_port(base);

	assert_control_held();
	close_door(&port->shm);
	close_door(&port->tcp);
	free(port);
}
