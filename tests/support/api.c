#include "api.h"

#include <rdma/winverbs.h>

const struct face *const faces[FACE_COUNT] = { &face_of_v2, &face_of_v1, &face_of_winverbs };

HRESULT site_open(struct site *site)
{
	const HRESULT status = site->face->open(site);

	return status ? status : site->face->register_buffer(site);
}

void site_close(struct site *site)
{
	RELEASE(site->memory);
	RELEASE(site->device);
	RELEASE(site->adapter);
	/* The others own their file. */
	if (site->face == &face_of_v2 && site->file)
		CloseHandle(site->file);
	site->file = NULL;
}

HRESULT end_open(struct end *end, uint32_t depth)
{
	const struct face *face = end->site->face;
	HRESULT status = end->cq ? ND_SUCCESS : face->make_cq(end, 2 * depth);

	if (!status && !end->connector)
		status = face->make_connector(end);
	return status || end->qp ? status : face->make_qp(end, depth);
}

void end_close(struct end *end)
{
	RELEASE(end->connector);
	RELEASE(end->window);
	RELEASE(end->qp);
	RELEASE(end->cq);
}

/* It has the same slot in all three. */
void face_cancel(IUnknown *object)
{
	IND2Overlapped_CancelOverlappedRequests((IND2Overlapped *)object);
}

HRESULT face_begun(HRESULT returned)
{
	return SUCCEEDED(returned) || returned == WV_IO_PENDING ? ND_PENDING : returned;
}
