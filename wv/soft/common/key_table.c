/* Allocates and looks up memory keys, and checks SGEs against them. */
#include "wv/soft/common/key_table.h"

#include "compat/debug/trace.h"
#include "compat/util/random.h"
#include "wv/core/objects/mr.h"
#include "wv/soft/common/payload.h"

#include <inttypes.h>
#include <stdlib.h>

void key_table_init(struct key_table *table)
{
	table->secret = random_u32();
	STAILQ_INIT(&table->free_entries);
	mutex_init(&table->users_mutex, RANK_LEAF);
}

void key_table_destroy(struct key_table *table)
{
	for (uint32_t i = 0; i < KEY_CHUNKS; i++)
		free(table->chunks[i]);
}

static struct key_entry *take_entry(struct key_table *table)
{
	struct key_entry *entry = STAILQ_FIRST(&table->free_entries);
	const uint32_t index = table->used;

	/* The first chunk is used up before any reuse, so that a stale key stays stale for long. */
	if (entry && index >= KEY_CHUNK_SIZE) {
		STAILQ_REMOVE_HEAD(&table->free_entries, free_entry);
		return entry;
	}
	if (index > KEY_INDEX_MASK) {
		log_error("an adapter has reached its limit of %u regions and bound windows",
			  index);
		return NULL;
	}

	struct key_entry *chunk = table->chunks[index >> KEY_CHUNK_BITS];
	if (!chunk) {
		chunk = calloc(KEY_CHUNK_SIZE, sizeof(*chunk));
		if (!chunk)
			return NULL;
		table->chunks[index >> KEY_CHUNK_BITS] = chunk;
	}
	table->used++;
	entry = &chunk[index % KEY_CHUNK_SIZE];
	entry->last_key = (random_u32() << KEY_INDEX_BITS | index) ^ table->secret;
	return entry;
}

struct key_entry *key_add(struct key_table *table, const struct key_grant *grant)
{
	struct key_entry *entry = take_entry(table);

	assert_rank_held(RANK_SOFT_PD);
	if (!entry)
		return NULL;
	/* An odd step runs through every tag before one comes back. */
	do
		entry->last_key += (table->secret | 1) << KEY_INDEX_BITS;
	while (!entry->last_key);
	/* These are release stores, so that whoever sees a new field also sees the old key gone. */
	atomic_store_explicit(&entry->start, grant->start, memory_order_release);
	atomic_store_explicit(&entry->size, grant->size, memory_order_release);
	atomic_store_explicit(&entry->access, grant->access, memory_order_release);
	atomic_store_explicit(&entry->qp, grant->qp, memory_order_release);
	atomic_store_explicit(&entry->key, entry->last_key, memory_order_release);
	return entry;
}

void key_remove(struct key_table *table, struct key_entry *entry)
{
	assert_rank_held(RANK_SOFT_PD);
	entry->key = 0;
	STAILQ_INSERT_TAIL(&table->free_entries, entry, free_entry);
}

static struct key_entry *look_up_key(const struct key_table *table, uint32_t key,
				     struct key_grant *grant)
{
	const uint32_t index = (key ^ table->secret) & KEY_INDEX_MASK;
	struct key_entry *chunk = table->chunks[index >> KEY_CHUNK_BITS];
	struct key_entry *entry = chunk ? &chunk[index % KEY_CHUNK_SIZE] : NULL;

	if (!entry || !key || entry->key != key)
		return NULL;
	/* The entry may be removed and used again meanwhile, but then not with this key. */
	*grant = (struct key_grant){ entry->start, entry->size, entry->access, entry->qp };
	return entry->key == key ? entry : NULL;
}

/* A QP is listed before its lookup, so a removal either finds the QP or makes the lookup fail. */
static void list_user(struct key_user *user)
{
	if (likely(user->is_listed))
		return;
	mutex_lock(&user->table->users_mutex);
	LIST_INSERT_HEAD(&user->table->users, user, entry);
	mutex_unlock(&user->table->users_mutex);
	user->is_listed = true;
}

struct key_user *key_first_user(struct key_table *table)
{
	assert_rank_held(RANK_SOFT_PD);
	mutex_lock(&table->users_mutex);
	struct key_user *first = LIST_FIRST(&table->users);
	mutex_unlock(&table->users_mutex);
	return first;
}

void key_unlist_user(struct key_user *user)
{
	assert_rank_held(RANK_SOFT_PD);
	if (!user->is_listed)
		return;
	mutex_lock(&user->table->users_mutex);
	LIST_REMOVE(user, entry);
	mutex_unlock(&user->table->users_mutex);
	user->is_listed = false;
}

