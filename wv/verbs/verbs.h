/*
 * The internal declarations of the verbs transport, grouped by source file. The transport runs over
 * librdmacm and libibverbs, and adds nothing to their protocols.
 */
#ifndef WV_VERBS_VERBS_H
#define WV_VERBS_VERBS_H

#include "compat/util/sigpipe.h"
#include "wv/core/loop/progress.h"
#include "wv/core/transport.h"

#include <errno.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

struct verbs_qp;

/* channel.c: rdma_cm ids and their events. All of these run under the control lock. */

struct verbs_channel;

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

/* recheck.c: one-shot timers that the data path can set */

struct verbs_recheck {
	struct wv_task task;
	struct wv_timer timer;
	uint32_t delay_ms;
};

void verbs_recheck_init(struct verbs_recheck *recheck, uint32_t delay_ms,
			void (*expired)(struct wv_timer *timer));

/*
 * Schedules the recheck, and may be called under any lock. The recheck expires once, however often
 * it is set until then.
 */
void verbs_recheck_set(struct verbs_recheck *recheck);

/* Cancels the recheck. It takes the control lock, so a running handler has finished on return. */
void verbs_recheck_cancel(struct verbs_recheck *recheck);

/* quirks.c */

struct verbs_quirks {
	bool is_software;     /* the kernel places data with memcpy, in any order */
	bool posts_in_kernel; /* ibv_post_send calls write, which is a cancellation point */
	bool places_in_order;
	bool hides_request_limits;
	bool swaps_reply_limits;
	bool fences_only_sends;
	bool lacks_last_wqe_event;
	bool lacks_vendor_codes;
	bool resets_only_from_error;
};

struct verbs_quirks verbs_quirks_of(uint32_t vendor_id, bool is_iwarp);

/* device.c */

struct verbs_device {
	struct wv_device base;
	struct ibv_context *context;
	bool is_iwarp;
	struct verbs_quirks quirks;
	bool has_windows;
	bool splits_writes; /* the last byte goes in a work request of its own (DT-17) */
	bool arms_for_solicited;
	uint32_t most_cq_entries;
	struct ibv_cq *spacer; /* on siw, an unused CQ; see make_spacer */
	struct verbs_channel *channel;
	struct verbs_id sentinel; /* only an id learns that its device is being removed */
	struct ibv_comp_channel *completions;
	struct wv_watch completion_watch;
	struct wv_watch async_watch;
};

struct verbs_pd {
	struct wv_pd base;
	struct ibv_pd *pd;
	struct mutex spare_mutex;
	SLIST_HEAD(, verbs_window) spare_windows;
};

/* Returns the highest transport retry count to use. Soft-RoCE takes 7 to mean for ever. */
static inline uint16_t verbs_most_retries(const struct verbs_device *device)
{
	return device->quirks.is_software ? WV_RETRY_FOR_EVER - 1 : WV_RETRY_FOR_EVER;
}

/* discovery.c: all but verbs_is_infiniband run under the control lock. */

uint64_t verbs_device_id(struct ibv_device *device);
const char *verbs_locate(const union wv_address *local, struct wv_location *location);
size_t verbs_list_devices(uint64_t *ids, size_t capacity);
bool verbs_is_usable(uint64_t id);

/* Returns whether the device can create an RC QP. It remembers the answer, and logs a refusal. */
bool verbs_makes_rc_qps(struct ibv_context *context);

/* Opens the device with this ID. Returns NULL and sets errno on failure. */
struct ibv_context *verbs_open_context(uint64_t id);

/*
 * Returns an rdma_cm_id that is bound to the address, or NULL if no device has that address. The id
 * has no event channel, so calls on it are synchronous.
 */
struct rdma_cm_id *verbs_bind_to_device(const union wv_address *local);
bool verbs_is_infiniband(struct ibv_context *context, uint8_t port);

/* limits.c */

/* Fills in the device's quirks, features and limits. */
enum wv_cause verbs_find_limits(struct verbs_device *device, uint8_t port);

/* Creates and destroys the smallest possible RC QP. Returns 0 or an errno. */
int verbs_try_rc(struct ibv_context *context);

/* Returns whether an errno means that the device lacks a capability, rather than a resource. */
static inline bool verbs_is_unsupported(int error)
{
	return error == EINVAL || error == E2BIG || error == EOPNOTSUPP || error == ENOSYS;
}

/*
 * Returns the cause for the errno of a call that pins memory, and logs RLIMIT_MEMLOCK if that may
 * be the reason.
 */
enum wv_cause verbs_pinning_cause(const char *action, int error);

/* mlx5.c */

/* Replaces ibv_create_qp on every device. On mlx5 it turns scatter-to-CQE off. */
struct ibv_qp *verbs_create_device_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *wanted);

/* rejection.c */

