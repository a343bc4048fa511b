/* A peer that scribbles on the shared file, between the victim's own posts and polls. */
#include "fuzz.h"
#include "support/shm_peer.h"

#include <sys/mman.h>

enum step {
	NEXT_SLOT, /* its bytes follow, but for the sequence */
	SCRIBBLE,  /* an offset and eight bytes follow: in a status or a slot */
	RECEIPT,
	POST, /* a type and a size follow */
	POLL,
	SIGNAL,
	SHARE, /* an offset into the victim's buffer, a size and a count follow */
	STEPS
};

/* The peer's own memory. */
static uint8_t own[VICTIM_SIZE];

static void add_slot(uint32_t flags, uint32_t size, uint32_t consumed, uint32_t key)
{
	struct shm_slot slot = { .consumed = consumed, .remaining = size, .flags = flags };

	slot.fragment.size = MIN(size, SHM_FRAGMENT_SIZE);
	slot.fragment.source = (uintptr_t)own;
	slot.address = (uintptr_t)victim_site.buffer;
	slot.key = key;
	seed_add(&(uint8_t){ NEXT_SLOT }, 1);
	seed_add(&slot, sizeof(slot));
}

void prepare(void)
{
	static const uint8_t posts[] = { POST, Nd2RequestTypeRead,	 100, 0,
					 POST, Nd2RequestTypeWrite,	 0,   200,
					 POST, Nd2RequestTypeInvalidate, 8,   0,
					 POLL };
	static const uint8_t deferring[] = {
		POST, Nd2RequestTypeSend, 0, 200, SHARE, 0, 100, 0, 100, 1, POLL
	};
	static const uint8_t ending[] = { POLL,	  RECEIPT,	  3,	    0, 0,
					  0,	  SHM_NAK_ACCESS, 0,	    0, 0,
					  SIGNAL, SHM_DOORBELL,	  SCRIBBLE, 0, 0 };

	victim_prepare("shm");
	for (uint32_t kind = SHM_SLOT_SEND; kind <= SHM_SLOT_FETCH_ADD; kind++) {
		for (uint32_t size = 8; size <= 100; size += 92) {
			seed_begin(POLL);
			seed_add(posts, sizeof(posts));
			add_slot(kind, size, 1, REGION_MARK);
			add_slot(kind | SHM_SLOT_INVALIDATE, 8, 1, WINDOW_MARK);
			add_slot(kind | SHM_SLOT_IMMEDIATE, 8, 1, REGION_MARK);
			seed_add(ending, sizeof(ending));
		}

		seed_begin(POLL);
		seed_add(deferring, sizeof(deferring));
		add_slot(kind | SHM_SLOT_RENDEZVOUS, 100, 0, REGION_MARK);
		add_slot(kind | SHM_SLOT_RENDEZVOUS | SHM_SLOT_MAY_RENDEZVOUS, SHM_FRAGMENT_SIZE, 0,
			 REGION_MARK);
		seed_add(ending, sizeof(ending));
	}
}

static void fill_slot(struct shm_segment *segment, uint32_t position, struct input *input)
{
	struct shm_slot *slot = &segment->slots[SHM_ACTIVE][position % SHM_SLOTS];
	uint8_t bytes[sizeof(*slot)];

	take_bytes(input, bytes, sizeof(bytes));
	victim_fill_in_keys(bytes, sizeof(bytes), false);
	memcpy((uint8_t *)slot + sizeof(slot->sequence), bytes + sizeof(slot->sequence),
	       sizeof(bytes) - sizeof(slot->sequence));
	slot->sequence = position + 1;
}

static uint16_t take_short(struct input *input)
{
	uint16_t value;

	take_bytes(input, &value, sizeof(value));
	return value;
}

static void offer_share(struct shm_push *share, struct input *input)
{
	share->sources[0] = (uintptr_t)victim_site.buffer + take_short(input);
	share->destinations.guard.start = shm_peer_guard();
	share->destinations.guard.size = 1;
	share->destinations.parts[0].start = (uintptr_t)own;
	share->destinations.parts[0].size = take_short(input);
	share->count = take_byte(input);
	share->state = SHM_PUSH_OPEN;
}

static void take_step(enum step step, int fd, struct shm_segment *segment, struct input *input)
{
	if (step == SCRIBBLE) {
		/* Not on a share: the victim would write where that says, in this very process. */
		const size_t offset = take_short(input) %
				      (offsetof(struct shm_segment, pulls) - sizeof(uint64_t));

		take_bytes(input, (uint8_t *)segment + offset, sizeof(uint64_t));
	} else if (step == SHARE) {
		offer_share(&segment->pulls[SHM_ACTIVE].push, input);
	} else if (step == RECEIPT) {
		take_bytes(input, &segment->status[SHM_ACTIVE].ack, sizeof(uint64_t));
	} else if (step == POST) {
		const ND2_REQUEST_TYPE type = take_byte(input) % (Nd2RequestTypeWrite + 1);

		victim_post(type, take_short(input));
	} else if (step == SIGNAL) {
		const struct shm_header header = { SHM_MAGIC, SHM_VERSION, take_byte(input) };

		send_some(fd, &header, sizeof(header));
	} else {
		victim_poll();
	}
}

void try_input(struct input input)
{
	const int fd = shm_peer_connect(&victim_address);
	uint32_t position = 0;

	victim_await_client();

	struct shm_segment *segment = shm_peer_request(fd);
	REQUIRE(victim_accept(fd));
	segment->status[SHM_ACTIVE].guard = shm_peer_guard();
	segment->status[SHM_ACTIVE].rendezvous_mode = SHM_RENDEZVOUS_WANTED;
	shm_peer_complete(fd);
	REQUIRE(victim_is_connected());
	while (input.size) {
		const enum step step = take_byte(&input) % STEPS;

		if (step == NEXT_SLOT)
			fill_slot(segment, position++, &input);
		else
			take_step(step, fd, segment, &input);
	}
	victim_finish(fd);
	munmap(segment, sizeof(*segment));
}
