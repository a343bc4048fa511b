/* Converts a device's attributes, GIDs, P_Keys and address vectors between verbs and WinVerbs. */
#include "wv/verbs/attributes.h"

#include "wv/core/objects/query.h"
#include "wv/verbs/device.h"
#include "wv/verbs/discovery.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/*
 * These capabilities have the same bits in verbs and WinVerbs. IBV_DEVICE_RESIZE_MAX_WR is left
 * out, because the library cannot resize a QP.
 */
#define SHARED_CAPABILITIES \
	(IBV_DEVICE_BAD_PKEY_CNTR | IBV_DEVICE_BAD_QKEY_CNTR | IBV_DEVICE_AUTO_PATH_MIG | \
	 IBV_DEVICE_CHANGE_PHY_PORT | IBV_DEVICE_UD_AV_PORT_ENFORCE | \
	 IBV_DEVICE_CURR_QP_STATE_MOD | IBV_DEVICE_SHUTDOWN_PORT | IBV_DEVICE_INIT_TYPE | \
	 IBV_DEVICE_PORT_ACTIVE_EVENT | IBV_DEVICE_SYS_IMAGE_GUID | IBV_DEVICE_RC_RNR_NAK_GEN | \
	 IBV_DEVICE_SRQ_RESIZE)

/* ActiveSpeed ends at QDR, and ExtActiveSpeed counts on from FDR. */
#define SPEED_QDR 4
#define EXTENDED_SPEED_SHIFT 4

/* Drivers print the firmware version as "major.minor.patch", from fields of 32, 16 and 16 bits. */
static uint64_t firmware_version(const char *text)
{
	static const int shifts[] = { 32, 16, 0 };
	uint64_t version = 0;

	for (size_t i = 0; i < ARRAY_SIZE(shifts) && *text; i++) {
		char *end;

		version |= (uint64_t)(uint16_t)strtoul(text, &end, 10) << shifts[i];
		text = *end == '.' ? end + 1 : "";
	}
	return version;
}

enum wv_cause verbs_query_device(struct wv_device *base, WV_DEVICE_ATTRIBUTES *attributes)
{
	const struct verbs_device *device = to_verbs_device(base);
	struct ibv_device_attr card;
	const int error = ibv_query_device(device->context, &card);

	assert_no_lock_held();
	if (error)
		return wv_cause_from_errno(error);
	attributes->FwVersion = firmware_version(card.fw_ver);
	attributes->SystemImageGuid = card.sys_image_guid;
	attributes->VendorId = card.vendor_id;
	attributes->VendorPartId = card.vendor_part_id;
	attributes->HwVersion = card.hw_ver;
	attributes->CapabilityFlags |= card.device_cap_flags & SHARED_CAPABILITIES;
	if (!verbs_is_infiniband(device->context, 1))
		attributes->CapabilityFlags &= ~(DWORD)WV_DEVICE_PATH_MIGRATION;
	attributes->AtomicCapability = (WV_ATOMIC_CAPABILITIES)card.atomic_cap;
	attributes->PageSizeCapabilityFlags = (DWORD)card.page_size_cap;
	attributes->MaxQp = (SIZE_T)card.max_qp;
	attributes->MaxCq = (SIZE_T)card.max_cq;
	attributes->MaxMr = (SIZE_T)card.max_mr;
	attributes->MaxPd = (SIZE_T)card.max_pd;
	attributes->MaxResponderResources = (SIZE_T)card.max_res_rd_atom;
	attributes->MaxMw = (SIZE_T)(device->has_windows ? card.max_mw : card.max_mr);
	attributes->MaxSrq = (SIZE_T)card.max_srq;
	attributes->MaxPkeys = device->is_iwarp ? 1 : card.max_pkeys;
	attributes->DeviceType = device->is_iwarp ? WvDeviceIwarp : WvDeviceInfiniband;
	attributes->LocalAckDelay = card.local_ca_ack_delay;
	if (!base->limits.has_datagrams)
		return CAUSE_OK;
	attributes->MaxMulticast = (SIZE_T)card.max_mcast_grp;
	attributes->MaxQpAttach = (SIZE_T)card.max_mcast_qp_attach;
	attributes->MaxMulticastQp = (SIZE_T)card.max_total_mcast_qp_attach;
	attributes->MaxAh = (SIZE_T)card.max_ah;
	return CAUSE_OK;
}