bool key_begin_export(struct key_export *export, struct key_user *exporter, uint32_t key,
		      struct key_grant *grant)
{
	assert_rank_held(RANK_QP);
	mutex_lock(&exporter->table->users_mutex);
	struct key_entry *entry = look_up_key(exporter->table, key, grant);
	if (entry) {
		export->exporter = exporter;
		LIST_INSERT_HEAD(&entry->exports, export, entry);
	}
	mutex_unlock(&exporter->table->users_mutex);
	return entry;
}

void key_end_export(struct key_export *export)
{
	assert_rank_held(RANK_QP);
	mutex_lock(&export->exporter->table->users_mutex);
	LIST_REMOVE(export, entry);
	mutex_unlock(&export->exporter->table->users_mutex);
}

struct key_user *key_find_exporter(struct key_table *table, const struct key_entry *entry)
{
	assert_rank_held(RANK_SOFT_PD);
	mutex_lock(&table->users_mutex);
	struct key_user *exporter =
		LIST_EMPTY(&entry->exports) ? NULL : LIST_FIRST(&entry->exports)->exporter;
	mutex_unlock(&table->users_mutex);
	return exporter;
}

static const char *access_name(uint32_t access)
{
	return access == ACCESS_LOCAL_READ     ? "local use"
	       : access == ACCESS_LOCAL_WRITE  ? "local write"
	       : access == ACCESS_REMOTE_READ  ? "remote read"
	       : access == ACCESS_REMOTE_WRITE ? "remote write"
					       : "atomics";
}

bool key_allows_uncached(struct key_cache *cache, const struct wv_sge *range)
{
	const uintptr_t start = (uintptr_t)range->start;
	/* The log shows the key in the byte order in which the program has seen it. */
	const uint32_t key = cache->access & (ACCESS_LOCAL_READ | ACCESS_LOCAL_WRITE)
				     ? range->key
				     : htonl(range->key);
	struct key_grant grant;

	list_user(cache->user);
	if (!look_up_key(cache->user->table, range->key, &grant))
		return EXPLAINED(false, "no region or window of this adapter has token 0x%x", key);
	if (!(grant.access & cache->access))
		return EXPLAINED(false, "token 0x%x does not allow %s", key,
				 access_name(cache->access));
	if (grant.qp && grant.qp != cache->user->qp)
		return EXPLAINED(false, "window 0x%x is bound to another queue pair", key);
	cache->key = range->key;
	cache->start = grant.start;
	cache->size = grant.size;
	if (likely(key_is_cached(cache, range)))
		return true;
	if (start < grant.start)
		return EXPLAINED(false, "buffer starts %" PRIuPTR " bytes before region 0x%x",
				 grant.start - start, key);
	return EXPLAINED(false, "buffer ends %" PRIuPTR " bytes past region 0x%x",
			 start - grant.start + range->size - grant.size, key);
}

/* Returns the SGE that has the byte at *offset, and makes *offset relative to that SGE. */
static hot_inline const struct wv_sge *seek_sge(const struct wv_sge *sge, uint32_t *offset)
{
	for (; *offset >= sge->size; sge++)
		*offset -= sge->size;
	return sge;
}

bool sges_copy(struct key_cache *keys, enum copy_mode mode, const struct wv_sge *sge,
	       uint32_t offset, uint8_t *buffer, uint32_t size)
{
	for (; size; sge++, offset = 0) {
		sge = seek_sge(sge, &offset);
		if (keys && !key_allows(keys, sge))
			return false;

		uint8_t *memory = (uint8_t *)sge->start + offset;
		const uint32_t part = MIN(size, sge->size - offset);
		uint8_t *to = mode == COPY_TO_SGES ? memory : buffer;
		const uint8_t *from = mode == COPY_TO_SGES ? buffer : memory;

		if (!keys)
			memcpy(to, from, part);
		else if (unlikely(!payload_copy(to, from, part)))
			return false;
		buffer += part;
		size -= part;
	}
	return true;
}

bool sges_map(struct key_cache *keys, const struct wv_sge *sge, uint32_t offset, uint32_t size,
	      struct iovec *parts, uint32_t *count)
{
	for (*count = 0; size; sge++, offset = 0) {
		sge = seek_sge(sge, &offset);
		if (keys && !key_allows(keys, sge))
			return false;

		const uint32_t part = MIN(size, sge->size - offset);
		parts[(*count)++] = (struct iovec){ (uint8_t *)sge->start + offset, part };
		size -= part;
	}
	return true;
}
