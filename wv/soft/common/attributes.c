/*
 * Answers queries about the software device. WinVerbs sees an iWARP device, since only endpoints
 * can connect its QPs.
 */
#include "wv/soft/common/attributes.h"

#include "wv/soft/common/soft.h"

#include <unistd.h>

#define MTU 4096
#define LINK_UP 5

/* These objects have no limit of their own: memory and descriptors run out first. */
#define MANY INT32_MAX

enum wv_cause soft_query_device(struct wv_device *device, WV_DEVICE_ATTRIBUTES *attributes)
{
	assert_no_lock_held();
	(void)device;
	attributes->SystemImageGuid = attributes->NodeGuid;
	attributes->CapabilityFlags |= WV_DEVICE_SRQ_RESIZE | WV_DEVICE_RC_RNR_NAK_GENERATION |
				       WV_DEVICE_SYSTEM_IMAGE_GUID;
	attributes->AtomicCapability = WvAtomicNode;
	attributes->PageSizeCapabilityFlags = (DWORD)getpagesize();
	attributes->MaxQp = MANY;
	attributes->MaxCq = MANY;
	attributes->MaxPd = MANY;
	attributes->MaxSrq = MANY;
	attributes->MaxResponderResources = MANY;
	attributes->MaxMr = KEY_INDEX_MASK + 1;
	attributes->MaxMw = KEY_INDEX_MASK + 1;
	attributes->MaxPkeys = 1;
	attributes->DeviceType = WvDeviceIwarp;
	return CAUSE_OK;
}

enum wv_cause soft_query_port(struct wv_device *device, uint8_t port,
			      WV_PORT_ATTRIBUTES *attributes)
{
	assert_no_lock_held();
	(void)port;
	*attributes = (WV_PORT_ATTRIBUTES){
		.State = WvPortActive,
		.MaxMtu = MTU,
		.ActiveMtu = MTU,
		.GidTableLength = 1,
		.MaxMessageSize = device->limits.transfer_size,
		.PkeyTableLength = 1,
		.PhysicalState = LINK_UP,
		.Transport = WvPortTransportIwarp,
	};
	return CAUSE_OK;
}

/* The GID is the link-local prefix followed by the GUID, as on InfiniBand. */
enum wv_cause soft_query_gid(struct wv_device *device, uint8_t port, uint32_t index, WV_GID *gid)
{
	const uint64_t halves[] = { htobe64(UINT64_C(0xfe80) << 48), htobe64(device->id) };

	assert_no_lock_held();
	(void)port, (void)index;
	memcpy(gid, halves, sizeof(halves));
	return CAUSE_OK;
}

enum wv_cause soft_query_pkey(struct wv_device *device, uint8_t port, uint16_t index, NET16 *pkey)
{
	assert_no_lock_held();
	(void)device, (void)port, (void)index;
	*pkey = SOFT_PKEY;
	return CAUSE_OK;
}

enum wv_cause soft_query_qp(struct wv_qp *base, WV_QP_ATTRIBUTES *attributes)
{
	struct soft_qp *qp = to_soft_qp(base);

	assert_control_held();
	wv_qp_lock(base, NULL);
	if (qp->link)
		qp->link->ops->progress(qp, true);
	const WV_QP_STATE state = base->state;
	wv_qp_unlock(base);

	attributes->Qpn = htonl(qp->number);
	attributes->PathMtu = MTU;
	attributes->AddressVector.PortNumber = SOFT_PORT;
	if (state == WvQpStateRts)
		attributes->AccessFlags =
			WV_ACCESS_REMOTE_READ | WV_ACCESS_REMOTE_WRITE | WV_ACCESS_REMOTE_ATOMIC;
	return CAUSE_OK;
}
