/* The software device's link between processes of one user on one host. */
#ifndef WV_SOFT_SHM_SHM_H
#define WV_SOFT_SHM_SHM_H

#include "wv/soft/common/listen.h"
#include "wv/soft/common/soft.h"
#include "wv/soft/shm/protocol.h"
#include "wv/soft/shm/revocation.h"

#include <sys/un.h>

_Static_assert(SHM_MAX_READS >= SOFT_MAX_READS, "the link takes what the device offers");

/* The state of the data path (see ring.h), which the QP's lock protects. */

struct shm_export {
	bool is_active;
	struct key_export base;
	struct shm_range range;
	uint32_t key;
	bool is_for_writes;
	bool has_file;
};

struct shm_import {
	struct shm_export_info info; /* its serial is 0 while this entry is free */
	uint8_t *mapping;	     /* NULL if the export has no file */
};

#define SHM_CANDIDATES 16

/* A candidate counts the peer's uses of a key, to find out whether it is worth exporting. */
struct shm_candidate {
	uint32_t key;
	uint32_t uses;
};

/* The sender keeps this record of each rendezvous fragment that the peer may still pull. */
struct shm_rendezvous {
	const void *start;
	uint32_t size;
	uint32_t key;
	uint32_t position; /* of its slot */
};

/* This says how a Read or an atomic of the peer's is answered. */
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
	 * The compiler tests these three flags with one wide load. If that load covered a field
	 * that a post stores, it would wait for the slot's cache line, and a stream would move only
	 * one message for each trip of a line between the cores.
	 */
	bool peer_gone;		   /* nothing more will be acknowledged */
	bool reads_may_rendezvous; /* one of own_reads has SHM_SLOT_MAY_RENDEZVOUS */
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
	uint32_t message_left;	 /* bytes to come of the message that fills a receive */
	uint32_t message_type;
	uint32_t idle_polls; /* consecutive polls that waited for the peer in vain */
	uint64_t idle_since_ns;
	bool has_woken_peer; /* an absent peer got a doorbell, and nothing has moved since */
	/* The peer's notify level may have fallen below this before it saw the latest store. */
	enum shm_notify_level owed_doorbell;
	enum shm_nak fault; /* once there is one, nothing more is consumed */
	uint32_t own_reads; /* Reads and atomics that await their response */
	uint32_t peer_reads;
	uint32_t oldest_peer_read;
	uint32_t rendezvous_count;
	bool has_results_left; /* acknowledged requests may have yet to complete */
	bool has_received;     /* a slot has come in since the last one went out */
	bool expects_answer;   /* a message from the peer is likely to bring the ack */
	bool requests_go_first;

	/* Free-running counts of bulk ring bytes, and bulk_head after each slot in flight */
	uint32_t bulk_head;
	uint32_t bulk_tail;
	uint32_t bulk_head_after[SHM_SLOTS];

	struct wv_sge peer_read_ranges[SHM_MAX_READS]; /* the part yet to be sent */
	uint8_t answers[SHM_MAX_READS];		       /* enum shm_answer */

	/* Direct access */
	bool goes_direct;
	bool is_draining;   /* requests wait for the ring to empty, to go direct */
	pid_t peer_process; /* 0 if the kernel may not be asked to copy */
	uint64_t peer_seen_ns;
	uint64_t guard;	    /* the address of this side's guard page */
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

	/* Rendezvous fragments */
	struct shm_pull *own_pull;
	struct shm_pull *peer_pull;
	enum shm_rendezvous_mode rendezvous_mode; /* as published in own_status */
	uint32_t pushed_slots;	     /* incoming slots whose data the peer helps to copy */
	bool has_own_half;	     /* this side has pulled its half of pushed_slots */
	struct shm_range push_range; /* where the peer may push; empty once it may not */
	bool push_is_of_write;
	uint32_t oldest_rendezvous;
	struct shm_rendezvous rendezvous[SHM_MAX_RENDEZVOUS];

	uint32_t trimmed_head;	  /* bulk_head when the bulk ring last gave its pages back */
	bool has_used_rendezvous; /* since the last trim */
	struct wv_timer trim_timer;
	struct soft_qp *qp;
};

