/* Creates and destroys endpoints, and carries out the actions that the state machine decides on. */
#include "wv/core/cm/endpoint.h"

#include "compat/debug/trace.h"
#include "wv/core/cm/bind.h"
#include "wv/core/cm/listener.h"
#include "wv/core/cm/multicast.h"
#include "wv/core/cm/summary.h"
#include "wv/core/common/settings.h"
#include "wv/core/debug/explain.h"
#include "wv/core/objects/qp_state.h"
#include "wv/core/objects/wait.h"
#include "wv/core/objects/withhold.h"
#include "wv/core/transport.h"

#include <stdlib.h>
#include <string.h>

#define WITHHELD_RECHECK_MS 1

enum request_kind {
	KIND_OPERATION = 1 << 0,
	KIND_WATCHER = 1 << 1
};

static LIST_HEAD(, wv_endpoint) endpoints;

static struct cm_event event_from(enum wv_cause cause)
{
	return cause ? (struct cm_event){ CM_ON_ERROR, cause } : CM_NO_EVENT;
}

static void attach_connection(struct wv_endpoint *endpoint, struct wv_connection *connection)
{
	connection->endpoint = endpoint;
	endpoint->connection = connection;
	endpoint->info.transport_name = connection->transport_name;
	/* A peer-to-peer connection keeps the ports that the program has named (CM-71). */
	if (cm_is_p2p(endpoint->state))
		return;
	endpoint->info.local = connection->local;
	endpoint->info.peer = connection->peer;
}

static void drop_connection(struct wv_endpoint *endpoint)
{
	wv_fault_clear(endpoint);
	wv_summary_update_paths(endpoint);
	if (endpoint->connection)
		endpoint->connection->ops->close(endpoint->connection);
	endpoint->connection = NULL;
}

static void close_connection(struct wv_endpoint *endpoint)
{
	drop_connection(endpoint);
	if (endpoint->qp && endpoint->qp->endpoint == endpoint) {
		endpoint->qp->endpoint = NULL;
		wv_qp_set_error_task(endpoint->qp, NULL);
		wv_task_cancel(&endpoint->qp_error_task);
	}
}

/* The program always sees private data of the full size, padded with zeros (CM-42). */
static void record_private_data(struct wv_endpoint *endpoint, const struct wv_conn_param *param,
				uint32_t size)
{
	struct wv_conn_param *received = &endpoint->info.received;

	memset(received->data, 0, sizeof(received->data));
	if (param)
		memcpy(received->data, param->data, MIN(param->data_size, size));
	received->data_size = size;
	if (param)
		log_debug("endpoint %p: the peer's data is %s", (void *)endpoint,
			  log_quote(received->data, size).text);
}

static void record_read_limits(struct wv_endpoint *endpoint, const struct wv_conn_param *param,
			       uint32_t most_inbound, uint32_t most_outbound)
{
	endpoint->info.has_limits = true;
	endpoint->info.received.inbound_reads = MIN(param->outbound_reads, most_inbound);
	endpoint->info.received.outbound_reads = MIN(param->inbound_reads, most_outbound);
	endpoint->info.received.retries = MIN(param->retries, WV_RETRY_FOR_EVER);
	endpoint->info.received.rnr_retries = MIN(param->rnr_retries, WV_RETRY_FOR_EVER);
}

static void record_p2p_message(struct wv_endpoint *endpoint, const struct wv_conn_param *param)
{
	struct wv_conn_param bare = { .data_size = WV_MAX_P2P_DATA };

	memcpy(bare.data, param->data + WV_P2P_HEADER_SIZE, WV_MAX_P2P_DATA);
	record_private_data(endpoint, &bare, WV_MAX_P2P_DATA);
	record_read_limits(endpoint, param, endpoint->param.inbound_reads,
			   endpoint->param.outbound_reads);
	endpoint->param.inbound_reads = endpoint->info.received.inbound_reads;
	endpoint->param.outbound_reads = endpoint->info.received.outbound_reads;
}

static struct cm_event send_request(struct wv_endpoint *endpoint, uint32_t fallback)
{
	struct wv_connection *connection;
	struct wv_attempt attempt = {
		.device = endpoint->qp ? endpoint->qp->device : NULL,
		.qp = endpoint->qp,
		.local = endpoint->bound,
		.peer = endpoint->info.peer,
		.fallback = fallback,
		.route = endpoint->has_route ? endpoint->route : NULL,
		.param = &endpoint->param,
	};

