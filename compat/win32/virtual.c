/*
 * Virtual memory. A reservation is a mapping with no access, and committing gives access.
 *
 * A page that a region covers keeps its place and the access that the region needs, whatever the
 * program frees: a device may still use it, and a thread that polls copies to it directly.
 */
#include "compat/win32/virtual.h"

#include "compat/util/alloc.h"
#include "compat/win32/address_space.h"
#include "compat/win32/error.h"
#include "compat/win32/secure_memory.h"
#include "include/win32/ndkit/memory.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

/*
 * This bit of a page's state says that it was decommitted while a region covered it. The page kept
 * its memory, and a deferred release waits to drop that, unless it has been committed again.
 */
#define KEPT 0x80U

struct range {
	uintptr_t start;
	uintptr_t end;
};

struct reservation {
	struct range range;
	DWORD first_protection;
	uint8_t *pages;	  /* per page: its PAGE_ value, or 0 until committed; plus KEPT */
	bool is_released; /* it only keeps its addresses from reuse, until `unmapping` runs */
	struct deferred_release unmapping;
};

static const struct {
	DWORD protection;
	int access;
} protections[] = {
	{ PAGE_NOACCESS, PROT_NONE },
	{ PAGE_READONLY, PROT_READ },
	{ PAGE_READWRITE, PROT_READ | PROT_WRITE },
	{ PAGE_EXECUTE, PROT_EXEC },
	{ PAGE_EXECUTE_READ, PROT_EXEC | PROT_READ },
	{ PAGE_EXECUTE_READWRITE, PROT_EXEC | PROT_READ | PROT_WRITE },
};

/* This is the root of a tsearch tree, under the sync lock. */
static void *reservations;

/* This is set once VirtualProtect has changed memory outside the reservations. */
static atomic_bool protected_other_memory;

/* Linux puts the first thread's stack, which has the AT_RANDOM bytes, just under the top. */
uintptr_t address_space_end(void)
{
	return (uintptr_t)1 << (64 - __builtin_clzl(getauxval(AT_RANDOM)));
}

static size_t page_size(void)
{
	return (size_t)getpagesize();
}

/* Returns the PROT_ bits for a PAGE_ value, or -1 if Linux has no such protection. */
static int access_of(DWORD protection)
{
	for (size_t i = 0; i < ARRAY_SIZE(protections); i++) {
		if (protections[i].protection == protection)
			return protections[i].access;
	}
	return -1;
}

static DWORD protection_of(int access)
{
	for (size_t i = 0; i < ARRAY_SIZE(protections); i++) {
		if ((protections[i].access & access) == access)
			return protections[i].protection;
	}
	return PAGE_NOACCESS;
}

static size_t size_of(struct range range)
{
	return range.end - range.start;
}

/*
 * Sets *range to the pages that contain any of the bytes. Fails if there are no bytes, or if they
 * pass the end of the address space.
 */
