/*
 * The families. A source is a file of Linux 6.12 under drivers/infiniband (hw/), or one of
 * rdma-core 65 (providers/). "Firmware" marks a value that a driver only passes on, and of which
 * the table has a typical one.
 */
#include "profile.h"

#include <string.h>
#include <sys/param.h>

#define GIB (UINT64_C(1) << 30)

/* providers/mlx5/verbs.c, mlx5_calc_send_wqe */
static uint32_t mlx5_send_entry(const struct ibv_qp_cap *attr)
{
	const uint32_t inline_bytes = attr->max_inline_data ? attr->max_inline_data + 4 : 0;

	return roundup(192 + MAX(16 * attr->max_send_sge, inline_bytes), 64);
}

static const struct profile mlx5 = {
	.name = "mlx5",
	/* hw/mlx5/main.c, mlx5_ib_query_device and mlx5_ib_query_port; firmware */
	.vendor_id = 0x02c9,
	.sges = 30,
	.read_sges = 30,
	.inbound_reads = 16,
	.outbound_reads = 16,
	.cq_entries = 4194303,
	.srq_requests = 32767,
	.message_size = GIB,
	.region_size = UINT64_MAX,
	.has_window_flag = true,
	.has_atomics = true,
	.has_multicast = true,
	/* hw/mlx5/main.c, mlx5_ib_calc_max_qp_wr */
	.requests = 8192,
	/* providers/mlx5/verbs.c, mlx5_get_max_recv_wr; firmware */
	.receives = 32768,
	/* providers/mlx5/verbs.c, mlx5_calc_sq_size; firmware gives entries of 1 KiB in 2 MiB */
	.size_send_entry = mlx5_send_entry,
	.most_send_bytes = 2 << 20,
	.inline_size = 1024 - 192 - 4,
	/* providers/mlx5/verbs.c, mlx5_calc_rcv_wqe and create_cq */
	.receive_element_size = 16,
	.cq_entry_size = 64,
	/* providers/mlx5/mlx5.c, the table of operations; providers/mlx5/verbs.c, sq_overhead */
	.resizes_cqs = true,
	.has_address_handles = true,
	.imports_dmabufs = true,
	.has_uc = true,
	.has_ud = true,
	/* providers/mlx5/qp.c, set_bind_wr and set_umr_control_seg */
	.window_size = 2 * GIB,
	.invalidates_only_on_binding_qp = true,
	/* providers/mlx5/verbs.c, use_scatter_to_cqe; hw/mlx5/qp.c, create_user_qp */
	.scatters_to_cqe = true,
};

/* providers/irdma/uk.c, irdma_get_wqe_shift: 1 to 8 quanta of 32 bytes */
static uint32_t irdma_send_entry(const struct ibv_qp_cap *attr)
{
	if (attr->max_send_sge <= 1 && attr->max_inline_data <= 8)
		return 32;
	if (attr->max_send_sge < 4 && attr->max_inline_data <= 39)
		return 64;
	return attr->max_send_sge < 8 ? 128 : 256;
}

/* This is an E810, which speaks RoCE or iWARP. The driver beneath decides which. */
static const struct profile irdma = {
	.name = "irdma",
	/*
	 * hw/irdma/verbs.c, irdma_query_device: no SRQ, no atomics and no flag for type 2 windows
	 */
	.vendor_id = 0x8086,
	.has_multicast = true,
	/* hw/irdma/ctrl.c, irdma_sc_dev_init; hw/irdma/user.h, defs.h and icrdma_hw.h */
	.requests = 4063,
	.sges = 13,
	.read_sges = 13,
	.inline_size = 101,
	.inbound_reads = 127,
	.outbound_reads = 255,
	.cq_entries = 1048574,
	.message_size = INT32_MAX,
	.region_size = UINT64_C(1) << 45,
	/* providers/irdma/uk.c, irdma_get_sqdepth and irdma_get_rqdepth */
	.size_send_entry = irdma_send_entry,
	.spare_send_bytes = 258 * 32,
	.most_send_bytes = 32768 * 32,
	.receive_element_size = 16,
	/* providers/irdma/uverbs.c: a CQ has twice its depth in entries of 32 bytes; no UC */
	.cq_entry_size = 64,
	.has_ud = true,
	/* providers/irdma/umain.c, the table of operations */
	.window_size = UINT64_MAX,
	.has_address_handles = true,
	.resizes_cqs = true,
	.imports_dmabufs = true,
	/* hw/irdma/verbs.c, irdma_modify_qp_roce and irdma_modify_qp */
	.takes_reset_for_error = true,
	/* hw/irdma/cm.c, irdma_send_cm_event and irdma_accept */
	.hides_request_limits = true,
};