	/* The request leaves the named port free, since other peers may need a listener there. */
	if (cm_is_p2p(endpoint->state))
		wv_address_set_port(&attempt.local, 0);
	endpoint->rejection_reason = NULL;
	if (wv_address_is_wildcard(&attempt.peer))
		return event_from(CAUSE_NULL_DESTINATION);

	enum wv_cause cause = wv_endpoint_route(endpoint, &attempt);
	if (cause)
		return event_from(cause);
	endpoint->device = attempt.device;

	cause = endpoint->device->transport->connect(&attempt, &connection);
	if (cause)
		return event_from(cause);
	connection->device = endpoint->device;
	attach_connection(endpoint, connection);
	return CM_NO_EVENT;
}

static struct cm_event establish_connection(struct wv_endpoint *endpoint)
{
	struct wv_connection *connection = endpoint->connection;
	const enum wv_cause cause =
		wv_qp_has_failed(endpoint->qp)
			? CAUSE_INVALID_STATE
			: connection->ops->establish(connection, &endpoint->info.received);

	return (struct cm_event){ cause ? CM_ON_ERROR : CM_ON_READY, cause };
}

static void set_deadline(struct wv_endpoint *endpoint, enum cm_input input)
{
	wv_timer_stop(&endpoint->p2p.timer);
	/* One deadline covers all the requests of a peer-to-peer connect. */
	if (endpoint->state == CM_P2P_PAUSED || input == CM_ON_RETRY)
		return;
	if (endpoint->state == CM_REQ_SENT || endpoint->state == CM_REP_SENT ||
	    endpoint->state == CM_LOOKING_UP || cm_is_p2p(endpoint->state))
		wv_timer_start(&endpoint->deadline, wv_settings.connect_timeout_ms);
	else if (endpoint->state == CM_CLOSING ||
		 (endpoint->state == CM_PEER_CLOSED && endpoint->postpones))
		wv_timer_start(&endpoint->deadline, wv_settings.disconnect_timeout_ms);
	else
		wv_timer_stop(&endpoint->deadline);
}

bool wv_endpoint_still_has_qp(const struct wv_endpoint *endpoint)
{
	return endpoint->qp_resets == endpoint->qp->resets;
}

static void flush_qp(struct wv_endpoint *endpoint)
{
	endpoint->owes_flush = false;
	if (!wv_endpoint_still_has_qp(endpoint))
		return;
	if (endpoint->postpones)
		wv_qp_flush_unasked(endpoint->qp);
	else
		wv_qp_flush(endpoint->qp);
}

static void start_postponing(struct wv_endpoint *endpoint)
{
	endpoint->postpones = true;
	wv_qp_postpone_cancelled(endpoint->qp);
}

static void stop_postponing(struct wv_endpoint *endpoint)
{
	if (endpoint->postpones && wv_endpoint_still_has_qp(endpoint))
		wv_qp_stop_postponing(endpoint->qp);
	endpoint->postpones = false;
}

static void open_qp(struct wv_endpoint *endpoint)
{
	endpoint->owes_flush = true;
	endpoint->qp->inbound_reads = endpoint->info.received.inbound_reads;
	endpoint->qp->outbound_reads = endpoint->info.received.outbound_reads;
	wv_qp_set_state(endpoint->qp, WvQpStateRts);
}

void wv_endpoint_start_qp(struct wv_endpoint *endpoint)
{
	assert_control_held();
	wv_qp_set_error_task(endpoint->qp, &endpoint->qp_error_task);
	endpoint->connection->ops->start(endpoint->connection);
}

static void change_resources(struct wv_endpoint *endpoint, enum cm_input input, uint32_t actions)
{
	static const struct wv_conn_param no_data;

	if ((actions & CM_SEND_REJECT) && endpoint->connection)
		endpoint->connection->ops->reject(endpoint->connection,
						  input == CM_REJECT ? &endpoint->param : &no_data);
	if (actions & CM_CLOSE)
		close_connection(endpoint);
	if (actions & CM_PAUSE) {
		drop_connection(endpoint);
		wv_p2p_pause(endpoint);
	}
	if (actions & CM_LEAVE_LISTENER)
		TAILQ_REMOVE(&endpoint->listener->queued, endpoint, queue_entry);
	if (actions & CM_FREE_PORTS)
		wv_endpoint_free_ports(endpoint);
	if (actions & CM_POSTPONE)
		start_postponing(endpoint);
	if (actions & CM_STOP_POSTPONING)
		stop_postponing(endpoint);
	if ((actions & CM_FLUSH) || (input == CM_RELEASE && endpoint->owes_flush))
		flush_qp(endpoint);
	if (actions & (CM_START_QP | CM_SEND_REPLY))
		open_qp(endpoint);
	if (actions & CM_START_QP)
		wv_fault_start_qp(endpoint);
}

