/* What connectors and listeners share. */
#include "nd/v2/v2.h"

static const struct wv_endpoint_policy policy = {
	.machine = { .closes_by_itself = true, .disconnect_fails_watchers = true },
	.statuses = nd2_statuses,
};

HRESULT nd2_endpoint_create(const struct com_class *class, const struct nd2_create_args *create)
{
	struct nd2_object *object;
	const HRESULT status = nd2_object_create(class, create, &object);

	if (status != ND_SUCCESS)
		return status;

	const enum wv_cause cause = wv_endpoint_create(create->pd->device, &policy,
						       &((struct nd2_endpoint *)object)->core);
	return com_object_publish(object, create->out, nd2_statuses[cause]);
}

void nd2_endpoint_destroy(struct com_object *com)
{
	const struct nd2_endpoint *endpoint = (struct nd2_endpoint *)com;

	if (endpoint->core)
		wv_endpoint_destroy(endpoint->core);
	nd2_object_destroy(com);
}

HRESULT nd2_endpoint_bind(struct nd2_endpoint *endpoint, const struct sockaddr *address, ULONG size,
			  enum wv_cause (*bind)(struct wv_endpoint *, const union wv_address *))
{
	union wv_address local;

	if (wv_address_import(&local, address, size))
		return ND_INVALID_ADDRESS;
	return nd2_statuses[bind(endpoint->core, &local)];
}
