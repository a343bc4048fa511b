/*
 * What two processes share on an shm link: messages on a Unix socket, and a sealed memory file.
 * Both are in host byte order. A change needs a new SHM_VERSION, unless the older releases of that
 * version ignore it, and lose nothing by that. The version is part of a listener's name, so
 * releases that differ in it do not find each other here, and connect over tcp.
 */
#ifndef WV_SOFT_SHM_WIRE_H
#define WV_SOFT_SHM_WIRE_H

#include "wv/core/cm/connection.h"

#include <stdalign.h>
#include <stdatomic.h>

#define SHM_MAGIC UINT32_C(0x6d73646e)
#define SHM_VERSION 5

enum shm_message_type {
	SHM_REJECT = 1,
	SHM_REQUEST, /* carries the memory file */
	SHM_REPLY,
	SHM_READY,
	SHM_EXPORT, /* carries the exported range's file, if it has one */
	/*
	 * The types from here on are a bare header. A disconnect is answered by closing the socket.
	 */
	SHM_DISCONNECT,
	SHM_DOORBELL,
	SHM_QP_FAILED,
	SHM_EXPORT_REVOKED, /* an export has ended, so the importer can unmap it */
};

struct shm_header {
	uint32_t magic;
	uint16_t version;
	uint16_t type;
};

#define SHM_EXPORTS 16

/*
 * Describes a registered range that the peer may access without the ring. With a file, which holds
 * exactly that range, the export allows both Reads and Writes. Without a file it allows one of the
 * two, through the kernel.
 */
struct shm_export_info {
	uint32_t place;	 /* index into the exporter's `serials` */
	uint32_t serial; /* what serials[place] holds until the export is revoked */
	uint32_t key;
	uint16_t is_for_writes;
	uint16_t has_file;
	uint64_t start;
	uint64_t size;
};

struct shm_message {
	struct shm_header header;
	struct wv_conn_param param;
	/* Only SHM_REQUEST needs the two addresses. */
	union wv_address source;
	union wv_address destination;
	struct shm_export_info export;
};

#define SHM_SLOTS 256
#define SHM_SLOT_DATA 48
#define SHM_WRITE_DATA 32
#define SHM_MAX_READS 128
#define SHM_BULK_SIZE (UINT32_C(512) << 10)
#define SHM_FRAGMENT_SIZE (UINT32_C(32) << 10)
#define SHM_MAX_RENDEZVOUS 32
/*
 * The bulk area is the bulk ring, and after it a bounce buffer for each rendezvous fragment. The
 * bounce buffers are seldom touched.
 */
#define SHM_BULK_AREA_SIZE (SHM_BULK_SIZE + SHM_MAX_RENDEZVOUS * SHM_FRAGMENT_SIZE)
#define SHM_CACHE_LINE 64U
#define SHM_LARGEST_PAGE (64 << 10)

enum shm_slot_kind {
	SHM_SLOT_SEND,
	SHM_SLOT_WRITE,
	SHM_SLOT_READ,
	SHM_SLOT_RESPONSE,
	SHM_SLOT_SEND_IMM_OR_INV, /* with immediate data, or a key to invalidate */
	SHM_SLOT_COMPARE_SWAP,
	SHM_SLOT_FETCH_ADD,
};

enum shm_slot_flag {
	SHM_SLOT_KIND_MASK = 7,
	SHM_SLOT_SOLICITED = 1 << 3,
	SHM_SLOT_ALONE = 1 << 4, /* a hint: the sender had nothing else in flight */
	SHM_SLOT_IMMEDIATE = 1 << 5,
	SHM_SLOT_INVALIDATE = 1 << 6,
	SHM_SLOT_RENDEZVOUS = 1 << 7,	  /* its fragment is only at `source`, while this is set */
	SHM_SLOT_MAY_RENDEZVOUS = 1 << 8, /* a Read's response may be a rendezvous */
	SHM_SLOT_LOST = 1 << 9,		  /* its fragment's memory was gone before the bounce */
};

/* A slot is one cache line, so that a small message and the news of it travel together. */
struct shm_slot {
	alignas(SHM_CACHE_LINE) atomic_uint sequence; /* its position + 1, stored last */
	atomic_uint consumed;  /* slots that the sender has taken from the other direction */
	atomic_uint remaining; /* bytes of the message, from this slot on */
	atomic_uint flags;
	/* The slot holds the data if `remaining` fits, and otherwise says where its fragment is. */
	union {
		uint8_t data[SHM_SLOT_DATA];
		struct {
			atomic_uint offset;
			atomic_uint size;
			_Atomic uint64_t source; /* in the sender's process */
		} fragment;
		struct {
			_Atomic uint64_t operand;
			_Atomic uint64_t swap;
		} atomic;
		/* These name the request's target. Reads and atomics have no write_data. */
		struct {
			uint8_t write_data[SHM_WRITE_DATA];
			_Atomic uint64_t address;
			atomic_uint key;
			atomic_uint immediate;
		};
	};
};