static void complete_withheld(struct wv_endpoint *endpoint)
{
	wv_timer_stop(&endpoint->withheld_timer);
	while (!TAILQ_EMPTY(&endpoint->withheld)) {
		struct ov_request *request = TAILQ_FIRST(&endpoint->withheld);

		TAILQ_REMOVE(&endpoint->withheld, request, entry);
		ov_request_complete(request, request->status);
	}
}

static void complete_unless_withheld(struct wv_endpoint *endpoint)
{
	if (endpoint->qp && wv_qp_withholds(endpoint->qp))
		wv_timer_start(&endpoint->withheld_timer, WITHHELD_RECHECK_MS);
	else
		complete_withheld(endpoint);
}

static void recheck_withheld(struct wv_timer *timer)
{
	complete_unless_withheld(container_of(timer, struct wv_endpoint, withheld_timer));
}

static void finish_requests(struct wv_endpoint *endpoint, const struct cm_step *step)
{
	struct ov_request *next;

	/* The program can read private data after a refusal, even one that carried none (CM-9). */
	if (step->outcome == CAUSE_REFUSED && !endpoint->info.received.data_size)
		record_private_data(endpoint, NULL, WV_MAX_REPLY_DATA);

	/* A single pass over both kinds of request completes them oldest first (OV-21). */
	const uint32_t kinds = (step->actions & CM_FINISH ? KIND_OPERATION : 0) |
			       (step->actions & CM_FINISH_WATCHERS ? KIND_WATCHER : 0);
	if (!kinds)
		return;
	wv_explain_outcome(endpoint, step->outcome);
	for (struct ov_request *request = TAILQ_FIRST(&endpoint->requests); request;
	     request = next) {
		next = TAILQ_NEXT(request, entry);
		if (!(request->kind & kinds))
			continue;
		request->status = endpoint->policy->statuses[step->outcome];
		TAILQ_REMOVE(&endpoint->requests, request, entry);
		TAILQ_INSERT_TAIL(&endpoint->withheld, request, entry);
	}
	complete_unless_withheld(endpoint);
	trace_take_reason(NULL);
}

struct cm_event wv_endpoint_send(struct wv_endpoint *endpoint, uint32_t action)
{
	struct wv_connection *connection = endpoint->connection;

	assert_control_held();
	if (action == CM_SEND_REQUEST)
		return send_request(endpoint, 0);
	if (action == CM_SEND_REPLY)
		return event_from(
			connection->ops->accept(connection, endpoint->qp, &endpoint->param));
	if (action == CM_SEND_READY)
		return establish_connection(endpoint);
	connection->ops->disconnect(connection);
	return CM_NO_EVENT;
}

static struct cm_step take_step(struct wv_endpoint *endpoint, struct cm_event event)
{
	const struct cm_step step =
		cm_next(&endpoint->policy->machine, endpoint->state, event.input, event.error);
	const bool has_peer = endpoint->info.peer.any.sa_family;

	log_debug("endpoint %p: %s + %s -> %s%s%s", (void *)endpoint,
		  cm_state_name(endpoint->state), cm_input_name(event.input),
		  cm_state_name(step.next), has_peer ? ", with " : "",
		  has_peer ? wv_address_text(&endpoint->info.peer).text : "");
	if ((step.actions & CM_FINISH) && endpoint->qp && endpoint->qp->endpoint == endpoint &&
	    endpoint->state < CM_CONNECTED)
		endpoint->qp->attempt_outcome = step.outcome;
	if (endpoint->state < CM_CONNECTED &&
	    (step.next == CM_CONNECTED || step.next == CM_PEER_CLOSED))
		wv_summary_open(endpoint);
	if (step.next != endpoint->state) {
		endpoint->state = step.next;
		set_deadline(endpoint, event.input);
	}
	change_resources(endpoint, event.input, step.actions);
	if (step.actions & CM_CLOSE)
		wv_summary_close(endpoint);
	finish_requests(endpoint, &step);
	return step;
}

