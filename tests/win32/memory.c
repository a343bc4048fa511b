/* Heaps and virtual memory. */
#include "kit.h"

#define GRANULE ((SIZE_T)64 << 10)

TEST(the_process_heap_zeroes_grows_and_frees, "", NULL)
{
	HANDLE heap = GetProcessHeap();
	BYTE *memory = HeapAlloc(heap, HEAP_ZERO_MEMORY, 100);

	ck_assert_uint_eq((ULONG_PTR)memory % 16, 0);
	ck_assert_uint_eq(memory[99], 0);
	FillMemory(memory, 100, 7);
	ck_assert_ptr_null(HeapReAlloc(heap, HEAP_REALLOC_IN_PLACE_ONLY, memory, 5000));
	memory = HeapReAlloc(heap, HEAP_ZERO_MEMORY, memory, 5000);
	ck_assert(memory[99] == 7 && memory[100] == 0 && memory[4999] == 0);
	ck_assert_uint_eq(HeapSize(heap, 0, memory), 5000);
	ck_assert(HeapFree(heap, 0, memory));
	ck_assert(HeapFree(heap, 0, NULL));
	ck_assert_ptr_null(HeapAlloc(heap, 0, SIZE_MAX));
	expect_error(!HeapDestroy(heap), ERROR_INVALID_HANDLE);
}

TEST(a_large_block_keeps_its_data_as_it_grows_and_shrinks, "", NULL)
{
	HANDLE heap = HeapCreate(0, 0, 0);
	BYTE *memory = HeapAlloc(heap, 0, 2 * GRANULE);

	FillMemory(memory, 2 * GRANULE, 7);
	ck_assert_ptr_eq(HeapReAlloc(heap, HEAP_REALLOC_IN_PLACE_ONLY, memory, GRANULE), memory);
	memory = HeapReAlloc(heap, HEAP_ZERO_MEMORY, memory, 9 * GRANULE);
	ck_assert(memory[GRANULE - 1] == 7 && !memory[GRANULE] && !memory[9 * GRANULE - 1]);
	ck_assert_uint_eq(HeapSize(heap, 0, HeapAlloc(heap, 0, GRANULE + 1)), GRANULE + 1);
	ck_assert(HeapDestroy(heap));
}

TEST(large_committed_memory_keeps_its_data_when_a_part_changes, "", NULL)
{
	DWORD old;

	for (int protects = 0; protects < 2; protects++) {
		BYTE *memory =
			VirtualAlloc(NULL, 4 * GRANULE, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);

		FillMemory(memory, 3 * GRANULE, 7);
		if (protects) {
			ck_assert(VirtualProtect(memory, GRANULE, PAGE_READONLY, &old));
		} else {
			ck_assert(VirtualFree(memory, GRANULE, MEM_DECOMMIT));
			ck_assert(VirtualAlloc(memory, GRANULE, MEM_COMMIT, PAGE_READWRITE));
		}
		ck_assert_uint_eq(memory[0], protects ? 7 : 0);
		ck_assert(memory[GRANULE] == 7 && memory[3 * GRANULE - 1] == 7 &&
			  !memory[3 * GRANULE]);
		ck_assert(VirtualFree(memory, 0, MEM_RELEASE));
	}
}

TEST(aligned_blocks_are_aligned, "", NULL)
{
	void *memory = _aligned_malloc(10, 4096);

	ck_assert(memory && (ULONG_PTR)memory % 4096 == 0);
	_aligned_free(memory);
	ck_assert_ptr_null(_aligned_malloc(10, 24));
	ck_assert_int_eq(errno, EINVAL);
}

static void expect_region(const void *address, DWORD state, DWORD protection, SIZE_T size)
{
	MEMORY_BASIC_INFORMATION info;

	ck_assert_uint_eq(VirtualQuery(address, &info, sizeof(info)), sizeof(info));
	ck_assert_uint_eq(info.State, state);
	ck_assert_uint_eq(info.Protect, protection);
	ck_assert(!size || info.RegionSize == size);
}

/* A page that can be written gets an x. */
#ifdef _WIN32
static bool is_writable(void *address)
{
	return !IsBadWritePtr(address, 1) && (*(char *)address = 'x');
}
#else
#include <unistd.h>

/* Asks the kernel, which answers with EFAULT where the program would get a signal. */
static bool is_writable(void *address)
{
	int ends[2];

	ck_assert(pipe(ends) == 0 && write(ends[1], "x", 1) == 1);

	const bool stored = read(ends[0], address, 1) == 1;
	close(ends[0]);
	close(ends[1]);
	return stored;
}
#endif

