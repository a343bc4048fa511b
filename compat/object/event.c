/* Implements CreateEvent, SetEvent and ResetEvent. The waits are in wait.c. */
#include "compat/object/event.h"

static const struct handle_type event_type = { .waitable = true };

struct event *event_lookup(HANDLE handle)
{
	assert_sync_held();
	return (struct event *)handle_lookup(handle, &event_type);
}

/* sync_wake claims the signal for each thread that it wakes, so a later reset cannot undo that. */
void event_set(struct event *event)
{
	assert_sync_held();
	event->signalled = true;
	sync_wake(event, event->manual_reset ? UINT32_MAX : 1);
	pollable_set(&event->object.pollable, event->signalled);
}

void event_reset(struct event *event)
{
	assert_sync_held();
	event->signalled = false;
	pollable_set(&event->object.pollable, false);
}

HANDLE netdirect_CreateEvent(BOOL manual_reset, BOOL signalled, const void *name)
{
	HANDLE handle = NULL;

	if (name) {
		win32_result(ERROR_NOT_SUPPORTED);
		return NULL;
	}
	sync_lock();
	struct event *event = (struct event *)handle_create(&event_type, sizeof(*event), &handle);
	if (event) {
		event->manual_reset = manual_reset;
		if (signalled)
			event_set(event);
	}
	sync_unlock();
	netdirect_SetLastError(handle ? ERROR_SUCCESS : ERROR_NOT_ENOUGH_MEMORY);
	return handle;
}

static BOOL change_event(HANDLE handle, void (*change)(struct event *))
{
	sync_lock();
	struct event *event = event_lookup(handle);
	if (event)
		change(event);
	sync_unlock();
	return win32_result(event ? ERROR_SUCCESS : ERROR_INVALID_HANDLE);
}

BOOL netdirect_SetEvent(HANDLE handle)
{
	return change_event(handle, event_set);
}

BOOL netdirect_ResetEvent(HANDLE handle)
{
	return change_event(handle, event_reset);
}
