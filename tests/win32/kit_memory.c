/* The porting kit's memory, freed and protected while it is registered. */
#include "include/win32/ndkit/errors.h"
#include "include/win32/ndkit/memory.h"
#include "support/api.h"
#include "support/target.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#define BLOCK_SIZE ((size_t)1 << 20)
#define PART_SIZE ((size_t)64 << 10)

enum way_to_free {
	BY_RELEASE,
	BY_DECOMMIT,
	BY_HEAP_FREE,
	BY_HEAP_REALLOC,
	BY_HEAP_DESTROY,
	BY_ALIGNED_FREE,
	WAYS
};

static HANDLE heap;
static IND2MemoryRegion *region;
static int callbacks;

static void set_up(void)
{
	fixture_open();
	fixture_reach(CONNECTED);
}

static void tear_down(void)
{
	RELEASE(region);
	fixture_close();
}

static uint8_t *allocate(enum way_to_free way)
{
	if (way == BY_RELEASE || way == BY_DECOMMIT)
		return VirtualAlloc(NULL, BLOCK_SIZE, MEM_COMMIT, PAGE_READWRITE);
	if (way == BY_ALIGNED_FREE)
		return _aligned_malloc(BLOCK_SIZE, 64);
	heap = way == BY_HEAP_DESTROY ? HeapCreate(0, 0, 0) : GetProcessHeap();
	return HeapAlloc(heap, 0, BLOCK_SIZE);
}

static void give_back(enum way_to_free way, uint8_t *block)
{
	if (way == BY_RELEASE || way == BY_DECOMMIT) {
		ck_assert(VirtualFree(block, 0, way == BY_RELEASE ? MEM_RELEASE : MEM_DECOMMIT));
	} else if (way == BY_ALIGNED_FREE) {
		_aligned_free(block);
	} else if (way == BY_HEAP_DESTROY) {
		ck_assert(HeapDestroy(heap));
	} else {
		const uint8_t first = block[0];

		if (way == BY_HEAP_REALLOC)
			block = HeapReAlloc(heap, 0, block, 8 * BLOCK_SIZE);
		ck_assert(block[0] == first && HeapFree(heap, 0, block));
	}
}

static UINT32 register_part(uint8_t *part, ULONG flags)
{
	region = make_region(&server, part, PART_SIZE, flags);
	return IND2MemoryRegion_GetRemoteToken(region);
}

/* This asks the kernel, which answers with EFAULT where the program would get a signal. */
static bool is_readable(const void *address)
{
	int ends[2];

	ck_assert_int_eq(pipe(ends), 0);

	const bool copied = write(ends[1], address, 1) == 1;
	close(ends[0]);
	close(ends[1]);
	return copied;
}

static DWORD state_of(const void *address)
{
	MEMORY_BASIC_INFORMATION info;

	ck_assert(VirtualQuery(address, &info, sizeof(info)));
	return info.State;
}

static const struct fixture fixture = { set_up, tear_down };

TEST(protecting_an_unregistered_page_leaves_transfers_working, "", &fixture, .runs = 2)
{
	const enum way_to_free way = run ? BY_HEAP_FREE : BY_RELEASE;
	uint8_t *block = allocate(way);
	const UINT32 token = register_part(block, ALL_RIGHTS);
	DWORD previous;

	expect_writable(block, PART_SIZE, token);
	ck_assert(VirtualProtect(block + BLOCK_SIZE - 2 * PART_SIZE, 1, PAGE_NOACCESS, &previous));
	expect_writable(block, PART_SIZE, token);
	expect_readable(block, PART_SIZE, token);
	RELEASE(region);
	give_back(way, block);
}

TEST(an_old_token_never_reaches_a_new_block, "", &fixture, .runs = WAYS)
{
	uint8_t *old = allocate(run);
	const UINT32 token = register_part(old, ALL_RIGHTS);

	old[0] = 1;
	give_back(run, old);

	uint8_t *block = allocate(run);
	ck_assert(block + BLOCK_SIZE <= old || block >= old + BLOCK_SIZE);
	fill_pattern(block, BLOCK_SIZE, 99);
	expect_writable(old, PART_SIZE, token);
	expect_readable(old, PART_SIZE, token);
	ck_assert(has_pattern(block, BLOCK_SIZE, 99));
	give_back(run, block);
}