TEST(pages_are_reserved_committed_protected_and_freed, "", NULL)
{
	SYSTEM_INFO machine;

	GetSystemInfo(&machine);

	const SIZE_T page = machine.dwPageSize;
	BYTE *base = VirtualAlloc(NULL, 8 * page, MEM_RESERVE, PAGE_READWRITE);
	DWORD previous = 0;

	ck_assert(base && (ULONG_PTR)base % GRANULE == 0);
	ck_assert_ptr_eq(VirtualAlloc(base + page + 1, page, MEM_COMMIT, PAGE_READWRITE),
			 base + page);
	expect_region(base, MEM_RESERVE, 0, page);
	expect_region(base + page + 9, MEM_COMMIT, PAGE_READWRITE, 2 * page);
	ck_assert(!is_writable(base) && is_writable(base + page) && !is_writable(base + 3 * page));

	ck_assert(VirtualProtect(base + page, 1, PAGE_READONLY, &previous));
	ck_assert(previous == PAGE_READWRITE && !is_writable(base + page) && base[page] == 'x');
	expect_error(!VirtualProtect(base, 1, PAGE_READONLY, &previous), ERROR_INVALID_ADDRESS);

	ck_assert(VirtualFree(base + page, page, MEM_DECOMMIT));
	expect_region(base, MEM_RESERVE, 0, DIFFERS(VirtualQuery, page, 2 * page));
	ck_assert(VirtualAlloc(base + page, 1, MEM_COMMIT, PAGE_READONLY) && base[page] == 0);

	expect_error(!VirtualAlloc(base, 9 * page, MEM_COMMIT, PAGE_READONLY),
		     ERROR_INVALID_ADDRESS);
	expect_error(!VirtualAlloc(base, page, MEM_RESERVE, PAGE_READONLY), ERROR_INVALID_ADDRESS);
	expect_error(!VirtualFree(base + page, 0, MEM_RELEASE), ERROR_INVALID_ADDRESS);
	expect_error(!VirtualFree(base, page, MEM_RELEASE), ERROR_INVALID_PARAMETER);
	ck_assert(VirtualFree(base, 0, MEM_RELEASE));
	expect_error(!VirtualFree(base, 0, MEM_RELEASE),
		     DIFFERS(VirtualFree, ERROR_INVALID_PARAMETER, ERROR_INVALID_ADDRESS));
}

TEST(a_query_describes_any_memory, "", NULL)
{
	static const char constant[] = "constant";
	void *freed = VirtualAlloc(NULL, 64 * GRANULE, MEM_COMMIT, PAGE_READWRITE);

	expect_region(&freed, MEM_COMMIT, PAGE_READWRITE, 0);
	expect_region(constant, MEM_COMMIT, PAGE_READONLY, 0);
	expect_region(NULL, MEM_FREE, PAGE_NOACCESS, 0);
	ck_assert(VirtualFree(freed, 0, MEM_RELEASE));
	expect_region(freed, MEM_FREE, PAGE_NOACCESS, 0);
}

TEST(impossible_allocations_are_refused, "", NULL)
{
	expect_error(!VirtualAlloc(NULL, 0, MEM_COMMIT, PAGE_READWRITE), ERROR_INVALID_PARAMETER);
	expect_error(!VirtualAlloc(NULL, SIZE_MAX, MEM_COMMIT, PAGE_READWRITE),
		     ERROR_INVALID_PARAMETER);
	expect_error(!VirtualAlloc(NULL, 1, MEM_COMMIT, 0), ERROR_INVALID_PARAMETER);
	expect_error(!VirtualAlloc(NULL, 1, MEM_COMMIT | MEM_LARGE_PAGES, PAGE_READWRITE),
		     DIFFERS(VirtualAlloc, ERROR_INVALID_PARAMETER, ERROR_NOT_SUPPORTED));
}

/* The remaining tests are of what only the kit promises, or need the calls of Linux. */
#ifndef _WIN32
#include <sys/resource.h>
#include <sys/wait.h>

TEST(a_protected_heap_block_is_not_handed_out_again, "", NULL)
{
	BYTE *block = HeapAlloc(GetProcessHeap(), 0, 4 * (SIZE_T)GRANULE);
	DWORD previous;

	block[GRANULE] = 7;
	ck_assert(VirtualProtect(block + GRANULE, 1, PAGE_READONLY, &previous));
	ck_assert(block[GRANULE] == 7 && !count_mappings("rw-s"));
	HeapFree(GetProcessHeap(), 0, block);
	block = HeapAlloc(GetProcessHeap(), HEAP_ZERO_MEMORY, 4 * (SIZE_T)GRANULE);
	ck_assert_uint_eq(block[GRANULE]++, 0);
	HeapFree(GetProcessHeap(), 0, block);
}

