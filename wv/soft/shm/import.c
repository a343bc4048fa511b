/*
 * Reading and writing what the peer has exported: through a mapping, or else through the kernel.
 *
 * A mapping makes a stream of long Writes four times as fast. A copy by the kernel needs no
 * doorbell for a target that does not poll, which makes a short Write eleven times as fast.
 */
#include "wv/soft/shm/import.h"

#include "wv/soft/common/payload.h"
#include "wv/soft/common/qp.h"
#include "wv/soft/shm/cma.h"
#include "wv/soft/shm/restartable.h"
#include "wv/soft/shm/ring.h"
#include "wv/soft/shm/rx.h"
#include "wv/soft/shm/socket.h"

#include <sys/mman.h>

/* An import's size is limited, or a peer could use up the address space with sparse files. */
#define MAX_MAPPING (UINT64_C(64) << 30)

/* A mapped copy goes in pieces of this size, so that a revocation waits for at most one piece. */
#define PIECE_SIZE (UINT32_C(256) << 10)

/*
 * With more requests outstanding than this, the program is polling, and can wait for the ring to
 * drain.
 */
#define STREAM_REQUESTS 4

static void drop_import(struct shm_link *link, struct shm_import *import)
{
	if (!import->info.serial)
		return;
	if (import->mapping)
		munmap(import->mapping, import->info.size);
	*import = (struct shm_import){ 0 };
	link->import_count--;
}

static bool is_revoked(const struct shm_link *link, const struct shm_export_info *info)
{
	return atomic_load(&link->peer_status->serials[info->place]) != info->serial;
}

void shm_drop_imports(struct shm_link *link, bool all)
{
	assert_spin_held(&link->qp->base.lock);
	for (size_t i = 0; link->import_count && i < SHM_EXPORTS; i++) {
		if (all || is_revoked(link, &link->imports[i].info))
			drop_import(link, &link->imports[i]);
	}
}

void shm_import_range(struct shm_link *link, const struct shm_export_info *info, int file)
{
	struct shm_import import = { .info = *info };

	assert_spin_held(&link->qp->base.lock);
	if (!link->goes_direct || info->place >= SHM_EXPORTS || !info->serial ||
	    is_revoked(link, info))
		return;
	drop_import(link, &link->imports[info->place]);
	if (info->has_file) {
		if (file < 0 || info->size > MAX_MAPPING || !restartable_is_available())
			return;
		import.mapping = shm_file_map(file, info->size);
		if (!import.mapping)
			return;
	}
	link->imports[info->place] = import;
	link->import_count++;
}

/* A copy is one direct Read or Write, and records how far it has got. */
struct copy {
	struct shm_link *link;
	struct shm_import *import;
	struct key_cache *keys; /* of the local memory; NULL for inline data */
	const struct wv_sge *sges;
	bool is_write;
	uint64_t address;
	uint32_t size;
	uint32_t done;
};

static struct shm_import *find_import(const struct copy *copy, uint32_t key)
{
	for (size_t i = SHM_EXPORTS; i--;) {
		struct shm_import *import = &copy->link->imports[i];
		const struct shm_export_info *info = &import->info;
		const uint64_t offset = copy->address - info->start;

		if (info->serial && info->key == key &&
		    (info->has_file || !info->is_for_writes == !copy->is_write) &&
		    offset <= info->size && copy->size <= info->size - offset)
			return import;
	}
	return NULL;
}

/* Copies one piece, which lies within one SGE. The last byte of a Write goes last (DT-17). */
static bool copy_piece(struct copy *copy, const struct iovec *local)
{
	const struct shm_export_info *info = &copy->import->info;
	uint8_t *remote = copy->import->mapping + (copy->address - info->start) + copy->done;

	begin_copy(copy->link, SHM_COPY_BY_MAPPING);
	const bool is_copied =
		restartable_copy(copy->is_write ? remote : local->iov_base,
				 copy->is_write ? local->iov_base : remote, local->iov_len,
				 &copy->link->peer_status->serials[info->place], info->serial);
	atomic_store_explicit(&copy->link->own_status->copy, 0, memory_order_release);
	if (is_copied)
		copy->done += (uint32_t)local->iov_len;
	return is_copied;
}

