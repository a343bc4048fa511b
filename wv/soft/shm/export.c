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

/* A loan costs a message, and perhaps a mapping and its page faults, which one use never repays. */
#define USES_BEFORE_LOAN 16

static void recall(struct shm_link *link, struct shm_loan *loan)
{
	atomic_store(&link->own_status->serials[loan - link->loans], 0);
	shm_revoke(link, link->peer_borrowed, loan->range);
	if (loan->has_file)
		shm_send_signal(link->socket, SHM_RECALLED);
	key_end_loan(&loan->base);
	loan->is_active = false;
	link->loan_count--;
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

static void lend(struct shm_link *link, uint32_t key, bool is_write)
{
	struct shm_loan *loan = find_place(link, key, is_write);
	struct key_grant grant;

	if (!loan || !key_begin_loan(&loan->base, &link->qp->key_user, key, &grant))
		return;

	const int file = open_file(&grant);
	const bool by_file = file >= 0;
	loan->is_active = true;
	loan->range = (struct shm_range){ grant.start, grant.start + grant.size };
	loan->key = key;
	loan->is_for_writes = is_write;
	loan->has_file = by_file;
	link->last_serial = MAX(link->last_serial + 1, 1);
	link->loan_count++;

	const uint32_t place = (uint32_t)(loan - link->loans);
	struct shm_message message = { .loan = { place, link->last_serial, key, is_write, by_file,
						 grant.start, grant.size } };

	atomic_store(&link->own_status->serials[place], link->last_serial);
	if (shm_send_message(link->socket, SHM_LOAN, &message, file))
		recall(link, loan);
	if (by_file)
		uncancelled(close(file));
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
	if (unlikely(++candidate->uses % USES_BEFORE_LOAN == 0) && link->goes_direct)
		lend(link, key, is_write);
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

void shm_recall_all(struct shm_link *link)
{
	assert_spin_held(&link->qp->base.lock);
	for (size_t i = 0; link->loan_count && i < SHM_LOANS; i++) {
		if (link->loans[i].is_active)
			recall(link, &link->loans[i]);
	}
}
