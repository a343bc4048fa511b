/*
 * Moves a device's QP through its states, with attributes from rdma_cm or from the program ("by
 * hand").
 */
#include "wv/verbs/qp_state.h"

#include "wv/core/common/settings.h"
#include "wv/verbs/attributes.h"
#include "wv/verbs/cq.h"
#include "wv/verbs/device.h"
#include "wv/verbs/discovery.h"
#include "wv/verbs/post.h"
#include "wv/verbs/qp.h"

#include <errno.h>

/* This is the RNR timer when retries are endless. The kernel's default would be 655 ms. */
#define ENDLESS_RNR_PAUSE_US 640

#define NUMBER_MASK 0xffffff
#define MAX_TIMER_CODE 31

#define RC (1U << WvQpTypeRc)
#define CONNECTED (RC | 1U << WvQpTypeUc)
#define UD (1U << WvQpTypeUd)
#define ALL (CONNECTED | UD)

#define ENTERING(state) (1U << WvQpState##state)
#define STAYING(state) (ENTERING(state) << 4)

/*
 * This table says which state transitions need an attribute, and which take it if its option is
 * given (WV-16). The kernel refuses any other attribute, and programs pass more options than they
 * mean.
 */
static const struct {
	int mask;
	uint32_t option;
	uint8_t types;
	uint8_t needed;
	uint8_t optional;
} fields[] = {
	{ IBV_QP_PORT, WV_QP_ATTR_PORT_NUMBER, ALL, ENTERING(Init), STAYING(Init) },
	{ IBV_QP_PKEY_INDEX, WV_QP_ATTR_PKEY_INDEX, ALL, ENTERING(Init),
	  STAYING(Init) | ENTERING(Rtr) },
	{ IBV_QP_QKEY, WV_QP_ATTR_QKEY, UD, ENTERING(Init), UINT8_MAX },
	{ IBV_QP_ACCESS_FLAGS, WV_QP_ATTR_ACCESS_FLAGS, CONNECTED, ENTERING(Init), UINT8_MAX },
	{ IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN, 0, CONNECTED,
	  ENTERING(Rtr), 0 },
	{ IBV_QP_MAX_DEST_RD_ATOMIC, 0, RC, ENTERING(Rtr), 0 },
	{ IBV_QP_MIN_RNR_TIMER, WV_QP_ATTR_RNR_NAK_TIMEOUT, RC, ENTERING(Rtr),
	  ENTERING(Rts) | STAYING(Rts) },
	{ IBV_QP_SQ_PSN, 0, ALL, ENTERING(Rts), 0 },
	{ IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC, 0, RC,
	  ENTERING(Rts), 0 },
	{ IBV_QP_ALT_PATH, WV_QP_ATTR_ALTERNATE_AV, CONNECTED, 0,
	  ENTERING(Rtr) | ENTERING(Rts) | STAYING(Rts) },
	{ IBV_QP_PATH_MIG_STATE, WV_QP_ATTR_PATH_MIG_STATE, CONNECTED, 0,
	  ENTERING(Rts) | STAYING(Rts) },
};

static const struct {
	DWORD own;
	unsigned int device;
} rights[] = {
	{ WV_ACCESS_REMOTE_READ, IBV_ACCESS_REMOTE_READ },
	{ WV_ACCESS_REMOTE_WRITE & ~WV_ACCESS_LOCAL_WRITE, IBV_ACCESS_REMOTE_WRITE },
	{ WV_ACCESS_REMOTE_ATOMIC, IBV_ACCESS_REMOTE_ATOMIC },
};

static void open_locked(struct wv_queue *queue, wv_issue_fn *issue)
{
	if (queue->qp->failed)
		return;
	wv_queue_connect(queue, issue);
	wv_queue_resume(queue);
}

static void open_queue(struct wv_queue *queue, wv_issue_fn *issue)
{
	wv_qp_lock(queue->qp, NULL);
	open_locked(queue, issue);
	wv_qp_unlock(queue->qp);
}

static int modify_qp(struct verbs_qp *qp, struct ibv_qp_attr *attributes, int mask)
{
	/* The QP's lock keeps this from reviving a QP that has just been flushed. */
	wv_qp_lock(&qp->base, NULL);
	const int error = qp->base.failed ? 0 : ibv_modify_qp(qp->qp, attributes, mask);
	wv_qp_unlock(&qp->base);
	return error;
}

