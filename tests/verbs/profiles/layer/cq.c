/*
 * Completion queues. The layer keeps the program's completions itself, since the driver's queue
 * also gets some that the program must not see. Neither driver raises an event for a failure, as a
 * card does, so a channel also wakes its reader now and then to look for one.
 */
#include "layer.h"

#define LOOK_NS 20000000
#define SOON_NS 1000000

/* The driver's queue is emptied at every post, poll and look. */
#define DRIVER_ENTRIES 2048
#define MOST_DRIVER_ENTRIES 32767

/* siw's provider takes offset 0x90000 for "none". A queue of this many entries lies across it. */
#define SPACER_ENTRIES 32768

struct channel {
	struct ibv_comp_channel shown;
	struct ibv_comp_channel *real;
	struct ibv_cq *spacer;
	struct doorbell doorbell;
	long due_ns;
	LIST_HEAD(, cq) cqs;
};

static void wake_within(struct channel *channel, long nanoseconds)
{
	if (!channel || channel->due_ns <= nanoseconds)
		return;
	channel->due_ns = nanoseconds;
	doorbell_set(&channel->doorbell, nanoseconds);
}

EXPORTED struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
	LOCKED;
	WITH_REAL_ASYNC_FD(context);
	struct channel *channel = calloc(1, sizeof(*channel));

	channel->real = REAL(ibv_create_comp_channel)(context);
	if (!channel->real || !doorbell_open(&channel->doorbell, channel->real->fd)) {
		if (channel->real)
			REAL(ibv_destroy_comp_channel)(channel->real);
		free(channel);
		return refuse(EMFILE);
	}
	if (context->device->transport_type == IBV_TRANSPORT_IWARP)
		channel->spacer = REAL(ibv_create_cq)(context, SPACER_ENTRIES, NULL, NULL, 0);
	channel->shown = (struct ibv_comp_channel){ context, channel->doorbell.descriptor, 0 };
	channel->due_ns = LOOK_NS;
	doorbell_set(&channel->doorbell, LOOK_NS);
	return &channel->shown;
}

EXPORTED int ibv_destroy_comp_channel(struct ibv_comp_channel *shown)
{
	struct channel *channel = (struct channel *)shown;
	const int error = REAL(ibv_destroy_comp_channel)(channel->real);

	if (error)
		return error;
	if (channel->spacer)
		REAL(ibv_destroy_cq)(channel->spacer);
	doorbell_close(&channel->doorbell);
	free(channel);
	return 0;
}

static uint32_t entries_for(int depth)
{
	return (uint32_t)power_of_two_from((uint64_t)depth + 1);
}

EXPORTED struct ibv_cq *ibv_create_cq(struct ibv_context *context, int depth, void *cq_context,
				      struct ibv_comp_channel *shown, int vector)
{
	LOCKED;
	WITH_REAL_ASYNC_FD(context);
	struct channel *channel = (struct channel *)shown;
	const uint64_t pinned = (uint64_t)entries_for(depth) * profile->cq_entry_size;

	if (depth < 1 || depth > profile->cq_entries)
		return refuse(EINVAL);
	if (!pin(pinned))
		return refuse(ENOMEM);

	struct ibv_cq *real =
		REAL(ibv_create_cq)(context, MIN(depth + DRIVER_ENTRIES, MOST_DRIVER_ENTRIES),
				    cq_context, channel ? channel->real : NULL, vector);
	if (!real) {
		unpin(pinned);
		return NULL;
	}

	struct cq *cq = calloc(1, sizeof(*cq));
	*cq = (struct cq){ .real = real, .channel = channel, .entries = entries_for(depth) };
	STAILQ_INIT(&cq->completed);
	if (channel)
		LIST_INSERT_HEAD(&channel->cqs, cq, entry);
	remember(real, cq);
	real->cqe = (int)cq->entries - 1;
	profile_counts.last_comp_vector = vector;
	return real;
}

EXPORTED int ibv_resize_cq(struct ibv_cq *real, int depth)
{
	LOCKED;
	struct cq *cq = recall(real);

	if (!profile->resizes_cqs)
		return EOPNOTSUPP;
	if (depth > profile->cq_entries || depth < (int)cq->count)
		return EINVAL;
	if (!pin((uint64_t)entries_for(depth) * profile->cq_entry_size))
		return ENOMEM;
	unpin((uint64_t)cq->entries * profile->cq_entry_size);
	/* siw cannot, and then has to make do with the room that it has. */
	REAL(ibv_resize_cq)(real, MIN(depth + DRIVER_ENTRIES, MOST_DRIVER_ENTRIES));
	cq->entries = entries_for(depth);
	real->cqe = (int)cq->entries - 1;
	return 0;
}

EXPORTED int ibv_destroy_cq(struct ibv_cq *real)
{
	LOCKED;
	struct cq *cq = recall(real);

	if (cq->channel)
		LIST_REMOVE(cq, entry);
	cq->arming = UNARMED;
	settle_async_events(recall(real->context), real, &cq->unacknowledged);
	unpin((uint64_t)cq->entries * profile->cq_entry_size);
	free(forget(real));
	return REAL(ibv_destroy_cq)(real);
}

static void raise_event(struct cq *cq)
{
	cq->arming = UNARMED;
	cq->has_event = true;
	wake_within(cq->channel, 1);
}

