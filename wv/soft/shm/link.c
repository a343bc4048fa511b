/*
 * An shm link's soft_link_ops: setting it up, arming it, and handling idleness, failure and detach.
 */
#include "wv/soft/shm/link.h"

#include "wv/soft/shm/export.h"
#include "wv/soft/shm/import.h"
#include "wv/soft/shm/rendezvous_rx.h"
#include "wv/soft/shm/rendezvous_tx.h"
#include "wv/soft/shm/ring.h"
#include "wv/soft/shm/rx.h"
#include "wv/soft/shm/socket.h"
#include "wv/soft/shm/tx.h"

#include <sys/mman.h>

/* An idle link gives back the pages of its bulk ring, unless they are few. */
#define TRIM_AFTER_MS 1000
#define UNTRIMMED_BULK 4096

static void want_wakeups(struct soft_qp *qp, bool wanted)
{
	const struct shm_link *link = link_of(qp);
	const enum shm_notify_level in_poll_mode =
		link->base.polls_with_rma_wakeups ? SHM_ARMED_FOR_RMA : SHM_DISARMED;

	assert_spin_held(&qp->base.lock);
	atomic_store(&link->own_status->notify_level, wanted ? SHM_ARMED : in_poll_mode);
}

static void end_peer_access(struct soft_qp *qp)
{
	assert_spin_held(&qp->base.lock);
	shm_stop_push(link_of(qp));
	shm_bounce_all(link_of(qp));
	shm_revoke_exports(link_of(qp));
}

static bool revoke_key(struct soft_qp *qp, uint32_t key)
{
	assert_spin_held(&qp->base.lock);
	shm_stop_push(link_of(qp));
	shm_bounce_key(link_of(qp), key);
	shm_revoke_exports_of_key(qp, key);
	return link_of(qp)->rendezvous_count;
}

static void on_qp_failed(struct soft_qp *qp)
{
	assert_spin_held(&qp->base.lock);
	shm_send_header(link_of(qp)->socket, SHM_QP_FAILED);
	shm_send_disconnect_if_due(qp);
}

/*
 * Frees the pages of an idle link's outgoing bulk area. Both processes lose them, and they come
 * back as zeros.
 */
static void trim_bulk_area(struct wv_timer *timer)
{
	struct shm_link *link = container_of(timer, struct shm_link, trim_timer);

	wv_qp_lock(&link->qp->base, NULL);
	if (!link->qp->active && link->sent == link->acknowledged) {
		madvise(link->out_bulk, SHM_BULK_AREA_SIZE, MADV_REMOVE);
		link->has_used_rendezvous = false;
		link->trimmed_head = link->bulk_head;
	}
	wv_qp_unlock(&link->qp->base);
}

static void on_idle(struct soft_qp *qp)
{
	struct shm_link *link = link_of(qp);

	assert_control_held();
	assert_spin_held(&qp->base.lock);
	if (link->bulk_head - link->trimmed_head > UNTRIMMED_BULK || link->has_used_rendezvous)
		wv_timer_start(&link->trim_timer, TRIM_AFTER_MS);
}

static void detach_link(struct soft_qp *qp)
{
	assert_spin_held(&qp->base.lock);
	end_peer_access(qp);
	shm_drop_imports(link_of(qp), true);
	wv_timer_stop(&link_of(qp)->trim_timer);
}

void shm_link_init(struct shm_link *link, struct shm_segment *segment, enum shm_side side)
{
	static const struct soft_link_ops ops = {
		.issue = shm_issue,
		.progress = shm_progress,
		.want_wakeups = want_wakeups,
		.failed = on_qp_failed,
		.poll_timeout_us = SOFT_POLL_TIMEOUT_US,
		.post_fast = shm_post_fast,
		.wake_absent_peer = shm_wake_absent_peer,
		.end_peer_access = end_peer_access,
		.revoke = revoke_key,
		.on_idle = on_idle,
		.detach = detach_link,
	};
	const enum shm_side peer = side == SHM_ACTIVE ? SHM_PASSIVE : SHM_ACTIVE;

	link->base.ops = &ops;
	link->base.polls_with_rma_wakeups = SOFT_POLLS_WITH_RMA_WAKEUPS;
	link->trim_timer.expired = trim_bulk_area;
	link->segment = segment;
	link->own_status = &segment->status[side];
	link->peer_status = &segment->status[peer];
	link->own_pull = &segment->pulls[side];
	link->peer_pull = &segment->pulls[peer];
	link->own_rma_list = &segment->rma_lists[side];
	link->peer_rma_list = &segment->rma_lists[peer];
	link->out_slots = segment->slots[side];
	link->in_slots = segment->slots[peer];
	link->out_bulk = segment->bulk[side];
	link->in_bulk = segment->bulk[peer];
}
