/* The software device's memory keys, and copying through them. */
#ifndef WV_SOFT_COMMON_KEY_TABLE_H
#define WV_SOFT_COMMON_KEY_TABLE_H

#include "wv/core/objects/qp.h"

#include <string.h>
#include <sys/uio.h>

/* A key is a tag and an index, both mixed with the table's secret. */
#define KEY_INDEX_BITS 20
#define KEY_INDEX_MASK ((UINT32_C(1) << KEY_INDEX_BITS) - 1)
#define KEY_CHUNK_BITS 10
#define KEY_CHUNK_SIZE (UINT32_C(1) << KEY_CHUNK_BITS)
#define KEY_CHUNKS (UINT32_C(1) << (KEY_INDEX_BITS - KEY_CHUNK_BITS))

/* A grant is the range and the access that a key allows. */
struct key_grant {
	uintptr_t start;
	size_t size;
	uint32_t access;
	const struct wv_qp *qp; /* the only QP that may use the key; NULL for any */
};

struct key_entry {
	atomic_uint key; /* 0 while unused; storing it publishes the grant */
	uint32_t last_key;
	/* These fields are atomic, since a lookup of a stale key may read them as they change. */
	atomic_uintptr_t start;
	atomic_size_t size;
	atomic_uint access;
	_Atomic(const struct wv_qp *) qp;
	STAILQ_ENTRY(key_entry) free_entry;
	LIST_HEAD(, key_export) exports; /* under the table's users_mutex */
};

/*
 * A user stands for a QP in a key table. Removing a key must visit each QP that may still act on
 * it. So that idle QPs cost nothing, a QP is listed only from its first lookup until the next
 * removal.
 */
struct key_user {
	struct key_table *table;
	struct wv_qp *qp;
	bool is_listed; /* under the QP's lock */
	LIST_ENTRY(key_user) entry;
};

/* Records that a QP has exported a key to its peer, which then uses it with no lookup here. */
struct key_export {
	struct key_user *exporter;
	LIST_ENTRY(key_export) entry;
};

/* The table is changed under its PD's mutex, and read with no lock. */
struct key_table {
	uint32_t secret;
	uint32_t used;
	STAILQ_HEAD(, key_entry) free_entries;
	_Atomic(struct key_entry *) chunks[KEY_CHUNKS];

	/* Users join at the head under this mutex alone. Leaving takes the PD's mutex as well. */
	struct mutex users_mutex;
	LIST_HEAD(, key_user) users;
};

void key_table_init(struct key_table *table);
void key_table_destroy(struct key_table *table);

/* Returns NULL if the table is full or memory ran out. */
struct key_entry *key_add(struct key_table *table, const struct key_grant *grant);

/* Removes the key from the table only: a QP's key_cache may still have it. */
void key_remove(struct key_table *table, struct key_entry *entry);

/*
 * Needs the PD's mutex. From the user that it returns, the list can be walked with no other lock.
 */
struct key_user *key_first_user(struct key_table *table);

/* Needs the PD's mutex and the QP's lock. */
void key_unlist_user(struct key_user *user);

/* Both need the QP's lock. key_begin_export also fills in `grant`, and fails if the key is gone. */
bool key_begin_export(struct key_export *export, struct key_user *exporter, uint32_t key,
		      struct key_grant *grant);
void key_end_export(struct key_export *export);

/* Returns any user that has exported the entry's key, or NULL. Needs the PD's mutex. */
struct key_user *key_find_exporter(struct key_table *table, const struct key_entry *entry);

/*
 * Caches the key that a QP used last for one kind of access, under the QP's lock. Removing a key
 * must clear the cache.
 */
struct key_cache {
	struct key_user *user;
	uint64_t key; /* KEY_NONE if empty */
	uintptr_t start;
	size_t size;
	uint32_t access; /* the access that a key must allow to be cached here */
};

#define KEY_NONE UINT64_MAX

static hot_inline bool key_is_cached(const struct key_cache *cache, const struct wv_sge *range)
{
	const uintptr_t offset = (uintptr_t)range->start - cache->start;

	return cache->key == range->key && offset <= cache->size &&
	       range->size <= cache->size - offset;
}

/* Looks the key up in the table and caches it. On a refusal it records the reason for the log. */
bool key_allows_uncached(struct key_cache *cache, const struct wv_sge *range);

static inline bool key_allows(struct key_cache *cache, const struct wv_sge *range)
{
	return likely(key_is_cached(cache, range)) || key_allows_uncached(cache, range);
}

enum copy_mode {
	COPY_FROM_SGES,
	COPY_TO_SGES
};

/*
 * Copies between `buffer` and the `size` bytes at `offset` in an SGE list, which must be long
 * enough. Fails before an SGE that its key does not cover, and at memory that payload_copy cannot
 * reach. For inline data, which has no keys, `keys` is NULL.
 */
bool sges_copy(struct key_cache *keys, enum copy_mode mode, const struct wv_sge *sge,
	       uint32_t offset, uint8_t *buffer, uint32_t size);

/*
 * Describes the bytes that sges_copy would copy as iovecs, none of them empty, for the kernel to
 * copy. It does not touch those bytes.
 */
bool sges_map(struct key_cache *keys, const struct wv_sge *sge, uint32_t offset, uint32_t size,
	      struct iovec *parts, uint32_t *count);

/* For a few bytes, the call of memcpy costs more than the copy. */
static hot_inline void copy_short(uint8_t *to, const uint8_t *from, size_t size)
{
	if (size < sizeof(uint64_t)) {
		while (size--)
			*to++ = *(const volatile uint8_t *)from++;
		return;
	}
	memcpy(to, from, sizeof(uint64_t));
	for (; size > sizeof(uint64_t); size -= sizeof(uint64_t))
		memcpy(to + size - sizeof(uint64_t), from + size - sizeof(uint64_t),
		       sizeof(uint64_t));
}

#endif
