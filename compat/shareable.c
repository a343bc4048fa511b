#include "compat/shareable.h"

#include "compat/log.h"
#include "compat/sync.h"
#include "compat/variable.h"

#include <errno.h>
#include <fcntl.h>
#include <netdirect.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILES 1024
#define SHARE_OF_DESCRIPTORS 8

/* As malloc does, it keeps some freed memory, so that a loop does not fault it in each time. */
#define SPARES 4
#define MAX_SPARE_SIZE ((size_t)16 << 20)

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

struct shareable {
	uint8_t *start;
	size_t size;
	int file; /* -1 once the memory is private */
	dev_t device;
	ino_t inode;
	bool was_lent;
	bool is_spare;
	void *copy; /* for the child, during a fork */
	LIST_HEAD(, loan) loans;
	LIST_ENTRY(shareable) entry; /* while it has its file */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *by_address;
static LIST_HEAD(, shareable) with_files;
static size_t file_count;
static struct shareable *spares[SPARES];
static size_t next_spare;

static void lock(void)
{
	sync_install_fork_handlers();
	pthread_mutex_lock(&mutex);
}

static size_t page_size(void)
{
	return (size_t)getpagesize();
}

bool shareable_is_wanted(void)
{
	return !span_is_word(span_of_variable(SHAREABLE_VARIABLE), "off");
}

static int compare_ranges(const void *left, const void *right)
{
	const struct shareable *a = left;
	const struct shareable *b = right;

	if ((uintptr_t)a->start + a->size <= (uintptr_t)b->start)
		return -1;
	return (uintptr_t)a->start >= (uintptr_t)b->start + b->size;
}

static struct shareable *find(const void *address)
{
	const struct shareable wanted = { .start = (uint8_t *)address, .size = 1 };
	struct shareable *const *node = tfind(&wanted, &by_address, compare_ranges);

