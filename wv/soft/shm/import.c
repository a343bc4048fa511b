/*
 * Reading and writing what the peer has lent: through a mapping, or else the kernel.
 *
 * A mapping makes a stream of long Writes four times as fast. The kernel's copy spares a target
 * that does not poll its wake-up, which makes a short Write eleven times as fast.
 */
#include "wv/soft/shm/restartable.h"
#include "wv/soft/shm/ring.h"

#include <sys/mman.h>

/* Of address space, which a peer could otherwise use up with sparse files. */
#define MAX_MAPPING (UINT64_C(64) << 30)

/* A recall waits for no more than this. */
#define PIECE_SIZE (UINT32_C(256) << 10)

/* With this many requests out, their poster is polling, and can wait for the ring to drain. */
#define STREAM_REQUESTS 4

static void give_back(struct shm_link *link, struct shm_borrowing *borrowing)
{
	if (!borrowing->terms.serial)
		return;
	if (borrowing->mapping)
		munmap(borrowing->mapping, borrowing->terms.size);
	*borrowing = (struct shm_borrowing){ 0 };
	link->borrowing_count--;
}

static bool is_recalled(const struct shm_link *link, const struct shm_terms *terms)
{
	return atomic_load(&link->peer_status->serials[terms->place]) != terms->serial;
}

void shm_return_loans(struct shm_link *link, bool all)
{
	assert_spin_held(&link->qp->base.lock);
	for (size_t i = 0; link->borrowing_count && i < SHM_LOANS; i++) {
		if (all || is_recalled(link, &link->borrowings[i].terms))
			give_back(link, &link->borrowings[i]);
	}
}

void shm_borrow(struct shm_link *link, const struct shm_terms *terms, int file)
{
	struct shm_borrowing borrowing = { .terms = *terms };

	assert_spin_held(&link->qp->base.lock);
	if (!link->goes_direct || terms->place >= SHM_LOANS || !terms->serial ||
	    is_recalled(link, terms))
		return;
	give_back(link, &link->borrowings[terms->place]);
	if (terms->has_file) {
		if (file < 0 || terms->size > MAX_MAPPING || !restartable_is_available())
			return;
		borrowing.mapping = shm_file_map(file, terms->size);
		if (!borrowing.mapping)
			return;
	}
	link->borrowings[terms->place] = borrowing;
	link->borrowing_count++;
}

/* One request, and how far it has got. */
struct copy {
	struct shm_link *link;
	struct shm_borrowing *borrowing;
	struct key_cache *keys; /* of the local memory; NULL for inline data */
	const struct wv_sge *sges;
	bool is_write;
	uint64_t address;
	uint32_t size;
	uint32_t done;
};

static struct shm_borrowing *find_loan(const struct copy *copy, uint32_t key)
{
	for (size_t i = SHM_LOANS; i--;) {
		struct shm_borrowing *borrowing = &copy->link->borrowings[i];
		const struct shm_terms *terms = &borrowing->terms;
		const uint64_t offset = copy->address - terms->start;

		if (terms->serial && terms->key == key &&
		    (terms->has_file || !terms->is_for_writes == !copy->is_write) &&
		    offset <= terms->size && copy->size <= terms->size - offset)
			return borrowing;
	}
	return NULL;
}

/* Each piece is within one element. The last byte of a Write goes last (DT-17). */
static bool copy_piece(struct copy *copy, const struct iovec *near)
{
	const struct shm_terms *terms = &copy->borrowing->terms;
	uint8_t *far = copy->borrowing->mapping + (copy->address - terms->start) + copy->done;

	begin_copy(copy->link, SHM_COPY_BY_MAPPING);
	const bool is_copied = restartable_copy(
		copy->is_write ? far : near->iov_base, copy->is_write ? near->iov_base : far,
		near->iov_len, &copy->link->peer_status->serials[terms->place], terms->serial);
	atomic_store_explicit(&copy->link->own_status->copy, 0, memory_order_release);
	if (is_copied)
		copy->done += (uint32_t)near->iov_len;
	return is_copied;
}

static bool copy_through_mapping(struct copy *copy)
{
	while (copy->done < copy->size) {
		struct iovec near[WV_MAX_SGES];
		uint32_t count;

		if (!sges_map(copy->keys, copy->sges, copy->done,
			      MIN(copy->size - copy->done, PIECE_SIZE), near, &count))
			return false;
		for (uint32_t i = 0; i < count; i++) {
			if (!copy_piece(copy, &near[i]))
				return false;
		}
	}
	return true;
}

