/* What all of v2's objects share: creation, argument checks and overlapped calls. */
#include "nd/v2/v2.h"

HRESULT nd2_object_create(const struct com_class *class, const struct nd2_create_args *create,
			  struct nd2_object **object)
{
	const HRESULT status = com_class_check(class, create->iid, create->out);

	if (status != S_OK)
		return status;
	if (wv_device_is_removed(create->pd->device))
		return ND_DEVICE_REMOVED;

	*object = com_object_create(class);
	if (!*object)
		return ND_NO_MEMORY;
	(*object)->pd = wv_pd_get(create->pd);
	if (!class->base_iids[0])
		return ND_SUCCESS;
	(*object)->file = ov_file_get(create->file);
	return (*object)->file ? ND_SUCCESS
			       : com_object_publish(*object, create->out, ND_INVALID_HANDLE);
}

void nd2_object_destroy(struct com_object *com)
{
	const struct nd2_object *object = (struct nd2_object *)com;

	if (object->file)
		ov_file_put(object->file);
	if (object->pd)
		wv_pd_put(object->pd);
}

void *nd2_object_argument(IUnknown *argument, const struct com_class *class, const struct wv_pd *pd)
{
	struct nd2_object *object = com_object_cast(argument, class);

	return object && object->pd == pd ? object : NULL;
}

/*
 * The status is ND_PENDING even if the request has already completed, since many programs wait
 * regardless (OV-13).
 */
HRESULT nd2_request_status(struct ov_request *request, enum wv_cause cause)
{
	if (!cause)
		return ND_PENDING;
	ov_request_discard(request);
	return nd2_statuses[cause];
}
