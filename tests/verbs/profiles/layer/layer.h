/*
 * A preloaded library that makes Soft-RoCE or siw answer as the card of CARD_PROFILE would. Every
 * call goes on to the real libibverbs or librdmacm. Since a program now takes the device for a
 * card, the layer also has to make up for the faults of the driver beneath.
 */
#ifndef TESTS_PROFILES_LAYER_LAYER_H
#define TESTS_PROFILES_LAYER_LAYER_H

#include "verbs/profiles/profile.h"

#include <errno.h>
#include <rdma/rdma_cma.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#define EXPORTED __attribute__((visibility("default")))
#define MOST_SGES 32

/* layer.c */

extern const struct profile *profile;
EXPORTED extern struct profile_counts profile_counts;

/* The function that the layer's own of that name hides. */
void *find_real(void **cache, const char *name);
#define REAL(function) \
	(__extension__({ \
		static void *cache; \
		(__typeof__(&(function)))find_real(&cache, #function); \
	}))

/* One lock covers the layer. It is held until the end of the block, and holds cancellation off. */
int layer_lock(void);
void layer_unlock(const int *cancel_state);
#define LOCKED const int cancel_state __attribute__((cleanup(layer_unlock), unused)) = layer_lock()

/* Gives the lock up for a moment. */
void layer_yield(void);

/* siw raises SIGPIPE in the thread that writes to a closed peer. This drops it, likewise. */
bool block_sigpipe(void);
void drop_sigpipe(const bool *was_blocked);
#define WITHOUT_SIGPIPE \
	const bool was_blocked __attribute__((cleanup(drop_sigpipe), unused)) = block_sigpipe()

/* Whether CARD_TROUBLE has that value now. */
bool has_trouble(const char *name);

/* Counts against RLIMIT_MEMLOCK, even for root. */
bool pin(uint64_t bytes);
void unpin(uint64_t bytes);

uint64_t power_of_two_from(uint64_t least);

static inline void *refuse(int error)
{
	errno = error;
	return NULL;
}

/* The layer's record of an object of libibverbs. */
void remember(const void *object, void *record);
void *recall(const void *object);
void *forget(const void *object);

/* A descriptor that is readable when the real one is, or when its timer expires. */
struct doorbell {
	int descriptor;
	int real;
	int timer;
};

bool doorbell_open(struct doorbell *doorbell, int real);
void doorbell_close(const struct doorbell *doorbell);
void doorbell_set(const struct doorbell *doorbell, long nanoseconds);

/* Waits for it, and returns false with EAGAIN if the program has made it non-blocking. */
bool doorbell_await(const struct doorbell *doorbell);

/* device.c */

struct card {
	struct ibv_context *context;
	struct ibv_context_ops real;
	int (*query_port)(struct ibv_context *, uint8_t, struct ibv_port_attr *, size_t);
	bool is_iwarp;
	struct doorbell doorbell;
	STAILQ_HEAD(, async_event) events;
	LIST_HEAD(, qp) qps;
	LIST_HEAD(, window) windows;
	void *regions; /* a tree of tsearch */
};

/* The program watches the doorbell, but libibverbs needs the kernel's own descriptor there. */
struct card *restore_async_fd(struct ibv_context *context);
void replace_async_fd(struct card *const *card);
#define WITH_REAL_ASYNC_FD(context) \
	struct card *const restored __attribute__((cleanup(replace_async_fd), unused)) = \
		restore_async_fd(context)

void raise_async_event(struct card *card, struct ibv_async_event event);

/* Before a CQ or a QP goes: drops its events, and waits for those that the program holds. */
void settle_async_events(struct card *card, const void *object, const uint32_t *unacknowledged);

/* memory.c */

struct ibv_mw *allocate_window(struct ibv_pd *pd, enum ibv_mw_type type);
int free_window(struct ibv_mw *mw);

/* Returns 0 or an errno, and may change the work request. */
int prepare_window_request(struct ibv_qp *qp, struct ibv_send_wr *work);

bool are_keys_good(const struct ibv_pd *pd, const struct ibv_sge *sges, int count,
		   unsigned int access);

/* cq.c */

struct cq {
	struct ibv_cq *real;
	struct channel *channel;
	LIST_ENTRY(cq) entry;
	STAILQ_HEAD(, request) completed;
	uint32_t count;
	uint32_t entries;
	enum {
		UNARMED,
		ARMED_FOR_SOLICITED,
		ARMED_FOR_ALL
	} arming;
	bool has_event;
	bool has_overflowed;
	uint32_t unacknowledged;
};

/* A work request, from its post until its completion is polled. */
struct request {
	STAILQ_ENTRY(request) entry;
	LIST_ENTRY(request) owner_entry; /* of a receive that the driver has */
	struct qp *qp;
	bool is_receive;
	bool is_signalled;
	bool is_split;	/* the program itself posts the last byte apart */
	uint32_t parts; /* that the driver has yet to complete */
	uint32_t position;
	struct ibv_wc completion;
	struct ibv_send_wr work;
	struct ibv_sge sges[MOST_SGES];
	uint8_t inline_data[];
};

LIST_HEAD(receives, request);

int poll_cq(struct ibv_cq *real, int most, struct ibv_wc *completions);
int arm_cq(struct ibv_cq *real, int solicited_only);

/* Takes what the driver has completed, and issues what may then follow. */
void cq_collect(struct cq *cq);
void cq_add(struct cq *cq, struct request *request);
void cq_purge(struct cq *cq, const struct qp *qp);
void cq_collect_soon(const struct cq *cq);

/* qp.c */

struct qp {
	struct ibv_qp *real;
	struct card *card;
	LIST_ENTRY(qp) entry;
	LIST_ENTRY(qp) process_entry;
	uint32_t number;
	struct cq *send_cq;
	struct cq *receive_cq;
	struct ibv_qp_cap attr;
	uint64_t pinned;
	bool signals_all;
	bool scatters_to_cqe;
	bool has_failed;
	bool is_flushed_by_program;
	bool is_dropping; /* it is being reset or destroyed, and `real` may be gone */
	uint32_t unacknowledged;
	struct receives receives;

	STAILQ_HEAD(, request) held;
	STAILQ_HEAD(, request) issued;
	uint32_t issued_count;
	uint32_t reads_issued;
	uint32_t read_limit; /* on siw; 0 until the driver has been asked */
	uint32_t posted;
	uint32_t reclaimed; /* only a polled completion frees places of the send queue */
	bool sends_are_flushed;
	uint64_t held_until_ns;
	uint64_t wakeup_due_ns; /* on siw; 0 until the first request is issued */
	bool skips_wakeup;	/* the QP is passive, has had a message, or has woken its peer */
};

int post_receive(struct ibv_qp *real, struct ibv_recv_wr *work, struct ibv_recv_wr **refused);
int post_shared_receive(struct ibv_srq *real, struct ibv_recv_wr *work,
			struct ibv_recv_wr **refused);
void complete_receive(struct card *card, struct request *request, const struct ibv_wc *completion);
void qp_note_failure(struct qp *qp);
struct qp *qp_on_device(const struct ibv_device *device, uint32_t number);

/* send.c */

int post_send(struct ibv_qp *real, struct ibv_send_wr *work, struct ibv_send_wr **refused);
void issue_sends(struct qp *qp);
void complete_send(struct request *request, const struct ibv_wc *completion);
void hold_first_sends(struct qp *qp);

/* Posts one empty Write with a wr_id of 0, for which the driver's queue has a spare entry. */
void wake_peer_if_due(struct qp *qp);

/* The driver gets no more than this many requests of a QP at a time, each in up to two parts. */
#define MOST_ISSUED 64

#endif
