/* The DDP and RDMAP frames of an open connection, to a side that has Reads and an atomic out. */
#include "fuzz.h"
#include "wv/soft/tcp/frame.h"
#include "wv/soft/tcp/link.h"
#include "wv/soft/tcp/mpa.h"
#include "wv/soft/tcp/negotiate.h"

#include <netinet/tcp.h>

enum choice {
	WITH_CRC = 1 << 0,
	CRC_IS_RIGHT = 1 << 1,
	IN_TWO_PARTS = 1 << 2,
	AS_THIS_LIBRARY = 1 << 3
};

static uint8_t bytes[FRAME_MAX_SIZE];

static void add_frame(struct frame frame)
{
	frame.is_last = true;
	frame_encode(&frame, bytes);
	seed_add(bytes, frame_seal(bytes, false));
}

static void add_seeds(uint8_t choice, uint32_t key)
{
	const uint64_t start = (uintptr_t)victim_site.buffer;

	seed_begin(choice);
	add_frame((struct frame){ .opcode = FRAME_SEND, .size = 100, .sequence = 1 });
	add_frame((struct frame){ .opcode = FRAME_IMMEDIATE, .sequence = 2 });
	add_frame((struct frame){
		.opcode = FRAME_SEND_INVALIDATE, .size = 17000, .key = key, .sequence = 3 });
	seed_begin(choice);
	add_frame((struct frame){ .opcode = FRAME_WRITE, .size = 64, .key = key, .offset = start });
	add_frame((struct frame){
		.opcode = FRAME_READ, .sequence = 1, .read = { { 1, 0 }, 4096, { key, start } } });
	add_frame((struct frame){
		.opcode = FRAME_ATOMIC, .sequence = 2, .atomic.target = { key, start } });
	add_frame((struct frame){
		.opcode = FRAME_WRITE, .size = 8, .key = key, .offset = start + VICTIM_SIZE - 8 });
	seed_begin(choice);
	add_frame(
		(struct frame){ .opcode = FRAME_READ_RESPONSE, .size = 100, .key = TCP_SINK_KEY });
	add_frame(
		(struct frame){ .opcode = FRAME_ATOMIC_RESPONSE, .sequence = 1, .original.id = 2 });
	add_frame((struct frame){
		.opcode = FRAME_TERMINATE, .size = FRAME_MAX_TERMINATE, .sequence = 1 });

	/* The responses lie behind more Sends than there are receives. */
	seed_begin(choice);
	for (uint32_t number = 1; number <= 8; number++)
		add_frame((struct frame){ .opcode = FRAME_SEND, .sequence = number });
	add_frame(
		(struct frame){ .opcode = FRAME_READ_RESPONSE, .size = 100, .key = TCP_SINK_KEY });
	add_frame(
		(struct frame){ .opcode = FRAME_ATOMIC_RESPONSE, .sequence = 1, .original.id = 2 });
	add_frame((struct frame){ .opcode = FRAME_READ_RESPONSE, .key = TCP_SINK_KEY });
	add_frame((struct frame){
		.opcode = FRAME_WRITE, .key = TCP_ACKNOWLEDGEMENT_KEY, .offset = 1 });
}

void prepare(void)
{
	victim_prepare("tcp");
	add_seeds(0, REGION_MARK);
	add_seeds(AS_THIS_LIBRARY, REGION_MARK);
	add_seeds(WITH_CRC | CRC_IS_RIGHT | IN_TWO_PARTS, WINDOW_MARK);
}

static void shake_hands(int fd, uint8_t choice)
{
	const bool with_crc = choice & WITH_CRC;
	const struct mpa_frame request = { .revision = 2,
					   .wants_crc = with_crc,
					   .is_enhanced = true,
					   .peer_to_peer = true,
					   .ready = MPA_READY_WRITE,
					   .inbound_reads = choice & AS_THIS_LIBRARY ? 4096 + 4 : 4,
					   .outbound_reads = 4 };

	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	send_some(fd, bytes, mpa_encode(MPA_REQUEST, &request, bytes));
	REQUIRE(victim_accept(fd));
	frame_encode(&(struct frame){ .opcode = FRAME_WRITE, .is_last = true }, bytes);
	send_some(fd, bytes, frame_seal(bytes, with_crc));
	REQUIRE(victim_is_connected());
}

static void mend_crcs(size_t size)
{
	for (size_t at = 0;
	     at + FRAME_LENGTH_SIZE <= size && frame_measure(bytes + at) <= size - at;)
		at += frame_seal(bytes + at, true);
}

void try_input(struct input input)
{
	const uint8_t choice = take_byte(&input);
	const size_t size = MIN(input.size, sizeof(bytes));
	const size_t first = choice & IN_TWO_PARTS ? size * (choice >> 4) / 16 : size;
	const int fd = connect_to_victim_by_tcp();

	shake_hands(fd, choice);
	victim_post(Nd2RequestTypeRead, 100);
	victim_post(Nd2RequestTypeInvalidate, 8);
	victim_post(Nd2RequestTypeSend, 8);
	victim_post(Nd2RequestTypeRead, 20000);
	victim_post(Nd2RequestTypeWrite, 8);

	take_bytes(&input, bytes, size);
	victim_fill_in_keys(bytes, size, true);
	if (choice & CRC_IS_RIGHT)
		mend_crcs(size);
	send_some(fd, bytes, first);
	victim_poll();
	send_some(fd, bytes + first, size - first);
	victim_finish(fd);
}