TEST(a_released_block_goes_with_its_last_region, "", &fixture)
{
	uint8_t *block = allocate(BY_RELEASE);
	IND2MemoryRegion *other = make_region(&client, block + 2 * PART_SIZE + 1, 1, 0);

	register_part(block, ALL_RIGHTS);
	give_back(BY_RELEASE, block);
	ck_assert_uint_eq(state_of(block), MEM_FREE);
	ck_assert(is_readable(block) && !is_readable(block + PART_SIZE));
	ck_assert(!VirtualFree(block, 0, MEM_RELEASE));
	ck_assert(!VirtualAlloc(block, 1, MEM_COMMIT, PAGE_READWRITE));
	RELEASE(region);
	ck_assert(is_readable(block + 2 * PART_SIZE));
	ck_assert(!VirtualAlloc(block, BLOCK_SIZE, MEM_RESERVE, PAGE_READWRITE));
	RELEASE(other);
	ck_assert_ptr_eq(VirtualAlloc(block, BLOCK_SIZE, MEM_RESERVE, PAGE_READWRITE), block);
}

TEST(a_freed_heap_block_goes_with_its_last_region, "", &fixture)
{
	/* The measure leaves out blocks that have a mapping of their own. */
	mallopt(M_MMAP_MAX, 0);

	uint8_t *block = allocate(BY_HEAP_FREE);
	register_part(block, ALL_RIGHTS);
	ck_assert(HeapFree(heap, 0, block));

	const size_t before = heap_in_use();
	RELEASE(region);
	ck_assert_uint_lt(heap_in_use() + BLOCK_SIZE / 2, before);
}

TEST(a_new_commit_gives_zeros_on_the_registered_pages, "", &fixture)
{
	uint8_t *block = allocate(BY_DECOMMIT);
	uint8_t *part = block + PART_SIZE;
	const UINT32 token = register_part(part, ALL_RIGHTS);
	DWORD previous;

	memset(block, 7, BLOCK_SIZE);
	for (int lap = 0; lap < 3; lap++) {
		give_back(BY_DECOMMIT, block);
		ck_assert_uint_eq(state_of(part), MEM_RESERVE);
		ck_assert(!is_readable(part - 1) && !is_readable(part + PART_SIZE));
		ck_assert(!VirtualProtect(part, 1, PAGE_READWRITE, &previous));
		expect_writable(part, PART_SIZE, token);

		ck_assert(VirtualAlloc(block, BLOCK_SIZE, MEM_COMMIT, PAGE_READWRITE));
		ck_assert(!block[0] && !memcmp(block, block + 1, BLOCK_SIZE - 1));
		expect_readable(part, PART_SIZE, token);
	}

	/* When the region goes, so do the pages that were not committed again, and no others. */
	give_back(BY_DECOMMIT, block);
	ck_assert(VirtualAlloc(part, 1, MEM_COMMIT, PAGE_READWRITE));
	part[0] = 9;
	ck_assert(VirtualAlloc(part, 1, MEM_COMMIT, PAGE_READWRITE));
	RELEASE(region);
	ck_assert_uint_eq(part[0], 9);
	ck_assert(!is_readable(part + PART_SIZE - 1));
}

TEST(a_registered_page_keeps_the_access_that_its_region_needs, "", &fixture, .runs = 2)
{
	uint8_t *block = allocate(BY_RELEASE);
	const UINT32 token = register_part(block, run ? ALL_RIGHTS : ND_MR_FLAG_ALLOW_REMOTE_READ);
	DWORD previous;

	ck_assert(!VirtualProtect(block, BLOCK_SIZE, PAGE_NOACCESS, &previous));
	ck_assert_uint_eq(GetLastError(), ERROR_INVALID_PARAMETER);
	ck_assert(!VirtualAlloc(block, 1, MEM_COMMIT, PAGE_NOACCESS));
	ck_assert_int_eq(VirtualProtect(block, 1, PAGE_READONLY, &previous), !run);
	if (run)
		expect_writable(block, PART_SIZE, token);
	OK(read_from(1, block, PART_SIZE, token, 0));
	READ(1, ND_SUCCESS);
	RELEASE(region);
	ck_assert(VirtualProtect(block, BLOCK_SIZE, PAGE_NOACCESS, &previous));
}

/* A registration cache with one entry, which is `region`. */
static uint8_t *cached;

static BOOLEAN evict(PVOID address, SIZE_T size)
{
	callbacks++;
	ck_assert(cached >= (uint8_t *)address && cached < (uint8_t *)address + size);
	ck_assert(is_readable(cached));
	RELEASE(region);
	cached = NULL;
	return TRUE;
}

