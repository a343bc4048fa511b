/*
 * The receiver's side of a rendezvous: pulling fragments from the sender's memory straight to where
 * they belong.
 *
 * A run of slots takes one system call, and a sender that is polling anyway pushes half of it
 * meanwhile, which saves 37 to 50% of the time. This file only moves the bytes ahead of time: rx.c
 * then consumes the slots as usual.
 */
#include "wv/soft/shm/rendezvous_rx.h"

#include "compat/util/log.h"
#include "wv/soft/shm/cma.h"
#include "wv/soft/shm/ring.h"

/*
 * A run takes at most half of the sender's fragments, so that it can post the next run meanwhile.
 */
#define RUN_SLOTS (SHM_MAX_RENDEZVOUS / 2)
#define RUN_PARTS (2 * RUN_SLOTS)

/*
 * The destination's address decides which side copies a byte. Overlapping buffers are then filled
 * in order, and one that is used again stays in the same two caches.
 */
#define STRIPE_SIZE SHM_FRAGMENT_SIZE
#define MIN_PUSHED_RUN (2 * STRIPE_SIZE)

/* The kernel pins each part by itself, so wide stripes gain 16%, if they divide a run evenly. */
#define WIDE_STRIPE_SIZE (4 * STRIPE_SIZE)
#define UNEVEN_DIVISOR 8

_Static_assert(RUN_PARTS + RUN_SLOTS <= SHM_PULL_PARTS, "a side's stripes fit its list");

struct list {
	uint32_t count;
	uint32_t size;
	struct iovec local[SHM_PULL_PARTS];
	uint64_t remote[SHM_PULL_PARTS];
};

struct fragment {
	uint32_t remaining;
	uint32_t size;
	uint64_t source;
};

/* A run is a series of incoming rendezvous slots of one kind, which are pulled together. */
struct run {
	struct soft_qp *qp;
	enum shm_slot_kind kind;
	bool is_in_order;
	uint32_t slots;
	uint32_t ends[RUN_SLOTS]; /* the list's size, as of each slot */
	uint32_t position;	  /* of the receive or the Read that the next slot fills */
	uint32_t offset;	  /* within that receive or Read */
	uint32_t sealed;	  /* how many leading parts must not grow */
	struct list list;
};

static struct shm_slot *slot_at(const struct shm_link *link, uint32_t ahead)
{
	return &link->in_slots[(link->consumed + ahead) % SHM_SLOTS];
}

static bool is_bounced(const struct shm_link *link)
{
	return !(atomic_load(&slot_at(link, 0)->flags) & SHM_SLOT_RENDEZVOUS);
}

static void append_part(struct list *list, void *local, uint64_t remote, uint32_t size)
{
	list->local[list->count] = (struct iovec){ local, size };
	list->remote[list->count++] = remote;
	list->size += size;
}

static void extend_run(struct run *run, void *local, uint64_t remote, uint32_t size)
{
	struct list *list = &run->list;
	struct iovec *last = list->count > run->sealed ? &list->local[list->count - 1] : NULL;

	if (last && (uint8_t *)last->iov_base + last->iov_len == local &&
	    list->remote[list->count - 1] + last->iov_len == remote) {
		last->iov_len += size;
		list->size += size;
	} else if (size) {
		append_part(list, local, remote, size);
	}
}

static bool plan_write(struct run *run, const struct shm_slot *slot, struct fragment fragment)
{
	const struct wv_sge range = range_of(slot, fragment.remaining);
	const bool is_last = fragment.size == fragment.remaining;
	/*
	 * Writes land in order (DT-12), so the sender can push only the inner part of a long one.
	 */
	const bool is_long = fragment.remaining > SHM_MAX_SHORT_RMA;

	if (!run->slots)
		run->is_in_order = !is_long;
	if ((run->is_in_order ? is_long : is_last) || run->list.count + 2 > RUN_PARTS ||
	    !key_allows(&run->qp->keys[KEYS_REMOTE_WRITE], &range))
		return false;

	const uint32_t head = fragment.size - is_last;
	extend_run(run, range.start, fragment.source, head);
	/* The kernel orders its stores between parts, but not within one (DT-17). */
	if (is_last) {
		append_part(&run->list, (uint8_t *)range.start + head, fragment.source + head, 1);
		run->sealed = run->list.count;
	}
	return true;
}

static bool plan_for_queue(struct run *run, struct fragment fragment)
{
	const bool is_response = run->kind == SHM_SLOT_RESPONSE;
	const struct wv_queue *queue = is_response ? &run->qp->base.sends : &run->qp->base.receives;
	const struct wv_request *request = wv_queue_request(queue, run->position);
	struct iovec parts[WV_MAX_SGES];
	uint32_t count;

	if (run->position == (is_response ? queue->issued : queue->posted) ||
	    (is_response && request->opcode != OPCODE_READ) ||
	    (uint64_t)run->offset + fragment.remaining > request->size ||
	    !sges_map(&run->qp->keys[KEYS_LOCAL_WRITE], wv_queue_sges(queue, run->position),
		      run->offset, fragment.size, parts, &count) ||
	    run->list.count + count > RUN_PARTS)
		return false;

	for (uint32_t i = 0; i < count; fragment.source += parts[i++].iov_len)
		extend_run(run, parts[i].iov_base, fragment.source, (uint32_t)parts[i].iov_len);
	run->offset += fragment.size;
	if (fragment.size == fragment.remaining) {
		run->position++;
		run->offset = 0;
	}
	return true;
}