/* A NAK says why a receiver has stopped at a message. */
enum shm_nak {
	SHM_NAK_NONE,
	SHM_NAK_NO_RECEIVE,
	SHM_NAK_TOO_LONG,
	SHM_NAK_OTHER,
	SHM_NAK_ACCESS,
	SHM_NAK_READ_REVOKED, /* concerns the Read being answered, not the next slot */
	SHM_NAK_MISALIGNED,
	SHM_NAK_LOST, /* see SHM_SLOT_LOST */
};

/* A side's notify level tells its peer which slots and acks need a doorbell. */
enum shm_notify_level {
	SHM_ARMED,
	SHM_ARMED_FOR_RMA, /* it polls for results, but may be waiting for a Write */
	SHM_DISARMED,
	SHM_NOTIFIED, /* its peer has set this, and sends it SHM_DOORBELL */
};

/* With this mode a receiver tells the sender whether to use rendezvous fragments. */
enum shm_rendezvous_mode {
	SHM_RENDEZVOUS_UNWANTED,
	SHM_RENDEZVOUS_WANTED,
	SHM_RENDEZVOUS_REFUSED, /* it cannot pull even the fragments already posted */
};

#define SHM_PULL_PARTS 48

struct shm_remote_iovec {
	_Atomic uint64_t start;
	_Atomic uint64_t size;
};

/*
 * A side hands this iovec list to the kernel: first one byte of its peer's guard page (see cma.c),
 * and then the parts. The owner of the memory disarms the list by clearing the guard's `start`.
 */
struct shm_remote_iov {
	struct shm_remote_iovec guard;
	struct shm_remote_iovec parts[SHM_PULL_PARTS];
};

/* The kind is the low bits of a copy's mark. The rest counts, to tell one copy from the next. */
enum shm_copy_kind {
	SHM_COPY_BY_MAPPING = 1,
	SHM_COPY_BY_KERNEL = 2,
};

#define SHM_COPY_STEP 4U

/*
 * Each side publishes its state here. The groups of fields are two cache lines apart, because
 * processors fetch lines in pairs.
 */
struct shm_status {
	/* Whoever raises this to SHM_NOTIFIED for the other side must send it SHM_DOORBELL. */
	alignas(2 * SHM_CACHE_LINE) atomic_uint notify_level;
	atomic_uint rendezvous_mode;
	/*
	 * Only the passive side's flag is used. That side sets it before its program hears of the
	 * request, and the active side before it tries tcp instead. Whoever comes second gives up.
	 */
	atomic_uint request_is_claimed;
	/* The lower half counts consumed slots, and the upper half is the next slot's NAK. */
	alignas(2 * SHM_CACHE_LINE) _Atomic uint64_t ack;

	/* These are the serials of this side's exports, by place. A revoked export has 0. */
	alignas(2 * SHM_CACHE_LINE) atomic_uint serials[SHM_EXPORTS];
	_Atomic uint64_t guard; /* the address of this side's guard page */

	/*
	 * To copy to or from its peer's memory, a side fills its list, sets a new mark here, and
	 * only then checks its permission. The owner withdraws the permission, and then reads the
	 * mark.
	 */
	alignas(2 * SHM_CACHE_LINE) atomic_uint copy;
};

enum shm_push_state {
	SHM_PUSH_NONE,
	SHM_PUSH_OPEN, /* the sender may take it, or the receiver take it back */
	SHM_PUSH_TAKEN,
	SHM_PUSH_DONE,
	SHM_PUSH_FAILED,
};

/* The receiver lists here the parts of rendezvous fragments that it asks the sender to push. */
struct shm_push {
	alignas(2 * SHM_CACHE_LINE) atomic_uint state;
	atomic_uint is_of_write; /* if so, the receiver may not be polling for the end */
	atomic_uint position;	 /* of the first slot that the parts belong to */
	atomic_uint count;
	_Atomic uint64_t sources[SHM_PULL_PARTS];
	struct shm_remote_iov destinations;
};

/* A receiver has permission to pull as long as its next slot has SHM_SLOT_RENDEZVOUS. */
struct shm_pull {
	alignas(2 * SHM_CACHE_LINE) struct shm_remote_iov sources;
	struct shm_push push;
};

enum shm_side {
	SHM_ACTIVE,
	SHM_PASSIVE
};

/*
 * This is the layout of the memory file. Rings are indexed by their sender. Pages become resident
 * as they are used.
 */
struct shm_segment {
	struct shm_status status[2];
	struct shm_slot slots[2][SHM_SLOTS];
	struct shm_pull pulls[2];	    /* indexed by the receiver */
	struct shm_remote_iov rma_lists[2]; /* indexed by the importer */
	uint8_t gap[SHM_LARGEST_PAGE -
		    2 * (sizeof(struct shm_status) + sizeof(struct shm_slot[SHM_SLOTS]) +
			 sizeof(struct shm_pull) + sizeof(struct shm_remote_iov))];
	uint8_t bulk[2][SHM_BULK_AREA_SIZE];
};

_Static_assert(sizeof(struct shm_slot) == SHM_CACHE_LINE, "a slot is one line");

#endif