static UINT32 token_from_cache(uint8_t *part)
{
	if (cached != part) {
		RELEASE(region);
		register_part(part, ALL_RIGHTS);
		cached = part;
	}
	return IND2MemoryRegion_GetRemoteToken(region);
}

TEST(a_registration_cache_hears_of_each_free, "", &fixture, .runs = WAYS)
{
	ck_assert(AddSecureMemoryCacheCallback(evict));
	for (int lap = 1; lap <= 3; lap++) {
		uint8_t *block = allocate(run);

		expect_readable(block, PART_SIZE, token_from_cache(block));
		give_back(run, block);
		ck_assert_int_eq(callbacks, lap);
	}

	uint8_t *unregistered = allocate(run);
	unregistered[0] = 1;
	give_back(run, unregistered);
	ck_assert_int_eq(callbacks, 3);
}

/* No callback can run for `free`, so the cache may hit, and its region must then still be right. */
TEST(a_registration_cache_stays_right_across_free, "", &fixture)
{
	ck_assert(AddSecureMemoryCacheCallback(evict));
	for (int lap = 0; lap < 3; lap++) {
		uint8_t *block = malloc(BLOCK_SIZE);

		expect_readable(block, PART_SIZE, token_from_cache(block));
		free(block);
	}
}

/* Together these fill more than one piece of the thread's own arena. */
static void *fill_and_free_an_arena(void *last)
{
	void *blocks[12];

	for (int i = 0; i < COUNT_OF(blocks); i++)
		blocks[i] = malloc(8 * BLOCK_SIZE);
	*(uintptr_t *)last = (uintptr_t)blocks[COUNT_OF(blocks) - 1];
	for (int i = 0; i < COUNT_OF(blocks); i++)
		free(blocks[i]);
	return NULL;
}

TEST(a_registration_cache_makes_each_thread_keep_its_freed_pages, "", NULL)
{
	pthread_t thread;
	uintptr_t last = 0;
	unsigned char is_resident;

	ck_assert(AddSecureMemoryCacheCallback(evict));
	ck_assert(!pthread_create(&thread, NULL, fill_and_free_an_arena, &last));
	ck_assert(!pthread_join(thread, NULL));
	/* mincore fails for a page that is not mapped. */
	ck_assert_int_eq(mincore((void *)(last - last % (size_t)getpagesize()), 1, &is_resident),
			 0);
}

static BOOLEAN remove_itself(PVOID address, SIZE_T size)
{
	(void)address;
	(void)size;
	callbacks += 10;
	ck_assert(RemoveSecureMemoryCacheCallback(remove_itself));
	return FALSE;
}

TEST(a_protection_succeeds_once_a_callback_has_deregistered, "", &fixture)
{
	uint8_t *block = allocate(BY_RELEASE);
	DWORD previous;

	ck_assert(!AddSecureMemoryCacheCallback(NULL));
	ck_assert(AddSecureMemoryCacheCallback(remove_itself));
	ck_assert(AddSecureMemoryCacheCallback(evict));
	token_from_cache(block + PART_SIZE);
	ck_assert(VirtualProtect(block, PART_SIZE, PAGE_NOACCESS, &previous) && !callbacks);
	ck_assert(VirtualProtect(block, BLOCK_SIZE, PAGE_NOACCESS, &previous));
	ck_assert_int_eq(callbacks, 11);

	ck_assert(RemoveSecureMemoryCacheCallback(evict));
	ck_assert(!RemoveSecureMemoryCacheCallback(evict));
	ck_assert(VirtualProtect(block, BLOCK_SIZE, PAGE_READWRITE, &previous));
	token_from_cache(block);
	ck_assert(!VirtualProtect(block, BLOCK_SIZE, PAGE_NOACCESS, &previous));
	ck_assert_int_eq(callbacks, 11);
}

static const struct fixture library_fixture = { library_start, NULL };

TEST(each_api_keeps_a_released_block_until_it_deregisters, "", &library_fixture, .runs = API_COUNT)
{
	struct site site = { .api = apis[run],
			     .address = suite_address(AF_INET, true),
			     .buffer = allocate(BY_RELEASE),
			     .size = PART_SIZE };
	uint8_t *block = site.buffer;

	OK(site_open(&site));
	give_back(BY_RELEASE, block);
	ck_assert(is_readable(block));
	site_close(&site);
	ck_assert(!is_readable(block));
}
