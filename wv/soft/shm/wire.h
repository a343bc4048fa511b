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
	SHM_EXPORT, /* carries the memory's file, if it has one */
	/* These are a bare header. The answer to a disconnect is to close the socket. */
	SHM_DISCONNECT,
	SHM_DOORBELL,
	SHM_QP_FAILED,
	SHM_EXPORT_REVOKED, /* a loan has ended, so its mapping can go */
};

struct shm_header {
	uint32_t magic;
	uint16_t version;
	uint16_t type;
};

#define SHM_EXPORTS 16

/*
 * Leave to use the range of a key directly. With a file, which holds exactly that range, it is for
 * reading and writing. Without one it is for one of them, through the kernel.
 */
struct shm_export_info {
	uint32_t place;	 /* among the lender's loans */
	uint32_t serial; /* which that place holds until the loan is recalled */
	uint32_t key;
	uint16_t is_for_writes;
	uint16_t has_file;
	uint64_t start;
	uint64_t size;
};

struct shm_message {
	struct shm_header header;
	struct wv_conn_param param;
	/* Of a request */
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
/* The bulk ring, and behind it a room for each deferred fragment, which is seldom touched. */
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
	SHM_SLOT_MAY_RENDEZVOUS = 1 << 8, /* of a Read: its response may be deferred */
	SHM_SLOT_LOST = 1 << 9, /* its fragment was deferred, and then its memory was gone */
};

/* One cache line, so that a small message and the news of it travel together. */
struct shm_slot {
	alignas(SHM_CACHE_LINE) atomic_uint sequence; /* its position + 1, stored last */
	atomic_uint consumed;  /* slots that the sender has taken from the other direction */
	atomic_uint remaining; /* bytes of the message, from this slot on */
	atomic_uint flags;
	/* The data if `remaining` fits; otherwise where its next fragment is. */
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
		/* What the rest of a request acts on. Reads and atomics have no data. */
		struct {
			uint8_t write_data[SHM_WRITE_DATA];
			_Atomic uint64_t address;
			atomic_uint key;
			atomic_uint immediate;
		};
	};
};

/* Why a receiver has stopped at a message. */
enum shm_fault {
	SHM_FAULT_NONE,
	SHM_FAULT_NO_RECEIVE,
	SHM_FAULT_TOO_LONG,
	SHM_FAULT_OTHER,
	SHM_FAULT_ACCESS,
	SHM_FAULT_READ_REVOKED, /* not of the next slot, but of the Read that is being answered */
	SHM_FAULT_MISALIGNED,
	SHM_FAULT_LOST, /* see SHM_SLOT_LOST */
};

enum shm_notify_level {
	SHM_ARMED,
	SHM_ARMED_FOR_RMA, /* it will find what gives it a result, but may be waiting for a Write */
	SHM_DISARMED,
	SHM_NOTIFIED, /* its peer has set this, and sends it SHM_DOORBELL */
};

/* What a receiver says of fragments that stay in the sender's memory. */
enum shm_rendezvous_mode {
	SHM_RENDEZVOUS_UNWANTED,
	SHM_RENDEZVOUS_WANTED,
	SHM_RENDEZVOUS_REFUSED, /* it cannot pull even those that are under way */
};

#define SHM_PULL_PARTS 48

struct shm_remote_iovec {
	_Atomic uint64_t start;
	_Atomic uint64_t size;
};

/*
 * What a side hands the kernel: first one byte of the other's guard page (see kernel.c), and then
 * the parts. The owner of the memory disarms the list by clearing the guard's `start`.
 */
struct shm_remote_iov {
	struct shm_remote_iovec guard;
	struct shm_remote_iovec parts[SHM_PULL_PARTS];
};

/* The low bits of a copy's mark. The rest is a count, which tells one copy from the next. */
enum shm_copy_kind {
	SHM_COPY_BY_MAPPING = 1,
	SHM_COPY_BY_KERNEL = 2,
};

#define SHM_COPY_STEP 4U

/* What one side says of itself. Two lines apart, because processors fetch lines in pairs. */
struct shm_status {
	/* Whoever raises this to SHM_NOTIFIED for the other side must send it SHM_DOORBELL. */
	alignas(2 * SHM_CACHE_LINE) atomic_uint notify_level;
	atomic_uint rendezvous_mode;
	/*
	 * Only the passive side's is used. That side sets it before its program hears of the
	 * request, and the active side before it tries tcp instead. Whoever comes second gives up.
	 */
	atomic_uint request_is_claimed;
	/* Slots consumed, and in the upper half the fault of the next one. */
	alignas(2 * SHM_CACHE_LINE) _Atomic uint64_t ack;

	/* Of each place among this side's loans; 0 once the loan is recalled. */
	alignas(2 * SHM_CACHE_LINE) atomic_uint serials[SHM_EXPORTS];
	_Atomic uint64_t guard; /* the address of its guard page */

	/*
	 * To copy to or from the other's memory, a side fills its list, sets a new mark here, and
	 * only then checks its permission. The owner withdraws that, and then reads the mark.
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

/* Parts of deferred fragments that the receiver invites their sender to push. */
struct shm_push {
	alignas(2 * SHM_CACHE_LINE) atomic_uint state;
	atomic_uint is_of_write; /* then the receiver may not be polling for the end */
	atomic_uint position;	 /* of the first of their slots */
	atomic_uint count;
	_Atomic uint64_t sources[SHM_PULL_PARTS];
	struct shm_remote_iov destinations;
};

/* A receiver's permission to pull is that its next slot is still deferred. */
struct shm_pull {
	alignas(2 * SHM_CACHE_LINE) struct shm_remote_iov sources;
	struct shm_push push;
};

enum shm_side {
	SHM_ACTIVE,
	SHM_PASSIVE
};

/* The memory file. Rings are indexed by their sender. Pages become resident as they are used. */
struct shm_segment {
	struct shm_status status[2];
	struct shm_slot slots[2][SHM_SLOTS];
	struct shm_pull pulls[2];	    /* by the receiver */
	struct shm_remote_iov rma_lists[2]; /* by the borrower */
	uint8_t gap[SHM_LARGEST_PAGE -
		    2 * (sizeof(struct shm_status) + sizeof(struct shm_slot[SHM_SLOTS]) +
			 sizeof(struct shm_pull) + sizeof(struct shm_remote_iov))];
	uint8_t bulk[2][SHM_BULK_AREA_SIZE];
};

_Static_assert(sizeof(struct shm_slot) == SHM_CACHE_LINE, "a slot is one line");

#endif
