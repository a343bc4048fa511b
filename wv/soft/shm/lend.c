/*
 * Lending the range of a key to the peer, which then copies without this side's help.
 *
 * Only a key that the peer has used through the ring is lent, so the peer gets nothing that was not
 * opened to it. Taking a loan back never depends on the peer: see revocation.h.
 */
#include "wv/soft/shm/allocation.h"
#include "wv/soft/shm/restartable.h"
#include "wv/soft/shm/ring.h"

#include <unistd.h>

/* A loan costs the peer a mapping and its page faults, which a single use never repays. */
#define USES_FOR_FILE 4

/* The kernel's copy can lose to a target that polls, but beats waking the progress thread. */
#define USES_FOR_KERNEL 32
#define PROMISING_GAIN 16

/* A trial costs a target that does not poll some wake-ups, so each waits twice as long. */
#define POLLS_TO_FIRST_TRIAL UINT32_C(4096)
#define MAX_TRIAL_DOUBLINGS 12

static void stop_further_copies(struct shm_link *link, const struct shm_loan *loan)
{
	atomic_store(&link->own_status->serials[loan - link->loans], 0);
}

static void end_loan(struct shm_link *link, struct shm_loan *loan)
{
	key_end_loan(&loan->base);
	loan->is_active = false;
	link->loan_count--;
}

static void recall(struct shm_link *link, struct shm_loan *loan)
{
	stop_further_copies(link, loan);
	shm_revoke(link, link->peer_borrowed, loan->range);
	if (loan->has_file)
		shm_send_signal(link->socket, SHM_RECALLED);
	end_loan(link, loan);
}

/* NULL if the key is lent already, or no place is free. */
static struct shm_loan *find_place(struct shm_link *link, uint32_t key, bool is_write)
{
	struct shm_loan *vacant = NULL;

	for (struct shm_loan *loan = link->loans; loan < link->loans + SHM_LOANS; loan++) {
		if (!loan->is_active)
			vacant = loan;
		else if (loan->key == key && (loan->has_file || loan->is_for_writes == is_write))
			return NULL;
	}
	return vacant;
}

/* A file cannot be limited to a part or to one right, so the key must grant all that it gives. */
static int open_file(const struct key_grant *grant)
{
	const uint32_t both = ACCESS_REMOTE_READ | ACCESS_REMOTE_WRITE;

	if ((grant->access & both) != both || !restartable_is_available())
		return -1;
	return shm_allocation_file((void *)grant->start, grant->size);
}

static void lend(struct shm_link *link, uint32_t key, bool is_write, bool by_file)
{
	struct shm_loan *loan = find_place(link, key, is_write);
	struct key_grant grant;

	if (!loan || !key_begin_loan(&loan->base, &link->qp->key_user, key, &grant))
		return;

	const int file = by_file ? open_file(&grant) : -1;
	if (by_file && file < 0) {
		key_end_loan(&loan->base);
		return;
	}
	loan->is_active = true;
	loan->range = (struct shm_range){ grant.start, grant.start + grant.size };
	loan->key = key;
	loan->is_for_writes = is_write;
	loan->has_file = by_file;
	link->last_serial = MAX(link->last_serial + 1, 1);
	link->loan_count++;
	if (!by_file && !link->polls_to_trial)
		link->polls_to_trial = POLLS_TO_FIRST_TRIAL << link->trials;

	const uint32_t place = (uint32_t)(loan - link->loans);
	struct shm_message message = { .loan = { place, link->last_serial, key, is_write, by_file,
						 grant.start, grant.size } };

	atomic_store(&link->own_status->serials[place], link->last_serial);
	if (shm_send_message(link->socket, SHM_LOAN, &message, file))
		recall(link, loan);
	if (by_file)
		uncancelled(close(file));
}

/* Whether polls serve the ring, or have been gaining trust since the last look. */
static bool polls_are_promising(const struct trust *trust, struct shm_candidate *candidate)
{
	const uint32_t before = candidate->score;

	candidate->score = trust->score;
	return trust_is_full(trust) || trust->score >= before + PROMISING_GAIN;
}

void shm_note_access(struct soft_qp *qp, const struct key_cache *cache, bool is_write)
{
	struct shm_link *link = link_of(qp);
	const uint32_t key = (uint32_t)cache->key;
	struct shm_candidate *candidate =
		&link->candidates[(2 * (size_t)key + is_write) % SHM_CANDIDATES];

	assert_spin_held(&qp->base.lock);
	if (candidate->key != key)
		*candidate = (struct shm_candidate){ .key = key };

	const uint32_t uses = ++candidate->uses;
	if (unlikely(uses == USES_FOR_FILE) && link->goes_direct)
		lend(link, key, is_write, true);
	else if (unlikely(uses % USES_FOR_KERNEL == 0) && link->goes_direct &&
		 !polls_are_promising(&link->base.trust, candidate))
		lend(link, key, is_write, false);
}

void shm_recall_key(struct soft_qp *qp, uint32_t key)
{
	struct shm_link *link = link_of(qp);

	assert_spin_held(&qp->base.lock);
	for (size_t i = 0; link->loan_count && i < SHM_LOANS; i++) {
		if (link->loans[i].is_active && link->loans[i].key == key)
			recall(link, &link->loans[i]);
	}
}

/*
 * The program has not asked for its memory back, so a copy that is under way must not hold back any
 * result. Its loan stays on the books until a later poll finds that it has ended.
 */
void shm_try_ring_again(struct shm_link *link)
{
	assert_spin_held(&link->qp->base.lock);
	for (struct shm_loan *loan = link->loans; loan < link->loans + SHM_LOANS; loan++) {
		if (!loan->is_active || loan->has_file)
			continue;
		stop_further_copies(link, loan);
		if (atomic_load(&link->peer_status->copy))
			link->polls_to_trial = 1;
		else
			end_loan(link, loan);
	}
	if (!link->polls_to_trial)
		link->trials = MIN(link->trials + 1, MAX_TRIAL_DOUBLINGS);
}

void shm_recall_all(struct shm_link *link)
{
	assert_spin_held(&link->qp->base.lock);
	for (size_t i = 0; link->loan_count && i < SHM_LOANS; i++) {
		if (link->loans[i].is_active)
			recall(link, &link->loans[i]);
	}
}
