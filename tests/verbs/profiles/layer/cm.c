/* What librdmacm's events say of read limits, and what siw needs around a handshake. */
#include "layer.h"

static bool is_on_iwarp(const struct rdma_cm_id *id)
{
	return id->verbs && id->verbs->device->transport_type == IBV_TRANSPORT_IWARP;
}

EXPORTED int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **out)
{
	if (REAL(rdma_get_cm_event)(channel, out))
		return -1;

	LOCKED;
	struct rdma_cm_event *event = *out;
	struct rdma_conn_param *param = &event->param.conn;
	const struct rdma_conn_param real = *param;
	const bool is_reply = event->event == RDMA_CM_EVENT_ESTABLISHED ||
			      event->event == RDMA_CM_EVENT_CONNECT_RESPONSE;

	if (!is_on_iwarp(event->id))
		return 0;
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST && profile->hides_request_limits) {
		struct rdma_conn_param *asked = malloc(sizeof(*asked));

		*asked = real;
		remember(event->id, asked);
		param->initiator_depth = (uint8_t)profile->inbound_reads;
		param->responder_resources = 0;
	} else if (is_reply && profile->swaps_reply_limits) {
		param->initiator_depth = real.responder_resources;
		param->responder_resources = real.initiator_depth;
	}
	return 0;
}

/* A program's QP may be of another context than the id's, so the layer looks through all. */
static struct qp *qp_of(const struct rdma_cm_id *id, const struct rdma_conn_param *param)
{
	return id->qp ? recall(id->qp) : qp_on_device(id->verbs->device, param->qp_num);
}

EXPORTED int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	if (param && is_on_iwarp(id)) {
		LOCKED;

		profile_counts.last_initiator_depth = param->initiator_depth;
	}
	return REAL(rdma_connect)(id, param);
}

EXPORTED int rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *wanted)
{
	WITHOUT_SIGPIPE;

	if (!wanted || !is_on_iwarp(id))
		return REAL(rdma_accept)(id, wanted);

	struct rdma_conn_param param = *wanted;
	{
		LOCKED;
		const struct rdma_conn_param *asked = recall(id);

		/* irdma answers with the limits of the request, whatever the program says. */
		if (asked) {
			param.initiator_depth =
				MIN(asked->initiator_depth, profile->outbound_reads);
			param.responder_resources =
				MIN(asked->responder_resources, profile->inbound_reads);
		}
		if (qp_of(id, &param))
			hold_first_sends(qp_of(id, &param));
	}
	return REAL(rdma_accept)(id, &param);
}

EXPORTED int rdma_reject(struct rdma_cm_id *id, const void *data, uint8_t size)
{
	WITHOUT_SIGPIPE;

	return REAL(rdma_reject)(id, data, size);
}

EXPORTED int rdma_disconnect(struct rdma_cm_id *id)
{
	WITHOUT_SIGPIPE;

	return REAL(rdma_disconnect)(id);
}

EXPORTED int rdma_destroy_id(struct rdma_cm_id *id)
{
	WITHOUT_SIGPIPE;

	{
		LOCKED;

		if (recall(id))
			free(forget(id));
	}
	return REAL(rdma_destroy_id)(id);
}
