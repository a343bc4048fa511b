/* The software device's memory keys, and copying through them. */
#ifndef WV_SOFT_KEYS_H
#define WV_SOFT_KEYS_H

#include "wv/core/qp.h"

#include <string.h>

/* A key is a tag and an index, both mixed with the table's secret. */
#define KEY_INDEX_BITS 20
#define KEY_INDEX_MASK ((UINT32_C(1) << KEY_INDEX_BITS) - 1)
#define KEY_CHUNK_BITS 10
#define KEY_CHUNK_SIZE (UINT32_C(1) << KEY_CHUNK_BITS)
#define KEY_CHUNKS (UINT32_C(1) << (KEY_INDEX_BITS - KEY_CHUNK_BITS))

struct key_entry {
	atomic_uint key; /* 0 while unused; storing it publishes the rest */
	uint32_t access;
	uintptr_t start;
	size_t size;
	uint32_t last_key;
	STAILQ_ENTRY(key_entry) free_entry;
};

/*
 * Changed under its owner's lock, and read under the lock of any QP of the PD. So an entry may be
 * reused only after each of those locks has been free once.
 */
struct key_table {
	uint32_t secret;
	uint32_t used;
	STAILQ_HEAD(, key_entry) free_entries;
	_Atomic(struct key_entry *) chunks[KEY_CHUNKS];
};

void key_table_init(struct key_table *table);
void key_table_destroy(struct key_table *table);

/* NULL if the table is full or memory ran out. */
struct key_entry *key_add(struct key_table *table, const void *start, size_t size, uint32_t access);
void key_revoke(struct key_entry *entry);
void key_recycle(struct key_table *table, struct key_entry *entry);

static inline bool key_allows(const struct key_table *table, const struct wv_sge *range,
			      uint32_t access)
{
	const uint32_t index = (range->key ^ table->secret) & KEY_INDEX_MASK;
	const struct key_entry *chunk =
		atomic_load_explicit(&table->chunks[index >> KEY_CHUNK_BITS], memory_order_acquire);

	if (unlikely(!chunk || !range->key))
		return false;

	const struct key_entry *entry = &chunk[index % KEY_CHUNK_SIZE];
	if (unlikely(atomic_load_explicit(&entry->key, memory_order_acquire) != range->key))
		return false;

	const uintptr_t offset = (uintptr_t)range->start - entry->start;
	return offset <= entry->size && range->size <= entry->size - offset &&
	       (entry->access & access) == access;
}

enum copy_direction {
	COPY_FROM_SGES,
	COPY_TO_SGES
};

/*
 * Copies between `buffer` and the `size` bytes at `offset` in a list that is long enough. Stops
 * before an element that its key does not cover. Inline data has no keys: pass NULL.
 */
static inline bool sges_copy(const struct key_table *keys, enum copy_direction direction,
			     const struct wv_sge *sge, uint32_t offset, uint8_t *buffer,
			     uint32_t size)
{
	for (; size; sge++) {
		if (offset >= sge->size) {
			offset -= sge->size;
			continue;
		}
		if (keys &&
		    !key_allows(keys, sge, direction == COPY_TO_SGES ? ACCESS_LOCAL_WRITE : 0))
			return false;

		uint8_t *memory = (uint8_t *)sge->start + offset;
		const uint32_t part = MIN(size, sge->size - offset);

		if (direction == COPY_TO_SGES)
			memcpy(memory, buffer, part);
		else
			memcpy(buffer, memory, part);
		buffer += part;
		size -= part;
		offset = 0;
	}
	return true;
}

#endif
