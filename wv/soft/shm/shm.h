/* The software device's link between processes of one user on one host. */
#ifndef WV_SOFT_SHM_SHM_H
#define WV_SOFT_SHM_SHM_H

#include "wv/soft/common/listen.h"
#include "wv/soft/common/soft.h"
#include "wv/soft/shm/protocol.h"
#include "wv/soft/shm/revocation.h"

#include <sys/un.h>

_Static_assert(SHM_MAX_READS >= SOFT_MAX_READS, "the link takes what the device offers");

/* ring.h: the data path, under the QP's lock. */

struct shm_export {
	bool is_active;
	struct key_export base;
	struct shm_range range;
	uint32_t key;
	bool is_for_writes;
	bool has_file;
};

struct shm_import {
	struct shm_export_info info; /* the serial is 0 while the place is free */
	uint8_t *mapping;	     /* NULL if it has no file */
};

#define SHM_CANDIDATES 16

/* A key that may be worth lending. */
struct shm_candidate {
	uint32_t key;
	uint32_t uses;
};

struct shm_rendezvous {
	const void *start;
	uint32_t size;
	uint32_t key;
	uint32_t position; /* of its slot */
};

/* How a peer's Read or atomic is answered. */
enum shm_answer {
	ANSWER_COPIED,
	ANSWER_MAY_RENDEZVOUS,
	ANSWER_ATOMIC, /* the range's `start` is the answer itself */
};

struct shm_link {
	struct soft_link base;
	struct shm_segment *segment;
	int socket;

	/*
	 * The compiler tests these with one wide load. If that took in a field that a post stores,
	 * it would wait for the slot's line, and a stream would move one message for each trip of a
	 * line.
	 */
	bool peer_gone;		   /* nothing more will be acknowledged */
	bool reads_may_rendezvous; /* one of own_reads has allowed that */
	bool disconnect_pending;   /* SHM_DISCONNECT follows the last send */

	struct shm_status *own_status;
	struct shm_status *peer_status;
	struct shm_slot *out_slots;
	struct shm_slot *in_slots;
	uint8_t *out_bulk;
	uint8_t *in_bulk;

	/* Free-running counts of slots */
	uint32_t sent;
	uint32_t acknowledged;
	uint32_t consumed;

	uint32_t request_offset; /* how much of the request being issued has been sent */
	uint32_t message_left;	 /* of the one that is filling a receive */
	uint32_t message_type;
	uint32_t idle_polls; /* in a row, that have waited for the peer in vain */
	uint64_t idle_since_ns;
	bool has_woken_peer; /* and nothing has moved since */
	/* The peer may have fallen below this without seeing the latest store. */
	enum shm_notify_level owed_doorbell;
	enum shm_fault fault; /* once there is one, nothing more is consumed */
	uint32_t own_reads;   /* that wait for their response; atomics count as Reads */
	uint32_t peer_reads;
	uint32_t oldest_peer_read;
	uint32_t rendezvous_count;
	bool has_results_left; /* of requests that are acknowledged */
	bool has_received;     /* a slot has come in since the last one went out */
	bool expects_answer;   /* which would bring the acknowledgement */
	bool requests_go_first;

	/* Free-running counts of bulk bytes, and the head as of each slot in flight */
	uint32_t bulk_head;
	uint32_t bulk_tail;
	uint32_t bulk_head_after[SHM_SLOTS];

	struct wv_sge peer_read_ranges[SHM_MAX_READS]; /* what is left of each */
	uint8_t answers[SHM_MAX_READS];		       /* enum shm_answer */

	/* Direct access */
	bool goes_direct;
	bool is_draining;   /* so that a stream can leave the ring */
	pid_t peer_process; /* 0 if the kernel may not be asked to copy */
	uint64_t peer_seen_ns;
	uint64_t guard;	    /* what this side has published */
	uint32_t copy_mark; /* of this side's latest copy, without its kind */
	struct shm_remote_iov *own_rma_list;
	struct shm_remote_iov *peer_rma_list;
	struct shm_revocation revocation;
	void (*free_link)(
		struct shm_link *link); /* under the control lock; set once it is closed */
	uint32_t last_serial;
	uint32_t export_count;
	uint32_t import_count;
	struct shm_candidate candidates[SHM_CANDIDATES];
	struct shm_export exports[SHM_EXPORTS];
	struct shm_import imports[SHM_EXPORTS];

	/* Deferred fragments */
	struct shm_pull *own_pull;
	struct shm_pull *peer_pull;
	enum shm_rendezvous_mode rendezvous_mode; /* what this side has said */
	uint32_t pushed_slots;	     /* the next ones, of which the peer is pushing a share */
	bool has_own_half;	     /* of those */
	struct shm_range push_range; /* where the peer may push; empty once it may not */
	bool push_is_of_write;
	uint32_t oldest_rendezvous;
	struct shm_rendezvous rendezvous[SHM_MAX_RENDEZVOUS];

