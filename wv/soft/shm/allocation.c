/*
 * netdirect_alloc and netdirect_free. Each large allocation is a memory file of its own, so that
 * the file gives a peer nothing else. Its pages never move: it is mapped once, and unmapped once
 * the program has freed it and no region covers it.
 */
#include "wv/soft/shm/allocation.h"

#include "compat/util/lock.h"
#include "compat/util/log.h"
#include "compat/util/registered.h"
#include "wv/soft/common/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <netdirect.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILES 1024
#define SHARE_OF_DESCRIPTORS 8

struct allocation {
	struct deferred_release range; /* with the size that was asked for */
	int file;		       /* -1 if the memory has none */
	dev_t device;
	ino_t inode;
	bool is_freed;
	LIST_ENTRY(allocation) large_entry;
};

static struct mutex mutex = MUTEX_INITIALIZER(RANK_LEAF);
static void *allocations; /* a tree, by address */
static LIST_HEAD(, allocation) large_ones;
static size_t file_count;

static int compare_starts(const void *left, const void *right)
{
	const uintptr_t a = (uintptr_t)((const struct allocation *)left)->range.start;
	const uintptr_t b = (uintptr_t)((const struct allocation *)right)->range.start;

	return (a > b) - (a < b);
}

static struct allocation *find_allocation(const void *start)
{
	const struct allocation wanted = { .range.start = start };
	struct allocation *const *node = tfind(&wanted, &allocations, compare_starts);

	assert_mutex_held(&mutex);
	return node ? *node : NULL;
}

static bool is_large(const struct allocation *allocation)
{
	return allocation->range.size >= NETDIRECT_DIRECT_SIZE;
}

/*
 * A forked child must read the records of large blocks, and after ibv_fork_init it may lack pages
 * of the heap. So each of those has a page of its own.
 */
static struct allocation *new_record(size_t size)
{
	if (size < NETDIRECT_DIRECT_SIZE)
		return malloc(sizeof(struct allocation));

	void *page = mmap(NULL, sizeof(struct allocation), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return page == MAP_FAILED ? NULL : page;
}

/* Returns whether another memory file is affordable. Exceeding RLIMIT_FSIZE raises SIGXFSZ. */
static bool is_within_limits(size_t size)
{
	struct rlimit descriptors;
	struct rlimit file_size;

	return !getrlimit(RLIMIT_NOFILE, &descriptors) && !getrlimit(RLIMIT_FSIZE, &file_size) &&
	       file_count < MIN(descriptors.rlim_cur / SHARE_OF_DESCRIPTORS, MAX_FILES) &&
	       size <= file_size.rlim_cur;
}

/* A program that has closed all its descriptors may have given the number to another file. */
static bool has_its_file(const struct allocation *allocation)
{
	struct stat status;

	if (allocation->file < 0)
		return false;
	if (fstat(allocation->file, &status))
		return errno != EBADF;
	return status.st_dev == allocation->device && status.st_ino == allocation->inode;
}

static void close_file(struct allocation *allocation)
{
	if (has_its_file(allocation))
		close(allocation->file);
	file_count -= allocation->file >= 0;
	allocation->file = -1;
}

/* If any step fails, the anonymous pages stay, and peers reach them as they do other memory. */
static void back_with_file(struct allocation *allocation)
{
	const size_t size = allocation->range.size;
	const int file = memfd_create("netdirect-heap", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	void *shared = MAP_FAILED;
	struct stat status;

	if (file < 0)
		return;
	if (!ftruncate(file, (off_t)size) && !fstat(file, &status) &&
	    !fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (shared == MAP_FAILED) {
		close(file);
		return;
	}
	munmap((void *)allocation->range.start, size);
	allocation->range.start = shared;
	allocation->file = file;
	allocation->device = status.st_dev;
	allocation->inode = status.st_ino;
	file_count++;
}

/* Anonymous pages come first, since the kernel refuses an absurd size only for those. */
static bool map_pages(struct allocation *allocation)
{
	const size_t size = allocation->range.size;
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	LIST_INSERT_HEAD(&large_ones, allocation, large_entry);
	if (pages == MAP_FAILED)
		return false;
	allocation->range.start = pages;
	if (!soft_shm_direct_is_off() && is_within_limits(size))
		back_with_file(allocation);
	return !madvise((void *)allocation->range.start, size, MADV_DONTFORK);
}

static bool take_from_heap(struct allocation *allocation)
{
	allocation->range.start = calloc(1, allocation->range.size);
	return allocation->range.start;
}

static void release_allocation(struct deferred_release *range)
{
	struct allocation *allocation = container_of(range, struct allocation, range);

	mutex_lock(&mutex);
	tdelete(allocation, &allocations, compare_starts);
	close_file(allocation);
	if (is_large(allocation))
		LIST_REMOVE(allocation, large_entry);
	mutex_unlock(&mutex);
	if (!is_large(allocation)) {
		free((void *)range->start);
		free(allocation);
		return;
	}
	if (range->start)
		munmap((void *)range->start, range->size);
	munmap(allocation, sizeof(*allocation));
}

void *netdirect_alloc(size_t size)
{
	struct allocation *allocation = new_record(size);

	if (!allocation)
		return NULL;
	*allocation = (struct allocation){
		.range = { .size = MAX(size, 1), .release = release_allocation }, .file = -1
	};

	mutex_lock(&mutex);
	const bool is_made =
		(is_large(allocation) ? map_pages(allocation) : take_from_heap(allocation)) &&
		tsearch(allocation, &allocations, compare_starts);
	mutex_unlock(&mutex);
	if (is_made)
		return (void *)allocation->range.start;
	release_allocation(&allocation->range);
	return NULL;
}

void netdirect_free(void *memory)
{
	if (!memory)
		return;

	mutex_lock(&mutex);
	struct allocation *allocation = find_allocation(memory);
	const bool is_valid = allocation && !allocation->is_freed;
	if (is_valid)
		allocation->is_freed = true;
	mutex_unlock(&mutex);

	if (is_valid)
		registered_release_when_unused(&allocation->range);
	else
		log_error(
			"netdirect_free ignores %p: it is freed already, or not netdirect_alloc's",
			memory);
}

int shm_allocation_file(const void *start, size_t size)
{
	mutex_lock(&mutex);
	const struct allocation *allocation = find_allocation(start);
	const int file = allocation && size == allocation->range.size && has_its_file(allocation)
				 ? fcntl(allocation->file, F_DUPFD_CLOEXEC, 0)
				 : -1;
	mutex_unlock(&mutex);
	return file;
}

/*
 * A forked child has none of a large block's pages. Reserving the addresses makes each use of them
 * fault, and keeps netdirect_free from unmapping something else. The file is closed, since it would
 * keep the parent's pages alive.
 */
static void reserve_in_child(struct allocation *allocation)
{
	close_file(allocation);
	if (allocation->range.start)
		(void)mmap((void *)allocation->range.start, allocation->range.size, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
}

static void before_fork(void)
{
	mutex_lock_for_fork(&mutex);
}

static void in_parent(void)
{
	mutex_unlock_after_fork(&mutex);
}

static void in_child(void)
{
	struct allocation *allocation;

	LIST_FOREACH(allocation, &large_ones, large_entry)
		uncancelled(reserve_in_child(allocation));
	mutex_unlock_after_fork(&mutex);
}

__attribute__((constructor(FORK_PRIORITY_LEAF))) static void install_fork_handlers(void)
{
	pthread_atfork(before_fork, in_parent, in_child);
}
