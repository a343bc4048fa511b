/* Keeps the list of secure memory callbacks, and runs them. */
#include "compat/win32/secure_memory.h"

#include "compat/object/handle.h"
#include "include/win32/ndkit/memory.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/queue.h>

/* glibc unmaps an empty piece of a thread's arena, unless the top pad is at least this large. */
#define ARENA_PIECE_SIZE (64 << 20)

struct callback {
	TAILQ_ENTRY(callback) entry;
	PSECURE_MEMORY_CACHE_CALLBACK function;
	uint64_t serial;
};

/* Both are under the sync lock. The list is in the order of its serial numbers. */
static TAILQ_HEAD(, callback) callbacks = TAILQ_HEAD_INITIALIZER(callbacks);
static uint64_t last_serial;

/*
 * On Windows `free` runs the callbacks too, and a registration cache counts on that. Here it
 * cannot, so malloc is told to keep its pages: a cached region then still reaches whichever block
 * gets them next.
 */
static void keep_malloc_pages(void)
{
	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TRIM_THRESHOLD, -1);
	mallopt(M_TOP_PAD, ARENA_PIECE_SIZE);
}

BOOL AddSecureMemoryCacheCallback(PSECURE_MEMORY_CACHE_CALLBACK function)
{
	if (!function)
		return win32_result(ERROR_INVALID_PARAMETER);

	struct callback *callback = malloc(sizeof(*callback));
	if (!callback)
		return win32_result(ERROR_NOT_ENOUGH_MEMORY);
	keep_malloc_pages();
	sync_lock();
	*callback = (struct callback){ .function = function, .serial = ++last_serial };
	TAILQ_INSERT_TAIL(&callbacks, callback, entry);
	sync_unlock();
	return TRUE;
}

BOOL RemoveSecureMemoryCacheCallback(PSECURE_MEMORY_CACHE_CALLBACK function)
{
	sync_lock();
	struct callback *callback = TAILQ_FIRST(&callbacks);
	while (callback && callback->function != function)
		callback = TAILQ_NEXT(callback, entry);
	if (callback)
		TAILQ_REMOVE(&callbacks, callback, entry);
	sync_unlock();

	const DWORD error = callback ? ERROR_SUCCESS : ERROR_INVALID_PARAMETER;
	free(callback);
	return win32_result(error);
}

/* The list may change while a callback runs, so a serial number keeps the caller's place in it. */
static PSECURE_MEMORY_CACHE_CALLBACK next_callback(uint64_t *serial)
{
	PSECURE_MEMORY_CACHE_CALLBACK function = NULL;

	sync_lock();
	const struct callback *callback = TAILQ_FIRST(&callbacks);
	while (callback && callback->serial <= *serial)
		callback = TAILQ_NEXT(callback, entry);
	if (callback) {
		function = callback->function;
		*serial = callback->serial;
	}
	sync_unlock();
	return function;
}

bool secure_memory_notify(const void *start, size_t size)
{
	PSECURE_MEMORY_CACHE_CALLBACK function;
	uint64_t serial = 0;

	if (!registered_overlaps(start, size))
		return false;
	assert_no_lock_held();
	while ((function = next_callback(&serial)))
		function((void *)start, size);
	return registered_overlaps(start, size);
}
