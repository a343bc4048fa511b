/*
 * ndpingpong: the latency of Send and Receive. The client sends a message, the server answers with
 * one of the same size, and so on. Both follow the same schedule, so nothing else is ever sent.
 */
#include "common/payload.h"
#include "common/session.h"
#include "common/timing.h"

#include <stdlib.h>

/* Spare receives let a side answer first, and replace the used one while its answer travels. */
#define QUEUE_DEPTH 16

static const struct tool_info tool = {
	.name = "ndpingpong",
	.purpose = "Measures NetworkDirect's one-way latency, as half a round trip.",
	.groups = OPTIONS_NETWORK | OPTIONS_SCHEDULE | OPTIONS_API,
	.port = 54325,
	.iteration_cap = 100000,
};

/* Only one message is ever under way, so one buffer serves both directions. */
struct player {
	struct session session;
	uint32_t buffer_size;
	bool verifies;
	uint64_t messages; /* in both directions */
	uint32_t unfinished_sends;
	uint32_t used_receives;
};

static void post_receives(struct player *player)
{
	for (; player->used_receives; player->used_receives--)
		session_receive(&player->session, player->session.buffer, player->buffer_size);
}

static void send_message(struct player *player, uint32_t size)
{
	struct session *session = &player->session;

	/* A device may report a send later than the answer to it. */
	for (; player->unfinished_sends == QUEUE_DEPTH; player->unfinished_sends--) {
		if (session_next_success(session)->RequestType != Nd2RequestTypeSend)
			tool_fail(STATUS_DATA_ERROR, "the peer sent a message out of turn");
	}
	if (player->verifies)
		payload_fill(session->buffer, size, player->messages);
	session_send(session, NULL, session->buffer, size);
	player->messages++;
	player->unfinished_sends++;
	post_receives(player);
}

static void receive_message(struct player *player, uint32_t size)
{
	const ND2_RESULT *result;

	while ((result = session_next_success(&player->session))->RequestType == Nd2RequestTypeSend)
		player->unfinished_sends--;
	if (result->BytesTransferred != size)
		tool_fail(STATUS_DATA_ERROR, "the peer sent %u bytes where the schedule says %u",
			  result->BytesTransferred, size);
	if (player->verifies)
		payload_check(player->session.buffer, size, player->messages);
	player->messages++;
	player->used_receives++;
}

static void answer_round(struct player *player, const struct round *round)
{
	for (uint32_t i = 0; i < round->count; i++) {
		receive_message(player, round->size);
		send_message(player, round->size);
	}
}

static void lead_round(struct player *player, const struct round *round)
{
	timing_begin_round(round);
	for (uint32_t i = 0; i < round->count; i++) {
		send_message(player, round->size);
		timing_sample_trip();
		receive_message(player, round->size);
	}
}

int main(int argc, char **argv)
{
	struct options options = options_parse(&tool, argc, argv);
	struct player player = { .used_receives = QUEUE_DEPTH };
	struct round round;

	session_open(&player.session, &options);
	player.buffer_size = schedule_largest_size(&options.schedule);
	player.verifies = options.schedule.verify;
	session_prepare(&player.session, QUEUE_DEPTH, QUEUE_DEPTH, player.buffer_size);
	post_receives(&player);

	if (options.is_server)
		session_accept(&player.session, 0);
	else
		session_connect(&player.session, !schedule_is_standard(&options.schedule));

	for (uint32_t i = 0; schedule_round(&options.schedule, i, &round); i++) {
		if (options.is_server) {
			answer_round(&player, &round);
		} else {
			lead_round(&player, &round);
			if (i)
				timing_end_round(&round, 2);
		}
	}
	session_close(&player.session);
	return EXIT_SUCCESS;
}
