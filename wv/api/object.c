/* What all WinVerbs objects share: creation, overlapped calls, addresses and access flags. */
#include "wv/api/api.h"

HRESULT api_object_create(const struct com_class *class, void *parent, void *out,
			  struct api_object **object)
{
	const HRESULT status = com_clear_output(out);

	if (status != S_OK)
		return status;
	*object = com_object_create(class);
	if (!*object)
		return WV_NO_MEMORY;
	(*object)->parent = com_object_hold(parent);
	(*object)->file = (*object)->parent->file;
	return WV_SUCCESS;
}

void api_object_destroy(struct com_object *com)
{
	com_object_unhold(((struct api_object *)com)->parent);
}

void *api_object_argument(void *argument, const struct com_class *class, const void *parent)
{
	struct api_object *object = com_object_cast(argument, class);

	return object && object->parent == parent ? object : NULL;
}

HRESULT api_call_begin(struct ov_call *call, const void *object, OVERLAPPED *overlapped)
{
	return ov_call_begin(call, ((const struct api_object *)object)->file, overlapped);
}

/* A pending WinVerbs call returns WV_IO_PENDING, which is a failure code (OV-15). */
HRESULT api_call_end(struct ov_call *call, enum wv_cause cause)
{
	const HRESULT status = ov_call_end(call, api_statuses[cause]);

	return status == WV_PENDING ? WV_IO_PENDING : status;
}

HRESULT api_call_end_inline(struct ov_call *call, enum wv_cause cause)
{
	return ov_call_end_inline(call, api_statuses[cause]);
}

HRESULT api_overlapped_result(const OVERLAPPED *overlapped, DWORD *bytes, BOOL wait)
{
	if (bytes)
		*bytes = 0;
	return ov_result(overlapped, wait);
}

enum wv_cause api_import_address(union wv_address *out, const SOCKADDR *address)
{
	return wv_address_import(out, address, sizeof(*out)) ? CAUSE_INVALID_ADDRESS : CAUSE_OK;
}

enum wv_cause api_locate(const union wv_address *local, WV_DEVICE_ADDRESS *out)
{
	struct wv_location found;
	const enum wv_cause cause = wv_device_resolve(local, false, &found);

	if (!cause)
		*out = (WV_DEVICE_ADDRESS){ htobe64(found.id), found.pkey, found.port };
	return cause;
}

uint32_t api_access(DWORD flags)
{
	return (flags & WV_ACCESS_LOCAL_WRITE ? ACCESS_LOCAL_WRITE : 0U) |
	       (flags & WV_ACCESS_REMOTE_READ ? ACCESS_REMOTE_READ : 0U) |
	       (flags & WV_ACCESS_REMOTE_WRITE & ~(DWORD)WV_ACCESS_LOCAL_WRITE ? ACCESS_REMOTE_WRITE
									       : 0U) |
	       (flags & WV_ACCESS_REMOTE_ATOMIC ? ACCESS_REMOTE_ATOMIC : 0U);
}
