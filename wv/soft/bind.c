/* Binds a port number for the software device, with a listening socket for each link. */
#include "wv/soft/bind.h"

#include "compat/util/log.h"
#include "wv/core/cm/listener.h"
#include "wv/core/objects/device.h"
#include "wv/soft/common/settings.h"
#include "wv/soft/connect.h"
#include "wv/soft/shm/shm.h"
#include "wv/soft/shm/socket.h"
#include "wv/soft/tcp/multipath.h"
#include "wv/soft/tcp/socket.h"
#include "wv/soft/tcp/tcp.h"

#include <errno.h>
#include <stdlib.h>

#define PAUSE_MS 50

static void set_port_options(int socket, sa_family_t family)
{
	if (family == AF_INET6)
		soft_set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 1);
	soft_set_traffic_class(socket, family);
}

/*
 * Claims the address by binding a TCP socket, whichever links are in use. The kernel already knows
 * who owns a TCP port, how wildcards overlap, and which ports need privileges.
 */
static int claim_tcp_port(struct soft_bound_port *port)
{
	const union wv_address *address = &port->address;
	const int fd = wv_fd_adopt(
		socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));

	port->tcp.socket = fd;
	if (fd < 0)
		return errno;
	set_port_options(fd, address->any.sa_family);

	/*
	 * SO_REUSEADDR lets the bind get past connections in TIME_WAIT. Only listening, if for a
	 * moment, makes the kernel stop sharing the TCP port. The shutdown then keeps the port
	 * bound, and refuses TCP peers. It also resets those that came in that moment, which try
	 * again at once. With a short backlog, some would instead wait a second to repeat their
	 * SYN.
	 */
	soft_port_share(&port->base, true);
	if (bind(fd, &address->any, wv_address_size(address)) || listen(fd, INT_MAX))
		return errno;
	soft_port_share(&port->base, false);
	shutdown(fd, SHUT_RD);
	return 0;
}

static void close_listener(struct soft_listener *listener)
{
	for (struct soft_connection *pending; (pending = TAILQ_FIRST(&listener->pending));)
		pending->base.ops->close(&pending->base);
	wv_timer_stop(&listener->pause);
	wv_fd_close(listener->socket);
	listener->socket = -1;
	listener->on_accept = NULL;
}

/*
 * Drops the shm listener after a failure, provided that tcp is in use: peers that find no Unix
 * socket then connect to the TCP port.
 */
static enum wv_cause do_without_shm(struct soft_bound_port *port, enum wv_cause cause)
{
	if (!port->tcp.on_accept)
		return cause;
	close_listener(&port->shm);
	return CAUSE_OK;
}

static enum wv_cause bind_shm_socket(struct soft_bound_port *port)
{
	struct sockaddr_un name;
	const socklen_t size = shm_socket_name(&port->address, &name);
	const int fd = shm_socket_open();

	port->shm.socket = fd;
	if (fd >= 0 && !bind(fd, (struct sockaddr *)&name, size))
		return CAUSE_OK;
	return do_without_shm(port, shm_setup_failed(&port->address, "bind a Unix socket", errno));
}

/*
 * Stops accepting for PAUSE_MS, since trying again at once would spin. Meanwhile the connection
 * requests wait in the kernel, in order.
 */
static void pause_listener(struct soft_listener *listener)
{
	wv_fd_unwatch(listener->socket);
	wv_timer_start(&listener->pause, PAUSE_MS);
}

