/* Virtual memory. A reservation is a mapping with no access, and committing gives access. */
#include "compat/win32/address_space.h"
#include "compat/win32/error.h"
#include "include/win32/ndkit/memory.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

struct range {
	uintptr_t start;
	uintptr_t end;
};

struct reservation {
	struct range range;
	DWORD first_protection;
	uint8_t *pages; /* each one's PAGE_ value, or 0 until it is committed */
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

/* A tree, under the sync lock. */
static void *reservations;

/* Linux puts the first thread's stack, where these bytes lie, just under the top. */
uintptr_t address_space_end(void)
{
	return (uintptr_t)1 << (64 - __builtin_clzl(getauxval(AT_RANDOM)));
}

static size_t page_size(void)
{
	return (size_t)getpagesize();
}

/* -1 if Linux has no such protection. */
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

/* The pages that hold any of the bytes. False if there are none, or they pass the end. */
static bool cover(struct range *range, const void *address, size_t size)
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

/* One that overlaps the range. */
static struct reservation *find_reservation(struct range range)
{
	struct reservation **found = tfind(&range, &reservations, compare_ranges);

	return found ? *found : NULL;
}

static bool contains(const struct reservation *reservation, struct range range)
{
	return reservation && range.start >= reservation->range.start &&
	       range.end <= reservation->range.end;
}

static uint8_t *page_state(const struct reservation *reservation, uintptr_t address)
{
	return &reservation->pages[(address - reservation->range.start) / page_size()];
}

static void release(struct reservation *reservation)
{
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

static DWORD reserve(struct range *range, bool anywhere, DWORD protection)
{
	const DWORD error = anywhere ? map_anywhere(range) : map_at(range);

	if (error)
		return error;

	struct reservation *reservation = malloc(sizeof(*reservation));
	if (!reservation) {
		munmap((void *)range->start, size_of(*range));
		return ERROR_NOT_ENOUGH_MEMORY;
	}
	*reservation = (struct reservation){ *range, protection,
					     lazy_alloc(size_of(*range) / page_size()) };
	if (reservation->pages && tsearch(reservation, &reservations, compare_ranges))
		return ERROR_SUCCESS;
	release(reservation);
	return ERROR_NOT_ENOUGH_MEMORY;
}

static DWORD commit(struct range range, DWORD protection)
{
	const struct reservation *reservation = find_reservation(range);

	if (!contains(reservation, range))
		return ERROR_INVALID_ADDRESS;
	if (mprotect((void *)range.start, size_of(range), access_of(protection)))
		return error_from_errno(errno);
	memset(page_state(reservation, range.start), (int)protection, size_of(range) / page_size());
	return ERROR_SUCCESS;
}

static DWORD allocate(struct range *range, bool anywhere, DWORD type, DWORD protection)
{
	const bool fresh = anywhere || type & MEM_RESERVE;
	DWORD error = fresh ? reserve(range, anywhere, protection) : ERROR_SUCCESS;

	if (error || !(type & MEM_COMMIT))
		return error;
	error = commit(*range, protection);

	struct reservation *unwanted = error && fresh ? find_reservation(*range) : NULL;
	if (unwanted)
		release(unwanted);
	return error;
}

LPVOID VirtualAlloc(LPVOID address, SIZE_T size, DWORD type, DWORD protection)
{
	struct range range = { 0 };
	DWORD error = ERROR_INVALID_PARAMETER;

	if (type & ~(MEM_COMMIT | MEM_RESERVE | MEM_TOP_DOWN)) {
		error = ERROR_NOT_SUPPORTED;
	} else if (type & (MEM_COMMIT | MEM_RESERVE) && access_of(protection) >= 0 &&
		   cover(&range, address, size)) {
		sync_lock();
		error = allocate(&range, !address, type, protection);
		sync_unlock();
	}
	return win32_result(error) ? (void *)range.start : NULL;
}

static DWORD give_back(struct range range, bool whole, DWORD type)
{
	struct reservation *reservation = find_reservation(range);

	if (!contains(reservation, range) || (whole && range.start != reservation->range.start))
		return ERROR_INVALID_ADDRESS;
	if (type == MEM_RELEASE) {
		release(reservation);
		return ERROR_SUCCESS;
	}
	if (whole)
		range = reservation->range;
	if (mmap((void *)range.start, size_of(range), PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0) ==
	    MAP_FAILED)
		return error_from_errno(errno);
	memset(page_state(reservation, range.start), 0, size_of(range) / page_size());
	return ERROR_SUCCESS;
}

BOOL VirtualFree(LPVOID address, SIZE_T size, DWORD type)
{
	struct range range;

	if ((type != MEM_DECOMMIT && (type != MEM_RELEASE || size)) ||
	    !cover(&range, address, MAX(size, 1)))
		return win32_result(ERROR_INVALID_PARAMETER);

	sync_lock();
	const DWORD error = give_back(range, !size, type);
	sync_unlock();
	return win32_result(error);
}

static void describe_reserved(const struct reservation *reservation, MEMORY_BASIC_INFORMATION *info)
{
	const uintptr_t start = (uintptr_t)info->BaseAddress;
	const uint8_t state = *page_state(reservation, start);
	uintptr_t end = start;

	while (end < reservation->range.end && *page_state(reservation, end) == state)
		end += page_size();
	info->AllocationBase = (void *)reservation->range.start;
	info->AllocationProtect = reservation->first_protection;
	info->RegionSize = end - start;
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

	if (!info || !cover(&page, address, 1))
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

static DWORD protect(struct range range, DWORD protection)
{
	const struct reservation *reservation = find_reservation(range);

	if (!reservation) {
		if (!mprotect((void *)range.start, size_of(range), access_of(protection)))
			return ERROR_SUCCESS;
		return errno == ENOMEM ? ERROR_INVALID_ADDRESS : error_from_errno(errno);
	}
	if (!contains(reservation, range) ||
	    memchr(page_state(reservation, range.start), 0, size_of(range) / page_size()))
		return ERROR_INVALID_ADDRESS;
	return commit(range, protection);
}

BOOL VirtualProtect(LPVOID address, SIZE_T size, DWORD protection, DWORD *previous)
{
	MEMORY_BASIC_INFORMATION before = { 0 };
	struct range range;

	if (!previous || access_of(protection) < 0 || !cover(&range, address, size))
		return win32_result(ERROR_INVALID_PARAMETER);
	if (!VirtualQuery(address, &before, sizeof(before)))
		return FALSE;
	/* First, since it may lie in the range. */
	*previous = before.Protect;

	sync_lock();
	const DWORD error = protect(range, protection);
	sync_unlock();
	return win32_result(error);
}
