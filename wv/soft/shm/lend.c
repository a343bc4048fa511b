/*
 * Lending the range of a key to the peer, which then copies without this side's help.
 *
 * Only a key that the peer has used through the ring is lent, so the peer gets nothing that was not
 * opened to it. Taking a loan back never depends on the peer: see `recall`.
 */
#include "compat/log.h"
#include "wv/soft/shm/ring.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* A loan costs the peer a mapping and its page faults, which a single use never repays. */
#define USES_FOR_FILE 4

/* The kernel's copy can lose to a target that polls, but beats waking the progress thread. */
#define USES_FOR_KERNEL 32
#define PROMISING_GAIN 16

/* A trial costs a target that does not poll some wake-ups, so each waits twice as long. */
#define POLLS_TO_FIRST_TRIAL UINT32_C(4096)
#define MAX_TRIAL_DOUBLINGS 12

#define SPINS 4096
#define NAP_NS 50000
#define PATIENCE_NS (100 * NS_PER_MS)
#define KERNEL_PATIENCE_NS (5 * NS_PER_S)

static uint32_t place_of(const struct shm_loan *loan)
{
	return (uint32_t)(loan - loan->link->loans);
}

static bool is_in_use(const struct shm_loan *loan)
{
	return atomic_load(&loan->link->peer_status->borrowing) == place_of(loan) + 1;
}

static bool await_return(const struct shm_loan *loan, uint64_t patience_ns)
{
	static const struct timespec nap = { .tv_nsec = NAP_NS };
	const uint64_t deadline = monotonic_ns() + patience_ns;

	for (uint32_t spins = 0; is_in_use(loan); spins++) {
		if (spins < SPINS)
			cpu_relax();
		else if (monotonic_ns() < deadline)
			nanosleep(&nap, NULL);
		else
			return false;
	}
	return true;
}

/* A signal stops or ends a process only outside a system call. */
static bool may_be_in_kernel(pid_t process)
{
	char text[512];

	snprintf(text, sizeof(text), "/proc/%d/stat", process);

	FILE *file = fopen(text, "re");
	if (!file)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);

	const char *name_end = strrchr(text, ')');
	return name_end && name_end[1] && !strchr("TtZX", name_end[2]);
}

/*
 * A peer that is stopped within a copy cannot be waited for. The memory then moves away from under
 * its mapping; or the list that it is about to hand the kernel is emptied.
 */
static bool recall(struct loan *base)
{
	const struct shm_loan *loan = container_of(base, struct shm_loan, base);
	struct shm_link *link = loan->link;
	unsigned int mark = place_of(loan) + 1;

	atomic_store(&link->own_status->serials[place_of(loan)], 0);
	if (loan->has_file)
		shm_send_signal(link->socket, SHM_RECALLED);
	if (await_return(loan, PATIENCE_NS))
		return true;

	for (size_t i = 0; !loan->has_file && i < ARRAY_SIZE(link->peer_status->far_parts); i++)
		atomic_store(&link->peer_status->far_parts[i].size, 0);
	for (uint64_t waited = 0; !loan->has_file && waited < KERNEL_PATIENCE_NS &&
				  may_be_in_kernel(shm_socket_peer_process(link->socket));
	     waited += PATIENCE_NS) {
		if (await_return(loan, PATIENCE_NS))
			return true;
	}
	log_info("an shm peer is stopped within a copy; taking the memory back from it");
	return !atomic_compare_exchange_strong(&link->peer_status->borrowing, &mark, 0);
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
