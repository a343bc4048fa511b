/* Checks port numbers and table indexes, and then asks the transport for the attributes. */
#include "wv/core/objects/query.h"

#include "wv/core/transport.h"

#include <string.h>

enum wv_cause wv_device_check_port(const struct wv_device *device, uint8_t port)
{
	if (wv_device_is_removed(device))
		return CAUSE_DEVICE_REMOVED;
	return port && port <= device->limits.ports ? CAUSE_OK : CAUSE_NO_SUCH_PORT;
}

enum wv_cause wv_device_query(struct wv_device *device, WV_DEVICE_ATTRIBUTES *attributes)
{
	const struct wv_limits *limits = &device->limits;

	if (wv_device_is_removed(device))
		return CAUSE_DEVICE_REMOVED;
	*attributes = (WV_DEVICE_ATTRIBUTES){
		.NodeGuid = htobe64(device->id),
		.CapabilityFlags = WV_DEVICE_BATCH_NOTIFY_CQ,
		.MaxMrSize = limits->region_size,
		.MaxQpWr = MIN(limits->advertised.send_depth, limits->advertised.receive_depth),
		.MaxSge = limits->sges,
		.MaxCqEntries = limits->advertised.cq_depth,
		.MaxQpResponderResources = limits->inbound_reads,
		.MaxQpInitiatorDepth = limits->outbound_reads,
		.MaxInlineSend = limits->advertised.inline_size,
		.MaxSrqWr = limits->advertised.srq_depth,
		.MaxSrqSge = limits->advertised.srq_depth ? limits->sges : 0,
		.PhysPortCount = limits->ports,
	};
	return device->transport->query_device(device, attributes);
}

enum wv_cause wv_device_query_port(struct wv_device *device, uint8_t port,
				   WV_PORT_ATTRIBUTES *attributes)
{
	const enum wv_cause cause = wv_device_check_port(device, port);

	return cause ? cause : device->transport->query_port(device, port, attributes);
}

enum wv_cause wv_device_query_gid(struct wv_device *device, uint8_t port, uint32_t index,
				  WV_GID *gid)
{
	WV_PORT_ATTRIBUTES attributes;
	const enum wv_cause cause = wv_device_query_port(device, port, &attributes);

	if (cause)
		return cause;
	if (index >= attributes.GidTableLength)
		return CAUSE_NO_SUCH_ENTRY;
	return device->transport->query_gid(device, port, index, gid);
}

enum wv_cause wv_device_find_gid(struct wv_device *device, uint8_t port, const WV_GID *gid,
				 uint32_t *index)
{
	static const WV_GID unused;
	WV_PORT_ATTRIBUTES attributes;
	enum wv_cause cause = wv_device_query_port(device, port, &attributes);

	if (!cause && !memcmp(gid, &unused, sizeof(unused)))
		return CAUSE_INVALID_ADDRESS;
	for (uint32_t i = 0; !cause && i < attributes.GidTableLength; i++) {
		WV_GID entry;

		cause = device->transport->query_gid(device, port, i, &entry);
		if (!cause && !memcmp(gid, &entry, sizeof(entry))) {
			*index = i;
			return CAUSE_OK;
		}
	}
	return cause ? cause : CAUSE_INVALID_ADDRESS;
}

enum wv_cause wv_device_query_pkey(struct wv_device *device, uint8_t port, uint16_t index,
				   NET16 *pkey)
{
	WV_PORT_ATTRIBUTES attributes;
	const enum wv_cause cause = wv_device_query_port(device, port, &attributes);

	if (cause)
		return cause;
	if (index >= attributes.PkeyTableLength)
		return CAUSE_NO_SUCH_ENTRY;
	return device->transport->query_pkey(device, port, index, pkey);
}

enum wv_cause wv_device_find_pkey(struct wv_device *device, uint8_t port, NET16 pkey,
				  uint16_t *index)
{
	WV_PORT_ATTRIBUTES attributes;
	enum wv_cause cause = wv_device_query_port(device, port, &attributes);

	for (uint16_t i = 0; !cause && i < attributes.PkeyTableLength; i++) {
		NET16 entry;

		cause = device->transport->query_pkey(device, port, i, &entry);
		if (!cause && entry == pkey) {
			*index = i;
			return CAUSE_OK;
		}
	}
	return cause ? cause : CAUSE_INVALID_ADDRESS;
}
