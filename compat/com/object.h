/* IUnknown for every COM object: the application's count, and QueryInterface. */
#ifndef COMPAT_COM_OBJECT_H
#define COMPAT_COM_OBJECT_H

#include "compat/util/base.h"

#include <netdirect/com.h>
#include <stdatomic.h>
#include <sys/queue.h>

struct com_object;
struct com_table;

/* An interface's tables of methods. See com_table.h. */
struct com_interface {
	const char *name;
	void *guards;
	const void *slow_guards; /* only of the methods that are not on the data path */
	size_t vtbl_size;
	_Atomic(struct com_table *) working;
};

struct com_class {
	const void *vtbl;
	struct com_interface *interface;
	const IID *iid;
	const IID *base_iids[2]; /* besides IUnknown; may be NULL */
	size_t size;
	bool survives_fork; /* its objects have no device, and so work in a child too */
	/*
	 * A dead object's memory serves only the next one of such a class, so that a Release too
	 * many finds a count of 0 and not freed memory. The object must be a bare com_object.
	 */
	bool is_never_freed;
	/* Both are optional, and also run on an object that was only partly built. */
	/* At the application's last Release, if children may keep the object beyond that. */
	void (*cancel)(struct com_object *object);
	/* Once they too are gone. */
	void (*destroy)(struct com_object *object);
};

/* The first member of an object, so that its address is the interface pointer. */
struct com_object {
	const void *vtbl;
	const struct com_class *class;
	_Atomic ULONG references;
	atomic_uint holds; /* one for all the references, and one for each child (OB-4) */
	uint32_t fork_depth;
	TAILQ_ENTRY(com_object) list_entry; /* a dead object that is never freed uses it too */
};

/* Checks what a Create method is asked for, as QueryInterface would (OB-3), and clears *out. */
HRESULT com_class_check(const struct com_class *class, REFIID iid, void **out);

/* For a method that takes no IID. `out` points to a pointer of any interface. */
HRESULT com_clear_output(void *out);

/* A zeroed object with one reference, or NULL. */
void *com_object_create(const struct com_class *class);

/* For a class whose objects have nothing to set up. */
HRESULT com_object_create_plain(const struct com_class *class, REFIID iid, void **out);

/* The object behind an application's pointer, or NULL if it is of another kind or is refused. */
void *com_object_cast(void *unknown, const struct com_class *class);

/* Whether the object was inherited through fork and cannot serve the call. It logs if so. */
bool com_object_refuses(const void *object, const char *call);

static inline bool com_object_is_traced(const struct com_object *object)
{
	return object->vtbl == object->class->interface->guards;
}

HRESULT com_object_query(struct com_object *object, REFIID iid, void **out);
ULONG com_object_add_ref(struct com_object *object);
ULONG com_object_release(struct com_object *object);

/* Both take any object, or NULL. */
void *com_object_hold(void *object);
void com_object_unhold(void *object);

/* As those two, but the child also shows in the count that the application sees (OB-1). */
void *com_object_hold_counted(void *object);
void com_object_unhold_counted(void *object);

/* What a Create method does last: hands the object out, or on failure releases it. */
HRESULT com_object_publish(void *object, void *out, HRESULT status);

bool com_objects_alive(void);

/* Defines prefix_QueryInterface, prefix_AddRef and prefix_Release for an interface. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `Interface` is a type */
#define COM_DEFINE_IUNKNOWN(prefix, Interface) \
	static HRESULT prefix##_QueryInterface(Interface *iface, REFIID iid, void **out) \
	{ \
		return com_object_query((struct com_object *)iface, iid, out); \
	} \
	static ULONG prefix##_AddRef(Interface *iface) \
	{ \
		return com_object_add_ref((struct com_object *)iface); \
	} \
	static ULONG prefix##_Release(Interface *iface) \
	{ \
		return com_object_release((struct com_object *)iface); \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

#define COM_IUNKNOWN_SLOTS(prefix) \
	.QueryInterface = prefix##_QueryInterface, .AddRef = prefix##_AddRef, \
	.Release = prefix##_Release

/* All three APIs begin their overlapped interfaces with these. */
#define COM_OVERLAPPED_SLOTS(prefix) \
	COM_IUNKNOWN_SLOTS(prefix), .CancelOverlappedRequests = prefix##_CancelOverlappedRequests, \
				    .GetOverlappedResult = prefix##_GetOverlappedResult

#endif
