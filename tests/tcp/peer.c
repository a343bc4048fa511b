#include "tcp/peer.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

struct peer peer;

const struct mpa_frame usual_offer = { .revision = 2,
				       .is_enhanced = true,
				       .peer_to_peer = true,
				       .ready = MPA_READY_WRITE,
				       .inbound_reads = NODE_READS,
				       .outbound_reads = NODE_READS };

/* An accepted socket inherits both options. */
static int make_socket(void)
{
	const struct timeval patience = { .tv_sec = PATIENCE_MS / 1000 };
	const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	ck_assert(!setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) &&
		  !setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)));
	return fd;
}

int connect_to_listener(void)
{
	const int fd = make_socket();

	fixture_reach(LISTENING);
	ck_assert_int_eq(connect(fd, &listener_address.any, sizeof(listener_address.v4)), 0);
	return fd;
}

int peer_await_connect(void)
{
	union address address = server.address;
	socklen_t size = sizeof(address.v4);
	const int port = make_socket();

	/* Without this option, TIME_WAIT would keep a later test's listener from the port. */
	ck_assert(!setsockopt(port, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
	ck_assert(!bind(port, &address.any, size) && !listen(port, 1) &&
		  !getsockname(port, &address.any, &size));
	PENDS(node_connect(&client, &address, "hi", 3));
	return port;
}

struct mpa_frame peer_take_request(void)
{
	const int port = peer_await_connect();

	peer.socket = accept(port, NULL, NULL);
	close(port);

	const struct mpa_frame request = peer_take_offer(MPA_REQUEST);
	peer.has_crc = request.wants_crc;
	return request;
}

struct mpa_frame peer_get_reply(const struct mpa_frame *request)
{
	peer.socket = connect_to_listener();
	peer_send_offer(MPA_REQUEST, request);
	node_take_request(&server);
	PENDS(node_accept(&server, NULL, 0));

	const struct mpa_frame reply = peer_take_offer(MPA_REPLY);
	peer.has_crc = reply.wants_crc;
	return reply;
}

void peer_connect(bool with_crc)
{
	struct mpa_frame request = usual_offer;

	request.wants_crc = with_crc;
	peer_get_reply(&request);
	peer_send(&(struct frame){ FRAME_WRITE, true });
	AWAIT(&server.ov, ND_SUCCESS);
}

void peer_write(const void *bytes, size_t size)
{
	ck_assert_int_eq(send(peer.socket, bytes, size, MSG_NOSIGNAL), (ssize_t)size);
}

static void read_bytes(size_t from, size_t to)
{
	ck_assert_uint_ge(to, from);
	if (to > from)
		ck_assert_int_eq(recv(peer.socket, peer.bytes + from, to - from, MSG_WAITALL),
				 (ssize_t)(to - from));
}

void peer_send_offer(enum mpa_kind kind, const struct mpa_frame *frame)
{
	peer_write(peer.bytes, mpa_encode(kind, frame, peer.bytes));
}

struct mpa_frame peer_take_offer(enum mpa_kind kind)
{
	read_bytes(0, MPA_HEADER_SIZE);
	read_bytes(MPA_HEADER_SIZE, mpa_measure(kind, peer.bytes, MPA_HEADER_SIZE));
	return mpa_decode(peer.bytes);
}

uint32_t peer_build(const struct frame *frame)
{
	fill_pattern(peer.bytes + frame_encode(frame, peer.bytes), frame->size, 1);
	return frame_seal(peer.bytes, peer.has_crc);
}

void peer_send(const struct frame *frame)
{
	peer_write(peer.bytes, peer_build(frame));
}

struct frame peer_take(void)
{
	struct frame frame;

	read_bytes(0, FRAME_LENGTH_SIZE);
	read_bytes(FRAME_LENGTH_SIZE, frame_measure(peer.bytes));
	ck_assert(!peer.has_crc || frame_has_good_crc(peer.bytes));
	ck_assert_int_eq(frame_decode(peer.bytes, &frame), TERM_NONE);
	return frame;
}

const uint8_t *peer_payload(const struct frame *frame)
{
	return peer.bytes + frame_header_size(frame->opcode);
}

struct frame peer_take_confirmation(uint32_t number)
{
	const struct frame read = peer_take();

	ck_assert(read.opcode == FRAME_READ && !read.read.size);
	ck_assert_uint_eq(read.sequence, number);
	return read;
}

void peer_answer(const struct frame *read)
{
	peer_send(&(struct frame){ FRAME_READ_RESPONSE, true, read->read.size, read->read.sink.key,
				   .offset = read->read.sink.address });
}

void peer_expect_silence(void)
{
	ck_assert_int_eq(poll(&(struct pollfd){ peer.socket, POLLIN, 0 }, 1, QUIET_MS), 0);
}

struct frame_terminate peer_expect_terminate(enum tcp_term_code fault)
{
	struct frame frame;

	do
		frame = peer_take();
	while (frame.opcode == FRAME_READ_RESPONSE);
	ck_assert(frame.opcode == FRAME_TERMINATE && frame.sequence == 1 && frame.is_last);

	const struct frame_terminate terminate =
		frame_decode_terminate(peer_payload(&frame), frame.size);
	EXPECT(terminate.term, fault);
	expect_end(peer.socket);
	return terminate;
}

void expect_end(int socket)
{
	char byte;
	const ssize_t size = recv(socket, &byte, 1, 0);

	ck_assert_msg(!size || (size < 0 && errno == ECONNRESET), "recv gave %zd", size);
	close(socket);
}
