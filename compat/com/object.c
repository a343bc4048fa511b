/* Creates, counts and destroys COM objects. */
#include "compat/com/object.h"

#include "compat/com/leaks.h"
#include "compat/debug/inherited.h"
#include "compat/debug/injection.h"
#include "compat/debug/trace.h"
#include "include/win32/ntstatus.h"

#include <stdlib.h>

static atomic_size_t live_objects;

/* This lists the dead objects of is_never_freed classes, oldest first, under the sync lock. */
static TAILQ_HEAD(, com_object) retired = TAILQ_HEAD_INITIALIZER(retired);

HRESULT com_class_check(const struct com_class *class, REFIID iid, void **out)
{
	if (!out)
		return E_POINTER;
	*out = NULL;
	if (!iid)
		return E_NOINTERFACE;
	for (size_t i = 0; i < ARRAY_SIZE(class->base_iids); i++) {
		if (class->base_iids[i] && IsEqualIID(iid, class->base_iids[i]))
			return S_OK;
	}
	return IsEqualIID(iid, class->iid) || IsEqualIID(iid, &IID_IUnknown) ? S_OK : E_NOINTERFACE;
}

HRESULT com_clear_output(void *out)
{
	if (!out)
		return E_POINTER;
	memset(out, 0, sizeof(void *));
	return S_OK;
}

static struct com_object *allocate_object(const struct com_class *class)
{
	struct com_object *object = NULL;

	if (class->is_never_freed) {
		sync_lock();
		object = TAILQ_FIRST(&retired);
		if (object)
			TAILQ_REMOVE(&retired, object, list_entry);
		sync_unlock();
	}
	return object ? object : calloc(1, class->size);
}

static void dispose_of_object(struct com_object *object)
{
	if (!object->class->is_never_freed) {
		free(object);
		return;
	}
	sync_lock();
	TAILQ_INSERT_TAIL(&retired, object, list_entry);
	sync_unlock();
}

void *com_object_create(const struct com_class *class)
{
	if (injection_fires(&injection_fail_alloc, NULL))
		return NULL;

	struct com_object *object = allocate_object(class);

	if (!object)
		return NULL;
	object->vtbl = class->vtbl;
	object->class = class;
	object->references = 1;
	object->holds = 1;
	object->fork_depth = sync_fork_depth();
	object->plain_depth = trace_is_on() ? COM_TRACED : object->fork_depth;
	if (com_object_is_traced(object))
		com_leaks_add(object);
	live_objects++;
	return object;
}

HRESULT com_object_create_plain(const struct com_class *class, REFIID iid, void **out)
{
	const HRESULT status = com_class_check(class, iid, out);

	if (status != S_OK)
		return status;
	*out = com_object_create(class);
	return *out ? S_OK : STATUS_NO_MEMORY;
}

bool com_object_refuses_inherited(const struct com_object *object, const char *function)
{
	if (object->class->survives_fork)
		return false;
	inherited_warn_once(trace_name((struct trace_call){ object->class->name, function }).text);
	return true;
}

void *com_object_cast(void *unknown, const struct com_class *class)
{
	if (!unknown || *(const void *const *)unknown != class->vtbl)
		return NULL;
	return com_object_refuses(unknown, NULL) ? NULL : unknown;
}

HRESULT com_object_query(struct com_object *object, REFIID iid, void **out)
{
	const HRESULT status = com_class_check(object->class, iid, out);

	if (status == S_OK) {
		com_object_add_ref(object);
		*out = object;
	}
	return status;
}

ULONG com_object_add_ref(struct com_object *object)
{
	const ULONG count = ++object->references;

	/* A child object can hand out a parent that the application has already released. */
	if (count == 1)
		com_object_hold(object);
	return count;
}

ULONG com_object_release(struct com_object *object)
{
	ULONG count = object->references;

	do {
		if (!count)
			return 0;
	} while (!atomic_compare_exchange_weak(&object->references, &count, count - 1));

	const ULONG left = count - 1;

	/* A forked child's destructors must not tear down what still belongs to the parent. */
	if (left || object->fork_depth != sync_fork_depth())
		return left;
	cancellation_disable();
	if (object->class->cancel)
		object->class->cancel(object);
	com_object_unhold(object);
	cancellation_restore();
	return 0;
}

void *com_object_hold(void *object)
{
	if (object)
		((struct com_object *)object)->holds++;
	return object;
}

void com_object_unhold(void *object)
{
	struct com_object *com = object;

	if (!com || --com->holds)
		return;
	if (com->class->destroy)
		com->class->destroy(com);
	if (com_object_is_traced(com))
		com_leaks_remove(com);
	dispose_of_object(com);
	live_objects--;
}

/* The hold keeps the object even if the application releases the child's reference too. */
void *com_object_hold_counted(void *object)
{
	com_object_add_ref(object);
	return com_object_hold(object);
}

void com_object_unhold_counted(void *object)
{
	if (object)
		com_object_release(object);
	com_object_unhold(object);
}

HRESULT com_object_publish(void *object, void *out, HRESULT status)
{
	if (status == S_OK)
		memcpy(out, &object, sizeof(object));
	else
		com_object_release(object);
	return status;
}

bool com_objects_alive(void)
{
	return live_objects != 0;
}