	uint32_t trimmed_head;	  /* bulk_head when the bulk ring last gave its pages back */
	bool has_used_rendezvous; /* since then */
	struct wv_timer trim_timer;
	struct soft_qp *qp;
};

void shm_link_init(struct shm_link *link, struct shm_segment *segment, enum shm_side side);

/* This is the fast path for posting. It stays installed when the link has gone. */
wv_post_fn shm_post_fast;

/* lend.c and borrow.c: Reads and Writes that need nothing of the target. With the QP locked. */

/* Notes a request that the cache's key has allowed, and lends its range once that would pay. */
void shm_note_access(struct soft_qp *qp, const struct key_cache *cache, bool is_write);
void shm_revoke_exports_of_key(struct soft_qp *qp, uint32_t key);
void shm_revoke_exports(struct shm_link *link);

/* Ignores a loan that it cannot use. `file` may be -1. */
void shm_import_range(struct shm_link *link, const struct shm_export_info *info, int file);

/* Gives up the loans that have been recalled, or all. */
void shm_drop_imports(struct shm_link *link, bool all);

enum shm_direct_result {
	DIRECT_DONE,
	DIRECT_LATER,
	DIRECT_NOT /* it is for the ring, from request_offset on */
};

enum shm_direct_result shm_issue_direct(struct soft_qp *qp, const struct wv_request *request,
					const struct wv_sge *sges);

/* defer.c and pull.c: long messages that take one copy. With the QP locked. */

/* For the slot that is being filled. False if it has to wait for a room. */
bool shm_rendezvous_add(struct shm_link *link, const void *start, uint32_t size, uint32_t key);

/* Does what the peer asks about the deferred fragments. */
void shm_rendezvous_progress(struct shm_link *link);

/* These revoke the peer's access to all fragments; the second only if one has that key. */
void shm_bounce_all(struct shm_link *link);
void shm_bounce_key(struct shm_link *link, uint32_t key);

#define SHM_PULL_LATER (-1)

/*
 * Returns how many of the next slots have their data in place, all of which must be consumed at
 * once; or 0 if the next one has its data in the bulk ring.
 */
int32_t shm_pull(struct soft_qp *qp);

/* Revokes the share that the peer is pushing, if any. */
void shm_stop_push(struct shm_link *link);

/* kernel.c */

/* Under the control lock, before the link is attached. */
void shm_enable_kernel_copies(struct shm_link *link);

bool shm_can_reach_peer(struct shm_link *link);

/* The counts are without the guard. Returns how many bytes were copied. */
size_t shm_kernel_copy(struct shm_link *link, bool is_write, const struct iovec *local,
		       uint32_t local_count, const struct shm_remote_iov *remote,
		       uint32_t remote_count);

/* socket.c: names, messages and the memory file. Descriptors are tracked ones. */

/* Both return -1 and leave errno on failure. */
int shm_socket_open(void);
int shm_segment_create(void);

/*
 * Logs that a step of setting up shm for the address has failed with the errno, and returns the
 * cause. The line is only a warning if tcp can take over.
 */
enum wv_cause shm_setup_failed(const union wv_address *address, const char *step, int error);

socklen_t shm_socket_name(const union wv_address *address, struct sockaddr_un *name);
bool shm_socket_peer_is_trusted(int socket);

/* 0 if it cannot be seen from here. */
pid_t shm_socket_peer_process(int socket);

/* Sends a bare header. Any thread may. */
void shm_send_signal(int socket, enum shm_message_type type);

/* `file` may be -1. Fills in the header. Returns 0 or an errno. */
int shm_send_message(int socket, enum shm_message_type type, struct shm_message *message, int file);

enum shm_receive_result {
	SHM_GOT_NOTHING,
	SHM_GOT_MESSAGE,
	SHM_GOT_END
};

/* A malformed message counts as the end. *file is the caller's to close, or -1. */
enum shm_receive_result shm_receive_message(int socket, struct shm_message *message, int *file);

/* Refuses a file that could shrink under the mapping. Returns NULL and leaves errno on failure. */
void *shm_file_map(int file, size_t size);
void shm_segment_prepare(const struct shm_segment *segment);
void shm_segment_unmap(struct shm_segment *segment);

/* connection.c: the handshake, under the control lock. */

/*
 * A listener takes no more sockets while this many requests wait for its application, since each
 * holds a mapping, and a process can have only vm.max_map_count of those.
 */
#define SHM_MAX_WAITING 4096

/* Takes over an accepted socket. */
void shm_on_accept(struct soft_listener *listener, int socket);

/* To this host. If it fails, it has sent no request. */
enum wv_cause shm_connect(const struct wv_attempt *attempt, struct wv_connection **out);

#endif
