/* An shm listener's port. */
#include "compat/log.h"
#include "wv/soft/shm/shm.h"

#include <errno.h>
#include <stdlib.h>

#define PAUSE_MS 50

static struct shm_port *to_shm_port(struct wv_port *port)
{
	return container_of(port, struct shm_port, base);
}

static void set_option(int socket, int level, int option, int value)
{
	setsockopt(socket, level, option, &value, sizeof(value));
}

/* The kernel knows who owns a port, how wildcards overlap, and which ports need privileges. */
static int claim_tcp_port(struct shm_port *port)
{
	const union wv_address *address = &port->address;

	port->tcp_socket =
		wv_fd_adopt(socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
	if (port->tcp_socket < 0)
		return errno;
	if (address->any.sa_family == AF_INET6)
		set_option(port->tcp_socket, IPPROTO_IPV6, IPV6_V6ONLY, 1);

	/*
	 * Reuse gets past connections in time-wait. Only listening, if for a moment, makes the
	 * kernel stop sharing the port; the shutdown then keeps it bound, and refuses TCP peers.
	 */
	set_option(port->tcp_socket, SOL_SOCKET, SO_REUSEADDR, 1);
	if (bind(port->tcp_socket, &address->any, wv_address_size(address)) ||
	    listen(port->tcp_socket, 0))
		return errno;
	set_option(port->tcp_socket, SOL_SOCKET, SO_REUSEADDR, 0);
	shutdown(port->tcp_socket, SHUT_RD);
	return 0;
}

static int claim_name(struct shm_port *port)
{
	struct sockaddr_un name;
	const socklen_t size = shm_socket_name(&port->address, &name);

	port->socket = shm_socket_open();
	return port->socket < 0 || bind(port->socket, (struct sockaddr *)&name, size) ? errno : 0;
}

static void accept_newcomer(struct wv_watch *watch)
{
	struct shm_port *port = container_of(watch, struct shm_port, watch);
	const int socket =
		wv_fd_adopt(accept4(port->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));

	if (socket >= 0) {
		shm_greet(port, socket);
	} else if (errno != EAGAIN && errno != ECONNABORTED) {
		/* The requests can wait in the kernel. Trying again at once would spin. */
		log_warn("cannot take a connection on %s: %s", wv_address_text(&port->address).text,
			 strerror(errno));
		wv_fd_unwatch(port->socket);
		wv_timer_start(&port->pause, PAUSE_MS);
	}
}

static void end_pause(struct wv_timer *timer)
{
	struct shm_port *port = container_of(timer, struct shm_port, pause);

	if (wv_fd_watch(port->socket, &port->watch))
		wv_timer_start(timer, PAUSE_MS);
}

enum wv_cause shm_open_port(struct wv_device *device, const union wv_address *local,
			    struct wv_port **out)
{
	struct shm_port *port = calloc(1, sizeof(*port));

	(void)device;
	if (!port)
		return CAUSE_NO_MEMORY;
	port->address = *local;
	port->socket = -1;
	port->watch.readable = accept_newcomer;
	port->pause.expired = end_pause;

	int error = claim_tcp_port(port);
	if (!error)
		error = claim_name(port);
	if (!error) {
		*out = &port->base;
		return CAUSE_OK;
	}
	shm_close_port(&port->base);
	return wv_bind_cause(local, error);
}

enum wv_cause shm_listen(struct wv_port *base)
{
	struct shm_port *port = to_shm_port(base);

	if (listen(port->socket, INT_MAX))
		return wv_cause_from_errno(errno);
	return wv_fd_watch(port->socket, &port->watch);
}

void shm_close_port(struct wv_port *base)
{
	struct shm_port *port = to_shm_port(base);

	shm_drop_newcomers(port);
	wv_timer_stop(&port->pause);
	wv_fd_close(port->socket);
	wv_fd_close(port->tcp_socket);
	free(port);
}