/* Describes the status of RDMA_CM_EVENT_REJECTED. Returns NULL on iWARP, which has no reasons. */
const char *verbs_rejection_reason(int status);

/* attributes.c */

enum wv_cause verbs_query_device(struct wv_device *base, WV_DEVICE_ATTRIBUTES *attributes);
enum wv_cause verbs_query_port(struct wv_device *base, uint8_t port,
			       WV_PORT_ATTRIBUTES *attributes);
enum wv_cause verbs_query_gid(struct wv_device *base, uint8_t port, uint32_t index, WV_GID *gid);
enum wv_cause verbs_query_pkey(struct wv_device *base, uint8_t port, uint16_t index, NET16 *pkey);

/* Returns the WV_EVENT_ flag for an event of a device's port, or 0 for any other event. */
uint8_t verbs_port_event(enum ibv_event_type type);
uint32_t verbs_mtu_bytes(enum ibv_mtu mtu);
enum wv_cause verbs_av_to_ah_attr(struct wv_device *device, const WV_ADDRESS_VECTOR *vector,
				  struct ibv_ah_attr *path);

/*
 * Returns the cause for the errno of a call that sets an address vector. On RoCE such a call
 * resolves the neighbour, so it can find the host unreachable.
 */
enum wv_cause verbs_path_cause(int error);
WV_ADDRESS_VECTOR verbs_ah_attr_to_av(struct wv_device *device, const struct ibv_ah_attr *path);

/* mr.c */

enum wv_cause verbs_init_pd(struct wv_pd *pd);
void verbs_destroy_pd(struct wv_pd *pd);
enum wv_cause verbs_register_region(struct wv_region *region);
void verbs_deregister_region(struct wv_region *region);
unsigned int verbs_access(uint32_t access);

/* Registers a part of the region's memory. Returns NULL and sets errno on failure. */
struct ibv_mr *verbs_register_part(const struct wv_region *region, void *start, size_t size,
				   unsigned int access);
bool verbs_region_takes_windows(const struct wv_region *region);

/* mw.c */

/* A wv_binding's `handle` points to this, if the binding uses a memory window of the device. */
struct verbs_window {
	struct ibv_mw *mw;
	SLIST_ENTRY(verbs_window) entry;
};

enum wv_cause verbs_open_window(struct wv_binding *binding);
void verbs_close_window(struct wv_binding *binding);
void verbs_free_spare_windows(struct verbs_pd *pd);

/* srq.c */

struct verbs_srq {
	struct wv_srq base;
	struct ibv_srq *srq;
	uint32_t capacity;
};

/* This bit marks a wr_id as pointing to a struct wv_shared_receive, not a struct wv_request. */
#define VERBS_SHARED_BIT UINT64_C(1)

enum wv_cause verbs_init_srq(struct wv_srq *base);
enum wv_cause verbs_grow_srq(struct wv_srq *base, uint32_t depth);
void verbs_destroy_srq(struct wv_srq *base);
void verbs_arm_srq(struct wv_srq *base);
enum wv_cause verbs_issue_shared(struct wv_shared_receive *receive);

/* cq.c */

#define VERBS_QP_BUCKETS 64

/* This is how late the library may learn of a failed result that the program does not poll. */
#define VERBS_FAILURE_POLL_MS 100

struct verbs_cq {
	struct wv_cq base;
	struct ibv_cq *cq;
	atomic_uint silent_extras; /* the sum of its QPs' silent_extras */
	struct verbs_recheck failure_recheck;

	/* The CQ's poll_lock covers the remaining fields. */
	bool watches_solicited; /* no solicited result can have passed unseen */
	/* This table holds the QPs with an SRQ whose receives complete here, by QP number. */
	LIST_HEAD(verbs_qp_bucket, verbs_qp) srq_qps[VERBS_QP_BUCKETS];
};

enum wv_cause verbs_init_cq(struct wv_cq *base, struct wv_affinity affinity);
enum wv_cause verbs_grow_cq(struct wv_cq *base, uint32_t depth);
void verbs_destroy_cq(struct wv_cq *base);
void verbs_poll_cq(struct wv_cq *base, struct wv_poll_ctx *poll_ctx);
void verbs_arm_cq(struct wv_cq *base);
void verbs_on_completion_event(struct wv_watch *watch);

/* Polls both CQs of the QP until they are empty, and hands the completions to the core. */
void verbs_collect(struct wv_qp *qp);

/* Adds a QP with an SRQ to its receive CQ's `srq_qps`, or removes it. */
void verbs_set_srq_qp(struct verbs_qp *qp, bool present);

/* post.c: these run with the QP locked. */

/*
 * The library's own zero-length Writes carry this rkey. It grants no access, and is not 0 only
 * because iWARP reserves 0.
 */
#define VERBS_EMPTY_WRITE_KEY 1

