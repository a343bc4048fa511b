/*
 * ndping: the rate and bandwidth of Send. The client streams messages to the server.
 *
 * A Send that finds no receive breaks the connection, so the client spends a credit on each. The
 * server grants the first ones in its reply, and half as many again with each one-byte message.
 * A round ends with an empty message each way. If its own messages are empty too, the server counts
 * them.
 */
#include "common/payload.h"
#include "common/session.h"
#include "common/timing.h"

#include <stdlib.h>
#include <sys/param.h>

#define MAX_CREDITS 510

/* Two credit messages and the end of a round can be under way at once. */
#define CONTROL_DEPTH 8
#define CREDIT_SIZE 1

/* With --verify each message in flight needs a buffer of its own, out of about this much. */
#define VERIFY_MEMORY (UINT32_C(4) << 20)

static const struct tool_info tool = {
	.name = "ndping",
	.purpose = "Measures NetworkDirect's message rate and bandwidth, one way.",
	.groups = OPTIONS_NETWORK | OPTIONS_SCHEDULE | OPTIONS_QUEUE | OPTIONS_API,
	.port = 54324,
	.iteration_cap = 500000,
};

struct stream {
	struct session session;
	const struct schedule *schedule;
	uint32_t buffer_size;
	uint32_t buffer_count;
	uint8_t *control; /* where credit messages come from, or land */
	uint32_t credits_per_grant;
	uint64_t messages; /* that were verified */
	uint32_t unfinished_sends;

	/* The client's */
	uint32_t send_depth;
	uint64_t credits;
	uint32_t finished_rounds;
};

/* How many data messages may be in flight, if the queues allow `wanted`. */
static uint32_t choose_depth(struct stream *stream, uint32_t wanted)
{
	stream->buffer_size = schedule_largest_size(stream->schedule);
	wanted =
		MIN(wanted, stream->session.adapter.limits.MaxCompletionQueueDepth - CONTROL_DEPTH);
	return stream->schedule->verify ? MIN(wanted, MAX(VERIFY_MEMORY / stream->buffer_size, 3))
					: wanted;
}

static void prepare(struct stream *stream, uint32_t receive_depth, uint32_t send_depth,
		    uint32_t data_depth)
{
	stream->buffer_count = stream->schedule->verify ? data_depth : 1;

	const size_t data_size = (size_t)stream->buffer_count * stream->buffer_size;
	session_prepare(&stream->session, receive_depth, send_depth, data_size + CREDIT_SIZE);
	stream->control = stream->session.buffer + data_size;
}

static uint8_t *buffer_for(const struct stream *stream, uint64_t message)
{
	return stream->session.buffer + message % stream->buffer_count * stream->buffer_size;
}

static void send_control(struct stream *stream, uint32_t size)
{
	session_send(&stream->session, NULL, stream->control, size);
	stream->unfinished_sends++;
}

static inline void client_take_result(struct stream *stream)
{
	const ND2_RESULT *result = session_next_success(&stream->session);

	if (result->RequestType == Nd2RequestTypeSend) {
		stream->unfinished_sends--;
		timing_sample_stamp(result->RequestContext);
		return;
	}
	if (result->BytesTransferred)
		stream->credits += stream->credits_per_grant;
	else
		stream->finished_rounds++;
	session_receive(&stream->session, stream->control, CREDIT_SIZE);
}

/* Returns how many sends may go now, which is at least one. */
static uint32_t await_room(struct stream *stream)
{
	const struct session *session = &stream->session;

	while (!stream->credits || stream->unfinished_sends == stream->send_depth ||
	       session->next_result != session->results_end)
		client_take_result(stream);
	return (uint32_t)MIN(stream->credits, stream->send_depth - stream->unfinished_sends);
}

static void send_round(struct stream *stream, const struct round *round)
{
	const uint32_t rounds_before = stream->finished_rounds;
	const bool verifies = stream->schedule->verify;
	uint8_t *data = stream->session.buffer;

	timing_begin_round(round);
	for (uint32_t i = 0; i < round->count;) {
		const uint32_t room = await_room(stream);
		const uint32_t burst = MIN(room, round->count - i);

		stream->credits -= burst;
		stream->unfinished_sends += burst;
		for (const uint32_t end = i + burst; i < end; i++) {
			if (verifies) {
				data = buffer_for(stream, stream->messages);
				payload_fill(data, round->size, stream->messages++);
			}
			session_send(&stream->session, timing_stamp(round, i), data, round->size);
		}
	}

	await_room(stream);
	stream->credits--;
	send_control(stream, 0);
	while (stream->finished_rounds == rounds_before || stream->unfinished_sends)
		client_take_result(stream);
}

