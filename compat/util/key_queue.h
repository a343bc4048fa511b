/*
 * A queue for each key, which is any address. Finding a queue takes the same time however many
 * others there are, and however long they are. Nothing is allocated.
 */
#ifndef COMPAT_UTIL_KEY_QUEUE_H
#define COMPAT_UTIL_KEY_QUEUE_H

#include "compat/util/base.h"

#include <sys/queue.h>

#define KEY_QUEUE_BITS 12

struct key_queue_entry {
	const void *key;
	/* The entries of one key form a ring, and only the oldest is in a bucket. */
	struct key_queue_entry *older;
	struct key_queue_entry *newer;
	bool is_oldest;
	LIST_ENTRY(key_queue_entry) in_bucket;
};

/* A zeroed struct is a valid set of empty queues. */
struct key_queues {
	size_t count;
	LIST_HEAD(key_bucket, key_queue_entry) buckets[1 << KEY_QUEUE_BITS];
};

void key_queue_append(struct key_queues *queues, struct key_queue_entry *entry, const void *key);

/* Inserts at the front of the key's queue, so that the entry counts as the oldest. */
void key_queue_prepend(struct key_queues *queues, struct key_queue_entry *entry, const void *key);
void key_queue_remove(struct key_queues *queues, struct key_queue_entry *entry);

/* These two iterate over a key's entries, oldest first, and return NULL at the end. */
struct key_queue_entry *key_queue_first(const struct key_queues *queues, const void *key);

static inline struct key_queue_entry *key_queue_next(const struct key_queue_entry *entry)
{
	return entry->newer->is_oldest ? NULL : entry->newer;
}

/* Empties all queues, and does not touch their entries. */
void key_queues_forget(struct key_queues *queues);

#endif