void shm_link_init(struct shm_link *link, struct shm_segment *segment, enum shm_side side);

/* This is the fast path for posting. It stays installed when the link has gone. */
wv_post_fn shm_post_fast;

/*
 * export.c and import.c: Reads and Writes that need no help from the target. The caller holds the
 * QP's lock.
 */

/* Counts a request that the cached key has allowed, and exports its range once that would pay. */
void shm_note_access(struct soft_qp *qp, const struct key_cache *cache, bool is_write);
void shm_revoke_exports_of_key(struct soft_qp *qp, uint32_t key);
void shm_revoke_exports(struct shm_link *link);

/* Imports a range that the peer has exported, or ignores it if it is unusable. `file` may be -1. */
void shm_import_range(struct shm_link *link, const struct shm_export_info *info, int file);

/* Drops the imports that the peer has revoked, or every import if `all` is set. */
void shm_drop_imports(struct shm_link *link, bool all);

enum shm_direct_result {
	DIRECT_DONE,
	DIRECT_LATER,
	DIRECT_USE_RING /* the request takes the ring, from request_offset on */
};

enum shm_direct_result shm_issue_direct(struct soft_qp *qp, const struct wv_request *request,
					const struct wv_sge *sges);

/*
 * rendezvous_tx.c and rendezvous_rx.c: long messages that take one copy. The caller holds the QP's
 * lock.
 */

/*
 * Makes the slot that is being filled a rendezvous fragment. Returns false if the fragment must
 * wait for a free bounce buffer.
 */
bool shm_rendezvous_add(struct shm_link *link, const void *start, uint32_t size, uint32_t key);

/* Pushes the parts that the receiver asks for, or bounces all fragments if it cannot pull. */
void shm_rendezvous_progress(struct shm_link *link);

/*
 * These bounce all rendezvous fragments, and revoke the peer's access to their memory.
 * shm_bounce_key does so only if one of them has that key.
 */
void shm_bounce_all(struct shm_link *link);
void shm_bounce_key(struct shm_link *link, uint32_t key);

#define SHM_PULL_LATER (-1)

/*
 * Pulls the data of the next incoming slots. Returns how many slots have their data in place, all
 * of which must be consumed at once; 0 if the next slot has its data in the bulk area; or
 * SHM_PULL_LATER if that slot must wait for the sender.
 */
int32_t shm_pull(struct soft_qp *qp);

/* Revokes the peer's access to the memory that it is pushing into, if a push is under way. */
void shm_stop_push(struct shm_link *link);

/* cma.c: copies by process_vm_readv and process_vm_writev. */

/* The caller holds the control lock, and has not yet attached the link. */
void shm_enable_kernel_copies(struct shm_link *link);

bool shm_can_reach_peer(struct shm_link *link);

/* Returns how many bytes were copied. Neither that nor the two counts include the guard. */
size_t shm_kernel_copy(struct shm_link *link, bool is_write, const struct iovec *local,
		       uint32_t local_count, const struct shm_remote_iov *remote,
		       uint32_t remote_count);

/* socket.c: names, messages and the memory file. Descriptors are tracked by wv_fd_adopt. */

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

/* Returns the peer's process ID, or 0 if it is not visible in this PID namespace. */
pid_t shm_socket_peer_process(int socket);

/* Sends a message that is only a header. Any thread may call this. */
void shm_send_header(int socket, enum shm_message_type type);

/*
 * Fills in the message's header and sends it, with `file` unless that is -1. Returns 0 or an errno.
 */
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

/* cm.c: the handshake. The caller holds the control lock. */

/*
 * A listener takes no more sockets while this many requests wait for its application, since each
 * holds a mapping, and a process can have only vm.max_map_count of those.
 */
#define SHM_MAX_WAITING 4096

/* Takes over an accepted socket. */
void shm_on_accept(struct soft_listener *listener, int socket);

/* Connects to a listener on this host. If this fails, no request has been sent. */
enum wv_cause shm_connect(const struct wv_attempt *attempt, struct wv_connection **out);

#endif
