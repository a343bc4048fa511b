/* The record of registered ranges. It never touches the memory, so any addresses will do. */
#include "compat/util/registered.h"

#include "support/test.h"

#include <sys/wait.h>
#include <unistd.h>

#define AT(address) ((const void *)(uintptr_t)(address))

static int releases;

static void count_release(struct deferred_release *deferred)
{
	/* This would hang if the record's lock were held. */
	ck_assert(!registered_overlaps(deferred->start, deferred->size));
	releases++;
}

static uint32_t next_random(uint32_t limit)
{
	static uint64_t state = 1;

	state = state * UINT64_C(6364136223846793005) + 1;
	return (uint32_t)(state >> 33) % limit;
}

TEST(the_record_agrees_with_a_plain_list, "", NULL)
{
	static struct {
		struct registered_range range;
		uintptr_t start;
		uintptr_t end; /* 0 while it is not in the record */
		bool is_writable;
	} list[100];

	for (int step = 0; step < 20000; step++) {
		const uint32_t chosen = next_random(ARRAY_SIZE(list));

		if (list[chosen].end) {
			registered_remove(&list[chosen].range);
			list[chosen].end = 0;
		} else {
			const size_t size = 1 + next_random(step % 16 ? 20 : 300);

			list[chosen].start = next_random(2000);
			list[chosen].end = list[chosen].start + size;
			list[chosen].is_writable = next_random(2);
			registered_add(&list[chosen].range, AT(list[chosen].start), size,
				       list[chosen].is_writable);
		}

		uintptr_t start = next_random(2100);
		const size_t size = 1 + next_random(30);
		uintptr_t end = start + size;
		uintptr_t first = UINTPTR_MAX;
		bool is_writable = false;

		for (size_t i = 0; i < ARRAY_SIZE(list); i++) {
			if (list[i].start < end && list[i].end > start) {
				first = MIN(first, MAX(start, list[i].start));
				is_writable |= list[i].is_writable;
			}
		}
		ck_assert(registered_overlaps(AT(start), size) == (first != UINTPTR_MAX) &&
			  registered_overlaps_writable(AT(start), size) == is_writable &&
			  first == (registered_first_overlap(&start, &end) ? start : UINTPTR_MAX));
	}
}

/* A tree that lost its balance would overflow the stack here, or run out of time. */
TEST(the_record_takes_many_ranges_in_order, "", NULL)
{
	static struct registered_range ranges[100000];

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		registered_add(&ranges[i], AT(i / 2), 1, false);
	ck_assert(registered_overlaps(AT(ARRAY_SIZE(ranges) / 4), 1));
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		registered_remove(&ranges[i]);
	ck_assert(!registered_overlaps(NULL, SIZE_MAX));
}

TEST(a_release_waits_for_the_last_region, "", NULL, .runs = 2)
{
	struct deferred_release deferred = { AT(100), 100, count_release, NULL };
	struct registered_range neighbour;
	struct registered_range ranges[2];

	registered_add(&neighbour, AT(200), 10, true);
	registered_release_when_unused(&deferred);
	ck_assert_int_eq(releases, 1);

	registered_add(&ranges[0], AT(90), 11, true);
	registered_release_when_unused(&deferred);
	registered_add(&ranges[1], AT(199), 1, false);
	registered_remove(&ranges[run]);
	ck_assert_int_eq(releases, 1);
	registered_remove(&ranges[!run]);
	ck_assert_int_eq(releases, 2);
	registered_remove(&neighbour);
	ck_assert_int_eq(releases, 2);
}

TEST(a_child_starts_with_an_empty_record, "", NULL)
{
	struct deferred_release deferred = { AT(100), 100, count_release, NULL };
	struct registered_range range;
	int status;

	registered_add(&range, AT(100), 10, true);
	registered_release_when_unused(&deferred);

	const pid_t child = fork();
	if (!child) {
		const bool overlaps = registered_overlaps(AT(100), 10);

		registered_remove(&range);
		_exit(overlaps || releases);
	}
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	ck_assert_int_eq(status, 0);
	registered_remove(&range);
	ck_assert_int_eq(releases, 1);
}
