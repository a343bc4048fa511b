/* How a message travels on shm, at each border between two ways. */
#include "wv/soft/shm/protocol.h"
#include "support/test.h"

#define KIB 1024
#define PULL SHM_ALLOWS(SHM_RENDEZVOUS)
#define CMA (PULL | SHM_ALLOWS(SHM_KERNEL))
#define MAP (CMA | SHM_ALLOWS(SHM_MAPPED))

static const struct {
	enum shm_slot_kind kind;
	uint32_t size;
	uint32_t allowed;
	enum shm_protocol protocol;
} cases[] = {
	{ SHM_SLOT_SEND, 48, MAP, SHM_INLINE },
	{ SHM_SLOT_SEND, 49, MAP, SHM_EAGER },
	{ SHM_SLOT_SEND, 32 * KIB - 1, MAP, SHM_EAGER },
	{ SHM_SLOT_SEND, 32 * KIB, MAP, SHM_RENDEZVOUS },
	{ SHM_SLOT_SEND, UINT32_MAX, 0, SHM_EAGER },
	{ SHM_SLOT_WRITE, 0, MAP, SHM_INLINE },
	{ SHM_SLOT_WRITE, 32, PULL, SHM_INLINE },
	{ SHM_SLOT_WRITE, 33, PULL, SHM_EAGER },
	{ SHM_SLOT_WRITE, 128 * KIB, PULL, SHM_EAGER },
	{ SHM_SLOT_WRITE, 1, CMA, SHM_KERNEL },
	{ SHM_SLOT_WRITE, 128 * KIB, CMA, SHM_KERNEL },
	{ SHM_SLOT_WRITE, 128 * KIB + 1, CMA, SHM_RENDEZVOUS },
	{ SHM_SLOT_WRITE, UINT32_MAX, MAP, SHM_MAPPED },
	{ SHM_SLOT_READ, 48, PULL, SHM_INLINE },
	{ SHM_SLOT_READ, 32 * KIB, PULL, SHM_RENDEZVOUS },
	{ SHM_SLOT_READ, 32 * KIB, CMA, SHM_KERNEL },
	{ SHM_SLOT_READ, 1, MAP, SHM_MAPPED },
};

TEST(kind_size_and_permission_decide_how_a_message_travels, "", NULL, .runs = COUNT_OF(cases))
{
	ck_assert_int_eq(shm_select_protocol(cases[run].kind, cases[run].size, cases[run].allowed),
			 cases[run].protocol);
}
