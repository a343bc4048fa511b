/* Manages rdma_cm ids and their event channel, and runs the calls that can block in threads. */
#include "wv/verbs/channel.h"

#include "compat/util/clock.h"
#include "compat/util/thread.h"
#include "wv/core/cm/connection.h"
#include "wv/core/common/settings.h"
#include "wv/core/loop/fd.h"
#include "wv/core/objects/qp.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* An event channel outlives its device for as long as a thread still uses one of its ids. */
struct verbs_channel {
	struct rdma_event_channel *events;
	struct wv_watch watch;
	uint32_t references;
};

/*
 * On iWARP two calls block: rdma_connect opens a TCP connection, and rdma_destroy_id waits for the
 * peer's reply. Each such call gets a thread, which owns this struct.
 */
struct verbs_blocking_call {
	struct rdma_cm_id *id;
	struct verbs_channel *channel;
	struct verbs_id *owner; /* NULL once closed; the thread then destroys the id */
	struct wv_qp *qp;	/* referenced, since destroying it would block just as long */
	struct rdma_conn_param param;
	uint8_t data[WV_MAX_REQUEST_DATA];
};

enum wv_cause verbs_watch(int fd, struct wv_watch *watch)
{
	assert_control_held();
	if (fcntl(fd, F_SETFL, O_NONBLOCK))
		return wv_cause_from_errno(errno);
	return wv_fd_track(fd) ? wv_fd_watch(fd, watch) : CAUSE_NO_MEMORY;
}

static void on_channel_event(struct wv_watch *watch)
{
	const struct verbs_channel *channel = container_of(watch, struct verbs_channel, watch);
	uint8_t data[UINT8_MAX];
	struct rdma_cm_event *original;

	if (rdma_get_cm_event(channel->events, &original))
		return;

	struct rdma_cm_event event = *original;
	struct verbs_id *owner = (event.listen_id ? event.listen_id : event.id)->context;

	if (event.param.conn.private_data)
		memcpy(data, event.param.conn.private_data, event.param.conn.private_data_len);
	else
		event.param.conn.private_data_len = 0;
	event.param.conn.private_data = data;
	rdma_ack_cm_event(original);
	if (!owner)
		return;
	if (event.event != RDMA_CM_EVENT_ADDR_CHANGE && event.event != RDMA_CM_EVENT_DEVICE_REMOVAL)
		owner->awaits_reply = false;
	owner->handle(owner, &event);
}

static void put_channel(struct verbs_channel *channel)
{
	if (--channel->references)
		return;
	wv_fd_untrack(channel->events->fd);
	rdma_destroy_event_channel(channel->events);
	free(channel);
}

enum wv_cause verbs_channel_open(struct verbs_channel **out)
{
	struct verbs_channel *channel = calloc(1, sizeof(*channel));

	assert_control_held();
	if (!channel)
		return CAUSE_NO_MEMORY;
	channel->events = rdma_create_event_channel();
	if (!channel->events) {
		free(channel);
		return wv_cause_from_errno(errno);
	}
	channel->references = 1;
	channel->watch.readable = on_channel_event;

	const enum wv_cause cause = verbs_watch(channel->events->fd, &channel->watch);
	if (cause)
		put_channel(channel);
	else
		*out = channel;
	return cause;
}

void verbs_channel_close(struct verbs_channel *channel)
{
	assert_control_held();
	wv_fd_unwatch(channel->events->fd);
	put_channel(channel);
}

/* Returns the smallest code whose ACK timeout, 4.096 microseconds * 2^code, is long enough. */
static uint8_t ack_timeout_code(uint32_t milliseconds)
{
	uint8_t code = 0;

	while (UINT64_C(4096) << code < milliseconds * NS_PER_MS)
		code++;
	return code;
}

static void set_byte_option(struct rdma_cm_id *id, int option, uint8_t value)
{
	rdma_set_option(id, RDMA_OPTION_ID, option, &value, sizeof(value));
}

/* The id of a connection request inherits neither TOS nor ACK timeout from its listener. */
void verbs_id_adopt(struct verbs_id *owner, struct verbs_channel *channel, struct rdma_cm_id *id)
{
	assert_control_held();
	owner->id = id;
	owner->channel = channel;
	id->context = owner;
	if (wv_settings.has_traffic_class)
		set_byte_option(id, RDMA_OPTION_ID_TOS, wv_settings.traffic_class);
	if (wv_settings.ack_timeout_ms)
		set_byte_option(id, RDMA_OPTION_ID_ACK_TIMEOUT,
				ack_timeout_code(wv_settings.ack_timeout_ms));
}

