/*
 * Lists the behaviour of devices that cannot be probed. The entries come from the drivers in Linux
 * 6.12 and their providers in rdma-core 65. A device that is not listed is taken to follow the
 * specifications.
 */
#include "wv/verbs/quirks.h"

enum protocols {
	INFINIBAND_OR_ROCE = 1 << 0,
	IWARP = 1 << 1
};

static const struct {
	uint32_t vendor_id;
	uint32_t protocols;
	struct verbs_quirks quirks;
} drivers[] = {
	/* Soft-RoCE and siw both stop taking SRQ receives the moment that a QP fails. */
	{ 0xffffff,
	  INFINIBAND_OR_ROCE,
	  { .is_software = true, .posts_in_kernel = true, .lacks_last_wqe_event = true } },
	{ 0x626d74,
	  IWARP,
	  { .is_software = true, .posts_in_kernel = true, .lacks_last_wqe_event = true } },

	/* hfi1 and qib leave their queues to rdmavt, in the kernel. */
	{ 0x001175, INFINIBAND_OR_ROCE, { .posts_in_kernel = true } },

	/*
	 * irdma drops TCP segments that come out of order, but its provider does not answer
	 * ibv_query_qp_data_in_order. Its request event has its own IRD, and no ORD.
	 */
	{ 0x8086, IWARP, { .places_in_order = true, .hides_request_limits = true } },

	/* cxgb4 swaps IRD and ORD in its reply event. Its provider gives only Sends a fence. */
	{ 0x1425, IWARP, { .swaps_reply_limits = true, .fences_only_sends = true } },

	/*
	 * qedr never raises the last-WQE event, and its provider never writes vendor_err. It
	 * refuses a move from Init to Reset. A move through Error must not be tried either, since
	 * for a QP that was never connected the driver then frees its context's ID twice.
	 */
	{ 0x1077,
	  INFINIBAND_OR_ROCE | IWARP,
	  { .lacks_last_wqe_event = true,
	    .lacks_vendor_codes = true,
	    .resets_only_from_error = true } },
};

struct verbs_quirks verbs_quirks_of(uint32_t vendor_id, bool is_iwarp)
{
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		if (drivers[i].vendor_id == vendor_id &&
		    (drivers[i].protocols & (is_iwarp ? IWARP : INFINIBAND_OR_ROCE)))
			return drivers[i].quirks;
	}
	return (struct verbs_quirks){ 0 };
}