static void run_client(struct stream *stream, uint32_t queue_depth)
{
	struct session *session = &stream->session;
	struct round round;

	stream->send_depth = choose_depth(
		stream, MIN(queue_depth, session->adapter.limits.MaxInitiatorQueueDepth));
	prepare(stream, CONTROL_DEPTH, stream->send_depth, stream->send_depth);
	for (uint32_t i = 0; i < CONTROL_DEPTH; i++)
		session_receive(session, stream->control, CREDIT_SIZE);

	const bool server_needs_schedule = stream->schedule->verify ||
					   stream->buffer_size > SCHEDULE_STANDARD_SIZE ||
					   schedule_has_empty_round(stream->schedule);
	stream->credits = session_connect(session, server_needs_schedule);
	if (!stream->credits)
		tool_fail(ND_NOT_SUPPORTED, "the server grants no credits, so it is not ndping");
	/* Microsoft's server posts one receive more than it grants, and counts half of those. */
	stream->credits_per_grant = (uint32_t)((stream->credits + 1) / 2);

	for (uint32_t i = 0; schedule_round(stream->schedule, i, &round); i++) {
		send_round(stream, &round);
		if (i)
			timing_end_round(&round, 1);
	}
}

static void check_message(struct stream *stream, const ND2_RESULT *result, uint32_t round_index)
{
	struct round round = { 0 };

	schedule_round(stream->schedule, round_index, &round);
	if (result->BytesTransferred != round.size)
		tool_fail(STATUS_DATA_ERROR, "the client sent %u bytes where the schedule says %u",
			  result->BytesTransferred, round.size);
	payload_check(result->RequestContext, round.size, stream->messages++);
}

static uint32_t empty_messages_in(const struct stream *stream, uint32_t round_index)
{
	struct round round;

	return schedule_round(stream->schedule, round_index, &round) && !round.size ? round.count
										    : 0;
}

/* The client disconnects when it is done, which flushes the receives. */
static void serve(struct stream *stream)
{
	uint32_t received_since_grant = 0;
	uint32_t rounds = 0;
	uint32_t empty_messages = 0; /* that belong to this round, and are still to come */
	bool between_rounds = false;
	const ND2_RESULT *result;
	struct round round;

	while ((result = session_next_result(&stream->session))->Status == ND_SUCCESS) {
		if (result->RequestType == Nd2RequestTypeSend)
			continue;
		between_rounds = !result->BytesTransferred && !empty_messages;
		if (empty_messages)
			empty_messages--;
		if (stream->schedule->verify && !between_rounds)
			check_message(stream, result, rounds);
		session_receive(&stream->session, result->RequestContext, stream->buffer_size);
		if (++received_since_grant == stream->credits_per_grant) {
			received_since_grant = 0;
			send_control(stream, CREDIT_SIZE);
		}
		if (between_rounds) {
			empty_messages = empty_messages_in(stream, ++rounds);
			send_control(stream, 0);
		}
	}

	/* A client that announced no schedule may stop after any round. */
	if (result->Status != ND_CANCELED || !between_rounds ||
	    (!schedule_is_standard(stream->schedule) &&
	     schedule_round(stream->schedule, rounds, &round)))
		session_fail(result);
}

static void run_server(struct stream *stream)
{
	struct session *session = &stream->session;
	/* Microsoft's client loses credits unless their number is even, and overspends by one. */
	const uint32_t credits =
		(choose_depth(stream,
			      MIN(MAX_CREDITS + 1, session->adapter.limits.MaxReceiveQueueDepth)) -
		 1) &
		~UINT32_C(1);

	stream->credits_per_grant = credits / 2;
	prepare(stream, credits + 1, CONTROL_DEPTH, credits + 1);
	for (uint32_t i = 0; i <= credits; i++)
		session_receive(session, buffer_for(stream, i), stream->buffer_size);
	session_accept(session, credits);
	serve(stream);
}

int main(int argc, char **argv)
{
	struct options options = options_parse(&tool, argc, argv);
	struct stream stream = { .schedule = &options.schedule };

	session_open(&stream.session, &options);
	if (options.is_server)
		run_server(&stream);
	else
		run_client(&stream, options.queue_depth);
	session_close(&stream.session);
	return EXIT_SUCCESS;
}