void wv_endpoint_report(struct wv_endpoint *endpoint, enum cm_input input, enum wv_cause error)
{
	struct cm_event event = { input, error };

	assert_control_held();
	while (event.input != CM_NO_INPUT) {
		const struct cm_step step = take_step(endpoint, event);

		while ((step.actions & CM_DEQUEUE_ALL) && !TAILQ_EMPTY(&endpoint->queued))
			take_step(TAILQ_FIRST(&endpoint->queued),
				  (struct cm_event){ CM_ON_DEQUEUED, step.outcome });
		event = step.actions & CM_SENDS ? wv_fault_send(endpoint, step.actions & CM_SENDS)
						: CM_NO_EVENT;
	}
}

void wv_connection_report(struct wv_connection *connection, enum cm_input event,
			  enum wv_cause error)
{
	struct wv_endpoint *endpoint = connection->endpoint;

	assert_control_held();
	if (endpoint->state == CM_LISTENING) {
		wv_listener_drop_request(endpoint, connection);
		return;
	}
	if (endpoint->state == CM_P2P_REQ_SENT) {
		if (event == CM_ON_REPLY && wv_p2p_is_from(connection, &endpoint->info.peer))
			record_p2p_message(endpoint, &connection->received);
		else if (event == CM_ON_REPLY)
			event = CM_ON_WRONG_REPLY;
	} else if (event == CM_ON_REPLY && endpoint->state == CM_REQ_SENT) {
		record_private_data(endpoint, &connection->received, WV_MAX_REPLY_DATA);
		record_read_limits(endpoint, &connection->received, endpoint->param.inbound_reads,
				   endpoint->param.outbound_reads);
	} else if (event == CM_ON_REPLY && endpoint->state == CM_LOOKING_UP) {
		record_private_data(endpoint, &connection->received, WV_MAX_REPLY_DATA);
		endpoint->info.found = connection->found;
	} else if (event == CM_ON_REJECTED && endpoint->state < CM_CONNECTED) {
		record_private_data(endpoint, &connection->received, WV_MAX_REPLY_DATA);
		endpoint->rejection_reason = connection->rejection_reason;
	}
	wv_endpoint_report(endpoint, event, error);
}

void wv_connection_fall_back(struct wv_connection *connection, uint32_t fallback)
{
	struct wv_endpoint *endpoint = connection->endpoint;

	assert_control_held();
	connection->ops->close(connection);
	endpoint->connection = NULL;

	const struct cm_event event = send_request(endpoint, fallback);
	wv_endpoint_report(endpoint, event.input, event.error);
}

void wv_endpoint_take_connection(struct wv_endpoint *endpoint, struct wv_connection *connection)
{
	const struct wv_limits *limits = &connection->device->limits;

	assert_control_held();
	if (!endpoint->device)
		endpoint->device = wv_device_get(connection->device);
	attach_connection(endpoint, connection);
	if (endpoint->state == CM_P2P_WAITING) {
		record_p2p_message(endpoint, &connection->received);
	} else {
		record_private_data(endpoint, &connection->received, WV_MAX_REQUEST_DATA);
		record_read_limits(endpoint, &connection->received, limits->inbound_reads,
				   limits->outbound_reads);
	}
	wv_endpoint_report(endpoint, CM_ON_REQUEST, CAUSE_OK);
}

static void deadline_passed(struct wv_timer *timer)
{
	wv_endpoint_report(container_of(timer, struct wv_endpoint, deadline), CM_ON_TIMEOUT,
			   CAUSE_OK);
}

static void report_qp_error(struct wv_task *task)
{
	wv_endpoint_report(container_of(task, struct wv_endpoint, qp_error_task), CM_ON_QP_ERROR,
			   CAUSE_OK);
}

enum wv_cause wv_endpoint_check_state(const struct wv_endpoint *endpoint, enum cm_input call)
{
	const enum wv_cause cause =
		cm_next(&endpoint->policy->machine, endpoint->state, call, CAUSE_OK).invalid_call;

	assert_control_held();
	if (cause)
		wv_explain_state(endpoint);
	return cause;
}

void wv_endpoint_add_request(struct wv_endpoint *endpoint, enum cm_input call,
			     struct ov_request *request)
{
	assert_control_held();
	request->kind = call == CM_NOTIFY_DISCONNECT ? KIND_WATCHER : KIND_OPERATION;
	request->source = call == CM_NOTIFY_DISCONNECT ? NULL : &wv_connection_source;
	ov_request_start(request);
	TAILQ_INSERT_TAIL(&endpoint->requests, request, entry);
	wv_endpoint_report(endpoint, call, CAUSE_OK);
}

