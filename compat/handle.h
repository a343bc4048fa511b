/* The handle table. Everything here but win32_result needs the sync lock. */
#ifndef COMPAT_HANDLE_H
#define COMPAT_HANDLE_H

#include "compat/sync.h"

struct handle_object;

struct handle_type {
	void (*close)(struct handle_object *object);   /* optional: its handle was closed */
	void (*destroy)(struct handle_object *object); /* optional: it is about to be freed */
};

/* The first member of whatever a handle names. */
struct handle_object {
	const struct handle_type *type;
	uint32_t references;
};

/* Makes a zeroed object of `size` bytes, whose one reference belongs to *handle. */
struct handle_object *handle_create(const struct handle_type *type, size_t size, HANDLE *handle);

/* NULL if the handle is closed, made up, or of another type. Its two low bits are ignored. */
struct handle_object *handle_lookup(HANDLE handle, const struct handle_type *type);

struct handle_object *handle_object_get(struct handle_object *object);
void handle_object_put(struct handle_object *object);

/* The BOOL that a Win32 call returns for `error`, which it also leaves for GetLastError. */
BOOL win32_result(DWORD error);

#endif
