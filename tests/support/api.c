#include "api.h"

#include <rdma/winverbs.h>

const struct api *const apis[API_COUNT] = { &api_v2, &api_v1, &api_winverbs };

HRESULT site_open(struct site *site)
{
	const HRESULT status = site->api->open(site);

	return status ? status : site->api->register_buffer(site);
}

void site_close(struct site *site)
{
	RELEASE(site->memory);
	RELEASE(site->device);
	RELEASE(site->adapter);
	/* The others own their file. */
	if (site->api == &api_v2 && site->file)
		CloseHandle(site->file);
	site->file = NULL;
}

HRESULT end_open(struct end *end, uint32_t depth)
{
	const struct api *api = end->site->api;
	HRESULT status = end->cq ? ND_SUCCESS : api->make_cq(end, 2 * depth);

	if (!status && !end->connector)
		status = api->make_connector(end);
	return status || end->qp ? status : api->make_qp(end, depth);
}

void end_close(struct end *end)
{
	RELEASE(end->connector);
	RELEASE(end->window);
	RELEASE(end->qp);
	RELEASE(end->cq);
}

/* It has the same slot in all three. */
void api_cancel(IUnknown *object)
{
	IND2Overlapped_CancelOverlappedRequests((IND2Overlapped *)object);
}

HRESULT api_begun(HRESULT returned)
{
	return SUCCEEDED(returned) || returned == WV_IO_PENDING ? ND_PENDING : returned;
}
