/* What connect and datagram endpoints share. */
#include "wv/api/endpoint.h"

#include "wv/api/api.h"
#include "wv/core/cm/bind.h"
#include "wv/core/cm/connect.h"
#include "wv/core/cm/endpoint.h"

#include <string.h>

static const struct wv_endpoint_policy connect_policy = {
	.machine = { .hides_state = true },
	.statuses = api_statuses,
};

static const struct wv_endpoint_policy datagram_policy = {
	.machine = { .hides_state = true },
	.statuses = api_statuses,
	.is_datagram = true,
};

HRESULT api_endpoint_create(const struct com_class *class, struct api_object *provider, void *out)
{
	const struct wv_endpoint_policy *policy =
		class == &api_datagram_endpoint_class ? &datagram_policy : &connect_policy;
	struct api_object *object;
	const HRESULT status = api_object_create(class, provider, out, &object);

	if (status != WV_SUCCESS)
		return status;

	const enum wv_cause cause =
		wv_endpoint_create(NULL, policy, &((struct api_endpoint *)object)->core);
	return com_object_publish(object, out, api_statuses[cause]);
}

void api_endpoint_shut(struct com_object *com)
{
	const struct api_endpoint *endpoint = (struct api_endpoint *)com;

	if (endpoint->core)
		wv_endpoint_shut(endpoint->core);
}

void api_endpoint_destroy(struct com_object *com)
{
	struct api_endpoint *endpoint = (struct api_endpoint *)com;

	if (endpoint->core)
		wv_endpoint_destroy(endpoint->core);
	com_object_unhold(endpoint->qp);
	api_object_destroy(com);
}

void api_endpoint_cancel(struct com_object *com)
{
	wv_endpoint_cancel(((struct api_endpoint *)com)->core);
}

/* The only option is the route, which is an InfiniBand path record of 64 bytes (WV-20). */
HRESULT api_endpoint_modify(struct api_endpoint *endpoint, DWORD option, const void *value,
			    SIZE_T size)
{
	if (option != WV_EP_OPTION_ROUTE || (!value && size))
		return WV_INVALID_PARAMETER;
	if (size < WV_ROUTE_SIZE)
		return STATUS_BUFFER_TOO_SMALL;
	return api_statuses[wv_endpoint_set_route(endpoint->core, value)];
}

HRESULT api_endpoint_bind(struct api_endpoint *endpoint, const SOCKADDR *address)
{
	union wv_address local;
	const enum wv_cause cause = api_import_address(&local, address);

	return api_statuses[cause ? cause : wv_endpoint_open_and_claim(endpoint->core, &local)];
}

HRESULT api_endpoint_reject(struct api_endpoint *endpoint, const void *data, SIZE_T size)
{
	if (size > API_MAX_DATA)
		return STATUS_INVALID_BUFFER_SIZE;
	return api_statuses[wv_endpoint_reject(endpoint->core, data, size)];
}

HRESULT api_endpoint_get_request(struct api_endpoint *listener, void *taker, OVERLAPPED *overlapped)
{
	const struct api_endpoint *endpoint = com_object_cast(taker, listener->base.com.class);
	struct ov_call call;

	if (!endpoint)
		return WV_INVALID_PARAMETER;

	const HRESULT status = api_call_begin(&call, listener, overlapped);
	if (status != WV_SUCCESS)
		return status;
	return api_call_end(&call,
			    wv_listener_get_request(listener->core, endpoint->core, call.request));
}

/*
 * *device is left as it is if the local address is a wildcard or unset, since no device serves
 * those (WV-21).
 */
void api_endpoint_describe(const struct wv_endpoint_info *info, WV_SOCKADDR *local,
			   WV_SOCKADDR *peer, WV_DEVICE_ADDRESS *device)
{
	memcpy(local, &info->local, sizeof(*local));
	memcpy(peer, &info->peer, sizeof(*peer));
	api_locate(&info->local, device);
}
