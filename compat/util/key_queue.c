/* A hash table with a fixed number of buckets, which chain the oldest entry of each key. */
#include "compat/util/key_queue.h"

#include <string.h>

/* Fibonacci hashing spreads addresses that lie at equal distances. */
static size_t bucket_of(const void *key)
{
	return (uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - KEY_QUEUE_BITS);
}

struct key_queue_entry *key_queue_first(const struct key_queues *queues, const void *key)
{
	struct key_queue_entry *entry;

	LIST_FOREACH(entry, &queues->buckets[bucket_of(key)], in_bucket) {
		if (entry->key == key)
			break;
	}
	return entry;
}

void key_queue_append(struct key_queues *queues, struct key_queue_entry *entry, const void *key)
{
	struct key_queue_entry *oldest = key_queue_first(queues, key);

	queues->count++;
	entry->key = key;
	entry->is_oldest = !oldest;
	entry->older = oldest ? oldest->older : entry;
	entry->newer = oldest ? oldest : entry;
	entry->older->newer = entry;
	entry->newer->older = entry;
	if (!oldest)
		LIST_INSERT_HEAD(&queues->buckets[bucket_of(key)], entry, in_bucket);
}

void key_queue_prepend(struct key_queues *queues, struct key_queue_entry *entry, const void *key)
{
	key_queue_append(queues, entry, key);
	if (entry->is_oldest)
		return;
	entry->is_oldest = true;
	entry->newer->is_oldest = false;
	LIST_INSERT_AFTER(entry->newer, entry, in_bucket);
	LIST_REMOVE(entry->newer, in_bucket);
}

void key_queue_remove(struct key_queues *queues, struct key_queue_entry *entry)
{
	queues->count--;
	entry->older->newer = entry->newer;
	entry->newer->older = entry->older;
	if (!entry->is_oldest)
		return;
	if (entry->newer != entry) {
		entry->newer->is_oldest = true;
		LIST_INSERT_AFTER(entry, entry->newer, in_bucket);
	}
	LIST_REMOVE(entry, in_bucket);
}

void key_queues_forget(struct key_queues *queues)
{
	if (queues->count)
		memset(queues, 0, sizeof(*queues));
}
