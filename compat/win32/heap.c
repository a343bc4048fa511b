/*
 * Win32 heaps, on malloc.
 *
 * A block starts where malloc's does, and its bookkeeping is a trailer. So the process heap and
 * malloc can free each other's blocks, as on Windows, where the C runtime uses that heap. A program
 * whose operator new calls HeapAlloc depends on that, since the C++ library calls free.
 */
#include "compat/object/handle.h"
#include "compat/win32/secure_memory.h"
#include "compat/win32/virtual.h"
#include "include/win32/ndkit/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

/* A smaller block has no page of its own, and is freed without a look at the regions. */
#define LARGE_BLOCK 4096

#define SEAL_KEY UINT64_C(0x9e3779b97f4a7c15)

struct trailer {
	LIST_ENTRY(trailer) entry; /* in a private heap */
	HANDLE heap;
	size_t size;
	uintptr_t seal; /* the block's address XOR SEAL_KEY, which a block from malloc lacks */
};

/* A block needs at most this many bytes beyond its size. */
#define OVERHEAD (sizeof(struct trailer) + alignof(struct trailer))

LIST_HEAD(block_list, trailer);

/* A private heap lists its blocks, so that it can free them all. It is under the sync lock. */
struct heap {
	struct handle_object object;
	struct block_list blocks;
	size_t room;
};

/* Only its address is used: the process heap needs neither a list nor a lock. */
static uint64_t process_heap;

static size_t with_trailer(size_t size)
{
	return roundup(size, alignof(struct trailer)) + sizeof(struct trailer);
}

/*
 * Returns where a block's trailer belongs. It is not inlined, since _FORTIFY_SOURCE would then
 * limit access to the size that malloc was asked for.
 */
static out_of_line struct trailer *trailer_place(const void *memory)
{
	const size_t usable = malloc_usable_size((void *)memory);

	if (usable < sizeof(struct trailer))
		return NULL;
	return (struct trailer *)((uintptr_t)memory + usable - usable % alignof(struct trailer) -
				  sizeof(struct trailer));
}

static void *memory_of(const struct trailer *trailer)
{
	return (void *)(trailer->seal ^ SEAL_KEY);
}

/* This returns NULL for a block that came from malloc. */
static struct trailer *trailer_of(const void *memory)
{
	struct trailer *trailer = trailer_place(memory);

	return trailer && memory_of(trailer) == memory ? trailer : NULL;
}

static void add_block(HANDLE handle, struct heap *heap, const void *memory, size_t size)
{
	struct trailer *trailer = trailer_place(memory);

	*trailer = (struct trailer){ .heap = handle,
				     .size = size,
				     .seal = (uintptr_t)memory ^ SEAL_KEY };
	if (heap) {
		LIST_INSERT_HEAD(&heap->blocks, trailer, entry);
		heap->room -= size;
	}
}

static void remove_block(struct heap *heap, struct trailer *trailer)
{
	if (!trailer)
		return;
	if (heap) {
		LIST_REMOVE(trailer, entry);
		heap->room += trailer->size;
	}
	/* The store is volatile, since a compiler drops a plain one that precedes free. */
	*(volatile uintptr_t *)&trailer->seal = 0;
}

static void free_large(void *memory, size_t usable)
{
	virtual_unprotect(memory, usable);
	free(memory);
}

static void free_deferred(struct deferred_release *deferred)
{
	free_large((void *)deferred->start, deferred->size);
	free(deferred);
}

/* If memory runs out here the block is never freed, which is the safe way to fail. */
static void free_when_unused(void *memory)
{
	struct deferred_release *deferred = malloc(sizeof(*deferred));

	if (!deferred)
		return;
	*deferred = (struct deferred_release){ memory, malloc_usable_size(memory), free_deferred,
					       NULL };
	registered_release_when_unused(deferred);
}

/* The block is in no heap any more, and the caller holds no lock. */
static void free_block(void *memory)
{
	const size_t usable = malloc_usable_size(memory);

	if (usable < LARGE_BLOCK)
		free(memory);
	else if (secure_memory_notify(memory, usable))
		free_when_unused(memory);
	else
		free_large(memory, usable);
}

/* This returns NULL once the heap is empty. */
static void *remove_any_block(struct heap *heap)
{
	struct trailer *trailer = LIST_FIRST(&heap->blocks);
	void *memory = trailer ? memory_of(trailer) : NULL;

	remove_block(heap, trailer);
	return memory;
}

/* Blocks are left only if the program used CloseHandle in place of HeapDestroy. */
static void destroy_heap(struct handle_object *object)
{
	void *memory;

	while ((memory = remove_any_block((struct heap *)object)))
		free_when_unused(memory);
}

static const struct handle_type heap_type = { .destroy = destroy_heap };

HANDLE GetProcessHeap(void)
{
	return &process_heap;
}

HANDLE HeapCreate(DWORD options, SIZE_T initial_size, SIZE_T maximum_size)
{
	const size_t page = (size_t)getpagesize();
	HANDLE handle = NULL;

	if (options & ~HEAP_NO_SERIALIZE || (maximum_size && initial_size > maximum_size)) {
		win32_result(ERROR_INVALID_PARAMETER);
		return NULL;
	}
	sync_lock();
	struct heap *heap = (struct heap *)handle_create(&heap_type, sizeof(*heap), &handle);
	if (heap)
		heap->room =
			maximum_size ? roundup(MIN(maximum_size, PTRDIFF_MAX), page) : SIZE_MAX;
	sync_unlock();
	win32_result(handle ? ERROR_SUCCESS : ERROR_NOT_ENOUGH_MEMORY);
	return handle;
}

