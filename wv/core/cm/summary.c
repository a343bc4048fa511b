/* Keeps the summary of a connection, and logs it as the connection opens and closes. */
#include "wv/core/cm/summary.h"

#include "compat/util/log.h"
#include "wv/core/cm/endpoint.h"
#include "wv/core/objects/traffic.h"
#include "wv/core/transport.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(sizeof(union netdirect_address) == sizeof(union wv_address), "they are copied");

void wv_summary_update_paths(struct wv_endpoint *endpoint)
{
	struct wv_connection *connection = endpoint->connection;
	uint32_t in_use = 1;

	assert_control_held();
	if (!endpoint->summary_is_open)
		return;
	if (connection->ops->count_paths)
		connection->ops->count_paths(connection, &in_use, &endpoint->summary.path_changes);
	endpoint->summary.paths = in_use;
}

/* After a reset the QP counts for another connection, so the last counts stay. */
static void update_traffic(struct wv_endpoint *endpoint)
{
	if (wv_endpoint_still_has_qp(endpoint))
		endpoint->summary.traffic = wv_qp_traffic(endpoint->qp);
}

void wv_summary_open(struct wv_endpoint *endpoint)
{
	const struct wv_endpoint_info *info = &endpoint->info;
	const struct wv_device *device = endpoint->qp->device;
	const bool is_rdma = !device->transport->emulated;
	struct netdirect_connection *summary = &endpoint->summary;

	assert_control_held();
	*summary = (struct netdirect_connection){
		.size = sizeof(*summary),
		.inbound_reads = info->received.inbound_reads,
		.outbound_reads = info->received.outbound_reads,
	};
	memccpy(summary->transport, info->transport_name, 0, sizeof(summary->transport) - 1);
	memccpy(summary->device, is_rdma ? device->name : "software", 0,
		sizeof(summary->device) - 1);
	memcpy(&summary->local, &info->local, sizeof(summary->local));
	memcpy(&summary->peer, &info->peer, sizeof(summary->peer));
	endpoint->summary_is_open = true;
	log_info("connection %s <-> %s opened over %s (%s%s); read limits: %u in, %u out",
		 wv_address_text(&info->local).text, wv_address_text(&info->peer).text,
		 summary->transport, is_rdma ? "RDMA device " : "no RDMA device",
		 is_rdma ? summary->device : "", summary->inbound_reads, summary->outbound_reads);
}

void wv_summary_close(struct wv_endpoint *endpoint)
{
	struct netdirect_connection *summary = &endpoint->summary;
	const struct netdirect_traffic *traffic = &summary->traffic;

	assert_control_held();
	if (!endpoint->summary_is_open)
		return;
	endpoint->summary_is_open = false;
	update_traffic(endpoint);
	log_info("connection %s <-> %s closed over %s; requests: %" PRIu64 ", receives: %" PRIu64
		 "; bytes: %" PRIu64 " sent, %" PRIu64 " received, %" PRIu64 " written, %" PRIu64
		 " read; errors: %" PRIu64 ", waits for a receive: %" PRIu64
		 ", path changes: %" PRIu64,
		 wv_address_text(&endpoint->info.local).text,
		 wv_address_text(&endpoint->info.peer).text, summary->transport, traffic->requests,
		 traffic->receives, traffic->bytes_sent, traffic->bytes_received,
		 traffic->bytes_written, traffic->bytes_read, traffic->errors,
		 traffic->receive_waits, summary->path_changes);
}

enum wv_cause wv_endpoint_summarize(struct wv_endpoint *endpoint, struct netdirect_connection *out)
{
	wv_control_lock();
	const bool has_connected = endpoint->summary.size;
	if (has_connected) {
		wv_summary_update_paths(endpoint);
		update_traffic(endpoint);
		*out = endpoint->summary;
		out->is_connected =
			endpoint->state == CM_CONNECTED && !wv_qp_has_failed(endpoint->qp);
	}
	wv_control_unlock();
	return has_connected ? CAUSE_OK : CAUSE_NOT_CONNECTED;
}
