/* The copy through a mapping, which is written by hand for each processor. */
#include "wv/soft/shm/restartable.h"
#include "support/test.h"

#define MOST 300
#define PERMIT 7

static uint8_t from[MOST + 16];
static uint8_t to[MOST + 16];
static const uint8_t zeros[sizeof(to)];

/* It copies even where no kernel would restart it, so an emulator checks its instructions too. */
TEST(a_permitted_copy_moves_exactly_its_bytes, "", NULL)
{
	const atomic_uint permit = PERMIT;

	fill_pattern(from, sizeof(from), 1);
	for (size_t size = 1; size <= MOST; size++) {
		const size_t offset = size % 9;

		memset(to, 0, sizeof(to));
		ck_assert(!restartable_copy(to + offset, from + 3, size, &permit, PERMIT + 1));
		ck_assert_mem_eq(to, zeros, sizeof(to));

		ck_assert(restartable_copy(to + offset, from + 3, size, &permit, PERMIT));
		ck_assert_mem_eq(to + offset, from + 3, size);
		memset(to + offset, 0, size);
		ck_assert_mem_eq(to, zeros, sizeof(to));
	}
}
