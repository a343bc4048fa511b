/*
 * Finds a device's limits and features. Devices both understate and overstate them, and their
 * maxima need not hold together (OB-18). So whatever can be tried on a real QP or CQ is tried.
 */
#include "wv/verbs/limits.h"

#include "compat/util/log.h"
#include "wv/verbs/device.h"
#include "wv/verbs/qp.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>

#define MIN_QUEUE_DEPTH 63

/* This size is assumed for a port that states no max_msg_sz. No card that states one has less. */
#define USUAL_TRANSFER_SIZE (UINT32_C(1) << 30)

/* A card advertises at most this inline size, since more would cost depth of its send queue. */
#define CARD_INLINE_SIZE 256

/* No work request has room for this many inline bytes. */
#define IMPOSSIBLE_INLINE_SIZE (UINT32_C(1) << 20)

/* A card pins its queues. With the advertised limits, an entry takes at most this many bytes. */
#define SEND_ENTRY_SIZE 512
#define RECEIVE_ENTRY_SIZE 256
#define SHARED_ENTRY_SIZE 512
#define CQ_ENTRY_SIZE 64

/*
 * A queue of the advertised depth pins at most RLIMIT_MEMLOCK / MEMLOCK_PARTS, or MIN_QUEUE_BYTES
 * if that is more.
 */
#define MEMLOCK_PARTS 8
#define MIN_QUEUE_BYTES (UINT64_C(64) << 10)

/* A trial holds the temporary PD and CQ on which QPs are created to see what the device grants. */
struct trial {
	struct verbs_device *device;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
};

