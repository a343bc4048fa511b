/* IND2MemoryRegion, which has at most one buffer registered at a time. */
#include "nd/v2/v2.h"

#define REMOTE_WRITE_BIT (ND_MR_FLAG_ALLOW_REMOTE_WRITE & ~ND_MR_FLAG_ALLOW_LOCAL_WRITE)

/* A Read writes to its local buffer, so a Read sink needs local write access (DT-37). */
#define LOCAL_WRITE_BITS (ND_MR_FLAG_ALLOW_LOCAL_WRITE | ND_MR_FLAG_RDMA_READ_SINK)

struct nd2_region {
	struct nd2_object base;
	struct mutex mutex;	/* protects `core`; taken before any lock of the core */
	struct wv_region *core; /* NULL while no buffer is registered */
	/* These copies of the keys need no lock. Programs ask for a token at every post. */
	atomic_uint local_token;
	atomic_uint remote_token;
};

ND2_DEFINE_OVERLAPPED(region, IND2MemoryRegion)

static struct nd2_region *to_region(IND2MemoryRegion *iface)
{
	return (struct nd2_region *)iface;
}

/* A region's requests complete within their calls, so there is nothing to cancel. */
static HRESULT region_CancelOverlappedRequests(IND2MemoryRegion *iface)
{
	return COM_METHOD(iface, ND_SUCCESS);
}

static void set_core(struct nd2_region *region, struct wv_region *core)
{
	region->core = core;
	region->local_token = core ? core->local_key : 0;
	region->remote_token = core ? htonl(core->remote_key) : 0;
}

static HRESULT finish_request(struct ov_request *request, enum wv_cause cause)
{
	if (!cause)
		ov_request_complete_inline(request, ND_SUCCESS);
	return nd2_request_status(request, cause);
}

static uint32_t access_of(ULONG flags)
{
	return (flags & LOCAL_WRITE_BITS ? ACCESS_LOCAL_WRITE : 0U) |
	       (flags & ND_MR_FLAG_ALLOW_REMOTE_READ ? ACCESS_REMOTE_READ : 0U) |
	       (flags & REMOTE_WRITE_BIT ? ACCESS_REMOTE_WRITE : 0U);
}

static HRESULT region_register(IND2MemoryRegion *iface, const void *buffer, SIZE_T size,
			       ULONG flags, OVERLAPPED *overlapped)
{
	struct nd2_region *region = to_region(iface);
	enum wv_cause cause = CAUSE_INVALID_STATE;
	struct ov_request *request;
	struct wv_region *core;

	const HRESULT status = ov_request_create(region->base.file, overlapped, &request);
	if (status != ND_SUCCESS)
		return status;

	mutex_lock(&region->mutex);
	if (!region->core)
		cause = wv_region_create(region->base.pd, buffer, size, access_of(flags), &core);
	if (!cause)
		set_core(region, core);
	mutex_unlock(&region->mutex);
	return finish_request(request, cause);
}

static HRESULT region_Register(IND2MemoryRegion *iface, const void *buffer, SIZE_T size,
			       ULONG flags, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, region_register(iface, buffer, size, flags, overlapped));
}

HRESULT nd2_region_register_file(IUnknown *iface, const struct wv_file_range *range, ULONG flags,
				 struct wv_keys *keys)
{
	struct nd2_region *region = (struct nd2_region *)iface;
	enum wv_cause cause = CAUSE_INVALID_STATE;
	struct wv_region *core;

	mutex_lock(&region->mutex);
	if (!region->core)
		cause = wv_region_create_from_file(region->base.pd, range, access_of(flags), &core);
	if (!cause) {
		set_core(region, core);
		*keys = wv_keys_of(core);
	}
	mutex_unlock(&region->mutex);
	return nd2_statuses[cause];
}

static enum wv_cause deregister_buffer(struct nd2_region *region)
{
	mutex_lock(&region->mutex);
	struct wv_region *core = region->core;
	enum wv_cause cause = core ? CAUSE_OK : CAUSE_INVALID_STATE;

	if (core && wv_region_has_windows(core))
		cause = CAUSE_REGION_BUSY;
	if (!cause)
		set_core(region, NULL);
	mutex_unlock(&region->mutex);
	if (!cause)
		wv_region_put(core);
	return cause;
}

static HRESULT region_deregister(IND2MemoryRegion *iface, OVERLAPPED *overlapped)
{
	struct nd2_region *region = to_region(iface);
	struct ov_request *request;
	const HRESULT status = ov_request_create(region->base.file, overlapped, &request);

	return status == ND_SUCCESS ? finish_request(request, deregister_buffer(region)) : status;
}

static HRESULT region_Deregister(IND2MemoryRegion *iface, OVERLAPPED *overlapped)
{
	return COM_METHOD(iface, region_deregister(iface, overlapped));
}

static UINT32 region_GetLocalToken(IND2MemoryRegion *iface)
{
	return to_region(iface)->local_token;
}

static UINT32 region_GetRemoteToken(IND2MemoryRegion *iface)
{
	return to_region(iface)->remote_token;
}

static const IND2MemoryRegionVtbl region_vtbl = {
	COM_OVERLAPPED_SLOTS(region),
	.Register = region_Register,
	.Deregister = region_Deregister,
	.GetLocalToken = region_GetLocalToken,
	.GetRemoteToken = region_GetRemoteToken,
};

static void region_destroy(struct com_object *com)
{
	const struct nd2_region *region = (struct nd2_region *)com;

	if (region->core)
		wv_region_put(region->core);
	nd2_object_destroy(com);
}

const struct com_class nd2_region_class = {
	.vtbl = &region_vtbl,
	.name = "IND2MemoryRegion",
	.iid = &IID_IND2MemoryRegion,
	.base_iids = { &IID_IND2Overlapped },
	.size = sizeof(struct nd2_region),
	.destroy = region_destroy,
};

HRESULT nd2_region_create(const struct nd2_create_args *create)
{
	struct nd2_object *object;
	const HRESULT status = nd2_object_create(&nd2_region_class, create, &object);

	if (status != ND_SUCCESS)
		return status;
	mutex_init(&((struct nd2_region *)object)->mutex, RANK_REGION);
	return com_object_publish(object, create->out, ND_SUCCESS);
}

HRESULT nd2_region_bind(IUnknown *region, IUnknown *window, struct wv_qp *qp,
			struct wv_window_range range, struct wv_work work)
{
	struct nd2_region *own = nd2_object_argument(region, &nd2_region_class, qp->pd);
	struct nd2_window *target = nd2_object_argument(window, &nd2_window_class, qp->pd);
	struct wv_region *earlier = NULL;

	if (!own)
		return ND_INVALID_PARAMETER_2;
	if (!target)
		return ND_INVALID_PARAMETER_3;

	mutex_lock(&own->mutex);
	range.region = own->core;
	/* Any range lies outside a region that has no buffer. */
	const enum wv_cause cause =
		range.region ? wv_window_bind(&target->core, qp, &range, work, &earlier)
			     : CAUSE_INVALID_PARAMETER;
	mutex_unlock(&own->mutex);
	if (earlier)
		wv_region_put(earlier);
	return nd2_statuses[cause];
}