/* A wildcard listener ends too, since the removal cannot finish while it uses the device. */
static void report_removal(const struct wv_device *device)
{
	struct wv_endpoint *endpoint;

	assert_control_held();
	LIST_FOREACH(endpoint, &endpoints, entry) {
		if (endpoint->device ? endpoint->device != device
				     : !wv_endpoint_covers(endpoint, device))
			continue;
		wv_endpoint_report(endpoint, CM_ON_REMOVED, CAUSE_OK);
		wv_groups_leave(endpoint, CAUSE_DEVICE_REMOVED);
	}
}

void wv_endpoint_init(struct wv_endpoint *endpoint, struct wv_device *device,
		      const struct wv_endpoint_policy *policy)
{
	endpoint->device = device;
	endpoint->policy = policy;
	endpoint->deadline.expired = deadline_passed;
	endpoint->qp_error_task.run = report_qp_error;
	endpoint->withheld_timer.expired = recheck_withheld;
	endpoint->p2p.timer.expired = wv_p2p_resume;
	TAILQ_INIT(&endpoint->requests);
	TAILQ_INIT(&endpoint->withheld);
	TAILQ_INIT(&endpoint->queued);
	TAILQ_INIT(&endpoint->waiting);
	TAILQ_INIT(&endpoint->groups);
}

enum wv_cause wv_endpoint_create(struct wv_device *device, const struct wv_endpoint_policy *policy,
				 struct wv_endpoint **out)
{
	struct wv_endpoint *endpoint = calloc(1, sizeof(*endpoint));

	if (!endpoint)
		return CAUSE_NO_MEMORY;
	wv_endpoint_init(endpoint, device, policy);

	wv_control_lock();
	wv_device_set_removal_handler(report_removal);
	const bool removed = device && wv_device_is_removed(device);
	if (!removed)
		LIST_INSERT_HEAD(&endpoints, endpoint, entry);
	wv_control_unlock();
	if (removed) {
		free(endpoint);
		return CAUSE_DEVICE_REMOVED;
	}
	if (device)
		wv_device_get(device);
	*out = endpoint;
	return CAUSE_OK;
}

void wv_endpoint_shut(struct wv_endpoint *endpoint)
{
	wv_control_lock();
	wv_endpoint_report(endpoint, CM_RELEASE, CAUSE_OK);
	wv_groups_leave(endpoint, CAUSE_CANCELLED);
	/*
	 * Release must not return until the peer has stopped accessing the QP's memory, and all
	 * requests have completed.
	 */
	if (endpoint->qp && wv_qp_withholds(endpoint->qp)) {
		wv_control_unlock();
		wv_qp_await_memory(endpoint->qp);
		wv_control_lock();
	}
	complete_withheld(endpoint);
	wv_control_unlock();
}

void wv_endpoint_destroy(struct wv_endpoint *endpoint)
{
	wv_endpoint_shut(endpoint);
	wv_control_lock();
	LIST_REMOVE(endpoint, entry);
	wv_control_unlock();

	if (endpoint->qp)
		wv_qp_put(endpoint->qp);
	if (endpoint->device && !endpoint->covered.count)
		wv_device_put(endpoint->device);
	wv_device_set_close(&endpoint->covered);
	free(endpoint);
}

enum wv_cause wv_endpoint_query(struct wv_endpoint *endpoint, struct wv_endpoint_info *info)
{
	wv_control_lock();
	*info = endpoint->info;
	const bool removed = endpoint->state == CM_REMOVED;
	wv_control_unlock();
	return removed ? CAUSE_DEVICE_REMOVED : CAUSE_OK;
}

uint64_t wv_endpoint_counter(struct wv_endpoint *endpoint, enum netdirect_counter counter)
{
	uint64_t value = 0;

	wv_control_lock();
	if (endpoint->qp && (unsigned int)counter < WV_COUNTERS) {
		wv_qp_lock(endpoint->qp, NULL);
		value = endpoint->qp->counters[counter];
		wv_qp_unlock(endpoint->qp);
	}
	wv_control_unlock();
	return value;
}

void wv_endpoint_cancel(struct wv_endpoint *endpoint)
{
	wv_control_lock();
	wv_endpoint_report(endpoint, CM_CANCEL, CAUSE_OK);
	wv_groups_cancel(endpoint);
	wv_control_unlock();
}

enum wv_cause wv_endpoint_call(struct wv_endpoint *endpoint, enum cm_input call,
			       struct ov_request *request)
{
	wv_control_lock();
	const enum wv_cause cause = wv_endpoint_check_state(endpoint, call);
	if (!cause)
		wv_endpoint_add_request(endpoint, call, request);
	wv_control_unlock();
	return cause;
}
