/* Picks the link of each connection, and passes the core's calls on to that link. */
#include "wv/soft/connect.h"
#include "compat/util/log.h"
#include "wv/soft/common/settings.h"
#include "wv/soft/shm/shm.h"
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
	assert_control_held();
	if (!soft_settings.uses_tcp)
		return soft_is_this_host(&attempt->local, &attempt->peer)
			       ? shm_connect(attempt, out)
			       : refuse_other_host(&attempt->peer);

	if (soft_settings.prefers_shm && !attempt->fallback &&
	    soft_is_this_host(&attempt->local, &attempt->peer) && !shm_connect(attempt, out))
		return CAUSE_OK;
	return tcp_connect(attempt, out);
}

static const struct soft_connection_ops *ops_of(struct wv_connection *connection)
{
	return container_of(connection, struct soft_connection, base)->ops;
}

bool soft_is_abandoned(struct wv_connection *connection)
{
	assert_control_held();
	return ops_of(connection)->is_abandoned(connection);
}

enum wv_cause soft_accept(struct wv_connection *connection, struct wv_qp *qp,
			  const struct wv_conn_param *param)
{
	assert_control_held();
	return ops_of(connection)->accept(connection, qp, param);
}

enum wv_cause soft_establish(struct wv_connection *connection, const struct wv_conn_param *agreed)
{
	assert_control_held();
	return ops_of(connection)->establish(connection, agreed);
}

void soft_start(struct wv_connection *connection)
{
	assert_control_held();
	ops_of(connection)->start(connection);
}

void soft_reject(struct wv_connection *connection, const struct wv_conn_param *param)
{
	assert_control_held();
	ops_of(connection)->reject(connection, param);
}

void soft_disconnect(struct wv_connection *connection)
{
	assert_control_held();
	ops_of(connection)->disconnect(connection);
}

void soft_close(struct wv_connection *connection)
{
	assert_control_held();
	ops_of(connection)->close(connection);
}