/*
 * RNR timer codes 1 to 31 stand for 10, 20, 30, 40, 60, 80, 120 ... microseconds. Code 0 is the
 * longest, and is step 32 here.
 */
static uint64_t rnr_pause_us(uint32_t step)
{
	return step == 1 ? 10 : (step % 2 ? UINT64_C(15) : UINT64_C(10)) << step / 2;
}

/* Returns the RNR timer code that comes nearest to spreading the retries over the QP's timeout. */
static uint8_t rnr_timer_code(const struct wv_qp *qp)
{
	const uint64_t wanted_us =
		qp->rnr_retries == WV_RETRY_FOR_EVER
			? ENDLESS_RNR_PAUSE_US
			: qp->rnr_timeout_ms * UINT64_C(1000) / MAX(qp->rnr_retries, 1);
	uint32_t step = 1;

	while (step <= MAX_TIMER_CODE &&
	       rnr_pause_us(step) + rnr_pause_us(step + 1) < 2 * wanted_us)
		step++;
	return step & MAX_TIMER_CODE;
}

enum wv_cause verbs_qp_advance(struct verbs_qp *qp, struct rdma_cm_id *id, enum ibv_qp_state state,
			       const struct wv_conn_param *agreed)
{
	struct ibv_qp_attr attributes = { .qp_state = state };
	int mask;

	assert_control_held();
	/* The kernel knows no path once the peer has withdrawn. */
	if (rdma_init_qp_attr(id, &attributes, &mask))
		return errno == EINVAL ? CAUSE_ABORTED : wv_cause_from_errno(errno);
	attributes.qp_access_flags =
		IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE |
		(qp->base.device->limits.has_atomics ? IBV_ACCESS_REMOTE_ATOMIC : 0U);
	/* A device never starts a Read with an IRD or ORD of 0, yet programs pass 0 and read. */
	if (agreed) {
		attributes.max_dest_rd_atomic = (uint8_t)MAX(agreed->inbound_reads, 1);
		attributes.max_rd_atomic = (uint8_t)MAX(agreed->outbound_reads, 1);
	}
	attributes.min_rnr_timer = rnr_timer_code(&qp->base);
	/*
	 * The passive side would take the traffic class of the request, whose sender may set none.
	 */
	if ((mask & IBV_QP_AV) && wv_settings.has_traffic_class &&
	    !verbs_is_infiniband(id->verbs, id->port_num))
		attributes.ah_attr.grh.traffic_class = wv_settings.traffic_class;

	const int error = modify_qp(qp, &attributes, mask);
	if (error)
		return wv_cause_from_errno(error);
	/* Receives have waited in the core, since INIT needs the port number from rdma_cm. */
	if (state == IBV_QPS_INIT)
		open_queue(&qp->base.receives, verbs_issue_receive);
	return CAUSE_OK;
}

static void note_read_limit(struct verbs_qp *qp)
{
	qp->read_limit = MAX(qp->base.outbound_reads, 1);
}

void verbs_qp_start(struct verbs_qp *qp)
{
	assert_control_held();
	wv_qp_lock(&qp->base, NULL);
	note_read_limit(qp);
	open_locked(&qp->base.sends, verbs_issue_send);
	wv_qp_unlock(&qp->base);
}

void verbs_qp_hold_sends(struct verbs_qp *qp, bool hold)
{
	assert_control_held();
	wv_qp_lock(&qp->base, NULL);
	note_read_limit(qp);
	if (hold)
		qp->holds_sends = true;
	else
		verbs_qp_release_sends(qp);
	wv_qp_unlock(&qp->base);
}

void verbs_qp_release_sends(struct verbs_qp *qp)
{
	assert_spin_held(&qp->base.lock);
	if (!qp->holds_sends)
		return;
	qp->holds_sends = false;
	open_locked(&qp->base.sends, verbs_issue_send);
}

static int mask_for(const struct wv_qp *qp, WV_QP_STATE from, WV_QP_STATE to, uint32_t options)
{
	const unsigned int move = from == to ? STAYING(Reset) << to : ENTERING(Reset) << to;
	int mask = IBV_QP_STATE;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if ((fields[i].types & 1U << qp->type) &&
		    ((fields[i].needed & move) ||
		     ((fields[i].optional & move) && (fields[i].option & options))))
			mask |= fields[i].mask;
	}
	return mask;
}

