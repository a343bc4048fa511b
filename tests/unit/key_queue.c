/* The queues in which threads sleep, against a plain array. */
#include "compat/util/key_queue.h"
#include "support/test.h"

/* There are more keys than buckets, so that some have to share one. */
#define KEYS (2 << KEY_QUEUE_BITS)
#define ENTRIES_PER_KEY 3
#define STEPS 200000

static struct key_queues queues;
static struct key_queue_entry entries[KEYS][ENTRIES_PER_KEY];
static uint32_t joined_at[KEYS][ENTRIES_PER_KEY]; /* 0 for an entry that is in no queue */

static bool is_in_order(uint32_t key)
{
	uint32_t missing = 0;
	uint32_t latest = 0;

	for (int i = 0; i < ENTRIES_PER_KEY; i++)
		missing += joined_at[key][i] != 0;
	for (const struct key_queue_entry *entry = key_queue_first(&queues, entries[key]); entry;
	     entry = key_queue_next(entry), missing--) {
		if (entry->key != entries[key] || joined_at[key][entry - entries[key]] <= latest)
			return false;
		latest = joined_at[key][entry - entries[key]];
	}
	return !missing;
}

TEST(each_key_has_its_own_entries_from_the_oldest_on, "", NULL)
{
	uint64_t dice = 1;

	for (uint32_t step = 1; step <= STEPS; step++) {
		const uint32_t key = random_below(&dice, KEYS);
		const uint32_t i = random_below(&dice, ENTRIES_PER_KEY);

		if (joined_at[key][i]) {
			key_queue_remove(&queues, &entries[key][i]);
			joined_at[key][i] = 0;
		} else if (random_below(&dice, 2)) {
			key_queue_append(&queues, &entries[key][i], entries[key]);
			joined_at[key][i] = STEPS + step;
		} else {
			key_queue_prepend(&queues, &entries[key][i], entries[key]);
			joined_at[key][i] = STEPS + 1 - step;
		}
		if (!is_in_order(key) || !is_in_order(random_below(&dice, KEYS)))
			ck_abort_msg("a queue is wrong after step %u", step);
	}
	key_queues_forget(&queues);
	for (uint32_t key = 0; key < KEYS; key++)
		ck_assert_ptr_null(key_queue_first(&queues, entries[key]));
}
