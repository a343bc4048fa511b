/* Implements the handle table, CloseHandle, and each thread's GetLastError value. */
#include "compat/object/handle.h"

#include <stdlib.h>

/*
 * From the top, a handle's bits are a generation, the slot's index + 1, and two tag bits. The
 * generation exposes stale handles.
 */
#define TAG_BITS 2
#define INDEX_BITS 24
#define MAX_HANDLES ((UINT32_C(1) << INDEX_BITS) - 1)

_Static_assert(LOWEST_HANDLE == 1 << (INDEX_BITS + TAG_BITS), "a generation starts at 1");

struct slot {
	struct handle_object *object;
	uint32_t generation;
	uint32_t next_free; /* index + 1 */
};

static struct slot *slots;
static uint32_t slot_count;
static uint32_t slot_capacity;
static uint32_t first_free; /* index + 1 */
static _Thread_local DWORD last_error;

static struct slot *take_slot(void)
{
	if (first_free) {
		struct slot *slot = &slots[first_free - 1];

		first_free = slot->next_free;
		return slot;
	}
	if (slot_count == MAX_HANDLES)
		return NULL;
	if (slot_count == slot_capacity) {
		const uint32_t capacity = MAX(2 * slot_capacity, 64);
		struct slot *grown = reallocarray(slots, capacity, sizeof(*slots));

		if (!grown)
			return NULL;
		slots = grown;
		slot_capacity = capacity;
	}
	slots[slot_count] = (struct slot){ .generation = 1 };
	return &slots[slot_count++];
}

static struct slot *find_slot(HANDLE handle)
{
	const uintptr_t value = (uintptr_t)handle >> TAG_BITS;
	const uintptr_t index = (value & MAX_HANDLES) - 1;

	if (index >= slot_count || !slots[index].object ||
	    slots[index].generation != value >> INDEX_BITS)
		return NULL;
	return &slots[index];
}

struct handle_object *handle_create(const struct handle_type *type, size_t size, HANDLE *handle)
{
	struct handle_object *object = calloc(1, size);
	struct slot *slot = object ? take_slot() : NULL;

	assert_sync_held();
	if (!slot) {
		free(object);
		return NULL;
	}
	object->type = type;
	object->references = 1;
	slot->object = object;

	const uintptr_t number = (uintptr_t)(slot - slots) + 1;
	*handle = (HANDLE)(((uintptr_t)slot->generation << INDEX_BITS | number) << TAG_BITS);
	return object;
}

struct handle_object *handle_lookup_any(HANDLE handle)
{
	const struct slot *slot = find_slot(handle);

	assert_sync_held();
	return slot ? slot->object : NULL;
}

struct handle_object *handle_lookup(HANDLE handle, const struct handle_type *type)
{
	struct handle_object *object = handle_lookup_any(handle);

	assert_sync_held();
	return object && object->type == type ? object : NULL;
}

struct handle_object *handle_object_get(struct handle_object *object)
{
	assert_sync_held();
	object->references++;
	return object;
}

void handle_object_put(struct handle_object *object)
{
	assert_sync_held();
	if (--object->references)
		return;
	if (object->type->destroy)
		object->type->destroy(object);
	free(object);
}

struct handle_object *handle_acquire(HANDLE handle, const struct handle_type *type)
{
	sync_lock();
	struct handle_object *object = handle_lookup(handle, type);
	if (object)
		handle_object_get(object);
	sync_unlock();
	return object;
}

void handle_release(struct handle_object *object)
{
	sync_lock();
	handle_object_put(object);
	sync_unlock();
}

BOOL netdirect_CloseHandle(HANDLE handle)
{
	if (handle == CURRENT_THREAD)
		return TRUE;

	sync_lock();
	struct slot *slot = find_slot(handle);
	if (slot) {
		struct handle_object *object = slot->object;

		*slot = (struct slot){ .generation = slot->generation + 1,
				       .next_free = first_free };
		first_free = (uint32_t)(slot - slots) + 1;
		if (object->type->close)
			object->type->close(object);
		pollable_close(&object->pollable);
		handle_object_put(object);
	}
	sync_unlock();
	return win32_result(slot ? ERROR_SUCCESS : ERROR_INVALID_HANDLE);
}

BOOL win32_result(DWORD error)
{
	if (error)
		last_error = error;
	return !error;
}

DWORD netdirect_GetLastError(void)
{
	return last_error;
}

void netdirect_SetLastError(DWORD error)
{
	last_error = error;
}