/* Returns 0 if `bytes` is not a valid MTU. */
static enum ibv_mtu mtu_code(uint32_t bytes)
{
	for (enum ibv_mtu mtu = IBV_MTU_256; mtu <= IBV_MTU_4096; mtu++) {
		if (verbs_mtu_bytes(mtu) == bytes)
			return mtu;
	}
	return 0;
}

static struct ibv_qp_attr import_numbers(const struct verbs_device *device,
					 const WV_QP_ATTRIBUTES *wanted)
{
	const struct wv_limits *limits = &device->base.limits;
	struct ibv_qp_attr attributes = {
		.qp_state = (enum ibv_qp_state)wanted->QpState,
		.path_mtu = mtu_code(wanted->PathMtu),
		.path_mig_state = (enum ibv_mig_state)(wanted->ApmState - WvApmMigrated),
		.qkey = ntohl(wanted->Qkey),
		.rq_psn = ntohl(wanted->ReceivePsn) & NUMBER_MASK,
		.sq_psn = ntohl(wanted->SendPsn) & NUMBER_MASK,
		.dest_qp_num = ntohl(wanted->DestinationQpn) & NUMBER_MASK,
		.pkey_index = wanted->PkeyIndex,
		.alt_pkey_index = wanted->AlternatePkeyIndex,
		.max_rd_atomic =
			(uint8_t)MAX(MIN(wanted->InitiatorDepth, limits->outbound_reads), 1),
		.max_dest_rd_atomic =
			(uint8_t)MAX(MIN(wanted->ResponderResources, limits->inbound_reads), 1),
		.min_rnr_timer = MIN(wanted->RnrNakTimeout, MAX_TIMER_CODE),
		.port_num = wanted->AddressVector.PortNumber,
		.timeout = MIN(wanted->LocalAckTimeout, MAX_TIMER_CODE),
		.retry_cnt =
			(uint8_t)MIN(wanted->SequenceErrorRetryCount, verbs_most_retries(device)),
		.rnr_retry = MIN(wanted->RnrRetryCount, WV_RETRY_FOR_EVER),
		.alt_port_num = wanted->AlternateAddressVector.PortNumber,
		.alt_timeout = MIN(wanted->AlternateLocalAckTimeout, MAX_TIMER_CODE),
	};

	for (size_t i = 0; i < ARRAY_SIZE(rights); i++)
		attributes.qp_access_flags |=
			wanted->AccessFlags & rights[i].own ? rights[i].device : 0;
	return attributes;
}

static enum wv_cause import_paths(struct wv_device *device, const WV_QP_ATTRIBUTES *wanted,
				  int mask, struct ibv_qp_attr *attributes)
{
	enum wv_cause cause = CAUSE_OK;

	if (((mask & IBV_QP_PATH_MTU) && !attributes->path_mtu) ||
	    ((mask & IBV_QP_PATH_MIG_STATE) && attributes->path_mig_state > IBV_MIG_ARMED))
		return CAUSE_INVALID_PARAMETER;
	/* The kernel refuses an alternate path on RoCE, whatever the device advertises. */
	if ((mask & IBV_QP_ALT_PATH) &&
	    !verbs_is_infiniband(to_verbs_device(device)->context, attributes->alt_port_num))
		return CAUSE_NOT_SUPPORTED;
	if (mask & IBV_QP_AV)
		cause = verbs_av_to_ah_attr(device, &wanted->AddressVector, &attributes->ah_attr);
	if (!cause && (mask & IBV_QP_ALT_PATH))
		cause = verbs_av_to_ah_attr(device, &wanted->AlternateAddressVector,
					    &attributes->alt_ah_attr);
	return cause;
}