	return node ? *node : NULL;
}

/* Passing the limit on a file's size would raise a signal. */
static bool is_within_limits(size_t size)
{
	struct rlimit descriptors;
	struct rlimit file_size;

	return !getrlimit(RLIMIT_NOFILE, &descriptors) && !getrlimit(RLIMIT_FSIZE, &file_size) &&
	       file_count < MIN(descriptors.rlim_cur / SHARE_OF_DESCRIPTORS, MAX_FILES) &&
	       size <= MIN(file_size.rlim_cur, PTRDIFF_MAX);
}

static bool open_file(struct shareable *memory)
{
	struct stat status;

	memory->file = memfd_create("netdirect-heap", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (memory->file < 0)
		return false;
	if (ftruncate(memory->file, (off_t)memory->size) ||
	    fcntl(memory->file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) ||
	    fstat(memory->file, &status)) {
		close(memory->file);
		return false;
	}
	memory->device = status.st_dev;
	memory->inode = status.st_ino;
	LIST_INSERT_HEAD(&with_files, memory, entry);
	file_count++;
	return true;
}

/* A program that has closed all its descriptors may have given the number to another file. */
static bool has_its_file(const struct shareable *memory)
{
	struct stat status;

	if (fstat(memory->file, &status))
		return errno != EBADF;
	return status.st_dev == memory->device && status.st_ino == memory->inode;
}

static void close_file(struct shareable *memory)
{
	if (memory->file < 0)
		return;
	if (has_its_file(memory))
		close(memory->file);
	memory->file = -1;
	LIST_REMOVE(memory, entry);
	file_count--;
}

static void forget(struct shareable *memory)
{
	close_file(memory);
	tdelete(memory, &by_address, compare_ranges);
	free(memory);
}

static bool map_file(const struct shareable *memory, int sharing)
{
	return mmap(memory->start, memory->size, READ_WRITE, sharing | MAP_FIXED, memory->file,
		    0) != MAP_FAILED;
}

/* Takes the place of pages that are mapped already. */
static bool create(void *start, size_t size)
{
	struct shareable *memory = is_within_limits(size) ? malloc(sizeof(*memory)) : NULL;

	if (!memory)
		return false;
	*memory = (struct shareable){ .start = start, .size = size };
	if (!open_file(memory)) {
		free(memory);
		return false;
	}
	if (!tsearch(memory, &by_address, compare_ranges) || !map_file(memory, MAP_SHARED)) {
		forget(memory);
		return false;
	}
	/* Even a child that runs no fork handlers cannot write to it. */
	madvise(start, size, MADV_DONTFORK);
	return true;
}

/* Moves on to the next part of the file that has been used. False if there is none. */
static bool next_extent(const struct shareable *memory, off_t *start, off_t *end)
{
	*start = lseek(memory->file, *end, SEEK_DATA);
	*end = *start < 0 ? -1 : lseek(memory->file, *start, SEEK_HOLE);
	return *end > *start;
}

/* A store makes each page a private copy. This one changes nothing, whoever else is storing. */
static void copy_pages(const struct shareable *memory, size_t start, size_t end)
{
	for (size_t at = start; at < end; at += page_size()) {
		uint8_t value = 0;

		while (!__atomic_compare_exchange_n((volatile uint8_t *)&memory->start[at], &value,
						    value, false, __ATOMIC_RELAXED,
						    __ATOMIC_RELAXED))
			continue;
	}
}

static void *copy_of(const struct shareable *memory)
{
	uint8_t *copy = mmap(NULL, memory->size, READ_WRITE, ANONYMOUS, -1, 0);

	if (copy == MAP_FAILED)
		return NULL;
	if (!has_its_file(memory))
		return memcpy(copy, memory->start, memory->size);
	for (off_t start, end = 0; !memory->is_spare && next_extent(memory, &start, &end);) {
		for (ssize_t got = 1; start < end && got > 0; start += got)
			got = pread(memory->file, copy + start, (size_t)(end - start), start);
	}
	return copy;
}

static bool replace_with(const struct shareable *memory, void *copy)
{
	return copy && mremap(copy, memory->size, memory->size, MREMAP_MAYMOVE | MREMAP_FIXED,
			      memory->start) != MAP_FAILED;
}

/* If the file `may_change`, even the pages that were never used must not show that. */
static void make_private(struct shareable *memory, bool may_change)
{
	/* This way can lose another thread's store, but is the only one left. */
	if (!has_its_file(memory)) {
		if (replace_with(memory, copy_of(memory)))
			close_file(memory);
		return;
	}
	if (!map_file(memory, MAP_PRIVATE)) {
		log_error("cannot take memory back from a peer: the process has too many mappings");
		return;
	}
	if (may_change)
		copy_pages(memory, 0, memory->size);
	for (off_t start, end = 0; !may_change && next_extent(memory, &start, &end);)
		copy_pages(memory, (size_t)start, (size_t)end);
	fallocate(memory->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)memory->size);
	close_file(memory);
}

static bool recall(struct loan *loan)
{
	LIST_REMOVE(loan, entry);
	loan->of = NULL;
	return loan->recall(loan);
}

/* Returns whether every borrower has let go. */
static bool recall_all(struct shareable *memory)
{
	bool all = true;

	while (!LIST_EMPTY(&memory->loans))
		all &= recall(LIST_FIRST(&memory->loans));
	return all;
}

static void release(struct shareable *memory)
{
	recall_all(memory);
	munmap(memory->start - page_size(), page_size() + memory->size);
	forget(memory);
}

static void *take_spare(size_t size)
{
	for (size_t i = 0; i < SPARES; i++) {
		struct shareable *memory = spares[i];

		if (memory && memory->file >= 0 && size <= memory->size &&
		    size > memory->size / 2) {
			spares[i] = NULL;
			memory->is_spare = false;
			return memory->start;
		}
	}
	return NULL;
}

static void *map_new(size_t size)
{
	uint8_t *header = mmap(NULL, page_size() + size, READ_WRITE, ANONYMOUS, -1, 0);

	if (header == MAP_FAILED)
		return NULL;
	if (create(header + page_size(), size))
		return header + page_size();
	munmap(header, page_size() + size);
	return NULL;
}

void *shareable_alloc(size_t size, bool zeroed)
{
	if (size < NETDIRECT_DIRECT_SIZE || size > PTRDIFF_MAX || !shareable_is_wanted())
		return NULL;

	lock();
	void *spare = take_spare(size);
	void *start = spare ? spare : map_new(roundup(size, page_size()));
	pthread_mutex_unlock(&mutex);
	return spare && zeroed ? memset(spare, 0, size) : start;
}

void shareable_free(void *start)
{
	lock();
	struct shareable *memory = find(start);

	/* What a peer has once had, it may have kept. */
	if (!memory->was_lent && memory->file >= 0 && memory->size <= MAX_SPARE_SIZE) {
		size_t place = 0;

		while (place < SPARES && spares[place])
			place++;
		if (place == SPARES)
			place = next_spare++ % SPARES;

		struct shareable *evicted = spares[place];
		memory->is_spare = true;
		spares[place] = memory;
		memory = evicted;
	}
	if (memory)
		release(memory);
	pthread_mutex_unlock(&mutex);
}

void shareable_adopt(void *start, size_t size)
{
	if (size < NETDIRECT_DIRECT_SIZE || !shareable_is_wanted())
		return;
	lock();
	create(start, size);
	pthread_mutex_unlock(&mutex);
}

void shareable_disown(void *start, bool keeps_data)
{
	lock();
	struct shareable *memory = find(start);

	if (memory) {
		const bool may_change = !recall_all(memory);

		if (keeps_data && memory->file >= 0)
			make_private(memory, may_change);
		forget(memory);
	}
	pthread_mutex_unlock(&mutex);
}

void shareable_make_ordinary(const void *start, size_t size)
{
	const struct shareable range = { .start = (uint8_t *)start, .size = size };
	struct shareable *next;

	lock();
	for (struct shareable *memory = LIST_FIRST(&with_files); memory; memory = next) {
		next = LIST_NEXT(memory, entry);
		if (!compare_ranges(memory, &range))
			make_private(memory, !recall_all(memory));
	}
	pthread_mutex_unlock(&mutex);
}

int loan_begin(struct loan *loan, const void *start, size_t size, uint64_t *offset)
{
	int file = -1;

	lock();
	struct shareable *memory = find(start);

	if (memory && !memory->is_spare && memory->file >= 0 && has_its_file(memory)) {
		*offset = (uint64_t)((const uint8_t *)start - memory->start);
		if (size <= memory->size - *offset)
			file = fcntl(memory->file, F_DUPFD_CLOEXEC, 0);
	}
	if (file >= 0) {
		memory->was_lent = true;
		loan->of = memory;
		LIST_INSERT_HEAD(&memory->loans, loan, entry);
	}
	pthread_mutex_unlock(&mutex);
	return file;
}

void loan_end(struct loan *loan)
{
	lock();
	struct shareable *memory = loan->of;

	/* The others would go on writing to a file that is no longer this memory. */
	if (memory && !recall(loan)) {
		recall_all(memory);
		make_private(memory, true);
	}
	pthread_mutex_unlock(&mutex);
}

/* Now, since the parent goes on at once. */
void shareable_before_fork(void)
{
	struct shareable *memory;

	pthread_mutex_lock(&mutex);
	LIST_FOREACH(memory, &with_files, entry)
		memory->copy = copy_of(memory);
}

/* With no copy, the child sees the parent's stores in the pages that it has not written itself. */
static void give_to_child(struct shareable *memory)
{
	if (!replace_with(memory, memory->copy) && has_its_file(memory))
		map_file(memory, MAP_PRIVATE);
	LIST_INIT(&memory->loans);
	close_file(memory);
}

void shareable_after_fork(bool in_child)
{
	struct shareable *next;

	for (struct shareable *memory = LIST_FIRST(&with_files); memory; memory = next) {
		next = LIST_NEXT(memory, entry);
		if (in_child)
			give_to_child(memory);
		else if (memory->copy)
			munmap(memory->copy, memory->size);
	}
	pthread_mutex_unlock(&mutex);
}

void *netdirect_alloc(size_t size)
{
	void *memory = shareable_alloc(size, true);

	return memory ? memory : calloc(1, size);
}

void netdirect_free(void *memory)
{
	lock();
	const bool is_shareable = find(memory);
	pthread_mutex_unlock(&mutex);
	if (is_shareable)
		shareable_free(memory);
	else
		free(memory);
}