static void enable_option(struct rdma_cm_id *id, int option)
{
	int on = 1;

	rdma_set_option(id, RDMA_OPTION_ID, option, &on, sizeof(on));
}

void verbs_id_share_port(const struct verbs_id *owner)
{
	assert_control_held();
	enable_option(owner->id, RDMA_OPTION_ID_REUSEADDR);
}

int verbs_id_open(struct verbs_id *owner, struct verbs_channel *channel,
		  const union wv_address *local, uint32_t options)
{
	union wv_address address = *local;
	struct rdma_cm_id *id;

	assert_control_held();
	if (rdma_create_id(channel->events, &id, NULL,
			   options & ID_FOR_DATAGRAMS ? RDMA_PS_UDP : RDMA_PS_TCP))
		return errno;
	enable_option(id, RDMA_OPTION_ID_AFONLY);
	if (options & ID_SHARES_PORT)
		enable_option(id, RDMA_OPTION_ID_REUSEADDR);
	if (rdma_bind_addr(id, &address.any)) {
		/*
		 * The address is known to be local, so EADDRNOTAVAIL means that the rdma_cm port
		 * clashes with a wildcard binding.
		 */
		const int error =
			errno == EADDRNOTAVAIL && wv_address_port(local) ? EADDRINUSE : errno;

		rdma_destroy_id(id);
		return error;
	}
	verbs_id_adopt(owner, channel, id);
	return 0;
}

/* Frees a blocking call. The caller holds the control lock, and this function releases it. */
static void *end_call(struct verbs_blocking_call *call)
{
	put_channel(call->channel);
	wv_control_unlock();
	wv_qp_put(call->qp);
	free(call);
	return NULL;
}

static void *destroy_in_thread(void *argument)
{
	struct verbs_blocking_call *call = argument;

	rdma_destroy_id(call->id);
	wv_control_lock();
	return end_call(call);
}

static void *connect_in_thread(void *argument)
{
	struct verbs_blocking_call *call = argument;
	const int error = rdma_connect(call->id, &call->param) ? errno : 0;
	const struct rdma_cm_event failure = { .event = RDMA_CM_EVENT_CONNECT_ERROR,
					       .status = -error };

	wv_control_lock();
	struct verbs_id *owner = call->owner;
	if (!owner) {
		wv_control_unlock();
		return destroy_in_thread(call);
	}
	owner->call = NULL;
	if (error) {
		owner->awaits_reply = false;
		owner->handle(owner, &failure);
	}
	return end_call(call);
}

/* Starts a thread that calls rdma_connect, or rdma_destroy_id if `param` is NULL. */
static bool start_call(struct verbs_id *owner, const struct rdma_conn_param *param)
{
	struct verbs_blocking_call *call = calloc(1, sizeof(*call));

	if (!call)
		return false;
	call->id = owner->id;
	call->channel = owner->channel;
	if (param) {
		call->owner = owner;
		call->param = *param;
		call->param.private_data =
			memcpy(call->data, param->private_data, param->private_data_len);
	}
	if (!thread_start(NULL, "nd-connect", param ? connect_in_thread : destroy_in_thread,
			  call)) {
		free(call);
		return false;
	}
	/*
	 * Taking the references this late is safe: the thread needs the control lock to drop them.
	 */
	call->qp = wv_qp_get(owner->qp);
	owner->channel->references++;
	owner->call = call;
	return true;
}

int verbs_id_connect(struct verbs_id *owner, const struct rdma_conn_param *param, bool may_block)
{
	struct rdma_conn_param copy = *param;

	assert_control_held();
	if (!may_block)
		return rdma_connect(owner->id, &copy) ? errno : 0;
	owner->awaits_reply = true;
	return start_call(owner, param) ? 0 : EAGAIN;
}

void verbs_id_close(struct verbs_id *owner)
{
	assert_control_held();
	if (!owner->id)
		return;
	owner->id->context = NULL;
	if (owner->call)
		owner->call->owner = NULL;
	else if (!owner->awaits_reply || !start_call(owner, NULL))
		rdma_destroy_id(owner->id);
	*owner = (struct verbs_id){ .handle = owner->handle };
}
