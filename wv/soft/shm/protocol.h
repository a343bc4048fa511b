/* The choice of a message's protocol on shm, from its kind, its size and what the peer allows. */
#ifndef WV_SOFT_SHM_PROTOCOL_H
#define WV_SOFT_SHM_PROTOCOL_H

#include "wv/soft/shm/wire.h"

/*
 * From this size up, one copy by the kernel beats two through the ring when the cores are far
 * apart. A ping-pong of long messages is then five to ten times as fast.
 */
#define SHM_RENDEZVOUS_SIZE SHM_FRAGMENT_SIZE

/*
 * Above this size, a Read or a Write is a rendezvous in which both cores copy. Writes land in
 * order, so one core would copy a shorter one alone, and in a stream the ring is three times as
 * fast as that.
 */
#define SHM_MAX_SHORT_RMA (UINT32_C(128) << 10)

enum shm_protocol {
	SHM_INLINE,	/* in the slot's own cache line */
	SHM_EAGER,	/* copied into the bulk ring, and out again */
	SHM_RENDEZVOUS, /* left in place, for the receiver to pull through the kernel */
	SHM_KERNEL,	/* copied by its initiator through the kernel, with no slot */
	SHM_MAPPED,	/* copied by its initiator through a mapping, with no slot */
};

#define SHM_ALLOWS(protocol) (1U << (protocol))

static inline uint32_t shm_slot_capacity(enum shm_slot_kind kind)
{
	return kind == SHM_SLOT_SEND || kind == SHM_SLOT_RESPONSE ? SHM_SLOT_DATA : SHM_WRITE_DATA;
}

/*
 * `allowed` is a mask of SHM_ALLOWS bits; SHM_INLINE and SHM_EAGER are always allowed. For a Read,
 * the result says how its data comes back.
 */
static hot_inline enum shm_protocol shm_select_protocol(enum shm_slot_kind kind, uint32_t size,
							uint32_t allowed)
{
	const bool is_rma = size && (kind == SHM_SLOT_WRITE || kind == SHM_SLOT_READ);

	if (is_rma && (allowed & SHM_ALLOWS(SHM_MAPPED)))
		return SHM_MAPPED;
	if (is_rma && (allowed & SHM_ALLOWS(SHM_KERNEL)) && size <= SHM_MAX_SHORT_RMA)
		return SHM_KERNEL;
	if (size <= shm_slot_capacity(kind == SHM_SLOT_READ ? SHM_SLOT_RESPONSE : kind))
		return SHM_INLINE;
	if (kind == SHM_SLOT_WRITE && size <= SHM_MAX_SHORT_RMA)
		return SHM_EAGER;
	if ((allowed & SHM_ALLOWS(SHM_RENDEZVOUS)) && size >= SHM_RENDEZVOUS_SIZE)
		return SHM_RENDEZVOUS;
	return SHM_EAGER;
}

#endif