/*
 * On success a private heap keeps the sync lock until unlock_heap. The process heap takes no lock,
 * and sets *heap to NULL.
 */
static bool lock_heap(HANDLE handle, struct heap **heap)
{
	*heap = NULL;
	if (handle == &process_heap)
		return true;
	sync_lock();
	*heap = (struct heap *)handle_lookup(handle, &heap_type);
	if (*heap)
		return true;
	sync_unlock();
	win32_result(ERROR_INVALID_HANDLE);
	return false;
}

static void unlock_heap(const struct heap *heap)
{
	if (heap)
		sync_unlock();
}

BOOL HeapDestroy(HANDLE handle)
{
	struct heap *heap;

	/*
	 * The lock is dropped for each block, since a secure memory callback may use the library,
	 * or this heap.
	 */
	while (lock_heap(handle, &heap)) {
		void *memory = heap ? remove_any_block(heap) : NULL;

		unlock_heap(heap);
		if (!memory)
			return CloseHandle(handle);
		free_block(memory);
	}
	return FALSE;
}

static bool heap_has_room(const struct heap *heap, size_t size)
{
	return size < PTRDIFF_MAX - OVERHEAD && (!heap || size <= heap->room);
}

LPVOID HeapAlloc(HANDLE handle, DWORD flags, SIZE_T size)
{
	struct heap *heap;
	void *memory = NULL;

	if (!lock_heap(handle, &heap))
		return NULL;
	if (heap_has_room(heap, size))
		memory = flags & HEAP_ZERO_MEMORY ? calloc(1, with_trailer(size))
						  : malloc(with_trailer(size));
	if (memory)
		add_block(handle, heap, memory, size);
	unlock_heap(heap);
	return memory;
}

/* Works like lock_heap, but also fails if the memory is NULL or belongs to another heap. */
static bool lock_block(HANDLE handle, const void *memory, struct heap **heap,
		       struct trailer **trailer)
{
	if (!lock_heap(handle, heap))
		return false;
	*trailer = memory ? trailer_of(memory) : NULL;
	if (memory && handle == (*trailer ? (*trailer)->heap : &process_heap))
		return true;
	unlock_heap(*heap);
	win32_result(ERROR_INVALID_PARAMETER);
	return false;
}

SIZE_T HeapSize(HANDLE handle, DWORD flags, LPCVOID memory)
{
	struct heap *heap;
	struct trailer *trailer;

	(void)flags;
	if (!lock_block(handle, memory, &heap, &trailer))
		return SIZE_MAX;

	const size_t size = trailer ? trailer->size : malloc_usable_size((void *)memory);
	unlock_heap(heap);
	return size;
}

/* A block that a region covers is copied, since realloc would free it or move its pages. */
static void *move_block(void *memory, size_t old_size, size_t size, bool is_registered)
{
	virtual_unprotect(memory, old_size);
	if (!is_registered)
		return realloc(memory, with_trailer(size));

	void *moved = malloc(with_trailer(size));
	if (moved) {
		memcpy(moved, memory, MIN(size, old_size));
		free_when_unused(memory);
	}
	return moved;
}

LPVOID HeapReAlloc(HANDLE handle, DWORD flags, LPVOID memory, SIZE_T size)
{
	const size_t old_size = HeapSize(handle, 0, memory);
	const bool may_move = !(flags & HEAP_REALLOC_IN_PLACE_ONLY);
	struct heap *heap;
	struct trailer *trailer;
	uint8_t *resized = NULL;

	if (old_size == SIZE_MAX)
		return NULL;

	const size_t usable = malloc_usable_size(memory);
	const bool is_registered =
		may_move && usable >= LARGE_BLOCK && secure_memory_notify(memory, usable);
	if (!lock_block(handle, memory, &heap, &trailer))
		return NULL;
	remove_block(heap, trailer);
	if (!may_move)
		resized = size <= old_size ? memory : NULL;
	else if (heap_has_room(heap, size))
		resized = move_block(memory, old_size, size, is_registered);

	if (resized && flags & HEAP_ZERO_MEMORY && size > old_size)
		memset(resized + old_size, 0, size - old_size);
	/* A block from malloc that stays as it is has no room for a trailer. */
	if (trailer || (resized && may_move))
		add_block(handle, heap, resized ? resized : memory, resized ? size : old_size);
	unlock_heap(heap);
	return resized;
}

BOOL HeapFree(HANDLE handle, DWORD flags, LPVOID memory)
{
	struct heap *heap;
	struct trailer *trailer;

	(void)flags;
	if (!memory)
		return TRUE;
	if (!lock_block(handle, memory, &heap, &trailer))
		return FALSE;
	remove_block(heap, trailer);
	unlock_heap(heap);
	free_block(memory);
	return TRUE;
}

HLOCAL LocalAlloc(UINT flags, SIZE_T size)
{
	if (flags & ~LMEM_ZEROINIT) {
		win32_result(ERROR_NOT_SUPPORTED);
		return NULL;
	}

	void *memory = HeapAlloc(&process_heap, flags ? HEAP_ZERO_MEMORY : 0, size);
	win32_result(memory ? ERROR_SUCCESS : ERROR_NOT_ENOUGH_MEMORY);
	return memory;
}

HLOCAL LocalFree(HLOCAL memory)
{
	return HeapFree(&process_heap, 0, memory) ? NULL : memory;
}

void *_aligned_malloc(size_t size, size_t alignment)
{
	void *memory = NULL;
	const int error = alignment && powerof2(alignment)
				  ? posix_memalign(&memory, MAX(alignment, sizeof(void *)), size)
				  : EINVAL;

	if (error)
		errno = error;
	return memory;
}

void _aligned_free(void *memory)
{
	free_block(memory);
}
