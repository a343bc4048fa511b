/* Opens a handle's eventfd on first use, and keeps it readable while the object is ready. */
#include "compat/object/pollable.h"

#include "compat/object/iocp.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* An eventfd that was inherited through fork is still the parent's, and so counts as not open. */
static bool is_open(const struct pollable *pollable)
{
	return pollable->has_descriptor && pollable->fork_depth == sync_fork_depth();
}

void pollable_set(struct pollable *pollable, bool is_ready)
{
	assert_sync_held();
	eventfd_t count;

	if (is_ready == pollable->is_ready)
		return;
	pollable->is_ready = is_ready;
	if (!is_open(pollable))
		return;
	if (is_ready)
		eventfd_write(pollable->descriptor, 1);
	else
		eventfd_read(pollable->descriptor, &count);
}

void pollable_close(struct pollable *pollable)
{
	assert_sync_held();
	if (is_open(pollable))
		close(pollable->descriptor);
	pollable->has_descriptor = false;
}

static int open_descriptor(struct pollable *pollable)
{
	if (!is_open(pollable)) {
		pollable->descriptor = eventfd(pollable->is_ready, EFD_CLOEXEC | EFD_NONBLOCK);
		pollable->has_descriptor = pollable->descriptor >= 0;
		pollable->fork_depth = sync_fork_depth();
	}
	return pollable->descriptor;
}

int pollable_descriptor(HANDLE handle)
{
	sync_lock();
	struct handle_object *object = handle_lookup_any(handle);
	const bool is_pollable = object && (object->type->waitable || iocp_lookup(handle));
	const int descriptor = is_pollable ? open_descriptor(&object->pollable) : -1;
	const int error = is_pollable ? errno : EBADF;
	sync_unlock();

	errno = error;
	return descriptor;
}
