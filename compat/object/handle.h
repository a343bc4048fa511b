/* The handle table. Its functions need the sync lock, except the last three. */
#ifndef COMPAT_OBJECT_HANDLE_H
#define COMPAT_OBJECT_HANDLE_H

#include "compat/object/pollable.h"
#include "compat/util/sync.h"

/* This pseudo-handle means the calling thread. It is in no table, and closing it does nothing. */
#define CURRENT_THREAD ((HANDLE)(intptr_t)-2)

/* Every handle is at least this, so a lower value can be a socket that was cast to HANDLE. */
#define LOWEST_HANDLE ((uintptr_t)1 << 26)

struct handle_object;

struct handle_type {
	bool waitable;				       /* the object starts with a struct event */
	bool overlapped;			       /* the object starts with a struct ov_file */
	void (*close)(struct handle_object *object);   /* optional: its handle was closed */
	void (*destroy)(struct handle_object *object); /* optional: it is about to be freed */
};

/* This is the first member of every object that a handle names. */
struct handle_object {
	const struct handle_type *type;
	uint32_t references;
	struct pollable pollable;
};

/* Makes a zeroed object of `size` bytes, whose one reference belongs to *handle. */
struct handle_object *handle_create(const struct handle_type *type, size_t size, HANDLE *handle);

/*
 * Returns the handle's object, or NULL if the handle is closed, invalid, or of another type. The
 * handle's two low bits are ignored.
 */
struct handle_object *handle_lookup(HANDLE handle, const struct handle_type *type);

/* Works like handle_lookup, but accepts an object of any type. */
struct handle_object *handle_lookup_any(HANDLE handle);

struct handle_object *handle_object_get(struct handle_object *object);
void handle_object_put(struct handle_object *object);

/* These take and drop a reference, for work that may block and so runs without the sync lock. */
struct handle_object *handle_acquire(HANDLE handle, const struct handle_type *type);
void handle_release(struct handle_object *object);

/* Returns the BOOL of a Win32 call: TRUE if `error` is 0, or else FALSE with the last error set. */
BOOL win32_result(DWORD error);

#endif