enum wv_cause verbs_modify_qp(struct wv_qp *base, WV_QP_STATE from, const WV_QP_ATTRIBUTES *wanted,
			      uint32_t options)
{
	const struct verbs_device *device = to_verbs_device(base->device);
	const int mask = mask_for(base, from, wanted->QpState, options);
	struct ibv_qp_attr attributes = import_numbers(device, wanted);
	const enum wv_cause cause = import_paths(base->device, wanted, mask, &attributes);
	struct ibv_port_attr port;

	assert_control_held();
	/* iWARP has no paths, and only its connection manager changes a QP's state. */
	if (cause || device->is_iwarp)
		return cause;

	const int error = modify_qp(to_verbs_qp(base), &attributes, mask);
	if (error)
		return verbs_path_cause(error);
	if ((mask & IBV_QP_PORT) && !ibv_query_port(device->context, attributes.port_num, &port))
		base->datagram_size = verbs_mtu_bytes(port.active_mtu);
	open_queue(&base->receives, verbs_issue_receive);
	if (wanted->QpState == WvQpStateRts && from != WvQpStateRts) {
		to_verbs_qp(base)->is_connected_manually = true;
		verbs_qp_start(to_verbs_qp(base));
	}
	return CAUSE_OK;
}

enum wv_cause verbs_reset_qp(struct wv_qp *base)
{
	struct verbs_qp *qp = to_verbs_qp(base);
	struct ibv_qp_attr attributes = { .qp_state = IBV_QPS_RESET };
	const int error = ibv_modify_qp(qp->qp, &attributes, IBV_QP_STATE);

	assert_control_held();
	/* Late completions are dropped only while the queues count as flushed. */
	verbs_collect(base);
	wv_qp_lock(base, NULL);
	qp->marker_posted = false;
	qp->is_connected_manually = false;
	qp->silent_tail_is_final = false;
	qp->expects_failure = false;
	wv_qp_unlock(base);
	return error ? wv_cause_from_errno(error) : CAUSE_OK;
}

static void export_attributes(struct wv_qp *qp, const struct ibv_qp_attr *found,
			      WV_QP_ATTRIBUTES *attributes)
{
	attributes->ApmState = (WV_APM_STATE)(found->path_mig_state + WvApmMigrated);
	attributes->DestinationQpn = htonl(found->dest_qp_num);
	attributes->Qkey = htonl(found->qkey);
	attributes->SendPsn = htonl(found->sq_psn);
	attributes->ReceivePsn = htonl(found->rq_psn);
	attributes->AddressVector = verbs_ah_attr_to_av(qp->device, &found->ah_attr);
	attributes->AddressVector.PortNumber = found->port_num;
	attributes->AlternateAddressVector = verbs_ah_attr_to_av(qp->device, &found->alt_ah_attr);
	attributes->PathMtu = verbs_mtu_bytes(found->path_mtu);
	attributes->AlternatePathMtu = found->alt_port_num ? attributes->PathMtu : 0;
	attributes->PkeyIndex = found->pkey_index;
	attributes->AlternatePkeyIndex = found->alt_pkey_index;
	attributes->LocalAckTimeout = found->timeout;
	attributes->AlternateLocalAckTimeout = found->alt_timeout;
	attributes->RnrNakTimeout = found->min_rnr_timer;
	attributes->SequenceErrorRetryCount = found->retry_cnt;
	attributes->RnrRetryCount = found->rnr_retry;
	for (size_t i = 0; i < ARRAY_SIZE(rights); i++)
		attributes->AccessFlags |=
			found->qp_access_flags & rights[i].device ? rights[i].own : 0;
	if (found->qp_access_flags & IBV_ACCESS_REMOTE_WRITE)
		attributes->AccessFlags |= WV_ACCESS_REMOTE_WRITE;
}

enum wv_cause verbs_query_qp(struct wv_qp *base, WV_QP_ATTRIBUTES *attributes)
{
	struct verbs_qp *qp = to_verbs_qp(base);
	struct ibv_qp_attr found = { 0 };
	struct ibv_qp_init_attr created;
	int mask = 0;

	assert_control_held();
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		mask |= fields[i].mask;

	const int error = ibv_query_qp(qp->qp, &found, mask | IBV_QP_STATE, &created);
	if (error)
		return wv_cause_from_errno(error);
	/* siw leaves the rest of its answer uninitialized, in Linux 6.1 even the state. */
	if (verbs_is_siw(to_verbs_device(base->device))) {
		found = (struct ibv_qp_attr){ .path_mtu = found.path_mtu,
					      .qp_access_flags = found.qp_access_flags };
		verbs_collect(base);
	}
	attributes->Qpn = htonl(qp->qp->qp_num);
	export_attributes(base, &found, attributes);
	if (found.qp_state == IBV_QPS_ERR)
		verbs_flush_qp(base);
	return CAUSE_OK;
}
