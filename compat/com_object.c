#include "compat/com_object.h"

#include "compat/sync.h"

#include <stdlib.h>

static atomic_size_t live_objects;

HRESULT com_class_check(const struct com_class *class, REFIID iid, void **out)
{
	if (!out)
		return E_POINTER;
	*out = NULL;
	if (iid && (IsEqualIID(iid, class->iid) || IsEqualIID(iid, &IID_IUnknown) ||
		    (class->base_iid && IsEqualIID(iid, class->base_iid))))
		return S_OK;
	return E_NOINTERFACE;
}

void *com_object_create(const struct com_class *class)
{
	struct com_object *object = calloc(1, class->size);

	if (!object)
		return NULL;
	object->vtbl = class->vtbl;
	object->class = class;
	object->references = 1;
	object->fork_depth = sync_fork_depth();
	live_objects++;
	return object;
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
	return ++object->references;
}

ULONG com_object_release(struct com_object *object)
{
	const ULONG left = --object->references;

	/* A forked child's destructors must not tear down what still belongs to the parent. */
	if (left || object->fork_depth != sync_fork_depth())
		return left;
	if (object->class->destroy)
		object->class->destroy(object);
	free(object);
	live_objects--;
	return 0;
}

bool com_objects_alive(void)
{
	return live_objects != 0;
}
