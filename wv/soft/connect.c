/* Picks the link of each connection. */
#include "wv/soft/connect.h"

#include "compat/util/log.h"
#include "wv/core/common/route.h"
#include "wv/core/loop/fd.h"
#include "wv/soft/common/listen.h"
#include "wv/soft/common/settings.h"
#include "wv/soft/shm/shm.h"
#include "wv/soft/tcp/socket.h"
#include "wv/soft/tcp/tcp.h"

static enum wv_cause refuse_other_host(const union wv_address *peer)
{
	union wv_address local;
	const enum wv_cause cause = wv_host_route(peer, &local);

	if (cause)
		return cause;
	log_error("%s is on another host: shm reaches only this one, and ND_TRANSPORT excludes tcp",
		  wv_address_text(peer).text);
	return CAUSE_HOST_UNREACHABLE;
}

/* When shm_connect fails it has sent no request, so no listener sees an attempt twice. */
enum wv_cause soft_connect(const struct wv_attempt *attempt, struct wv_connection **out)
{
	bool found_no_listener = false;
	union wv_address local;
	int socket;

	assert_control_held();
	if (!soft_settings.uses_tcp)
		return soft_is_this_host(&attempt->local, &attempt->peer)
			       ? shm_connect(attempt, out, &found_no_listener)
			       : refuse_other_host(&attempt->peer);

	if (soft_settings.prefers_shm && !(attempt->fallback & FALLBACK_TCP) &&
	    soft_is_this_host(&attempt->local, &attempt->peer) &&
	    !shm_connect(attempt, out, &found_no_listener))
		return CAUSE_OK;

	const enum wv_cause cause = tcp_socket_connect(attempt, &local, &socket);
	if (cause)
		return cause;

	/*
	 * The listener may have opened since shm was tried. It opens shm first, so once its TCP
	 * port has answered, a second try is sure to find it.
	 */
	if (found_no_listener && !tcp_socket_is_dead(socket) &&
	    !shm_connect(attempt, out, &found_no_listener)) {
		tcp_socket_abort(socket);
		wv_fd_close(socket);
		return CAUSE_OK;
	}
	return tcp_connect(attempt, socket, &local, found_no_listener, out);
}
