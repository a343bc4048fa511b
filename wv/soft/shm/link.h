/* The state of an shm link's data path (see ring.h), which the QP's lock protects. */
#ifndef WV_SOFT_SHM_LINK_H
#define WV_SOFT_SHM_LINK_H

#include "wv/soft/shm/protocol.h"
#include "wv/soft/shm/revocation.h"

_Static_assert(SHM_MAX_READS >= SOFT_MAX_READS, "the link takes what the device offers");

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
	enum shm_nak nak;   /* once there is one, nothing more is consumed */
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
	bool awaits_empty_ring; /* requests wait for the ring to empty, to go direct */
	pid_t peer_process;	/* 0 if the kernel may not be asked to copy */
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

#endif