static uint64_t memlock_limit(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_MEMLOCK, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

enum wv_cause verbs_pinning_cause(const char *action, int error)
{
	if (error != ENOMEM && error != EPERM && error != EAGAIN)
		return wv_cause_from_errno(error);
	if (memlock_limit() != RLIM_INFINITY)
		log_error("cannot %s: RLIMIT_MEMLOCK lets this process pin only %" PRIu64
			  " KiB; raise it with ulimit -l, memlock in limits.conf, or LimitMEMLOCK",
			  action, memlock_limit() >> 10);
	return CAUSE_NO_RESOURCES;
}

/* Returns 0 or an errno. The caller must call end_trial in either case. */
static int begin_trial(struct trial *trial, struct ibv_context *context)
{
	trial->pd = ibv_alloc_pd(context);
	trial->cq = trial->pd ? ibv_create_cq(context, 1, NULL, NULL, 0) : NULL;
	return trial->cq ? 0 : errno;
}

static void end_trial(const struct trial *trial)
{
	if (trial->cq)
		ibv_destroy_cq(trial->cq);
	if (trial->pd)
		ibv_dealloc_pd(trial->pd);
}

static struct ibv_qp_cap least_capacity(uint32_t sges)
{
	return (struct ibv_qp_cap){
		.max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = sges, .max_recv_sge = sges
	};
}

/* On success, `capacity` is updated to what the device has granted. */
static struct ibv_qp *make_qp(const struct trial *trial, enum ibv_qp_type type,
			      struct ibv_qp_cap *capacity)
{
	struct ibv_qp_init_attr attributes = {
		.send_cq = trial->cq, .recv_cq = trial->cq, .qp_type = type, .cap = *capacity
	};

	/* bnxt_re's provider refuses without setting errno. */
	errno = EINVAL;

	struct ibv_qp *qp = ibv_create_qp(trial->pd, &attributes);

	if (qp)
		*capacity = attributes.cap;
	return qp;
}

/* Creates and destroys a QP. Returns 0 or an errno. */
static int try_qp(const struct trial *trial, enum ibv_qp_type type, struct ibv_qp_cap capacity)
{
	struct ibv_qp *qp = make_qp(trial, type, &capacity);

	return qp ? ibv_destroy_qp(qp) : errno;
}

int verbs_try_rc(struct ibv_context *context)
{
	struct trial trial = { 0 };
	int error = begin_trial(&trial, context);

	if (!error)
		error = try_qp(&trial, IBV_QPT_RC, least_capacity(1));
	end_trial(&trial);
	return error;
}

static bool grants_inline(const struct trial *trial, uint32_t size)
{
	struct ibv_qp_cap capacity = least_capacity(trial->device->base.limits.sges);

	capacity.max_inline_data = size;

	struct ibv_qp *qp = make_qp(trial, IBV_QPT_RC, &capacity);
	return qp && !ibv_destroy_qp(qp) && capacity.max_inline_data >= size;
}

/*
 * Finds the largest inline size by bisection. A provider that grants an impossible size, as mana's
 * does, ignores both the size and IBV_SEND_INLINE, so its limit is 0.
 */
static uint32_t probe_inline_size(const struct trial *trial)
{
	uint32_t granted = 0;
	uint32_t refused = WV_MAX_INLINE;

	if (grants_inline(trial, WV_MAX_INLINE))
		return grants_inline(trial, IMPOSSIBLE_INLINE_SIZE) ? 0 : WV_MAX_INLINE;
	while (refused - granted > 1) {
		const uint32_t size = (granted + refused) / 2;

		/* A driver may log each refusal, and most limits are round numbers. */
		if (!grants_inline(trial, size))
			refused = size;
		else if (size + 1 < refused && grants_inline(trial, size + 1))
			granted = size + 1;
		else
			return size;
	}
	return granted;
}

/* Halves a queue depth until the device grants it. Running out of memory is no refusal. */
static void probe_depth(const struct trial *trial, bool is_of_sends, uint32_t *depth)
{
	const struct wv_limits *limits = &trial->device->base.limits;
	struct ibv_qp_cap capacity = least_capacity(limits->sges);

	capacity.max_inline_data = limits->advertised.inline_size;
	for (; *depth > MIN_QUEUE_DEPTH; *depth = *depth / 2 | 1) {
		if (is_of_sends)
			capacity.max_send_wr = verbs_send_slots(trial->device, *depth);
		else
			capacity.max_recv_wr = *depth;
		if (!verbs_is_unsupported(try_qp(trial, IBV_QPT_RC, capacity)))
			return;
	}
}

static bool moves_to(struct ibv_qp *qp, enum ibv_qp_state state, uint8_t port)
{
	const int for_init = IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS;
	struct ibv_qp_attr attributes = { .qp_state = state, .port_num = port };

	return !ibv_modify_qp(qp, &attributes,
			      IBV_QP_STATE | (state == IBV_QPS_INIT ? for_init : 0));
}

/* Returns whether a QP can be reused after Reset. irdma takes Reset for Error, and refuses Init. */
static bool starts_again(struct ibv_qp *qp, uint8_t port)
{
	return moves_to(qp, IBV_QPS_INIT, port) && moves_to(qp, IBV_QPS_RESET, port) &&
	       moves_to(qp, IBV_QPS_INIT, port);
}

/* Finds out whether Writes must be split and whether QPs can be reset. Returns 0 or an errno. */
static int probe_rc(const struct trial *trial, uint8_t port)
{
	struct verbs_device *device = trial->device;
	struct ibv_qp_cap capacity = least_capacity(1);
	struct ibv_qp *qp = make_qp(trial, IBV_QPT_RC, &capacity);

	if (!qp)
		return errno;
	/* Software devices and iWARP cards may place a Write's bytes out of order; no others do. */
	device->splits_writes = device->quirks.is_software ||
				(device->is_iwarp && !device->quirks.places_in_order &&
				 ibv_query_qp_data_in_order(qp, IBV_WR_RDMA_WRITE, 0) != 1);
	/* An iWARP QP serves one connection. */
	device->base.limits.resets_qps =
		!device->is_iwarp &&
		(device->quirks.resets_only_from_error || starts_again(qp, port));
	return ibv_destroy_qp(qp);
}

/*
 * The capability flag is not enough: bnxt_re sets it and has no memory windows. irdma has windows
 * without the flag, but they are untested and so left unused.
 */
static bool has_windows(const struct trial *trial, const struct ibv_device_attr *card)
{
	const unsigned int flags = IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B;
	struct ibv_mw *window =
		card->device_cap_flags & flags ? ibv_alloc_mw(trial->pd, IBV_MW_TYPE_2) : NULL;

	return window && !ibv_dealloc_mw(window);
}

/* A provider that has address handles refuses port 0 before it looks for any neighbour. */
static bool has_address_handles(const struct trial *trial)
{
	errno = EINVAL;

	struct ibv_ah *ah = ibv_create_ah(trial->pd, &(struct ibv_ah_attr){ .port_num = 0 });
	return ah ? !ibv_destroy_ah(ah) : errno != EOPNOTSUPP && errno != ENOSYS;
}

static void probe_features(const struct trial *trial, const struct ibv_device_attr *card)
{
	struct verbs_device *device = trial->device;
	struct wv_limits *limits = &device->base.limits;

	device->has_windows = has_windows(trial, card);
	/* siw accepts arming for solicited completions, but counts no receive as solicited. */
	device->arms_for_solicited = !verbs_is_siw(device) && !ibv_req_notify_cq(trial->cq, 1);
	/* A peer cannot invalidate a window that is emulated by an MR. */
	limits->has_remote_invalidation = device->has_windows;
	limits->resizes_cqs = !ibv_resize_cq(trial->cq, trial->cq->cqe + 1);
	if (device->is_iwarp)
		return;
	limits->has_uc = !try_qp(trial, IBV_QPT_UC, least_capacity(1));
	limits->has_datagrams =
		!try_qp(trial, IBV_QPT_UD, least_capacity(1)) && has_address_handles(trial);
}

/* Cards round a queue up to a power of two, and keep one entry of it to themselves. */
static void fit_memlock(uint32_t *depth, uint32_t entry_size)
{
	const uint64_t entries = MAX(memlock_limit() / MEMLOCK_PARTS, MIN_QUEUE_BYTES) / entry_size;

	if (entries <= 2 * (uint64_t)*depth)
		*depth = MIN(*depth, (UINT32_C(1) << (63 - __builtin_clzll(entries))) - 1);
}

static uint32_t odd_depth(uint32_t most)
{
	return MIN((most - 1) | 1, WV_MAX_QUEUE_DEPTH);
}

static void find_queue_limits(const struct trial *trial, const struct ibv_device_attr *card)
{
	struct verbs_device *device = trial->device;
	struct wv_limits *limits = &device->base.limits;
	struct wv_queue_limits *advertised = &limits->advertised;
	const uint32_t parts = device->splits_writes ? 2 : 1;
	/* One CQ of the greatest depth holds the results of both queues. */
	const uint32_t requests = MIN((uint32_t)card->max_qp_wr - 1, (uint32_t)card->max_cqe / 2);

	device->most_cq_entries = (uint32_t)card->max_cqe;
	limits->grantable = (struct wv_queue_limits){
		.send_depth = odd_depth(MIN(requests, ((uint32_t)card->max_qp_wr - 1) / parts)),
		.receive_depth = odd_depth(requests),
		.cq_depth = MIN(device->most_cq_entries, WV_MAX_CQ_DEPTH),
		.srq_depth = card->max_srq ? (uint32_t)MIN(card->max_srq_wr, WV_MAX_SRQ_DEPTH) : 0,
		.inline_size = probe_inline_size(trial),
	};
	limits->inline_threshold = MIN(limits->grantable.inline_size, 128);
	*advertised = limits->grantable;
	/*
	 * A software device pins no queue and does not trade one limit for another. Probing its
	 * depths would only make it clear megabytes of memory.
	 */
	if (device->quirks.is_software)
		return;

	/* mlx5's max_qp_wr is the limit of its send queues. Its receive queues can be deeper. */
	limits->grantable.receive_depth = WV_MAX_QUEUE_DEPTH;
	advertised->inline_size = MIN(advertised->inline_size, CARD_INLINE_SIZE);
	fit_memlock(&advertised->send_depth, parts * SEND_ENTRY_SIZE);
	fit_memlock(&advertised->receive_depth, RECEIVE_ENTRY_SIZE);
	fit_memlock(&advertised->cq_depth, parts * CQ_ENTRY_SIZE);
	fit_memlock(&advertised->srq_depth, SHARED_ENTRY_SIZE);
	if (advertised->cq_depth < limits->grantable.cq_depth)
		log_info("RDMA device %s advertises shallower queues, to fit RLIMIT_MEMLOCK",
			 ibv_get_device_name(device->context->device));
	probe_depth(trial, true, &advertised->send_depth);
	probe_depth(trial, false, &advertised->receive_depth);
}

static struct wv_limits stated_limits(const struct verbs_device *device,
				      const struct ibv_device_attr *card,
				      const struct ibv_port_attr *port)
{
	const int sges =
		MIN(MIN(card->max_sge, WV_MAX_SGES), card->max_srq ? card->max_srq_sge : INT_MAX);

	return (struct wv_limits){
		.vendor_id = (uint16_t)card->vendor_id,
		.part_id = (uint16_t)card->vendor_part_id,
		.region_size = MIN(card->max_mr_size, WV_MAX_REGION_SIZE),
		.transfer_size = port->max_msg_sz ? MIN(port->max_msg_sz, UINT32_C(1) << 31)
						  : USUAL_TRANSFER_SIZE,
		.sges = (uint32_t)sges,
		.read_sges = (uint32_t)MIN(sges, card->max_sge_rd ? card->max_sge_rd : sges),
		.large_threshold = UINT32_C(64) << 10,
		/* 255 asks librdmacm for the maximum, whatever that is. */
		.inbound_reads = (uint32_t)MIN(card->max_qp_rd_atom, RDMA_MAX_RESP_RES - 1),
		.outbound_reads = (uint32_t)MIN(card->max_qp_init_rd_atom, RDMA_MAX_INIT_DEPTH - 1),
		.ports = card->phys_port_cnt,
		.has_atomics = card->atomic_cap != IBV_ATOMIC_NONE,
		.has_immediates = !device->is_iwarp,
		.allows_manual_connect = !device->is_iwarp,
	};
}

enum wv_cause verbs_find_limits(struct verbs_device *device, uint8_t port)
{
	struct trial trial = { .device = device };
	struct ibv_device_attr card;
	struct ibv_port_attr port_attributes;
	int error = ibv_query_device(device->context, &card);

	if (!error)
		error = ibv_query_port(device->context, port, &port_attributes);
	if (error)
		return wv_cause_from_errno(error);
	device->quirks = verbs_quirks_of(card.vendor_id, device->is_iwarp);
	device->base.limits = stated_limits(device, &card, &port_attributes);

	error = begin_trial(&trial, device->context);
	if (!error)
		error = probe_rc(&trial, port);
	if (!error) {
		probe_features(&trial, &card);
		find_queue_limits(&trial, &card);
	}
	end_trial(&trial);
	if (!verbs_is_unsupported(error))
		return error ? verbs_pinning_cause("open the device", error) : CAUSE_OK;
	log_error("RDMA device %s cannot make an RC queue pair",
		  ibv_get_device_name(device->context->device));
	return CAUSE_NOT_SUPPORTED;
}
