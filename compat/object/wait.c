/* WaitForSingleObject and WaitForMultipleObjects, for events and threads. */
#include "compat/object/event.h"
#include "compat/util/starvation.h"
#include "include/win32/ndkit/errors.h"
#include "include/win32/ndkit/threads.h"

struct wait {
	struct event **events;
	uint32_t count;
	bool for_all;
	DWORD result;
};

static void consume_signal(struct event *event)
{
	if (!event->manual_reset)
		event_reset(event);
}

static bool claim_any(void *context)
{
	struct wait *wait = context;

	for (uint32_t i = 0; i < wait->count; i++) {
		if (wait->events[i]->signalled) {
			consume_signal(wait->events[i]);
			wait->result = WAIT_OBJECT_0 + i;
			return true;
		}
	}
	return false;
}

/* Consumes no event's signal until all of the events are signalled. */
static bool claim_all(void *context)
{
	struct wait *wait = context;

	for (uint32_t i = 0; i < wait->count; i++) {
		if (!wait->events[i]->signalled)
			return false;
	}
	for (uint32_t i = 0; i < wait->count; i++)
		consume_signal(wait->events[i]);
	wait->result = WAIT_OBJECT_0;
	return true;
}

static bool fail_with_error(DWORD error)
{
	SetLastError(error);
	return false;
}

/* A thread that waits for itself waits for this, which is never set. */
static struct event never_set = { .object.references = 1 };

static bool find_events(struct wait *wait, const HANDLE *handles)
{
	for (uint32_t i = 0; i < wait->count; i++) {
		struct handle_object *object = handle_lookup_any(handles[i]);

		if (handles[i] == CURRENT_THREAD)
			object = &never_set.object;
		else if (!object || !object->type->waitable)
			return fail_with_error(ERROR_INVALID_HANDLE);
		wait->events[i] = (struct event *)object;
		for (uint32_t earlier = 0; wait->for_all && earlier < i; earlier++) {
			if (wait->events[earlier] == wait->events[i])
				return fail_with_error(ERROR_INVALID_PARAMETER);
		}
	}
	return true;
}

_Static_assert(MAXIMUM_WAIT_OBJECTS <= SYNC_MAX_KEYS, "each event is a key to sleep on");

static void wait_for_events(struct wait *wait, uint64_t deadline)
{
	const void *keys[MAXIMUM_WAIT_OBJECTS];

	for (uint32_t i = 0; i < wait->count; i++)
		keys[i] = handle_object_get(&wait->events[i]->object);
	if (!sync_sleep_to_claim(keys, wait->count, wait->for_all ? claim_all : claim_any, wait,
				 deadline))
		wait->result = WAIT_TIMEOUT;
	for (uint32_t i = 0; i < wait->count; i++)
		handle_object_put(&wait->events[i]->object);
}

DWORD WaitForMultipleObjects(DWORD count, const HANDLE *handles, BOOL wait_all, DWORD milliseconds)
{
	const uint64_t deadline = sync_deadline(milliseconds);
	struct event *events[MAXIMUM_WAIT_OBJECTS];
	struct wait wait = { events, count, wait_all, WAIT_FAILED };

	if (!handles || !count || count > MAXIMUM_WAIT_OBJECTS) {
		win32_result(ERROR_INVALID_PARAMETER);
		return WAIT_FAILED;
	}
	sync_lock();
	if (find_events(&wait, handles))
		wait_for_events(&wait, deadline);
	sync_unlock();
	if (wait.result == WAIT_TIMEOUT && !milliseconds)
		starvation_note_poll();
	return wait.result;
}

DWORD netdirect_WaitForSingleObject(HANDLE handle, DWORD milliseconds)
{
	return WaitForMultipleObjects(1, &handle, FALSE, milliseconds);
}
