/*
 * Exporting the range of a key to the peer, which then copies without this side's help.
 *
 * Only a key that the peer has used through the ring is exported, so the peer gets nothing that was
 * not opened to it. Revoking an export never depends on the peer: see revocation.h.
 */
#include "wv/soft/shm/export.h"

#include "wv/soft/shm/allocation.h"
#include "wv/soft/shm/restartable.h"
#include "wv/soft/shm/ring.h"
#include "wv/soft/shm/socket.h"

#include <unistd.h>

/*
 * An export costs a message, and perhaps a mapping and its page faults, which one use never repays.
 */
#define USES_BEFORE_EXPORT 16

static void revoke_export(struct shm_link *link, struct shm_export *export)
{
	atomic_store(&link->own_status->serials[export - link->exports], 0);
	shm_revoke(link, link->peer_rma_list, export->range);
	if (export->has_file)
		shm_send_header(link->socket, SHM_EXPORT_REVOKED);
	key_end_export(&export->base);
	export->is_active = false;
	link->export_count--;
}

/* Returns a free entry for the export, or NULL if there is none or the key is exported already. */
static struct shm_export *find_place(struct shm_link *link, uint32_t key, bool is_write)
{
	struct shm_export *vacant = NULL;

	for (struct shm_export *export = link->exports; export < link->exports + SHM_EXPORTS;
	     export ++) {
		if (!export->is_active)
			vacant = export;
		else if (export->key == key &&
			 (export->has_file || export->is_for_writes == is_write))
			return NULL;
	}
	return vacant;
}

/*
 * Returns the range's memory file, or -1. A file cannot be limited to a part or to one right, so
 * the key must grant both Reads and Writes of all of it.
 */
static int open_file(const struct key_grant *grant)
{
	const uint32_t both = ACCESS_REMOTE_READ | ACCESS_REMOTE_WRITE;

	if ((grant->access & both) != both || !restartable_is_available())
		return -1;
	return shm_allocation_file((void *)grant->start, grant->size);
}

static void export_range(struct shm_link *link, uint32_t key, bool is_write)
{
	struct shm_export *export = find_place(link, key, is_write);
	struct key_grant grant;

	if (!export || !key_begin_export(&export->base, &link->qp->key_user, key, &grant))
		return;

	const int file = open_file(&grant);
	const bool by_file = file >= 0;
	export->is_active = true;
	export->range = (struct shm_range){ grant.start, grant.start + grant.size };
	export->key = key;
	export->is_for_writes = is_write;
	export->has_file = by_file;
	link->last_serial = MAX(link->last_serial + 1, 1);
	link->export_count++;

	const uint32_t place = (uint32_t)(export - link->exports);
	struct shm_message message = { .export = { place, link->last_serial, key, is_write, by_file,
						   grant.start, grant.size } };

	atomic_store(&link->own_status->serials[place], link->last_serial);
	if (shm_send_message(link->socket, SHM_EXPORT, &message, file))
		revoke_export(link, export);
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
	if (unlikely(++candidate->uses % USES_BEFORE_EXPORT == 0) && link->goes_direct)
		export_range(link, key, is_write);
}

void shm_revoke_exports_of_key(struct soft_qp *qp, uint32_t key)
{
	struct shm_link *link = link_of(qp);

	assert_spin_held(&qp->base.lock);
	for (size_t i = 0; link->export_count && i < SHM_EXPORTS; i++) {
		if (link->exports[i].is_active && link->exports[i].key == key)
			revoke_export(link, &link->exports[i]);
	}
}

void shm_revoke_exports(struct shm_link *link)
{
	assert_spin_held(&link->qp->base.lock);
	for (size_t i = 0; link->export_count && i < SHM_EXPORTS; i++) {
		if (link->exports[i].is_active)
			revoke_export(link, &link->exports[i]);
	}
}
