/* What all of v1's objects share: creation, argument checks and overlapped calls. */
#include "compat/debug/trace.h"
#include "nd/v1/v1.h"

HRESULT nd1_object_create(const struct com_class *class, struct nd1_adapter *adapter, void *out,
			  struct nd1_object **object)
{
	const HRESULT status = com_clear_output(out);

	if (status != S_OK)
		return status;
	if (wv_device_is_removed(adapter->memory.pd->device))
		return ND_DEVICE_REMOVED;
	*object = com_object_create(class);
	if (!*object)
		return ND_NO_MEMORY;
	(*object)->adapter = com_object_hold(adapter);
	return ND_SUCCESS;
}

void nd1_object_destroy(struct com_object *com)
{
	com_object_unhold(((struct nd1_object *)com)->adapter);
}

void *nd1_object_argument(void *argument, const struct com_class *class,
			  const struct nd1_adapter *adapter)
{
	struct nd1_object *object = com_object_cast(argument, class);

	return object && object->adapter == adapter ? object : NULL;
}

/* ND refuses a NULL OVERLAPPED. Only WinVerbs takes it as a request to block (OV-16). */
HRESULT nd1_call_begin(struct ov_call *call, const struct nd1_adapter *adapter,
		       OVERLAPPED *overlapped)
{
	return overlapped ? ov_call_begin(call, adapter->file, overlapped)
			  : EXPLAINED(ND_INVALID_PARAMETER, "the OVERLAPPED is NULL");
}

HRESULT nd1_overlapped_result(const OVERLAPPED *overlapped, SIZE_T *bytes, BOOL wait)
{
	if (bytes)
		*bytes = 0;
	return ov_result(overlapped, wait);
}
