/*
 * Works out what has succeeded from what the queues have taken, so that the data path has to count
 * only bytes.
 */
#include "wv/core/objects/traffic.h"

#include "wv/core/objects/qp.h"

#include <string.h>

static uint64_t count_successes(const struct wv_queue *queue)
{
	return queue->total_posted - (queue->posted - queue->completed) - queue->uncounted;
}

struct netdirect_traffic wv_qp_traffic(struct wv_qp *qp)
{
	const struct wv_queue *sends = &qp->sends;
	const uint64_t *bytes = sends->request_bytes;

	wv_qp_lock(qp, NULL);
	const struct netdirect_traffic traffic = {
		.requests = count_successes(sends),
		.receives = count_successes(&qp->receives),
		.bytes_sent = bytes[OPCODE_SEND],
		.bytes_received = qp->receives.result_bytes,
		.bytes_written = bytes[OPCODE_WRITE],
		.bytes_read = bytes[OPCODE_READ],
		.errors = qp->failures.errors,
		.flushed = qp->failures.flushed,
		.receive_waits = qp->failures.receive_waits,
	};
	wv_qp_unlock(qp);
	return traffic;
}

void wv_qp_count_receive_wait(struct wv_qp *qp)
{
	const uint64_t awaited = qp->receives.total_posted + 1;

	assert_spin_held(&qp->lock);
	qp->failures.receive_waits += qp->failures.awaited_receive != awaited;
	qp->failures.awaited_receive = awaited;
}

static void clear_queue(struct wv_queue *queue)
{
	queue->uncounted = queue->total_posted;
	queue->result_bytes = 0;
	memset(queue->request_bytes, 0, sizeof(queue->request_bytes));
}

void wv_qp_clear_traffic(struct wv_qp *qp)
{
	assert_spin_held(&qp->lock);
	clear_queue(&qp->sends);
	clear_queue(&qp->receives);
	qp->failures = (struct wv_qp_failures){ 0 };
}
