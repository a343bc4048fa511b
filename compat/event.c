#include "compat/event.h"

static const struct handle_type event_type = { 0 };

struct event *event_lookup(HANDLE handle)
{
	return (struct event *)handle_lookup(handle, &event_type);
}

/* A thread that is woken has the signal already, so a reset that follows cannot take it back. */
void event_set(struct event *event)
{
	const uint32_t woken = sync_wake(event, event->manual_reset ? UINT32_MAX : 1);

	event->signalled = event->manual_reset || !woken;
}

void event_reset(struct event *event)
{
	event->signalled = false;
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
		event->signalled = signalled;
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

DWORD netdirect_WaitForSingleObject(HANDLE handle, DWORD milliseconds)
{
	const uint64_t deadline = sync_deadline(milliseconds);
	DWORD result = WAIT_OBJECT_0;

	sync_lock();
	struct event *event = event_lookup(handle);
	if (!event) {
		win32_result(ERROR_INVALID_HANDLE);
		result = WAIT_FAILED;
	} else if (event->signalled) {
		event->signalled = event->manual_reset;
	} else {
		handle_object_get(&event->object);
		if (!sync_sleep(event, deadline))
			result = WAIT_TIMEOUT;
		handle_object_put(&event->object);
	}
	sync_unlock();
	return result;
}
