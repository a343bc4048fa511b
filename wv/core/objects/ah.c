/* Passes address handles and multicast attachment on to the transport's datagram operations. */
#include "wv/core/objects/ah.h"

#include "wv/core/loop/progress.h"
#include "wv/core/transport.h"

enum wv_cause wv_ah_create(struct wv_pd *pd, const WV_ADDRESS_VECTOR *vector, void **ah)
{
	if (wv_device_is_removed(pd->device))
		return CAUSE_DEVICE_REMOVED;
	if (!pd->device->limits.has_datagrams)
		return CAUSE_NOT_SUPPORTED;
	return pd->device->transport->datagrams->create_ah(pd, vector, ah);
}

void wv_ah_destroy(struct wv_pd *pd, void *ah)
{
	pd->device->transport->datagrams->destroy_ah(ah);
}

enum wv_cause wv_qp_set_attached(struct wv_qp *qp, const WV_GID *gid, NET16 lid, bool attached)
{
	const struct wv_datagram_ops *ops = qp->device->transport->datagrams;

	if (attached && wv_device_is_removed(qp->device))
		return CAUSE_DEVICE_REMOVED;
	wv_control_lock();
	const enum wv_cause cause =
		attached ? ops->attach(qp, gid, lid) : ops->detach(qp, gid, lid);
	wv_control_unlock();
	return cause;
}
