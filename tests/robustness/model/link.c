#include "link.h"

#include "wv/core/cm/listener.h"
#include "wv/core/loop/lock.h"

struct network network;

static uint32_t index_of(struct wv_connection *connection)
{
	struct link_end *end = container_of(connection, struct link_end, base);

	if (!end->is_open)
		network.misuse = "a closed connection was used";
	return (uint32_t)(end - &network.ends[0][0]);
}

static struct link_end *end_at(uint32_t index)
{
	return &network.ends[index / SIDES][index % SIDES];
}

static void send_from(uint32_t index, enum message message)
{
	network.sent |= UINT32_C(1) << ((index ^ 1) * MESSAGES + message);
}

static const struct wv_connection_ops connection_ops;

static void open_end(uint32_t index)
{
	*end_at(index) = (struct link_end){
		.base = { .ops = &connection_ops, .transport_name = "model", .peer = network.host },
		.is_open = true
	};
}

static void report(struct link_end *end, enum cm_input event)
{
	wv_connection_report(&end->base, event, CAUSE_OK);
}

/* A request that comes again once its connection is closed looks like a new one. */
static void deliver_to_nobody(uint32_t index, enum message message)
{
	if (message != OPENING || index % SIDES != PASSIVE)
		return;
	if (!network.is_listening) {
		send_from(index, REJECTION);
		return;
	}
	open_end(index);
	end_at(index)->base.received = network.openings[index / SIDES][ACTIVE];
	wv_port_report_request(&network.port, &end_at(index)->base);
}

void link_deliver(uint32_t number)
{
	const uint32_t index = number / MESSAGES;
	const enum message message = number % MESSAGES;
	struct link_end *end = end_at(index);

	wv_control_lock();
	if (end->is_open && message == OPENING)
		end->base.received = network.openings[index / SIDES][(index ^ 1) % SIDES];
	if (!end->is_open)
		deliver_to_nobody(index, message);
	else if (message == OPENING && index % SIDES == ACTIVE)
		report(end, CM_ON_REPLY);
	else if (message == READY && end->has_replied)
		report(end, CM_ON_READY);
	else if (message == REJECTION)
		report(end, CM_ON_REJECTED);
	else if (message == DISCONNECT)
		report(end, CM_ON_DISCONNECTED);
	else if (message == CLOSE)
		report(end, end->is_started ? CM_ON_DISCONNECTED : CM_ON_ABANDONED);
	wv_control_unlock();
}

static const char *locate(const union wv_address *local, struct wv_location *found)
{
	(void)local;
	found->id = 0;
	return NULL;
}

static enum wv_cause init_pd(struct wv_pd *pd)
{
	(void)pd;
	return CAUSE_OK;
}

static enum wv_cause init_qp(struct wv_qp *qp)
{
	(void)qp;
	return CAUSE_OK;
}

static void poll_cq(struct wv_cq *cq, struct wv_poll_ctx *poll_ctx)
{
	(void)cq, (void)poll_ctx;
}

static void flush_qp(struct wv_qp *qp)
{
	wv_qp_lock(qp, NULL);
	wv_qp_fail(qp);
	wv_qp_unlock(qp);
}

static enum wv_cause bind_port(struct wv_device *device, const union wv_address *local,
			       struct wv_bound_port **out)
{
	/* A connector opens a port for a moment, to see whether it is free. */
	static struct wv_bound_port probed;

	(void)device;
	*out = wv_address_port(local) == LISTENER_PORT ? &network.port : &probed;
	**out = (struct wv_bound_port){ 0 };
	return CAUSE_OK;
}

static enum wv_cause listen_on(struct wv_bound_port *port)
{
	network.is_listening = port;
	return CAUSE_OK;
}

static void unbind_port(struct wv_bound_port *port)
{
	if (port == &network.port)
		network.is_listening = false;
}

static enum wv_cause start_attempt(const struct wv_attempt *attempt, struct wv_connection **out)
{
	const uint32_t index = network.attempts++ * SIDES + ACTIVE;

	network.openings[index / SIDES][ACTIVE] = *attempt->param;
	open_end(index);
	*out = &end_at(index)->base;
	send_from(index, OPENING);
	return CAUSE_OK;
}

static bool is_abandoned(struct wv_connection *connection)
{
	index_of(connection);
	return false;
}

static enum wv_cause reply(struct wv_connection *connection, struct wv_qp *qp,
			   const struct wv_conn_param *param)
{
	(void)qp;
	network.openings[index_of(connection) / SIDES][PASSIVE] = *param;
	end_at(index_of(connection))->has_replied = true;
	send_from(index_of(connection), OPENING);
	return CAUSE_OK;
}

static enum wv_cause establish(struct wv_connection *connection, const struct wv_conn_param *agreed)
{
	(void)agreed;
	send_from(index_of(connection), READY);
	return CAUSE_OK;
}

static void start(struct wv_connection *connection)
{
	struct link_end *end = end_at(index_of(connection));

	if (end->is_started)
		network.misuse = "a connection was started twice";
	end->is_started = true;
}

static void reject(struct wv_connection *connection, const struct wv_conn_param *param)
{
	(void)param;
	send_from(index_of(connection), REJECTION);
}

static void disconnect(struct wv_connection *connection)
{
	if (!end_at(index_of(connection))->is_started)
		network.misuse = "a connection was disconnected before it had started";
	send_from(index_of(connection), DISCONNECT);
}

static void close_end(struct wv_connection *connection)
{
	const uint32_t index = index_of(connection);

	send_from(index, CLOSE);
	*end_at(index) = (struct link_end){ 0 };
}

static const struct wv_connection_ops connection_ops = {
	.is_abandoned = is_abandoned,
	.accept = reply,
	.establish = establish,
	.start = start,
	.reject = reject,
	.disconnect = disconnect,
	.close = close_end,
};

const struct wv_transport model_transport = {
	.pd_size = sizeof(struct wv_pd),
	.cq_size = sizeof(struct wv_cq),
	.qp_size = sizeof(struct wv_qp),
	.locate = locate,
	.init_pd = init_pd,
	.init_qp = init_qp,
	.destroy_qp = flush_qp,
	.poll_cq = poll_cq,
	.flush_qp = flush_qp,
	.bind_port = bind_port,
	.listen = listen_on,
	.unbind_port = unbind_port,
	.connect = start_attempt,
};
