/* MPA's request or reply, and the first frames behind it. The first byte picks the role. */
#include "wv/soft/tcp/mpa.h"
#include "fuzz.h"
#include "wv/soft/tcp/frame.h"

static union address own_address;
static int port;

static void add_seed(enum mpa_kind kind, uint32_t ready, enum frame_opcode first)
{
	const struct mpa_frame offer = { .revision = ready ? 2 : 1,
					 .wants_crc = ready == MPA_READY_SEND,
					 .is_enhanced = ready,
					 .peer_to_peer = ready,
					 .ready = ready,
					 .inbound_reads = 4,
					 .outbound_reads = 4,
					 .data = (const uint8_t *)"hello",
					 .data_size = 5 };
	const struct frame frame = { .opcode = first,
				     .is_last = true,
				     .sequence = 1,
				     .size = first == FRAME_TERMINATE ? 12 : 0 };
	uint8_t bytes[MPA_MAX_SIZE] = { 0 };

	seed_begin(kind);
	seed_add(bytes, mpa_encode(kind, &offer, bytes));
	frame_encode(&frame, bytes);
	seed_add(bytes, frame_seal(bytes, offer.wants_crc));
}

void prepare(void)
{
	socklen_t size = sizeof(own_address.v4);

	victim_prepare("tcp");
	own_address = victim_site.address;
	port = socket(AF_INET, SOCK_STREAM, 0);
	REQUIRE(!bind(port, &own_address.any, size) && !listen(port, 1) &&
		!getsockname(port, &own_address.any, &size));
	for (enum mpa_kind kind = MPA_REQUEST; kind <= MPA_REPLY; kind++) {
		add_seed(kind, 0, FRAME_SEND);
		add_seed(kind, MPA_READY_WRITE, FRAME_WRITE);
		add_seed(kind, MPA_READY_READ,
			 kind == MPA_REPLY ? FRAME_READ_RESPONSE : FRAME_READ);
		add_seed(kind, MPA_READY_SEND, FRAME_SEND);
		add_seed(kind, MPA_READY_WRITE, FRAME_TERMINATE);
	}
}

void try_input(struct input input)
{
	const enum mpa_kind kind = take_byte(&input) % 2;
	int fd;

	if (kind == MPA_REQUEST) {
		fd = connect_to_victim_by_tcp();
	} else {
		victim_connect(&own_address);
		fd = accept(port, NULL, NULL);
	}
	send_some(fd, input.bytes, input.size);
	if (mpa_measure(kind, input.bytes, input.size) <= input.size)
		victim_accept(fd);
	victim_finish(fd);
}
