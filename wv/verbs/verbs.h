/* The transport over librdmacm and libibverbs. It adds nothing to their protocols. */
#ifndef WV_VERBS_VERBS_H
#define WV_VERBS_VERBS_H

#include "wv/core/progress.h"
#include "wv/core/transport.h"

#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

/* channel.c: librdmacm's events. All under the control lock. */

struct verbs_channel;

/* An rdma_cm_id, and who handles its events. */
struct verbs_id {
	struct rdma_cm_id *id;
	/* The event is a copy, acknowledged already, so that the handler may close the id. */
	void (*handle)(struct verbs_id *owner, const struct rdma_cm_event *event);
	struct verbs_channel *channel;
	struct verbs_blocking_call *call; /* an rdma_connect that has its own thread */
	bool awaits_reply;		  /* on iWARP, where destroying the id would wait for it */
};

enum wv_cause verbs_channel_open(struct verbs_channel **out);
void verbs_channel_close(struct verbs_channel *channel);

/* Both return 0 or an errno. */
int verbs_id_open(struct verbs_id *owner, struct verbs_channel *channel,
		  const union wv_address *local);
/* A failure of a call that `may_block` arrives as RDMA_CM_EVENT_CONNECT_ERROR. */
int verbs_id_connect(struct verbs_id *owner, const struct rdma_conn_param *param, bool may_block);

void verbs_id_adopt(struct verbs_id *owner, struct verbs_channel *channel, struct rdma_cm_id *id);

/* Never waits. No event follows. Does nothing to an id that is not open. */
void verbs_id_close(struct verbs_id *owner);

/* Makes a descriptor of libibverbs non-blocking, and watches it. */
enum wv_cause verbs_watch(int fd, struct wv_watch *watch);

/* device.c */

struct verbs_device {
	struct wv_device base;
	struct ibv_context *context;
	bool is_iwarp;
	struct verbs_channel *channel;
	struct verbs_id sentinel; /* only an id learns that its device is being removed */
	struct ibv_comp_channel *completions;
	struct wv_watch completion_watch;
	struct wv_watch async_watch;
};

struct verbs_pd {
	struct wv_pd base;
	struct ibv_pd *pd;
};

uint64_t verbs_device_id(struct ibv_device *device);

/* For a call that pins memory: also logs RLIMIT_MEMLOCK where that may be the reason. */
enum wv_cause verbs_pinning_cause(const char *action, int error);

/* cq.c */

struct verbs_cq {
	struct wv_cq base;
	struct ibv_cq *cq;
	bool watches_solicited; /* under poll_lock: no solicited result can have passed unseen */
};

enum wv_cause verbs_init_cq(struct wv_cq *base);
void verbs_destroy_cq(struct wv_cq *base);
void verbs_poll_cq(struct wv_cq *base, struct wv_reader *reader);
void verbs_arm_cq(struct wv_cq *base);
void verbs_on_completion_event(struct wv_watch *watch);

/* Moves all that the device has finished on the QP's CQs into the core. */
void verbs_collect(struct wv_qp *qp);

/* qp.c */

/* Room for the marker. */
#define VERBS_SPARE_SENDS 1

struct verbs_qp {
	struct wv_qp base;
	struct ibv_qp *qp;

	/* Under the QP's lock */
	struct rdma_cm_id *awaiting_ready; /* to be told if data comes first (CM-18) */
	struct wv_request marker;	   /* its result confirms the silent sends before it */
	uint32_t marker_position;
	bool marker_posted;
	bool silent_tail_is_final; /* the marker was refused, so the device has flushed already */
};

enum wv_cause verbs_init_qp(struct wv_qp *base);
void verbs_destroy_qp(struct wv_qp *base);
void verbs_flush_qp(struct wv_qp *base);

/* Moves the QP to INIT, RTR or RTS along the id's path. `agreed` is needed beyond INIT. */
enum wv_cause verbs_qp_advance(struct verbs_qp *qp, struct rdma_cm_id *id, enum ibv_qp_state state,
			       const struct wv_offer *agreed);

void verbs_qp_start(struct verbs_qp *qp);
void verbs_qp_await_ready(struct verbs_qp *qp, struct rdma_cm_id *id);

/* Whether every posted send has finished. Ask again until it has. */
bool verbs_qp_drain_sends(struct verbs_qp *qp);

/* With the QP locked. */
void verbs_qp_complete(struct wv_request *request, const struct ibv_wc *completion);
void verbs_qp_note_first_data(struct verbs_qp *qp);
void verbs_qp_begin_failure(struct verbs_qp *qp);

/* connection.c */

enum wv_cause verbs_open_port(struct wv_device *device, const union wv_address *local,
			      struct wv_port **out);
enum wv_cause verbs_listen(struct wv_port *base);
void verbs_close_port(struct wv_port *base);
enum wv_cause verbs_connect(const struct wv_attempt *attempt, struct wv_connection **out);
bool verbs_is_abandoned(struct wv_connection *base);
enum wv_cause verbs_accept(struct wv_connection *base, struct wv_qp *qp,
			   const struct wv_offer *offer);
enum wv_cause verbs_establish(struct wv_connection *base, const struct wv_offer *agreed);
void verbs_start(struct wv_connection *base);
void verbs_reject(struct wv_connection *base, const struct wv_offer *offer);
void verbs_disconnect(struct wv_connection *base);
void verbs_close(struct wv_connection *base);

static inline struct verbs_device *to_verbs_device(struct wv_device *device)
{
	return container_of(device, struct verbs_device, base);
}

static inline struct verbs_pd *to_verbs_pd(struct wv_pd *pd)
{
	return container_of(pd, struct verbs_pd, base);
}

static inline struct verbs_cq *to_verbs_cq(struct wv_cq *cq)
{
	return container_of(cq, struct verbs_cq, base);
}

static inline struct verbs_qp *to_verbs_qp(struct wv_qp *qp)
{
	return container_of(qp, struct verbs_qp, base);
}

#endif