/* A target whose polls serve Reads and Writes answers sooner than the kernel copies. */
static uint32_t protocols_allowed_by(const struct shm_link *link, const struct shm_borrowing *loan)
{
	/* A copy through a mapping is unchecked, so it is only for the program's own calls. */
	if (loan->mapping)
		return payload_is_checked() ? 0 : SHM_ALLOWS(SHM_MAPPED);
	return load_once(link->peer_status->alertness) == SHM_ALERT ? 0 : SHM_ALLOWS(SHM_KERNEL);
}

/* A request must not overtake what is in the ring (DT-12). One too large for it waits anyway. */
static bool should_wait_for_ring(const struct soft_qp *qp, uint32_t size)
{
	const struct wv_queue *sends = &qp->base.sends;
	struct shm_link *link = link_of(qp);

	link->is_draining =
		!soft_is_oldest(qp) && (link->is_draining || size >= SHM_BULK_SIZE ||
					sends->posted - sends->completed > STREAM_REQUESTS);
	return link->is_draining;
}

static bool copy_through_kernel(const struct copy *copy)
{
	struct shm_link *link = copy->link;
	struct shm_far_part *far = link->own_borrowed->parts;
	/* The last byte of a Write goes last (DT-17), unless one store takes it all. */
	const bool is_word = copy->size <= sizeof(uint64_t) && !(copy->size & (copy->size - 1)) &&
			     copy->address % copy->size == 0;
	const uint32_t head = copy->is_write && !is_word ? copy->size - 1 : copy->size;
	struct iovec near[WV_MAX_SGES];
	uint32_t count;
	size_t copied = 0;

	if (!shm_can_reach_peer(link) ||
	    !sges_map(copy->keys, copy->sges, 0, copy->size, near, &count))
		return false;
	store_once(far[0].start, copy->address);
	store_once(far[0].size, head);
	store_once(far[1].start, copy->address + head);
	store_once(far[1].size, copy->size - head);
	arm_list(link->own_borrowed, load_once(link->peer_status->guard));
	begin_copy(link, SHM_COPY_BY_KERNEL);
	if (!is_recalled(link, &copy->borrowing->terms))
		copied = shm_kernel_copy(link, copy->is_write, near, count, link->own_borrowed,
					 head < copy->size ? 2 : 1);
	if (!end_copy(link) && !copy->is_write)
		copied = 0;
	return copied == copy->size;
}

/* Whatever goes wrong, the ring then finds the right status for it. */
enum shm_direct_result shm_issue_direct(struct soft_qp *qp, const struct wv_request *request,
					const struct wv_sge *sges)
{
	const union wv_operand *operand = wv_qp_operand(&qp->base, request);
	struct copy copy = { .link = link_of(qp),
			     .sges = sges,
			     .is_write = request->opcode == OPCODE_WRITE,
			     .address = operand->remote.address,
			     .size = request->size };

	assert_spin_held(&qp->base.lock);
	if ((!copy.is_write && request->opcode != OPCODE_READ) ||
	    (request->flags & REQUEST_IMMEDIATE) || copy.link->request_offset)
		return DIRECT_NOT;
	copy.borrowing = find_loan(&copy, operand->remote.key);
	if (!copy.borrowing)
		return DIRECT_NOT;

	const enum shm_protocol protocol =
		shm_select_protocol(copy.is_write ? SHM_SLOT_WRITE : SHM_SLOT_READ, copy.size,
				    protocols_allowed_by(copy.link, copy.borrowing));
	const bool is_mapped = protocol == SHM_MAPPED;
	if (!is_mapped && protocol != SHM_KERNEL)
		return DIRECT_NOT;
	if (!soft_is_oldest(qp))
		shm_catch_up(qp);
	if (is_mapped && should_wait_for_ring(qp, copy.size))
		return DIRECT_LATER;
	if (!soft_is_oldest(qp))
		return DIRECT_NOT;

	if (!(request->flags & REQUEST_INLINE))
		copy.keys = &qp->keys[copy.is_write ? KEYS_LOCAL_READ : KEYS_LOCAL_WRITE];
	if (is_mapped ? copy_through_mapping(&copy) : copy_through_kernel(&copy)) {
		add_to_counter(copy.link,
			       is_mapped ? NETDIRECT_COUNTER_MAPPED_REQUESTS
					 : NETDIRECT_COUNTER_KERNEL_REQUESTS,
			       1);
		wv_queue_complete(&qp->base.sends, CAUSE_OK, copy.is_write ? 0 : copy.size, false);
		return DIRECT_DONE;
	}
	if (is_recalled(copy.link, &copy.borrowing->terms))
		give_back(copy.link, copy.borrowing);
	copy.link->request_offset = copy.is_write ? copy.done : 0;
	return DIRECT_NOT;
}