uint32_t verbs_mtu_bytes(enum ibv_mtu mtu)
{
	return mtu ? UINT32_C(128) << mtu : 0;
}

static WV_PORT_TRANSPORT transport_of(const struct verbs_device *device,
				      const struct ibv_port_attr *port)
{
	if (device->is_iwarp)
		return WvPortTransportIwarp;
	return port->link_layer == IBV_LINK_LAYER_ETHERNET ? WvPortTransportRdmaoe
							   : WvPortTransportIb;
}

enum wv_cause verbs_query_port(struct wv_device *base, uint8_t port, WV_PORT_ATTRIBUTES *attributes)
{
	const struct verbs_device *device = to_verbs_device(base);
	struct ibv_port_attr found;
	const int error = ibv_query_port(device->context, port, &found);

	if (error)
		return wv_cause_from_errno(error);
	*attributes = (WV_PORT_ATTRIBUTES){
		.PortCabilityFlags = found.port_cap_flags,
		.State = (WV_PORT_STATE)found.state,
		.MaxMtu = verbs_mtu_bytes(found.max_mtu),
		.ActiveMtu = verbs_mtu_bytes(found.active_mtu),
		.GidTableLength = (UINT32)found.gid_tbl_len,
		.MaxMessageSize = MIN(found.max_msg_sz, base->limits.transfer_size),
		.BadPkeyCounter = found.bad_pkey_cntr,
		.QkeyViolationCounter = found.qkey_viol_cntr,
		.PkeyTableLength = device->is_iwarp ? 1 : found.pkey_tbl_len,
		.Lid = htons(found.lid),
		.SmLid = htons(found.sm_lid),
		.Lmc = found.lmc,
		.MaxVls = found.max_vl_num,
		.SmSl = found.sm_sl,
		.SubnetTimeout = found.subnet_timeout,
		.InitTypeReply = found.init_type_reply,
		.ActiveWidth = found.active_width,
		.ActiveSpeed = MIN(found.active_speed, SPEED_QDR),
		.PhysicalState = found.phys_state,
		.Transport = (UINT8)transport_of(device, &found),
		.ExtActiveSpeed = found.active_speed >> EXTENDED_SPEED_SHIFT,
	};
	return CAUSE_OK;
}

/* An unused entry of the GID table gives ENODATA, and is reported as all zeros. */
enum wv_cause verbs_query_gid(struct wv_device *base, uint8_t port, uint32_t index, WV_GID *gid)
{
	struct ibv_gid_entry entry = { 0 };
	const int error = ibv_query_gid_ex(to_verbs_device(base)->context, port, index, &entry, 0);

	if (error && error != ENODATA)
		return wv_cause_from_errno(error);
	memcpy(gid, entry.gid.raw, sizeof(*gid));
	return CAUSE_OK;
}

/*
 * The kernel keeps no P_Key table for iWARP, but programs look up the P_Key that they were given
 * (WV-5).
 */
enum wv_cause verbs_query_pkey(struct wv_device *base, uint8_t port, uint16_t index, NET16 *pkey)
{
	const struct verbs_device *device = to_verbs_device(base);

	if (device->is_iwarp)
		*pkey = UINT16_MAX;
	else if (ibv_query_pkey(device->context, port, index, pkey))
		return wv_cause_from_errno(errno);
	return CAUSE_OK;
}