int verbs_post_send(struct verbs_qp *qp, struct ibv_send_wr *work);
bool verbs_issue_send(struct wv_qp *base, struct wv_request *request, const struct wv_sge *sges);
bool verbs_issue_receive(struct wv_qp *base, struct wv_request *request, const struct wv_sge *sges);

wv_post_fn verbs_post_send_fast;
wv_post_fn verbs_post_send_fast_with_quirks;
wv_post_fn verbs_post_receive_fast;

/* Builds a receive work request whose SGEs go in `list`, which must have room for WV_MAX_SGES. */
struct ibv_recv_wr verbs_make_receive(const struct verbs_device *device,
				      const struct wv_request *request, const struct wv_sge *sges,
				      struct ibv_sge *list);

/* siw.c: all but verbs_siw_init run with the QP locked. */

/* These bits mark the wr_id of an "extra": a work request that is signalled only for siw. */
#define VERBS_EXTRA_BIT UINT64_C(2)
#define VERBS_SILENT_BIT UINT64_C(4) /* the extra counts in silent_extras */

#define VERBS_EXTRAS_PER_CQ 256

void verbs_siw_init(struct verbs_qp *qp);

/* Returns how many Reads are outstanding on siw, and 0 on any other device. */
uint32_t verbs_siw_reads_under_way(const struct verbs_qp *qp);

/* Returns false if the request has to wait for earlier Reads. */
bool verbs_siw_admits(struct verbs_qp *qp, const struct wv_request *request);

/*
 * Signals the work request if siw needs that. Returns false if the request has to wait, because its
 * QP or CQ has too many extras outstanding.
 */
bool verbs_extras_add(struct verbs_qp *qp, const struct wv_request *request,
		      struct ibv_send_wr *work);
void verbs_extras_complete(struct wv_request *request, const struct ibv_wc *completion);
void verbs_extras_release(struct verbs_qp *qp, uint32_t count);

/* qp.c */

/*
 * Returns whether a fenced request may be posted. While a Read, an atomic or the marker is
 * outstanding it returns false, and schedules a retry. The QP must be locked.
 */
bool verbs_qp_admits_fence(struct verbs_qp *qp);

/* Returns max_send_wr for a send depth. A split Write takes two entries, and the marker one. */
static inline uint32_t verbs_send_slots(const struct verbs_device *device, uint32_t depth)
{
	return (device->splits_writes ? 2 * depth : depth) + 1;
}

struct verbs_qp {
	struct wv_qp base;
	struct ibv_qp *qp;
	uint32_t unsplit_sizes[OPCODE_WRITE + 1]; /* by opcode, most bytes per work request */
	LIST_ENTRY(verbs_qp) srq_qp_entry;
	LIST_HEAD(, verbs_attachment) groups; /* multicast groups; under the control lock */
	struct verbs_recheck retry_recheck;
	struct verbs_recheck failure_recheck;

	/* The QP's lock covers the remaining fields. */
	uint32_t silent_extras;	 /* extra CQEs of silent requests, yet to be polled */
	uint32_t trailing_reads; /* on siw, how many of the latest requests were Reads */
	uint32_t read_limit;
	struct rdma_cm_id *awaiting_ready; /* gets rdma_notify if data precedes RTU (CM-18) */
	bool holds_sends;		   /* sends wait for the first data or the grace timer */
	struct wv_request marker;	   /* an empty Write that confirms earlier silent sends */
	uint32_t marker_position;
	bool marker_posted;
	bool is_by_hand;	   /* connected without rdma_cm; the peer may forbid Writes */
	bool silent_tail_is_final; /* the marker was refused, so the device has flushed already */
	bool expects_failure;	   /* a request must fail, though the device will succeed */
	bool is_watched;	   /* failure_recheck is set */
};

static inline bool verbs_ends_in_silent_request(const struct verbs_qp *qp)
{
	const struct wv_queue *sends = &qp->base.sends;

	return sends->completed != sends->issued &&
	       (wv_queue_request(sends, sends->issued - 1)->flags & REQUEST_SILENT);
}

enum wv_cause verbs_init_qp(struct wv_qp *base);
void verbs_destroy_qp(struct wv_qp *base);
void verbs_flush_qp(struct wv_qp *base);

/* Sets `awaiting_ready`, or clears it if `id` is NULL. */
void verbs_qp_await_ready(struct verbs_qp *qp, struct rdma_cm_id *id);

/* Returns whether every posted send has finished. The caller repeats the call until it has. */
bool verbs_qp_drain_sends(struct verbs_qp *qp);

/* Waits for the requests that name the binding to finish, for at most FLUSH_PATIENCE_NS. */
void verbs_await_binding(const struct wv_binding *binding);