static bool plan_slot(struct run *run)
{
	const struct shm_link *link = link_of(run->qp);
	const struct shm_slot *slot = slot_at(link, run->slots);

	if (atomic_load(&slot->sequence) != link->consumed + run->slots + 1 ||
	    (load_once(slot->flags) & ~(uint32_t)(SHM_SLOT_SOLICITED | SHM_SLOT_ALONE)) !=
		    (run->kind | SHM_SLOT_RENDEZVOUS))
		return false;

	const struct fragment fragment = { load_once(slot->remaining),
					   load_once(slot->fragment.size),
					   load_once(slot->fragment.source) };
	if (!fragment.size || fragment.size > MIN(fragment.remaining, SHM_FRAGMENT_SIZE))
		return false;
	if (run->kind == SHM_SLOT_WRITE)
		return plan_write(run, slot, fragment);
	return (run->kind == SHM_SLOT_SEND || run->kind == SHM_SLOT_RESPONSE) &&
	       plan_for_queue(run, fragment);
}

/* Builds the run that starts at the next slot. It ends before any slot that rx.c would refuse. */
static void plan_run(struct run *run, struct soft_qp *qp)
{
	const enum shm_slot_kind kind =
		load_once(slot_at(link_of(qp), 0)->flags) & SHM_SLOT_KIND_MASK;
	const bool is_response = kind == SHM_SLOT_RESPONSE;

	*run = (struct run){
		.qp = qp,
		.kind = kind,
		.position = is_response ? qp->base.sends.completed : qp->base.receives.completed,
		.offset = is_response ? qp->read : qp->received,
	};
	while (run->slots < RUN_SLOTS && plan_slot(run))
		run->ends[run->slots++] = run->list.size;
	trace_take_reason(NULL);
}

/* Returns how many bytes have arrived. */
static size_t pull_list(struct shm_link *link, const struct list *list)
{
	struct shm_pull *pull = link->own_pull;
	size_t copied = 0;

	for (uint32_t i = 0; i < list->count; i++) {
		store_once(pull->sources.parts[i].start, list->remote[i]);
		store_once(pull->sources.parts[i].size, list->local[i].iov_len);
	}
	init_remote_iov(&pull->sources, load_once(link->peer_status->guard));
	begin_copy(link, SHM_COPY_BY_KERNEL);
	/*
	 * The sender bounces its oldest fragment first, so checking the next slot covers the list.
	 */
	if (!is_bounced(link))
		copied = shm_kernel_copy(link, false, list->local, list->count, &pull->sources,
					 list->count);
	add_to_counter(link, NETDIRECT_COUNTER_PULLED_BYTES, copied);
	return end_copy(link) ? copied : 0;
}

/*
 * Handles a slot that could not be pulled. Returns 0 if the sender has bounced it. Otherwise asks
 * the sender to bounce all its fragments, and returns SHM_PULL_LATER.
 */
static int32_t fall_back_to_ring(struct shm_link *link)
{
	if (is_bounced(link))
		return 0;
	if (link->rendezvous_mode != SHM_RENDEZVOUS_REFUSED) {
		log_info("long shm messages stay on the ring");
		set_rendezvous_mode(link, SHM_RENDEZVOUS_REFUSED);
		wake_peer(link, SHM_DISARMED);
	}
	return SHM_PULL_LATER;
}

/* Pulls a slot that fits no run into its bounce buffer, from where it is consumed as usual. */
static int32_t pull_into_ring(struct shm_link *link)
{
	const struct shm_slot *slot = slot_at(link, 0);
	const uint32_t offset = load_once(slot->fragment.offset);
	const uint32_t size = load_once(slot->fragment.size);
	struct list list = { 0 };

	if (!fits_bulk(offset, size))
		return 0;
	append_part(&list, link->in_bulk + offset, load_once(slot->fragment.source), size);
	return pull_list(link, &list) == size ? 0 : fall_back_to_ring(link);
}

static int32_t pull_alone(struct shm_link *link, const struct run *run)
{
	const size_t copied = pull_list(link, &run->list);
	uint32_t placed = 0;

	/* A Write that has landed must not land again. */
	while (placed < run->slots && run->ends[placed] <= copied)
		placed++;
	return placed ? (int32_t)placed : fall_back_to_ring(link);
}

static void stripe_list(const struct list *whole, uint32_t width, struct list halves[2])
{
	halves[0].count = halves[0].size = halves[1].count = halves[1].size = 0;
	for (uint32_t i = 0; i < whole->count; i++) {
		uint8_t *start = whole->local[i].iov_base;

		for (size_t done = 0, size; done < whole->local[i].iov_len; done += size) {
			const uintptr_t at = (uintptr_t)start + done;

			size = MIN(whole->local[i].iov_len - done, width - at % width);
			append_part(&halves[at / width % 2], start + done, whole->remote[i] + done,
				    (uint32_t)size);
		}
	}
}