static bool round_to_pages(struct range *range, const void *address, size_t size)
{
	const uintptr_t start = (uintptr_t)address;

	if (!size || start >= address_space_end() || size > address_space_end() - start)
		return false;
	*range = (struct range){ start - start % page_size(), roundup(start + size, page_size()) };
	return true;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left;
	const struct range *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

/* Returns any reservation that overlaps the range, or NULL. */
static struct reservation *find_reservation(struct range range)
{
	struct reservation **found = tfind(&range, &reservations, compare_ranges);

	return found ? *found : NULL;
}

static bool reservation_contains(const struct reservation *reservation, struct range range)
{
	return reservation && !reservation->is_released &&
	       range.start >= reservation->range.start && range.end <= reservation->range.end;
}

static uint8_t *page_state(const struct reservation *reservation, uintptr_t address)
{
	return &reservation->pages[(address - reservation->range.start) / page_size()];
}

static DWORD page_protection(const struct reservation *reservation, uintptr_t address)
{
	return *page_state(reservation, address) & ~KEPT;
}

static void set_protection(const struct reservation *reservation, struct range range,
			   DWORD protection)
{
	uint8_t *states = page_state(reservation, range.start);
	const size_t count = size_of(range) / page_size();

	for (size_t i = 0; i < count; i++)
		states[i] = (uint8_t)((states[i] & KEPT) | protection);
}

/*
 * Returns the first run of the range's pages that one region covers, or else an empty range at its
 * end.
 */
static struct range first_registered(struct range range)
{
	if (!registered_first_overlap(&range.start, &range.end))
		return (struct range){ range.end, range.end };
	return (struct range){ range.start - range.start % page_size(),
			       roundup(range.end, page_size()) };
}

static bool hinders_a_region(struct range range, int access)
{
	const void *start = (void *)range.start;

	return (!(access & PROT_READ) && registered_overlaps(start, size_of(range))) ||
	       (!(access & PROT_WRITE) && registered_overlaps_writable(start, size_of(range)));
}

static bool drop_pages(struct range range)
{
	return !size_of(range) || mmap((void *)range.start, size_of(range), PROT_NONE,
				       ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static void release_reservation(struct reservation *reservation)
{
	assert_sync_held();
	tdelete(reservation, &reservations, compare_ranges);
	munmap((void *)reservation->range.start, size_of(reservation->range));
	lazy_free(reservation->pages, size_of(reservation->range) / page_size());
	free(reservation);
}

static DWORD map_anywhere(struct range *range)
{
	const size_t size = size_of(*range);
	char *mapped = mmap(NULL, size + ALLOCATION_GRANULARITY, PROT_NONE, ANONYMOUS, -1, 0);

	if (mapped == MAP_FAILED)
		return ERROR_NOT_ENOUGH_MEMORY;

	const size_t before = -(uintptr_t)mapped % ALLOCATION_GRANULARITY;
	if (before)
		munmap(mapped, before);
	munmap(mapped + before + size, ALLOCATION_GRANULARITY - before);
	*range = (struct range){ (uintptr_t)mapped + before, (uintptr_t)mapped + before + size };
	return ERROR_SUCCESS;
}

static DWORD map_at(struct range *range)
{
	range->start -= range->start % ALLOCATION_GRANULARITY;

	void *mapped = mmap((void *)range->start, size_of(*range), PROT_NONE,
			    ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	if (range->start && (uintptr_t)mapped == range->start)
		return ERROR_SUCCESS;
	if (mapped != MAP_FAILED)
		munmap(mapped, size_of(*range));
	return ERROR_INVALID_ADDRESS;
}

static DWORD reserve_range(struct range *range, bool anywhere, DWORD protection)
{
	const DWORD error = anywhere ? map_anywhere(range) : map_at(range);

	if (error)
		return error;

	struct reservation *reservation = malloc(sizeof(*reservation));
	if (!reservation) {
		munmap((void *)range->start, size_of(*range));
		return ERROR_NOT_ENOUGH_MEMORY;
	}
	*reservation = (struct reservation){ .range = *range,
					     .first_protection = protection,
					     .pages = lazy_alloc(size_of(*range) / page_size()) };
	if (reservation->pages && tsearch(reservation, &reservations, compare_ranges))
		return ERROR_SUCCESS;
	release_reservation(reservation);
	return ERROR_NOT_ENOUGH_MEMORY;
}

/* Pages that a decommit had to keep still hold their old data, and a commit must give zeros. */
static bool clear_kept_pages(const struct reservation *reservation, struct range range)
{
	const uint8_t *first = page_state(reservation, range.start);
	const uint8_t *end = page_state(reservation, range.end);

	for (const uint8_t *state = first; (state = memchr(state, KEPT, (size_t)(end - state)));
	     state++) {
		void *page = (void *)(range.start + (size_t)(state - first) * page_size());

		if (mprotect(page, page_size(), PROT_READ | PROT_WRITE))
			return false;
		memset(page, 0, page_size());
	}
	return true;
}

static DWORD commit_pages(struct range range, DWORD protection)
{
	const struct reservation *reservation = find_reservation(range);

	if (!reservation_contains(reservation, range))
		return ERROR_INVALID_ADDRESS;
	if (!clear_kept_pages(reservation, range) ||
	    mprotect((void *)range.start, size_of(range), access_of(protection)))
		return error_from_errno(errno);
	set_protection(reservation, range, protection);
	return ERROR_SUCCESS;
}

/*
 * As on Windows, the secure memory callbacks get a chance to deregister the range. The change is
 * refused if it would take away access that a remaining region needs.
 */
static bool may_protect(struct range range, DWORD protection)
{
	return !secure_memory_notify((void *)range.start, size_of(range)) ||
	       !hinders_a_region(range, access_of(protection));
}

/* A commit also sets the protection of pages that are committed already. */
static bool may_commit(struct range range, DWORD protection)
{
	return !hinders_a_region(range, access_of(protection)) || may_protect(range, protection);
}

static DWORD allocate_range(struct range *range, bool anywhere, DWORD type, DWORD protection)
{
	const bool fresh = anywhere || type & MEM_RESERVE;
	DWORD error = fresh ? reserve_range(range, anywhere, protection) : ERROR_SUCCESS;

	if (error || !(type & MEM_COMMIT))
		return error;
	error = commit_pages(*range, protection);

	struct reservation *unwanted = error && fresh ? find_reservation(*range) : NULL;
	if (unwanted)
		release_reservation(unwanted);
	return error;
}

LPVOID VirtualAlloc(LPVOID address, SIZE_T size, DWORD type, DWORD protection)
{
	struct range range = { 0 };
	DWORD error = ERROR_INVALID_PARAMETER;

	if (type & ~(MEM_COMMIT | MEM_RESERVE | MEM_TOP_DOWN)) {
		error = ERROR_NOT_SUPPORTED;
	} else if (type & (MEM_COMMIT | MEM_RESERVE) && access_of(protection) >= 0 &&
		   round_to_pages(&range, address, size) &&
		   (!address || type & MEM_RESERVE || may_commit(range, protection))) {
		sync_lock();
		error = allocate_range(&range, !address, type, protection);
		sync_unlock();
	}
	return win32_result(error) ? (void *)range.start : NULL;
}

/*
 * Submits the releases that were collected under the sync lock. The caller must have dropped that
 * lock, since a release may run at once and take it.
 */
static void submit_releases(struct deferred_release *list)
{
	struct deferred_release *next;

	for (; list; list = next) {
		next = list->next;
		registered_release_when_unused(list);
	}
}

static void drop_kept_pages(struct deferred_release *deferred);

/* If memory runs out here, the pages stay until their reservation goes. */
static void keep_pages(const struct reservation *reservation, struct range range,
		       struct deferred_release **list)
{
	uint8_t *states = page_state(reservation, range.start);
	const size_t count = size_of(range) / page_size();
	bool is_awaited = true;

	for (size_t i = 0; i < count; i++)
		is_awaited = is_awaited && states[i] & KEPT;
	memset(states, KEPT, count);

	struct deferred_release *deferred = is_awaited ? NULL : malloc(sizeof(*deferred));
	if (deferred) {
		*deferred = (struct deferred_release){ (void *)range.start, size_of(range),
						       drop_kept_pages, *list };
		*list = deferred;
	}
}

static DWORD decommit_pages(const struct reservation *reservation, struct range range,
			    struct deferred_release **list)
{
	while (size_of(range)) {
		const struct range registered = first_registered(range);
		const struct range unused = { range.start, registered.start };

		if (!drop_pages(unused))
			return error_from_errno(errno);
		memset(page_state(reservation, unused.start), 0, size_of(unused) / page_size());
		keep_pages(reservation, registered, list);
		range.start = registered.end;
	}
	return ERROR_SUCCESS;
}

/* Returns the end of the run of pages whose state, under `mask`, is that of the range's first. */
static uintptr_t end_of_run(const struct reservation *reservation, struct range range, DWORD mask)
{
	const uint8_t *states = page_state(reservation, range.start);
	const size_t limit = size_of(range) / page_size();
	size_t count = 1;

	while (count < limit && !((states[count] ^ states[0]) & mask))
		count++;
	return range.start + count * page_size();
}

static void drop_kept_pages(struct deferred_release *deferred)
{
	const uintptr_t start = (uintptr_t)deferred->start;
	struct range range = { start, start + deferred->size };
	struct deferred_release *list = NULL;

	free(deferred);
	sync_lock();
	const struct reservation *reservation = find_reservation(range);
	while (size_of(range) && reservation_contains(reservation, range)) {
		const struct range run = { range.start, end_of_run(reservation, range, UINT8_MAX) };
		const uint8_t state = *page_state(reservation, run.start);

		if (state & KEPT)
			memset(page_state(reservation, run.start), (int)(state & ~KEPT),
			       size_of(run) / page_size());
		/* Pages that cannot be dropped must still be cleared by their next commit. */
		if (state == KEPT && decommit_pages(reservation, run, &list))
			memset(page_state(reservation, run.start), KEPT,
			       size_of(run) / page_size());
		range.start = run.end;
	}
	sync_unlock();
	submit_releases(list);
}

static void unmap_released(struct deferred_release *deferred)
{
	sync_lock();
	release_reservation(container_of(deferred, struct reservation, unmapping));
	sync_unlock();
}

/*
 * Drops at once the pages that no region covers. The addresses stay reserved until the last region
 * is deregistered.
 */
static void release_when_unused(struct reservation *reservation, struct deferred_release **list)
{
	struct range range = reservation->range;

	reservation->is_released = true;
	reservation->unmapping = (struct deferred_release){ (void *)range.start, size_of(range),
							    unmap_released, NULL };
	*list = &reservation->unmapping;
	while (size_of(range)) {
		const struct range registered = first_registered(range);

		drop_pages((struct range){ range.start, registered.start });
		range.start = registered.end;
	}
}

/*
 * Returns NULL if VirtualFree may not free the range. With `whole`, it widens the range to the
 * whole reservation.
 */
static struct reservation *find_to_free(struct range *range, bool whole)
{
	struct reservation *reservation = find_reservation(*range);

	if (!reservation_contains(reservation, *range) ||
	    (whole && range->start != reservation->range.start))
		return NULL;
	if (whole)
		*range = reservation->range;
	return reservation;
}

BOOL VirtualFree(LPVOID address, SIZE_T size, DWORD type)
{
	struct deferred_release *list = NULL;
	DWORD error = ERROR_SUCCESS;
	struct range range;

	if ((type != MEM_DECOMMIT && (type != MEM_RELEASE || size)) ||
	    !round_to_pages(&range, address, MAX(size, 1)))
		return win32_result(ERROR_INVALID_PARAMETER);

	sync_lock();
	struct reservation *reservation = find_to_free(&range, !size);
	bool is_registered =
		reservation && registered_overlaps((void *)range.start, size_of(range));
	if (is_registered) {
		sync_unlock();
		is_registered = secure_memory_notify((void *)range.start, size_of(range));
		sync_lock();
		reservation = find_to_free(&range, !size);
	}
	if (!reservation)
		error = ERROR_INVALID_ADDRESS;
	else if (type == MEM_DECOMMIT)
		error = decommit_pages(reservation, range, &list);
	else if (is_registered)
		release_when_unused(reservation, &list);
	else
		release_reservation(reservation);
	sync_unlock();
	submit_releases(list);
	return win32_result(error);
}

static void describe_reserved(const struct reservation *reservation, MEMORY_BASIC_INFORMATION *info)
{
	const uintptr_t start = (uintptr_t)info->BaseAddress;
	const struct range rest = { start, reservation->range.end };
	const DWORD state = page_protection(reservation, start);

	if (reservation->is_released) {
		info->RegionSize = size_of(rest);
		info->State = MEM_FREE;
		info->Protect = PAGE_NOACCESS;
		return;
	}
	info->AllocationBase = (void *)reservation->range.start;
	info->AllocationProtect = reservation->first_protection;
	info->RegionSize = end_of_run(reservation, rest, ~KEPT) - start;
	info->State = state ? MEM_COMMIT : MEM_RESERVE;
	info->Protect = state;
	info->Type = MEM_PRIVATE;
}

/* Finds the first mapping that ends after `address`, and its letters, such as "rw-p". */
static DWORD find_mapping(uintptr_t address, struct range *mapping, char letters[4])
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char *line = NULL;
	size_t capacity = 0;

	if (!maps)
		return error_from_errno(errno);
	*mapping = (struct range){ address_space_end(), address_space_end() };
	while (getline(&line, &capacity, maps) > 0) {
		char *next;
		const uintptr_t start = strtoul(line, &next, 16);
		const uintptr_t end = strtoul(next + 1, &next, 16);

		if (end > address && start < address_space_end()) {
			*mapping = (struct range){ start, end };
			memcpy(letters, next + 1, 4);
			break;
		}
	}
	free(line);
	fclose(maps);
	return ERROR_SUCCESS;
}

static DWORD describe_other(MEMORY_BASIC_INFORMATION *info)
{
	const uintptr_t start = (uintptr_t)info->BaseAddress;
	struct range mapping = { 0 };
	char letters[4] = "";
	const DWORD error = find_mapping(start, &mapping, letters);

	if (start < mapping.start) {
		info->RegionSize = mapping.start - start;
		info->State = MEM_FREE;
		info->Protect = PAGE_NOACCESS;
		return error;
	}
	info->AllocationBase = (void *)mapping.start;
	info->RegionSize = mapping.end - start;
	info->State = MEM_COMMIT;
	info->Protect = protection_of((letters[0] == 'r' ? PROT_READ : 0) |
				      (letters[1] == 'w' ? PROT_WRITE : 0) |
				      (letters[2] == 'x' ? PROT_EXEC : 0));
	info->AllocationProtect = info->Protect;
	info->Type = letters[3] == 's' ? MEM_MAPPED : MEM_PRIVATE;
	return error;
}

SIZE_T VirtualQuery(LPCVOID address, MEMORY_BASIC_INFORMATION *info, SIZE_T size)
{
	struct range page;

	if (!info || !round_to_pages(&page, address, 1))
		return (SIZE_T)win32_result(ERROR_INVALID_PARAMETER);
	if (size < sizeof(*info))
		return (SIZE_T)win32_result(ERROR_BAD_LENGTH);
	*info = (MEMORY_BASIC_INFORMATION){ .BaseAddress = (void *)page.start };

	sync_lock();
	const struct reservation *reservation = find_reservation(page);
	if (reservation)
		describe_reserved(reservation, info);
	sync_unlock();
	return reservation || win32_result(describe_other(info)) ? sizeof(*info) : 0;
}

static DWORD protect_pages(struct range range, DWORD protection)
{
	const struct reservation *reservation = find_reservation(range);

	if (!reservation) {
		protected_other_memory = true;
		if (!mprotect((void *)range.start, size_of(range), access_of(protection)))
			return ERROR_SUCCESS;
		return errno == ENOMEM ? ERROR_INVALID_ADDRESS : error_from_errno(errno);
	}
	if (!reservation_contains(reservation, range))
		return ERROR_INVALID_ADDRESS;
	for (uintptr_t page = range.start; page < range.end; page += page_size()) {
		if (!page_protection(reservation, page))
			return ERROR_INVALID_ADDRESS;
	}
	return commit_pages(range, protection);
}

BOOL VirtualProtect(LPVOID address, SIZE_T size, DWORD protection, DWORD *previous)
{
	MEMORY_BASIC_INFORMATION before = { 0 };
	struct range range;

	if (!previous || access_of(protection) < 0 || !round_to_pages(&range, address, size) ||
	    !may_protect(range, protection))
		return win32_result(ERROR_INVALID_PARAMETER);
	if (!VirtualQuery(address, &before, sizeof(before)))
		return FALSE;
	/* *previous is stored first, since it may lie in the range and become read-only. */
	*previous = before.Protect;

	sync_lock();
	const DWORD error = protect_pages(range, protection);
	sync_unlock();
	return win32_result(error);
}

void virtual_unprotect(const void *start, size_t size)
{
	if (!protected_other_memory)
		return;

	const uintptr_t end = (uintptr_t)start + size;
	const struct range pages = { roundup((uintptr_t)start, page_size()),
				     end - end % page_size() };
	if (pages.start < pages.end)
		mprotect((void *)pages.start, size_of(pages), PROT_READ | PROT_WRITE);
}