/* Completes a receive that the QP took from its SRQ. The QP must be locked. */
void verbs_qp_complete_shared(struct verbs_qp *qp, const struct ibv_wc *completion);

/*
 * Writes the leading completions straight into the poll's array, for as long as they are plain
 * successes of `queue` in posting order. Returns how many it has consumed.
 */
int verbs_qp_complete_run(struct wv_queue *queue, const struct ibv_wc *completions, int count);
void verbs_qp_complete(struct wv_request *request, const struct ibv_wc *completion);
void verbs_qp_note_first_data(struct verbs_qp *qp);
void verbs_qp_watch_sends(struct verbs_qp *qp);
void verbs_qp_begin_failure(struct verbs_qp *qp);

/* qp_state.c: these run under the control lock, except verbs_qp_release_sends. */

/*
 * Moves the QP to INIT, RTR or RTS with the attributes that rdma_cm gives for the id. `agreed`
 * supplies IRD and ORD, and may be NULL for INIT.
 */
enum wv_cause verbs_qp_advance(struct verbs_qp *qp, struct rdma_cm_id *id, enum ibv_qp_state state,
			       const struct wv_conn_param *agreed);
void verbs_qp_start(struct verbs_qp *qp);

/*
 * With `hold`, this replaces verbs_qp_start: sends stay in the core until the first data arrives,
 * or until a call without `hold`.
 */
void verbs_qp_hold_sends(struct verbs_qp *qp, bool hold);

/* Lets the sends go that verbs_qp_hold_sends has held back. The QP must be locked. */
void verbs_qp_release_sends(struct verbs_qp *qp);

enum wv_cause verbs_modify_qp(struct wv_qp *base, WV_QP_STATE from, const WV_QP_ATTRIBUTES *wanted,
			      uint32_t options);
enum wv_cause verbs_reset_qp(struct wv_qp *base);
enum wv_cause verbs_query_qp(struct wv_qp *base, WV_QP_ATTRIBUTES *attributes);

/* datagram.c */

extern const struct wv_datagram_ops verbs_datagram_ops;

void verbs_detach_all(struct verbs_qp *qp);
struct wv_destination verbs_export_destination(struct wv_device *device,
					       const struct rdma_ud_param *cm_param);

/* bind.c */

enum wv_cause verbs_bind_port(struct wv_device *device, const union wv_address *local,
			      struct wv_bound_port **out);
enum wv_cause verbs_open_datagram_port(struct wv_device *device, const union wv_address *local,
				       struct wv_bound_port **out);
enum wv_cause verbs_listen(struct wv_bound_port *base);
void verbs_unbind_port(struct wv_bound_port *base);

/* Lets ids that are opened with ID_SHARES_PORT bind this rdma_cm port too. */
void verbs_share_port(struct wv_bound_port *base);

/* cm.c */

/* Wraps the id of a connection request. Without memory it returns NULL, and leaves the id. */
struct wv_connection *verbs_take_request(struct verbs_device *device,
					 const struct rdma_cm_event *event);
enum wv_cause verbs_answer(struct wv_connection *base, const struct wv_destination *answer,
			   const struct wv_conn_param *param);
enum wv_cause verbs_connect(const struct wv_attempt *attempt, struct wv_connection **out);

static inline struct verbs_device *to_verbs_device(struct wv_device *device)
{
	return container_of(device, struct verbs_device, base);
}

static inline bool verbs_is_siw(const struct verbs_device *device)
{
	return device->is_iwarp && device->quirks.is_software;
}

static inline bool verbs_is_rxe(const struct verbs_device *device)
{
	return !device->is_iwarp && device->quirks.is_software;
}

/*
 * This and verbs_unblock_sigpipe go around any call in which siw may write to its socket. If the
 * peer has closed, the kernel sends the calling thread SIGPIPE, which would end the program.
 */
static inline bool verbs_block_sigpipe(const struct verbs_device *device)
{
	return unlikely(verbs_is_siw(device)) && sigpipe_block();
}

static inline void verbs_unblock_sigpipe(bool has_blocked_sigpipe)
{
	if (unlikely(has_blocked_sigpipe))
		sigpipe_drop();
}

/* probe.c */

void verbs_probe_ports(netdirect_port_visitor *visit, void *context);

static inline struct verbs_pd *to_verbs_pd(struct wv_pd *pd)
{
	return container_of(pd, struct verbs_pd, base);
}

static inline struct verbs_cq *to_verbs_cq(struct wv_cq *cq)
{
	return container_of(cq, struct verbs_cq, base);
}

static inline struct verbs_srq *to_verbs_srq(struct wv_srq *srq)
{
	return container_of(srq, struct verbs_srq, base);
}

static inline struct verbs_qp *to_verbs_qp(struct wv_qp *qp)
{
	return container_of(qp, struct verbs_qp, base);
}

#endif