void cq_add(struct cq *cq, struct request *request)
{
	if (cq->count == cq->entries && !cq->has_overflowed) {
		cq->has_overflowed = true;
		raise_async_event(recall(cq->real->context),
				  (struct ibv_async_event){ { .cq = cq->real }, IBV_EVENT_CQ_ERR });
	}
	if (cq->has_overflowed) {
		free(request);
		return;
	}
	if (profile->leaves_vendor_code_unset)
		request->completion.vendor_err = 0xdeadbeef;
	STAILQ_INSERT_TAIL(&cq->completed, request, entry);
	cq->count++;
	if (cq->arming == ARMED_FOR_ALL || (cq->arming && request->completion.status))
		raise_event(cq);
}

void cq_purge(struct cq *cq, const struct qp *qp)
{
	for (uint32_t left = cq->count; left; left--) {
		struct request *request = STAILQ_FIRST(&cq->completed);

		STAILQ_REMOVE_HEAD(&cq->completed, entry);
		if (request->qp != qp) {
			STAILQ_INSERT_TAIL(&cq->completed, request, entry);
			continue;
		}
		cq->count--;
		free(request);
	}
}

void cq_collect(struct cq *cq)
{
	struct card *card = recall(cq->real->context);
	struct ibv_wc completion;
	struct qp *qp;

	while (card->real.poll_cq(cq->real, 1, &completion) == 1) {
		struct request *request = (struct request *)(uintptr_t)completion.wr_id;

		/* The Write of wake_peer_if_due has no request, and completes if it fails. */
		if (!request)
			continue;
		if (!request->is_receive) {
			complete_send(request, &completion);
			continue;
		}
		complete_receive(card, request, &completion);
		/* siw does not say which receive is solicited, so all have to count. */
		if (card->is_iwarp && cq->arming)
			raise_event(cq);
	}
	LIST_FOREACH(qp, &card->qps, entry) {
		if (qp->send_cq != cq)
			continue;
		issue_sends(qp);
		wake_peer_if_due(qp);
	}
}

void cq_collect_soon(const struct cq *cq)
{
	wake_within(cq->channel, SOON_NS);
}

/* mlx5's provider copies the message to the receive's address at this point. */
static void scatter(const struct request *request)
{
	volatile uint8_t *first = (volatile uint8_t *)(uintptr_t)request->sges[0].addr;

	if (!request->is_receive || !request->qp->scatters_to_cqe || request->completion.status ||
	    request->completion.opcode != IBV_WC_RECV || request->completion.byte_len - 1 >= 32)
		return;
	profile_counts.scattered_messages++;
	*first = *first;
}

int poll_cq(struct ibv_cq *real, int most, struct ibv_wc *completions)
{
	LOCKED;
	struct cq *cq = recall(real);
	int count = 0;

	cq_collect(cq);
	for (; count < most && cq->count; count++, cq->count--) {
		struct request *request = STAILQ_FIRST(&cq->completed);

		STAILQ_REMOVE_HEAD(&cq->completed, entry);
		scatter(request);
		if (!request->is_receive)
			request->qp->reclaimed = request->position + 1;
		completions[count] = request->completion;
		free(request);
	}
	return count;
}

static int arm_driver(const struct cq *cq)
{
	const struct card *card = recall(cq->real->context);

	return card->real.req_notify_cq(cq->real,
					cq->arming == ARMED_FOR_SOLICITED && !card->is_iwarp);
}

int arm_cq(struct ibv_cq *real, int solicited_only)
{
	LOCKED;
	struct cq *cq = recall(real);

	if (solicited_only && profile->refuses_solicited_arming)
		return EOPNOTSUPP;
	/* A card raises no event for what came before. */
	cq_collect(cq);
	cq->arming = MAX(cq->arming, solicited_only ? ARMED_FOR_SOLICITED : ARMED_FOR_ALL);

	const int error = arm_driver(cq);
	cq_collect(cq);
	return error;
}

/* Soft-RoCE, when armed for solicited results, raises an event for nothing else. */
static void take_driver_events(struct channel *channel)
{
	const bool is_iwarp = channel->shown.context->device->transport_type == IBV_TRANSPORT_IWARP;
	struct ibv_cq *real;
	void *context;

	while (!REAL(ibv_get_cq_event)(channel->real, &real, &context)) {
		struct cq *cq = recall(real);

		REAL(ibv_ack_cq_events)(real, 1);
		if (cq->arming == ARMED_FOR_SOLICITED && !is_iwarp)
			raise_event(cq);
		if (cq->arming)
			arm_driver(cq);
	}
}

static struct cq *take_event(struct channel *channel)
{
	LOCKED;
	struct cq *taken = NULL;
	struct cq *cq;

	channel->due_ns = LOOK_NS;
	doorbell_set(&channel->doorbell, LOOK_NS);
	take_driver_events(channel);
	LIST_FOREACH(cq, &channel->cqs, entry) {
		cq_collect(cq);
		if (cq->has_event && taken)
			wake_within(channel, 1);
		else if (cq->has_event)
			taken = cq;
	}
	if (taken) {
		taken->has_event = false;
		taken->unacknowledged++;
	}
	return taken;
}

EXPORTED int ibv_get_cq_event(struct ibv_comp_channel *shown, struct ibv_cq **real, void **context)
{
	struct channel *channel = (struct channel *)shown;
	const struct cq *cq;

	while (!(cq = take_event(channel))) {
		if (!doorbell_await(&channel->doorbell))
			return -1;
	}
	*real = cq->real;
	*context = cq->real->cq_context;
	return 0;
}

EXPORTED void ibv_ack_cq_events(struct ibv_cq *real, unsigned int count)
{
	LOCKED;

	((struct cq *)recall(real))->unacknowledged -= count;
}
