/* The handle table. Everything here but win32_result needs the sync lock. */
#ifndef COMPAT_OBJECT_HANDLE_H
#define COMPAT_OBJECT_HANDLE_H

#include "compat/object/pollable.h"
#include "compat/util/sync.h"

/* Stands for whichever thread uses it. It is in no table, and closing it does nothing. */
#define CURRENT_THREAD ((HANDLE)(intptr_t)-2)

struct handle_object;

struct handle_type {
	bool waitable;				       /* the object starts with a struct event */
	void (*close)(struct handle_object *object);   /* optional: its handle was closed */
	void (*destroy)(struct handle_object *object); /* optional: it is about to be freed */
};

/* The first member of whatever a handle names. */
struct handle_object {
	const struct handle_type *type;
	uint32_t references;
	struct pollable pollable;
};

/* Makes a zeroed object of `size` bytes, whose one reference belongs to *handle. */
struct handle_object *handle_create(const struct handle_type *type, size_t size, HANDLE *handle);

/* NULL if the handle is closed, made up, or of another type. Its two low bits are ignored. */
struct handle_object *handle_lookup(HANDLE handle, const struct handle_type *type);

/* The same, for an object of any type. */
struct handle_object *handle_lookup_any(HANDLE handle);

struct handle_object *handle_object_get(struct handle_object *object);
void handle_object_put(struct handle_object *object);

/* The BOOL that a Win32 call returns for `error`, which it also leaves for GetLastError. */
BOOL win32_result(DWORD error);

#endif