uint8_t verbs_port_event(enum ibv_event_type type)
{
	switch (type) {
	case IBV_EVENT_PORT_ACTIVE:
	case IBV_EVENT_PORT_ERR:
		return WV_EVENT_STATE;
	case IBV_EVENT_GID_CHANGE:
		return WV_EVENT_ADDRESS;
	case IBV_EVENT_LID_CHANGE:
		return WV_EVENT_LINK_ADDRESS;
	case IBV_EVENT_PKEY_CHANGE:
		return WV_EVENT_PARTITION;
	case IBV_EVENT_SM_CHANGE:
	case IBV_EVENT_CLIENT_REREGISTER:
		return WV_EVENT_MANAGEMENT;
	default:
		return 0;
	}
}

/*
 * A card may list a GID for RoCE v1, and again at the next index for v2. librdmacm picks v2, so
 * peers expect that entry.
 */
static uint32_t prefer_routable(struct wv_device *device, uint8_t port, uint32_t index,
				const WV_GID *gid)
{
	struct ibv_gid_entry next;

	return index +
	       (!ibv_query_gid_ex(to_verbs_device(device)->context, port, index + 1, &next, 0) &&
		next.gid_type == IBV_GID_TYPE_ROCE_V2 && !memcmp(next.gid.raw, gid, sizeof(*gid)));
}

enum wv_cause verbs_av_to_ah_attr(struct wv_device *device, const WV_ADDRESS_VECTOR *vector,
				  struct ibv_ah_attr *path)
{
	const WV_NETWORK_ROUTE *route = &vector->Route;
	uint32_t index;

	*path = (struct ibv_ah_attr){
		.dlid = ntohs(vector->DLid),
		.sl = vector->ServiceLevel,
		.src_path_bits = vector->SourcePathBits,
		.static_rate = vector->StaticRate,
		.is_global = route->Valid != 0,
		.port_num = vector->PortNumber,
	};
	if (!vector->PortNumber || vector->PortNumber > device->limits.ports)
		return CAUSE_NO_SUCH_PORT;
	if (!route->Valid)
		return CAUSE_OK;

	const enum wv_cause cause =
		wv_device_find_gid(device, vector->PortNumber, &route->SGid, &index);
	if (cause)
		return cause;
	index = prefer_routable(device, vector->PortNumber, index, &route->SGid);
	if (index > UINT8_MAX)
		return CAUSE_INVALID_ADDRESS;
	memcpy(path->grh.dgid.raw, &route->DGid, sizeof(route->DGid));
	path->grh.flow_label = ntohl(route->FlowLabel);
	path->grh.sgid_index = (uint8_t)index;
	path->grh.hop_limit = route->HopLimit;
	path->grh.traffic_class = route->TrafficClass;
	return CAUSE_OK;
}

enum wv_cause verbs_path_cause(int error)
{
	return error == ETIMEDOUT || error == ENODATA || error == ENXIO
		       ? CAUSE_HOST_UNREACHABLE
		       : wv_cause_from_errno(error);
}

WV_ADDRESS_VECTOR verbs_ah_attr_to_av(struct wv_device *device, const struct ibv_ah_attr *path)
{
	WV_ADDRESS_VECTOR vector = {
		.DLid = htons(path->dlid),
		.ServiceLevel = path->sl,
		.SourcePathBits = path->src_path_bits,
		.StaticRate = path->static_rate,
		.PortNumber = path->port_num,
	};

	if (!path->is_global)
		return vector;
	vector.Route.Valid = true;
	vector.Route.HopLimit = path->grh.hop_limit;
	vector.Route.TrafficClass = path->grh.traffic_class;
	vector.Route.FlowLabel = htonl(path->grh.flow_label);
	memcpy(&vector.Route.DGid, path->grh.dgid.raw, sizeof(vector.Route.DGid));
	wv_device_query_gid(device, path->port_num, path->grh.sgid_index, &vector.Route.SGid);
	return vector;
}
