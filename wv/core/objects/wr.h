/* Work requests: as the program posts them, and as a queue keeps them. */
#ifndef WV_CORE_OBJECTS_WR_H
#define WV_CORE_OBJECTS_WR_H

#include "compat/util/base.h"

struct wv_binding;
struct wv_queue;

/* The opcodes that ND v2 has are numbered as they are there. */
enum wv_opcode {
	OPCODE_RECEIVE,
	OPCODE_SEND,
	OPCODE_BIND,
	OPCODE_INVALIDATE,
	OPCODE_READ,
	OPCODE_WRITE,
	OPCODE_COMPARE_SWAP,
	OPCODE_FETCH_ADD,
	OPCODE_DATAGRAM,
};

#define OPCODE_COUNT (OPCODE_DATAGRAM + 1)

enum wv_request_flag {
	REQUEST_SILENT = 1 << 0,
	REQUEST_FENCE = 1 << 1,
	REQUEST_SOLICIT = 1 << 2,
	REQUEST_IMMEDIATE = 1 << 3, /* a Send, Write or datagram with immediate data */
	REQUEST_NOT_BOUND = 1 << 4, /* an Invalidate that must fail, in order (DT-42) */
	REQUEST_INLINE = 1 << 5,
	REQUEST_INVALIDATE = 1 << 6, /* a Send that invalidates the peer's window remote.key */
};

#define REQUEST_IMM_OR_INV (REQUEST_IMMEDIATE | REQUEST_INVALIDATE)
#define WV_ATOMIC_SIZE 8

/* An SGE has the layout of the APIs' own, so that a list needs no conversion. */
struct __attribute__((may_alias)) wv_sge {
	void *start;
	uint32_t size;
	uint32_t key;
};

/* An operand holds the further arguments of any request but a receive or a plain Send. */
union wv_operand {
	struct {
		uint32_t immediate; /* in network order */
		uint32_t key;
		uint64_t address;
		uint64_t operand; /* what an atomic compares with, or adds */
		uint64_t swap;
	} remote;
	struct {
		uint32_t immediate;
		uint32_t qkey;
		uint32_t qp_number;
		void *ah; /* the address handle */
	} datagram;
	struct wv_binding *binding; /* NULL if the device has nothing to do */
};

/* This describes a request as the caller posts it. */
struct wv_work {
	void *context;
	const struct wv_sge *sges;
	uint32_t sge_count;
	uint8_t opcode;
	uint8_t flags;
	union wv_operand operand;
};

/* This is what the queue's ring keeps of a posted request. */
struct wv_request {
	void *context;
	uint32_t size;
	uint8_t flags;
	uint8_t opcode;
	uint8_t sge_count;
	union { /* for the transport's own use */
		struct wv_queue *queue;
		uint32_t tag;
	};
};

/* Copies field by field, since a wide load of what the caller has just stored would stall. */
static hot_inline void wv_sges_copy(struct wv_sge *to, const struct wv_sge *from, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		const volatile struct wv_sge *sge = &from[i];

		to[i] = (struct wv_sge){ sge->start, sge->size, sge->key };
	}
}

static inline bool wv_opcode_is_for_window(uint8_t opcode)
{
	return opcode == OPCODE_BIND || opcode == OPCODE_INVALIDATE;
}

static inline bool wv_opcode_is_atomic(uint8_t opcode)
{
	return opcode == OPCODE_COMPARE_SWAP || opcode == OPCODE_FETCH_ADD;
}

/* Returns whether the peer answers such a request with data. */
static inline bool wv_opcode_has_response(uint8_t opcode)
{
	return opcode == OPCODE_READ || wv_opcode_is_atomic(opcode);
}

#endif
