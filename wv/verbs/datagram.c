/* Implements address handles and multicast for UD QPs. Lookups of a peer's QP are in cm.c. */
#include "wv/verbs/datagram.h"

#include "wv/core/cm/multicast.h"
#include "wv/verbs/attributes.h"
#include "wv/verbs/bind.h"
#include "wv/verbs/cm.h"
#include "wv/verbs/device.h"
#include "wv/verbs/mr.h"
#include "wv/verbs/qp.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct verbs_attachment {
	union ibv_gid gid;
	uint16_t lid;
	LIST_ENTRY(verbs_attachment) entry;
};

/*
 * Each multicast group has its own rdma_cm_id, so closing the id leaves the group whether or not
 * the join has finished.
 */
struct verbs_group {
	struct wv_group base;
	struct verbs_id owner;
};

static enum wv_cause create_ah(struct wv_pd *pd, const WV_ADDRESS_VECTOR *vector, void **ah)
{
	struct ibv_ah_attr attributes;
	const enum wv_cause cause = verbs_av_to_ah_attr(pd->device, vector, &attributes);

	if (cause)
		return cause;
	*ah = ibv_create_ah(to_verbs_pd(pd)->pd, &attributes);
	return *ah ? CAUSE_OK : verbs_path_cause(errno);
}

static void destroy_ah(void *ah)
{
	ibv_destroy_ah(ah);
}

static struct verbs_attachment *find_attachment(struct wv_qp *qp, const WV_GID *gid, NET16 lid)
{
	struct verbs_attachment *attachment;

	LIST_FOREACH(attachment, &to_verbs_qp(qp)->groups, entry) {
		if (attachment->lid == ntohs(lid) &&
		    !memcmp(attachment->gid.raw, gid, sizeof(*gid)))
			break;
	}
	return attachment;
}

static enum wv_cause attach_to_group(struct wv_qp *base, const WV_GID *gid, NET16 lid)
{
	struct verbs_qp *qp = to_verbs_qp(base);

	if (find_attachment(base, gid, lid))
		return CAUSE_OK;

	struct verbs_attachment *attachment = malloc(sizeof(*attachment));
	if (!attachment)
		return CAUSE_NO_MEMORY;
	memcpy(attachment->gid.raw, gid, sizeof(*gid));
	attachment->lid = ntohs(lid);

	const int error = ibv_attach_mcast(qp->qp, &attachment->gid, attachment->lid);
	if (error) {
		free(attachment);
		return wv_cause_from_errno(error);
	}
	LIST_INSERT_HEAD(&qp->groups, attachment, entry);
	return CAUSE_OK;
}

static void drop_attachment(struct verbs_qp *qp, struct verbs_attachment *attachment)
{
	ibv_detach_mcast(qp->qp, &attachment->gid, attachment->lid);
	LIST_REMOVE(attachment, entry);
	free(attachment);
}

static enum wv_cause detach_from_group(struct wv_qp *qp, const WV_GID *gid, NET16 lid)
{
	struct verbs_attachment *attachment = find_attachment(qp, gid, lid);

	if (!attachment)
		return CAUSE_NOT_FOUND;
	drop_attachment(to_verbs_qp(qp), attachment);
	return CAUSE_OK;
}

void verbs_detach_all(struct verbs_qp *qp)
{
	struct verbs_attachment *next;

	for (struct verbs_attachment *it = LIST_FIRST(&qp->groups); it; it = next) {
		next = LIST_NEXT(it, entry);
		drop_attachment(qp, it);
	}
}

struct wv_destination verbs_export_destination(struct wv_device *device,
					       const struct rdma_ud_param *param)
{
	return (struct wv_destination){ verbs_ah_attr_to_av(device, &param->ah_attr), param->qp_num,
					param->qkey };
}

static void on_group_event(struct verbs_id *owner, const struct rdma_cm_event *event)
{
	struct wv_group *group = &container_of(owner, struct verbs_group, owner)->base;

	if (event->event == RDMA_CM_EVENT_MULTICAST_JOIN) {
		group->found = verbs_export_destination(group->device, &event->param.ud);
		wv_group_report(group, CAUSE_OK);
	} else if (event->event == RDMA_CM_EVENT_MULTICAST_ERROR) {
		wv_group_report(group, event->status == -ETIMEDOUT ? CAUSE_CONNECT_TIMEOUT
								   : CAUSE_REFUSED);
	}
}

static void leave_group(struct wv_group *base)
{
	struct verbs_group *group = container_of(base, struct verbs_group, base);

	/* librdmacm frees its record of the group only in this call, not in rdma_destroy_id. */
	if (group->owner.id)
		rdma_leave_multicast(group->owner.id, &base->address.any);
	verbs_id_close(&group->owner);
	free(group);
}

static enum wv_cause join_group(const struct wv_attempt *attempt, struct wv_group **out)
{
	struct verbs_group *group = calloc(1, sizeof(*group));
	union wv_address local = attempt->local;

	if (!group)
		return CAUSE_NO_MEMORY;
	group->owner.handle = on_group_event;
	group->base.address = attempt->peer;
	wv_address_set_port(&local, 0);

	int error = verbs_id_open(&group->owner, to_verbs_device(attempt->device)->channel, &local,
				  ID_FOR_DATAGRAMS);
	if (!error && rdma_join_multicast(group->owner.id, &group->base.address.any, NULL))
		error = errno;
	if (error) {
		leave_group(&group->base);
		return wv_cause_from_errno(error);
	}
	*out = &group->base;
	return CAUSE_OK;
}

const struct wv_datagram_ops verbs_datagram_ops = {
	.create_ah = create_ah,
	.destroy_ah = destroy_ah,
	.attach = attach_to_group,
	.detach = detach_from_group,
	.bind_port = verbs_open_datagram_port,
	.answer = verbs_answer,
	.join = join_group,
	.leave = leave_group,
};
