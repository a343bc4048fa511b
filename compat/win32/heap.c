/* Win32 heaps, on malloc. A private heap lists its blocks, so that it can free them all. */
#include "compat/handle.h"
#include "include/win32/ndkit/memory.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

/* Under the sync lock. */
struct heap {
	struct handle_object object;
	LIST_HEAD(, block) blocks;
	size_t room;
};

struct block {
	LIST_ENTRY(block) entry;
	HANDLE heap;
	size_t size;
	alignas(max_align_t) uint8_t memory[];
};

/* Only its address is used: the process heap needs neither a list nor a lock. */
static uint64_t process_heap;

static struct block *new_block(HANDLE heap, size_t size, bool zeroed)
{
	struct block *block =
		zeroed ? calloc(1, sizeof(*block) + size) : malloc(sizeof(*block) + size);

	if (block) {
		block->heap = heap;
		block->size = size;
	}
	return block;
}

static void free_blocks(struct handle_object *object)
{
	struct block *next;

	for (struct block *block = LIST_FIRST(&((struct heap *)object)->blocks); block;
	     block = next) {
		next = LIST_NEXT(block, entry);
		free(block);
	}
}

static const struct handle_type heap_type = { .destroy = free_blocks };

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

/* On success the lock is held until unlock_heap. *heap is NULL for the process heap. */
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

	if (!lock_heap(handle, &heap))
		return FALSE;
	unlock_heap(heap);
	return CloseHandle(handle);
}

static void list_block(struct heap *heap, struct block *block)
{
	if (heap) {
		LIST_INSERT_HEAD(&heap->blocks, block, entry);
		heap->room -= block->size;
	}
}

static void unlist_block(struct heap *heap, struct block *block)
{
	if (heap) {
		LIST_REMOVE(block, entry);
		heap->room += block->size;
	}
}

static bool fits(const struct heap *heap, size_t size)
{
	return size < PTRDIFF_MAX - sizeof(struct block) && (!heap || size <= heap->room);
}

LPVOID HeapAlloc(HANDLE handle, DWORD flags, SIZE_T size)
{
	struct heap *heap;
	struct block *block = NULL;

	if (!lock_heap(handle, &heap))
		return NULL;
	if (fits(heap, size))
		block = new_block(handle, size, flags & HEAP_ZERO_MEMORY);
	if (block)
		list_block(heap, block);
	unlock_heap(heap);
	return block ? block->memory : NULL;
}

/* As lock_heap, but fails too if the memory is another heap's. */
static struct block *lock_block(HANDLE handle, const void *memory, struct heap **heap)
{
	if (!lock_heap(handle, heap))
		return NULL;

	struct block *block = memory ? container_of(memory, struct block, memory) : NULL;
	if (block && block->heap == handle)
		return block;
	unlock_heap(*heap);
	win32_result(ERROR_INVALID_PARAMETER);
	return NULL;
}

LPVOID HeapReAlloc(HANDLE handle, DWORD flags, LPVOID memory, SIZE_T size)
{
	struct heap *heap;
	struct block *block = lock_block(handle, memory, &heap);
	struct block *resized = NULL;

	if (!block)
		return NULL;
	unlist_block(heap, block);
	if (flags & HEAP_REALLOC_IN_PLACE_ONLY)
		resized = size <= block->size ? block : NULL;
	else if (fits(heap, size))
		resized = realloc(block, sizeof(*block) + size);
	if (resized) {
		if (flags & HEAP_ZERO_MEMORY && size > resized->size)
			memset(resized->memory + resized->size, 0, size - resized->size);
		resized->size = size;
		block = resized;
	}
	list_block(heap, block);
	unlock_heap(heap);
	return resized ? resized->memory : NULL;
}

SIZE_T HeapSize(HANDLE handle, DWORD flags, LPCVOID memory)
{
	struct heap *heap;
	const struct block *block = lock_block(handle, memory, &heap);

	(void)flags;
	if (!block)
		return SIZE_MAX;

	const size_t size = block->size;
	unlock_heap(heap);
	return size;
}

BOOL HeapFree(HANDLE handle, DWORD flags, LPVOID memory)
{
	struct heap *heap;

	(void)flags;
	if (!memory)
		return TRUE;

	struct block *block = lock_block(handle, memory, &heap);
	if (!block)
		return FALSE;
	unlist_block(heap, block);
	unlock_heap(heap);
	free(block);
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
	free(memory);
}