static void accept_socket(struct wv_watch *watch)
{
	struct soft_listener *listener = container_of(watch, struct soft_listener, watch);
	struct soft_bound_port *port = listener->port;

	if (wv_port_waiting_requests(&port->base) >= listener->max_waiting) {
		pause_listener(listener);
		return;
	}

	const int socket =
		wv_fd_adopt(accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
	if (socket >= 0) {
		listener->on_accept(listener, socket);
	} else if (listener == &port->shm && port->tcp.on_accept &&
		   (errno == EACCES || errno == EPERM)) {
		/* A security policy's refusal is permanent, unlike a shortage. */
		shm_setup_failed(&port->address, "accept on its socket", errno);
		close_listener(listener);
	} else if (errno != EAGAIN && errno != ECONNABORTED) {
		log_warn("cannot take a connection on %s: %s", wv_address_text(&port->address).text,
			 strerror(errno));
		pause_listener(listener);
	}
}

static void end_pause(struct wv_timer *timer)
{
	struct soft_listener *listener = container_of(timer, struct soft_listener, pause);

	if (wv_fd_watch(listener->socket, &listener->watch))
		wv_timer_start(timer, PAUSE_MS);
}

static void init_listener(struct soft_listener *listener, struct soft_bound_port *port,
			  uint32_t max_waiting)
{
	listener->port = port;
	listener->max_waiting = max_waiting;
	listener->socket = -1;
	listener->watch.readable = accept_socket;
	listener->pause.expired = end_pause;
	TAILQ_INIT(&listener->pending);
}

enum wv_cause soft_bind_port(struct wv_device *device, const union wv_address *local,
			     struct wv_bound_port **out)
{
	struct soft_bound_port *port = calloc(1, sizeof(*port));

	assert_control_held();
	(void)device;
	if (!port)
		return CAUSE_NO_MEMORY;
	port->address = *local;
	init_listener(&port->tcp, port, TCP_MAX_WAITING);
	init_listener(&port->shm, port, SHM_MAX_WAITING);
	port->tcp.on_accept = soft_settings.uses_tcp ? tcp_on_accept : NULL;
	port->shm.on_accept = soft_settings.uses_shm ? shm_on_accept : NULL;

	const int error = claim_tcp_port(port);
	enum wv_cause cause = error ? wv_bind_cause(local, error) : CAUSE_OK;

	if (!cause && port->shm.on_accept)
		cause = bind_shm_socket(port);
	if (cause)
		soft_unbind_port(&port->base);
	else
		*out = &port->base;
	return cause;
}

static enum wv_cause start_listener(struct soft_listener *listener)
{
	if (!listener->on_accept || listener->is_open)
		return CAUSE_OK;
	if (listen(listener->socket, INT_MAX))
		return listener == &listener->port->shm
			       ? shm_setup_failed(&listener->port->address, "listen", errno)
			       : wv_cause_from_errno(errno);

	const enum wv_cause cause = wv_fd_watch(listener->socket, &listener->watch);
	listener->is_open = !cause;
	return cause;
}

/*
 * Passes the shared TCP port on to a Multipath TCP socket, if one is wanted and can be had. Such a
 * socket cannot make the claim itself, since some kernels unbind it when it stops listening.
 */
static void offer_multipath(struct soft_bound_port *port)
{
	const union wv_address *address = &port->address;
	const int fd = tcp_multipath_open(address);

	if (fd < 0)
		return;
	set_port_options(fd, address->any.sa_family);
	soft_set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	if (bind(fd, &address->any, wv_address_size(address))) {
		log_warn("using plain TCP, since Multipath TCP cannot be bound to %s: %s",
			 wv_address_text(address).text, strerror(errno));
		wv_fd_close(fd);
		return;
	}
	wv_fd_close(port->tcp.socket);
	port->tcp.socket = fd;
}

/* The shm listener starts first, so that a peer on this host never finds only tcp. */
enum wv_cause soft_listen(struct wv_bound_port *base)
{
	struct soft_bound_port *port = to_soft_port(base);
	enum wv_cause cause = start_listener(&port->shm);

	assert_control_held();
	if (cause)
		cause = do_without_shm(port, cause);
	if (cause || !port->tcp.on_accept)
		return cause;
	/* Accepted sockets inherit SO_REUSEADDR, so that a later listener can bind the TCP port. */
	soft_port_share(base, true);
	if (!port->tcp.is_open)
		offer_multipath(port);
	tcp_socket_defer_accept(port->tcp.socket);
	return start_listener(&port->tcp);
}

void soft_unbind_port(struct wv_bound_port *base)
{
	struct soft_bound_port *port = to_soft_port(base);

	assert_control_held();
	close_listener(&port->shm);
	close_listener(&port->tcp);
	free(port);
}