static void split_list(const struct list *whole, struct list halves[2])
{
	stripe_list(whole, WIDE_STRIPE_SIZE, halves);
	if (MAX(halves[0].size, halves[1].size) - MIN(halves[0].size, halves[1].size) >
	    whole->size / UNEVEN_DIVISOR)
		stripe_list(whole, STRIPE_SIZE, halves);
}

static void request_push(struct shm_link *link, const struct list *list, bool is_of_write)
{
	struct shm_push *push = &link->own_pull->push;

	link->push_range = (struct shm_range){ 0 };
	init_remote_iov(&push->destinations, link->guard);
	for (uint32_t i = 0; i < list->count; i++) {
		shm_range_add(&link->push_range, (uintptr_t)list->local[i].iov_base,
			      list->local[i].iov_len);
		store_once(push->sources[i], list->remote[i]);
		store_once(push->destinations.parts[i].start, (uintptr_t)list->local[i].iov_base);
		store_once(push->destinations.parts[i].size, list->local[i].iov_len);
	}
	store_once(push->position, link->consumed);
	store_once(push->count, list->count);
	store_once(push->is_of_write, is_of_write);
	link->push_is_of_write = is_of_write;
	atomic_store_explicit(&push->state, SHM_PUSH_OPEN, memory_order_release);
}

static bool withdraw_push_request(struct shm_push *push)
{
	unsigned int open = SHM_PUSH_OPEN;

	return atomic_compare_exchange_strong(&push->state, &open, SHM_PUSH_NONE);
}

/*
 * The slots still wait for the sender's report, since its push could otherwise land after they are
 * consumed.
 */
void shm_stop_push(struct shm_link *link)
{
	struct shm_push *push = &link->own_pull->push;

	assert_spin_held(&link->qp->base.lock);
	if (link->pushed_slots && link->push_range.end &&
	    atomic_load(&push->state) == SHM_PUSH_TAKEN)
		shm_revoke(link, &push->destinations, link->push_range);
	link->push_range = (struct shm_range){ 0 };
}

/*
 * Returns the number of slots placed once both halves have landed, SHM_PULL_LATER while the sender
 * is pushing, or 0 if the run has to be pulled afresh.
 */
static int32_t collect_push(struct shm_link *link)
{
	const uint32_t state = atomic_load(&link->own_pull->push.state);
	const uint32_t slots = link->pushed_slots;

	if (slots && state == SHM_PUSH_TAKEN)
		return SHM_PULL_LATER;
	link->pushed_slots = 0;
	return state == SHM_PUSH_DONE && link->has_own_half ? (int32_t)slots : 0;
}

/*
 * Pulls half of the run while the sender pushes the rest. Returns the number of slots placed, 0 to
 * retry alone, or SHM_PULL_LATER.
 */
static int32_t pull_with_sender(struct shm_link *link, const struct run *run)
{
	struct shm_push *push = &link->own_pull->push;
	struct list halves[2];

	split_list(&run->list, halves);
	request_push(link, &halves[1], run->kind == SHM_SLOT_WRITE);
	link->has_own_half = pull_list(link, &halves[0]) == halves[0].size;
	if (withdraw_push_request(push))
		return link->has_own_half && pull_list(link, &halves[1]) == halves[1].size
			       ? (int32_t)run->slots
			       : 0;
	link->pushed_slots = run->slots;
	return collect_push(link);
}

/*
 * No push is requested while an earlier one is still taken: a sender that was stopped in that push
 * would write its bytes to the new destinations.
 */
static bool is_worth_pushing(const struct shm_link *link, const struct run *run)
{
	return !run->is_in_order && run->list.size >= MIN_PUSHED_RUN &&
	       load_once(link->peer_status->notify_level) != SHM_ARMED &&
	       atomic_load(&link->own_pull->push.state) != SHM_PUSH_TAKEN;
}

int32_t shm_pull(struct soft_qp *qp)
{
	struct shm_link *link = link_of(qp);
	const bool was_pushed = link->pushed_slots;
	/* Before a flush or a close, all that has arrived must complete (DT-14). */
	const bool is_last_chance = !qp->base.sends.issue;
	struct run run;

	assert_spin_held(&qp->base.lock);

	int32_t placed = was_pushed ? collect_push(link) : 0;
	/* A result is withheld until the push has ended, but nothing would hold back a Write. */
	if (placed == SHM_PULL_LATER && is_last_chance && !link->push_is_of_write) {
		shm_stop_push(link);
		link->pushed_slots = 0;
		placed = 0;
	}
	if (placed)
		return placed;
	if (link->rendezvous_mode == SHM_RENDEZVOUS_REFUSED || !shm_can_reach_peer(link))
		return fall_back_to_ring(link);
	plan_run(&run, qp);
	if (!run.slots)
		return pull_into_ring(link);
	if (!was_pushed && !is_last_chance && is_worth_pushing(link, &run))
		placed = pull_with_sender(link, &run);
	return placed ? placed : pull_alone(link, &run);
}
