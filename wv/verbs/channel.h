/* The ids of rdma_cm, and their events. All of these functions run under the control lock. */
#ifndef WV_VERBS_CHANNEL_H
#define WV_VERBS_CHANNEL_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

#include <rdma/rdma_cma.h>

struct verbs_blocking_call;
struct verbs_channel;
struct wv_qp;
struct wv_watch;
union wv_address;

/* This pairs an rdma_cm_id with the handler of its events. */
struct verbs_id {
	struct rdma_cm_id *id;
	/* `event` is a copy that is acknowledged already, so the handler may close the id. */
	void (*handle)(struct verbs_id *owner, const struct rdma_cm_event *event);
	struct verbs_channel *channel;
	struct verbs_blocking_call *call; /* an rdma_connect that has its own thread */
	struct wv_qp *qp;		  /* the QP that the id connects */
	bool awaits_reply;		  /* on iWARP, where rdma_destroy_id would wait for it */
};

enum wv_cause verbs_channel_open(struct verbs_channel **out);
void verbs_channel_close(struct verbs_channel *channel);

enum verbs_id_option {
	ID_FOR_DATAGRAMS = 1 << 0,
	ID_SHARES_PORT = 1 << 1, /* may bind the port of an id given to verbs_id_share_port */
};

void verbs_id_share_port(const struct verbs_id *owner);

/* verbs_id_open and verbs_id_connect return 0 or an errno. */
int verbs_id_open(struct verbs_id *owner, struct verbs_channel *channel,
		  const union wv_address *local, uint32_t options);
/*
 * With `may_block`, rdma_connect runs in a thread of its own, and its failure arrives as
 * RDMA_CM_EVENT_CONNECT_ERROR.
 */
int verbs_id_connect(struct verbs_id *owner, const struct rdma_conn_param *cm_param,
		     bool may_block);

void verbs_id_adopt(struct verbs_id *owner, struct verbs_channel *channel, struct rdma_cm_id *id);

/* Closes the id without waiting, or does nothing if it is not open. No event follows. */
void verbs_id_close(struct verbs_id *owner);

/* Makes a descriptor of rdma-core non-blocking, and has the event loop watch it. */
enum wv_cause verbs_watch(int fd, struct wv_watch *watch);

#endif
