/*
 * Lending the range of a key to the peer, which then copies without this side's help.
 *
 * Only a key that the peer has used through the ring is lent, so the peer gets nothing that was not
 * opened to it. Taking a loan back never depends on the peer: see `recall`.
 */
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

static uint32_t place_of(const struct shm_loan *loan)
{
	return (uint32_t)(loan - loan->link->loans);
}

/* If this gives up on a peer that has a mapping, the memory moves away from under that. */
static bool recall(struct loan *base)
{
	const struct shm_loan *loan = container_of(base, struct shm_loan, base);
	struct shm_link *link = loan->link;
	struct shm_status *peer = link->peer_status;
	unsigned int mark = place_of(loan) + 1;

	atomic_store(&link->own_status->serials[place_of(loan)], 0);
	if (loan->has_file)
		shm_send_signal(link->socket, SHM_RECALLED);
	return shm_await_copy(link, &peer->borrowing, mark, peer->far_parts,
			      loan->has_file ? 0 : ARRAY_SIZE(peer->far_parts)) ||
	       !atomic_compare_exchange_strong(&peer->borrowing, &mark, 0);
}

static void end(struct shm_loan *loan)
{
	if (loan->has_file)
		loan_end(&loan->base);
	else
		recall(&loan->base);
	loan->link->loan_count--;
	loan->link = NULL;
}

/* NULL if the key is lent already, or no place is free. */
static struct shm_loan *find_place(struct shm_link *link, uint32_t key, bool is_write)
{
	struct shm_loan *vacant = NULL;

	for (struct shm_loan *loan = link->loans; loan < link->loans + SHM_LOANS; loan++) {
		if (!loan->link)
			vacant = loan;
		else if (loan->key == key && loan->is_for_writes == is_write)
			return NULL;
	}
	return vacant;
}

static void lend(struct shm_link *link, const struct key_cache *cache, bool is_write, bool by_file)
{
	struct shm_loan *loan = find_place(link, (uint32_t)cache->key, is_write);

	if (!loan)
		return;
	*loan = (struct shm_loan){
		{ .recall = recall }, link, (uint32_t)cache->key, is_write, by_file
	};
	link->last_serial = MAX(link->last_serial + 1, 1);
	link->loan_count++;
	if (!by_file && !link->polls_to_trial)
		link->polls_to_trial = POLLS_TO_FIRST_TRIAL << link->trials;

	struct shm_message message = { .loan = { place_of(loan), link->last_serial, loan->key,
						 is_write, by_file, cache->start, cache->size,
						 0 } };
	/* First, since the memory may be freed, and the loan recalled, as soon as it has begun. */
	atomic_store(&link->own_status->serials[place_of(loan)], link->last_serial);

	const int file = by_file ? loan_begin(&loan->base, (void *)cache->start, cache->size,
					      &message.loan.file_offset)
				 : -1;
	if ((by_file && file < 0) || shm_send_message(link->socket, SHM_LOAN, &message, file))
		end(loan);
	if (file >= 0)
		close(file);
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

	if (candidate->key != key)
		*candidate = (struct shm_candidate){ .key = key };

	const uint32_t uses = ++candidate->uses;
	if (unlikely(uses == USES_FOR_FILE) && link->goes_direct)
		lend(link, cache, is_write, true);
	else if (unlikely(uses % USES_FOR_KERNEL == 0) && link->goes_direct &&
		 !polls_are_promising(&link->base.trust, candidate))
		lend(link, cache, is_write, false);
}

void shm_recall_key(struct soft_qp *qp, uint32_t key)
{
	struct shm_link *link = link_of(qp);

	for (size_t i = 0; link->loan_count && i < SHM_LOANS; i++) {
		if (link->loans[i].link && link->loans[i].key == key)
			end(&link->loans[i]);
	}
}

void shm_try_ring_again(struct shm_link *link)
{
	link->trials = MIN(link->trials + 1, MAX_TRIAL_DOUBLINGS);
	for (size_t i = 0; i < SHM_LOANS; i++) {
		if (link->loans[i].link && !link->loans[i].has_file)
			end(&link->loans[i]);
	}
}

void shm_recall_all(struct shm_link *link)
{
	for (size_t i = 0; link->loan_count && i < SHM_LOANS; i++) {
		if (link->loans[i].link)
			end(&link->loans[i]);
	}
}
