/* Win32 events. These calls need the sync lock. */
#ifndef COMPAT_OBJECT_EVENT_H
#define COMPAT_OBJECT_EVENT_H

#include "compat/object/handle.h"

struct event {
	struct handle_object object;
	bool manual_reset;
	bool signalled;
};

struct event *event_lookup(HANDLE handle);
void event_set(struct event *event);
void event_reset(struct event *event);

#endif