/* Below malloc's threshold for a mapping of its own, the next block has the very same pages. */
TEST(a_protected_page_of_the_heap_is_writable_for_its_next_owner, "", NULL)
{
	BYTE *block = HeapAlloc(GetProcessHeap(), 0, GRANULE);
	DWORD previous;

	ck_assert(VirtualProtect(block + GRANULE / 2, 1, PAGE_NOACCESS, &previous));
	ck_assert(HeapFree(GetProcessHeap(), 0, block));
	block = HeapAlloc(GetProcessHeap(), 0, GRANULE);
	ck_assert(is_writable(block + GRANULE / 2));
	ck_assert(HeapFree(GetProcessHeap(), 0, block));
}

TEST(the_process_heap_and_malloc_share_their_blocks, "", NULL)
{
	HANDLE heap = GetProcessHeap();
	char *text = _strdup("from malloc");

	ck_assert_uint_ge(HeapSize(heap, 0, text), sizeof("from malloc"));
	ck_assert_ptr_eq(HeapReAlloc(heap, HEAP_REALLOC_IN_PLACE_ONLY, text, 12), text);
	text = HeapReAlloc(heap, 0, text, 1001);
	ck_assert_str_eq(text, "from malloc");
	ck_assert_uint_eq(HeapSize(heap, 0, text), 1001);
	free(text);
	ck_assert(HeapFree(heap, 0, calloc(1, 1)) && HeapFree(heap, 0, calloc(1, GRANULE)));
}

TEST(heap_blocks_take_no_descriptors, "", NULL)
{
	static void *blocks[1100];
	const int descriptors = count_entries("/proc/self/fd");

	for (size_t i = 0; i < _countof(blocks); i++)
		ck_assert(blocks[i] = HeapAlloc(GetProcessHeap(), 0, GRANULE));
	ck_assert_int_eq(count_entries("/proc/self/fd"), descriptors);
	for (size_t i = 0; i < _countof(blocks); i++)
		ck_assert(HeapFree(GetProcessHeap(), 0, blocks[i]));
}

TEST(reading_committed_memory_makes_next_to_none_resident, "", NULL)
{
	const SIZE_T size = (SIZE_T)128 << 20;
	const volatile BYTE *memory = VirtualAlloc(NULL, size, MEM_COMMIT, PAGE_READWRITE);
	const size_t before = resident_bytes();
	BYTE seen = 0;

	for (SIZE_T offset = 0; offset < size; offset += 4096)
		seen |= memory[offset];
	ck_assert_uint_eq(seen, 0);
	ck_assert_uint_lt(resident_bytes(), before + size / 8);
	ck_assert(VirtualFree((void *)memory, 0, MEM_RELEASE));
}

/* The kernel's copy on write gives the child a snapshot, and fork itself copies nothing. */
TEST(fork_copies_no_block_and_shares_none, "", NULL)
{
	const SIZE_T size = (SIZE_T)32 << 20;
	BYTE *const blocks[] = { HeapAlloc(GetProcessHeap(), 0, size),
				 VirtualAlloc(NULL, size, MEM_COMMIT, PAGE_READWRITE) };
	struct rusage before;
	struct rusage after;
	int status;

	FillMemory(blocks[0], size, 7);
	FillMemory(blocks[1], size, 7);
	getrusage(RUSAGE_SELF, &before);

	const pid_t child = fork();
	if (!child)
		_exit(blocks[0][size / 2]++ != 7 || blocks[1][size / 2]++ != 7);
	ck_assert(waitpid(child, &status, 0) == child && status == 0);
	getrusage(RUSAGE_SELF, &after);
	ck_assert_int_lt(after.ru_maxrss - before.ru_maxrss, size / 2 / 1024);
	ck_assert(blocks[0][size / 2] == 7 && blocks[1][size / 2] == 7);
	ck_assert(HeapFree(GetProcessHeap(), 0, blocks[0]));
	ck_assert(VirtualFree(blocks[1], 0, MEM_RELEASE));
}

TEST(a_private_heap_keeps_its_limit_and_takes_its_blocks_along, "", NULL)
{
	HANDLE heap = HeapCreate(0, 0, GRANULE);
	void *first = HeapAlloc(heap, 0, GRANULE - 100);

	ck_assert_ptr_null(HeapAlloc(heap, 0, 200));
	expect_error(!HeapFree(GetProcessHeap(), 0, first), ERROR_INVALID_PARAMETER);
	ck_assert(HeapFree(heap, 0, first));
	ck_assert_ptr_nonnull(HeapReAlloc(heap, 0, HeapAlloc(heap, 0, 200), 9000));
	ck_assert_ptr_nonnull(HeapAlloc(heap, 0, 0));
	ck_assert(HeapDestroy(heap));
	expect_error(!HeapAlloc(heap, 0, 1), ERROR_INVALID_HANDLE);
}
#endif