static bool copy_through_mapping(struct copy *copy)
{
	while (copy->done < copy->size) {
		struct iovec local[WV_MAX_SGES];
		uint32_t count;

		if (!sges_map(copy->keys, copy->sges, copy->done,
			      MIN(copy->size - copy->done, PIECE_SIZE), local, &count))
			return false;
		for (uint32_t i = 0; i < count; i++) {
			if (!copy_piece(copy, &local[i]))
				return false;
		}
	}
	return true;
}

/* A target whose polls serve Reads and Writes answers sooner than the kernel copies. */
static uint32_t protocols_allowed_by(const struct shm_link *link, const struct shm_import *import)
{
	/* A copy through a mapping is unchecked, so it is only for the program's own calls. */
	if (import->mapping)
		return payload_is_checked() ? 0 : SHM_ALLOWS(SHM_MAPPED);
	return load_once(link->peer_status->notify_level) == SHM_DISARMED ? 0
									  : SHM_ALLOWS(SHM_KERNEL);
}

/*
 * A direct request must not overtake what is in the ring (DT-12). One that is too large for the
 * bulk ring would have to wait there anyway.
 */
static bool should_wait_for_ring(const struct soft_qp *qp, uint32_t size)
{
	const struct wv_queue *sends = &qp->base.sends;
	struct shm_link *link = link_of(qp);

	link->awaits_empty_ring =
		!soft_is_oldest(qp) && (link->awaits_empty_ring || size >= SHM_BULK_SIZE ||
					sends->posted - sends->completed > STREAM_REQUESTS);
	return link->awaits_empty_ring;
}

static bool copy_through_kernel(const struct copy *copy)
{
	struct shm_link *link = copy->link;
	struct shm_remote_iovec *remote = link->own_rma_list->parts;
	/* The last byte of a Write goes last (DT-17), unless one store takes it all. */
	const bool is_word = copy->size <= sizeof(uint64_t) && !(copy->size & (copy->size - 1)) &&
			     copy->address % copy->size == 0;
	const uint32_t head = copy->is_write && !is_word ? copy->size - 1 : copy->size;
	struct iovec local[WV_MAX_SGES];
	uint32_t count;
	size_t copied = 0;

	if (!shm_can_reach_peer(link) ||
	    !sges_map(copy->keys, copy->sges, 0, copy->size, local, &count))
		return false;
	store_once(remote[0].start, copy->address);
	store_once(remote[0].size, head);
	store_once(remote[1].start, copy->address + head);
	store_once(remote[1].size, copy->size - head);
	init_remote_iov(link->own_rma_list, load_once(link->peer_status->guard));
	begin_copy(link, SHM_COPY_BY_KERNEL);
	if (!is_revoked(link, &copy->import->info))
		copied = shm_kernel_copy(link, copy->is_write, local, count, link->own_rma_list,
					 head < copy->size ? 2 : 1);
	if (!end_copy(link) && !copy->is_write)
		copied = 0;
	return copied == copy->size;
}

/* If a direct copy fails for any reason, the request takes the ring, which finds its status. */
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
		return DIRECT_USE_RING;
	copy.import = find_import(&copy, operand->remote.key);
	if (!copy.import)
		return DIRECT_USE_RING;

	const enum shm_protocol protocol =
		shm_select_protocol(copy.is_write ? SHM_SLOT_WRITE : SHM_SLOT_READ, copy.size,
				    protocols_allowed_by(copy.link, copy.import));
	const bool is_mapped = protocol == SHM_MAPPED;
	if (!is_mapped && protocol != SHM_KERNEL)
		return DIRECT_USE_RING;
	if (!soft_is_oldest(qp))
		shm_complete_acked(qp);
	if (is_mapped && should_wait_for_ring(qp, copy.size))
		return DIRECT_LATER;
	if (!soft_is_oldest(qp))
		return DIRECT_USE_RING;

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
	if (is_revoked(copy.link, &copy.import->info))
		drop_import(copy.link, copy.import);
	copy.link->request_offset = copy.is_write ? copy.done : 0;
	return DIRECT_USE_RING;
}
