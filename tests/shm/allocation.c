/* The memory of netdirect_alloc: its descriptors, its life, and what a forked child has of it. */
#include "support/target.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static bool is_readable(const void *address)
{
	int ends[2];

	ck_assert(!pipe(ends));

	const bool was_read = write(ends[1], address, 1) == 1;
	close(ends[0]);
	close(ends[1]);
	return was_read;
}

TEST(allocations_leave_most_descriptors_to_the_program, "", NULL, .place = ON_SHM)
{
	static void *blocks[100];
	const int before = count_entries("/proc/self/fd");

	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 80, 80 });
	for (int i = 0; i < COUNT_OF(blocks); i++) {
		blocks[i] = netdirect_alloc(NETDIRECT_DIRECT_SIZE - 1);
		ck_assert_int_eq(count_entries("/proc/self/fd"), before);
		netdirect_free(blocks[i]);
	}
	for (int i = 0; i < COUNT_OF(blocks); i++)
		blocks[i] =
			memset(netdirect_alloc(NETDIRECT_DIRECT_SIZE), 1, NETDIRECT_DIRECT_SIZE);
	ck_assert_int_eq(count_entries("/proc/self/fd"), before + 10);
	for (int i = 0; i < COUNT_OF(blocks); i++)
		netdirect_free(blocks[i]);
	ck_assert_int_eq(count_entries("/proc/self/fd"), before);

	uint8_t *again = netdirect_alloc(NETDIRECT_DIRECT_SIZE);
	ck_assert(!again[0] && !again[NETDIRECT_DIRECT_SIZE - 1]);
	netdirect_free(again);
}

TEST(bad_sizes_and_pointers_do_no_harm, "", NULL, .place = ON_SHM)
{
	void *empty = netdirect_alloc(0);
	char other;

	setenv("ND_LOG", "off", true);
	library_start();
	ck_assert(empty && !netdirect_alloc(SIZE_MAX) && !netdirect_alloc(SIZE_MAX / 4));
	netdirect_free(NULL);
	netdirect_free(empty);
	netdirect_free(&other);
	EXPECT_LOGGED("netdirect_free ignores");
}

static void do_nothing(void)
{
}

TEST(a_descriptor_that_the_program_has_taken_over_is_left_alone, "", NULL, .place = ON_SHM)
{
	const int own = memfd_create("own", 0);
	const int number = dup(own);
	char kept = 0;

	close(number);
	target = netdirect_alloc(NETDIRECT_DIRECT_SIZE);
	ck_assert(fcntl(number, F_GETFD) >= 0 && write(own, "x", 1) == 1 &&
		  dup2(own, number) == number);
	expect_clean_exit(spawn(do_nothing));
	netdirect_free(target);
	ck_assert(pread(number, &kept, 1, 0) == 1 && kept == 'x');
}

static void look_for_target(void)
{
	ck_assert(!is_readable(target) && !count_mappings("netdirect-heap"));
	ck_assert_int_ne(system("ls -l /proc/$PPID/fd | grep -q netdirect-heap"), 0); /* NOLINT */

	/* Freeing what is not there must not hit the child's own memory. */
	uint8_t *own = netdirect_alloc(TARGET_SIZE);
	netdirect_free(target);
	memset(own, 3, TARGET_SIZE);
}

static void use_target(void)
{
	for (int i = 0; i < 20; i++) {
		expect_writable(target, 5000, IND2MemoryRegion_GetRemoteToken(target_region));
		expect_readable(target, 5000, IND2MemoryRegion_GetRemoteToken(target_region));
	}
}

static void open_target(size_t size)
{
	target = netdirect_alloc(size);
	target_region = make_region(&server, target, size, ALL_RIGHTS);
	fixture_reach(CONNECTED);
	use_target();
}

static const struct fixture fixture = { fixture_open, target_close };

TEST(a_forked_child_does_not_inherit_it, "OB-28", &fixture, .place = ANYWHERE | NOT_EMULATED,
     .runs = 2)
{
	library_set("ND_SHM_DIRECT", run ? "off" : "on");
	open_target(TARGET_SIZE);
	fill_pattern(target, TARGET_SIZE, 1);
	expect_clean_exit(spawn(look_for_target));
	ck_assert(has_pattern(target, TARGET_SIZE, 1));
	use_target();
}

TEST(freed_memory_stays_while_a_region_covers_it, "DT-38", &fixture, .runs = 2)
{
	const size_t size = run ? TARGET_SIZE : 5000;

	open_target(size);
	netdirect_free(target);

	uint8_t *next = netdirect_alloc(size);
	use_target();
	ck_assert(next != target && !next[0]);
	netdirect_free(next);
	RELEASE(target_region);
	EVENTUALLY(!count_mappings("netdirect-heap"))
		;
}