static const struct profile bnxt_re = {
	.name = "bnxt_re",
	/* hw/bnxt_re/ib_verbs.c, bnxt_re_query_device: the flag, though no window can be made */
	.vendor_id = 0x14e4,
	.has_window_flag = true,
	.region_size = 512 * GIB,
	.message_size = GIB,
	/* hw/bnxt_re/qplib_sp.c, bnxt_qplib_get_dev_attr, with entries of fixed size; firmware */
	.sges = 6,
	.read_sges = 6,
	.inline_size = 96,
	.inbound_reads = 126,
	.outbound_reads = 126,
	.requests = 65406,
	.cq_entries = 1048575,
	.srq_requests = 65535,
	.has_atomics = true,
	/* providers/bnxt_re/bnxt_re-abi.h and verbs.c, which takes only RC and UD */
	.send_entry_size = 128,
	.receive_element_size = 16,
	.cq_entry_size = 32,
	.has_ud = true,
	.refuses_without_errno = true,
	/* providers/bnxt_re/main.c, the table of operations */
	.has_address_handles = true,
	.resizes_cqs = true,
	.imports_dmabufs = true,
};

/* Its queues are the kernel's memory (hw/cxgb4/cq.c and qp.c), and so pin nothing. */
static const struct profile cxgb4 = {
	.name = "cxgb4",
	/* hw/cxgb4/provider.c, c4iw_query_device; hw/cxgb4/device.c, c4iw_alloc; hw/cxgb4/t4.h */
	.vendor_id = 0x1425,
	.requests = 8190,
	.srq_requests = 8190,
	.cq_entries = 65518,
	.sges = 4,
	.read_sges = 1,
	.inline_size = 280,
	.message_size = UINT32_MAX,
	.region_size = UINT64_MAX,
	/* hw/cxgb4/cm.c, c4iw_max_read_depth and connect_reply_upcall */
	.inbound_reads = 32,
	.outbound_reads = 32,
	.swaps_reply_limits = true,
	/* providers/cxgb4/qp.c, c4iw_post_send */
	.refuses_posts_in_error = true,
	.fences_only_sends = true,
};

/* It speaks RoCE or iWARP. */
static const struct profile qedr = {
	.name = "qedr",
	/* hw/qedr/verbs.c, qedr_query_device; the qed driver's qed_rdma_init_devinfo; firmware */
	.vendor_id = 0x1077,
	.requests = 32767,
	.srq_requests = 32767,
	.cq_entries = 8388480,
	.sges = 4,
	.read_sges = 4,
	.inline_size = 256,
	.inbound_reads = 32,
	.outbound_reads = 32,
	.message_size = UINT32_C(1) << 31,
	.region_size = 1024 * GIB,
	.has_atomics = true,
	/* providers/qedr/qelr_verbs.c: elements of 16 bytes, and no write of vendor_err */
	.send_entry_size = 96,
	.receive_element_size = 16,
	.cq_entry_size = 32,
	.leaves_vendor_code_unset = true,
	/* providers/qedr/qelr_verbs.c, qelr_update_qp_state */
	.refuses_reset_from_init = true,
	/*
	 * providers/qedr/qelr_main.c has no windows, address handles or resizing; hw/qedr no event
	 */
	.lacks_last_wqe_event = true,
};

static const struct profile mana = {
	.name = "mana",
	/* hw/mana/main.c, mana_ib_query_device and mana_ib_query_port leave these two at 0 */
	.vendor_id = 0,
	.message_size = 0,
	.region_size = UINT64_MAX,
	/* The same, from firmware: a CQ is no deeper than a QP */
	.requests = 8192,
	.cq_entries = 8192,
	.sges = 15,
	.read_sges = 15,
	.inbound_reads = 16,
	.outbound_reads = 16,
	/* providers/mana/mana.h, COMP_ENTRY_SIZE; providers/mana/qp.c */
	.cq_entry_size = 64,
	.send_entry_size = 288,
	.receive_element_size = 16,
	/* providers/mana/wr.c, which never looks at IBV_SEND_INLINE */
	.ignores_inline = true,
	.refuses_posts_in_error = true,
	/* providers/mana/cq.c, mana_arm_cq */
	.refuses_solicited_arming = true,
};

/* A suffix, as in "irdma-iwarp", has chosen the driver beneath. */
const struct profile *profile_named(const char *name)
{
	static const struct profile *const all[] = {
		&mlx5, &irdma, &bnxt_re, &cxgb4, &qedr, &mana
	};
	const size_t length = strcspn(name, "-");

	for (size_t i = 0; i < sizeof(all) / sizeof(all[0]); i++) {
		if (strlen(all[i]->name) == length && !strncmp(all[i]->name, name, length))
			return all[i];
	}
	return NULL;
}
