/*
 * Doorbells: waking an shm peer through its socket.
 *
 * A peer in poll mode has asked for no doorbells, but its program may have gone on to something
 * else. So a side that waits for it in vain rings after all, and does not wait for the peer's poll
 * timer. The result then takes about 80 us instead of 4 ms.
 */
#include "wv/soft/shm/doorbell.h"

#include "compat/util/clock.h"
#include "wv/soft/shm/ring.h"
#include "wv/soft/shm/socket.h"

/* A peer that polls answers within this time. */
#define PROMPT_NS 5000

/* A poll gives the peer longer, since it can come back to look again. */
#define ABSENT_NS 50000

#define POLLS_PER_CLOCK_READING 16

out_of_line void shm_ring_doorbell(struct shm_link *link)
{
	if (atomic_exchange(&link->peer_status->notify_level, SHM_NOTIFIED) == SHM_NOTIFIED)
		return;
	add_to_counter(link, NETDIRECT_COUNTER_DOORBELLS, 1);
	shm_send_header(link->socket, SHM_DOORBELL);
}

/*
 * One doorbell is enough, since the delay may also be a message that waits for a receive. A peer
 * that is in a copy is not absent.
 */
static bool may_be_absent(const struct shm_link *link)
{
	return !link->has_woken_peer && !link->qp->base.failed &&
	       load_once(link->peer_status->notify_level) != SHM_NOTIFIED &&
	       !load_once(link->peer_status->copy);
}

static void ring_for_absent_peer(struct shm_link *link)
{
	link->has_woken_peer = true;
	shm_ring_doorbell(link);
}

/* Polls 1, 2, 4 and 8 read the clock too, since a program may sleep between its polls. */
out_of_line void shm_note_idle_poll(struct shm_link *link)
{
	const uint32_t polls = ++link->idle_polls;

	if ((polls & (polls - 1)) && polls % POLLS_PER_CLOCK_READING)
		return;

	const uint64_t now = monotonic_ns();
	if (polls == 1)
		link->idle_since_ns = now;
	if (now - link->idle_since_ns > PROMPT_NS)
		link->expects_answer = false;
	if (now - link->idle_since_ns > ABSENT_NS && polls > 2 && may_be_absent(link))
		ring_for_absent_peer(link);
}

static bool has_news(const struct shm_link *link)
{
	const uint32_t consumed = (uint32_t)load_once(link->peer_status->ack);

	return (int32_t)(consumed - link->acknowledged) > 0 || has_incoming_slot(link);
}

void shm_wake_absent_peer(struct soft_qp *qp)
{
	struct shm_link *link = link_of(qp);

	assert_spin_held(&qp->base.lock);
	if (!awaits_peer(link))
		return;

	const uint64_t until = monotonic_ns() + PROMPT_NS;
	while (!has_news(link) && may_be_absent(link)) {
		if (monotonic_ns() >= until)
			ring_for_absent_peer(link);
	}
}
