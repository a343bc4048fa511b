/*
 * IUnknown for every COM object: the application's reference count, and QueryInterface. A child
 * object also has a hold on its parent, which keeps the parent alive without showing in that count.
 */
#ifndef COMPAT_COM_OBJECT_H
#define COMPAT_COM_OBJECT_H

#include "compat/util/sync.h"

#include <netdirect/com.h>
#include <stdatomic.h>
#include <sys/queue.h>

struct com_object;

struct com_class {
	const void *vtbl;
	const char *name; /* of the interface */
	const IID *iid;
	const IID *base_iids[2]; /* besides IUnknown; may be NULL */
	size_t size;
	bool survives_fork; /* its objects have no device, and so work in a child too */
	/*
	 * If this is set, a dead object's memory is reused only for the next object of such a
	 * class, so that one Release too many finds a count of 0 and not freed memory. The object
	 * must be a bare com_object.
	 */
	bool is_never_freed;
	/* The two callbacks are optional, and also run on an object that was only partly built. */
	/* This runs at the application's last Release, even if children still hold the object. */
	void (*cancel)(struct com_object *object);
	/* This runs once the object has neither references nor holds. */
	void (*destroy)(struct com_object *object);
};

/* This is the first member of every object, so that its address is the interface pointer. */
struct com_object {
	const void *vtbl;
	const struct com_class *class;
	_Atomic ULONG references;
	atomic_uint holds; /* one for all the references, and one for each child (OB-4) */
	uint32_t fork_depth;
	uint32_t plain_depth; /* fork_depth, or COM_TRACED if the object's calls are traced */
	TAILQ_ENTRY(com_object) list_entry; /* in the leak list, or once dead in the retired list */
};

#define COM_TRACED UINT32_MAX

/* Checks the IID that a Create method is given, as QueryInterface would (OB-3), and clears *out. */
HRESULT com_class_check(const struct com_class *class, REFIID iid, void **out);

/* Clears the output of a method that takes no IID. `out` points to any interface pointer. */
HRESULT com_clear_output(void *out);

/* Returns a zeroed object with one reference, or NULL if memory ran out. */
void *com_object_create(const struct com_class *class);

/* Checks the IID and creates the object, for a class whose objects need no setup. */
HRESULT com_object_create_plain(const struct com_class *class, REFIID iid, void **out);

/*
 * Returns the object behind an application's pointer, or NULL if it is of another class or if
 * com_object_refuses it.
 */
void *com_object_cast(void *unknown, const struct com_class *class);

/* An object's calls are traced if it was created with ND_LOG at warn or above. */
static inline bool com_object_is_traced(const struct com_object *object)
{
	return object->plain_depth == COM_TRACED;
}

/* Returns whether the object is neither traced nor inherited through fork. */
static inline bool com_object_is_plain(const void *object)
{
	return ((const struct com_object *)object)->plain_depth == sync_fork_depth();
}

bool com_object_refuses_inherited(const struct com_object *object, const char *function)
	__attribute__((cold));

/*
 * Returns true, and logs once, if the object was inherited through fork and cannot serve calls.
 * `function` is the method's, or NULL if the object is an argument.
 */
static inline bool com_object_refuses(const void *object, const char *function)
{
	return unlikely(((const struct com_object *)object)->fork_depth != sync_fork_depth()) &&
	       com_object_refuses_inherited(object, function);
}

HRESULT com_object_query(struct com_object *object, REFIID iid, void **out);
ULONG com_object_add_ref(struct com_object *object);
ULONG com_object_release(struct com_object *object);

/* These take and drop a child's hold on its parent. Both accept any object, or NULL. */
void *com_object_hold(void *object);
void com_object_unhold(void *object);

/* These take and drop a hold that also shows in the application's reference count (OB-1). */
void *com_object_hold_counted(void *object);
void com_object_unhold_counted(void *object);

/* Ends a Create method: stores the object in *out if `status` is S_OK, or else releases it. */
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
