/*
 * ndrpingpong: the latency of Write. Each side opens a window. It marks the last byte of a message,
 * writes the message into the other's window, and spins until its own last byte has the other's
 * mark.
 */
#include "common/payload.h"
#include "common/session.h"
#include "common/timing.h"

#include <stdlib.h>

#define QUEUE_DEPTH 16

/* With -b: loads that take about as long as a poll, and how many such turns pass between polls. */
#define LOADS_PER_TURN 64
#define TURNS_PER_POLL 65536

static const struct tool_info tool = {
	.name = "ndrpingpong",
	.purpose = "Measures the one-way latency of NetworkDirect's Write, as half a round trip.",
	.groups = OPTIONS_NETWORK | OPTIONS_SCHEDULE,
	.port = 54327,
	.iteration_cap = 100000,
	.refuses_empty = "the peer notices a Write only by its last byte",
};

struct player {
	struct session session;
	struct grant peer;
	uint8_t own_mark;
	uint8_t peer_mark;
	uint64_t messages;   /* in both directions */
	uint32_t unfinished; /* Writes */
};

static void write_message(struct player *player, uint32_t size)
{
	struct session *session = &player->session;

	if (session->options->schedule.verify)
		payload_fill(session->buffer, size - 1, player->messages);
	session->buffer[size - 1] = player->own_mark;
	player->messages++;
	for (; player->unfinished == QUEUE_DEPTH; player->unfinished--)
		session_next_success(session);
	session_access(session, Nd2RequestTypeWrite, NULL, size, &player->peer);
	player->unfinished++;
}

static bool has_arrived(const struct player *player, uint32_t size)
{
	const uint8_t *mark = &player->session.buffer[size - 1];

	for (uint32_t left = player->session.options->blocks ? LOADS_PER_TURN : 1; left; left--) {
		/* An ordinary load would be hoisted out of the loop. */
		if (__atomic_load_n(mark, __ATOMIC_ACQUIRE) == player->peer_mark)
			return true;
	}
	return false;
}

/* Nothing announces a Write. Looking at the results now and then shows if the peer has died. */
static void await_message(struct player *player, uint32_t size)
{
	struct session *session = &player->session;

	for (uint32_t turns = 1; !has_arrived(player, size); turns++) {
		const bool polls = !session->options->blocks || turns % TURNS_PER_POLL == 0;
		const ND2_RESULT *result = polls ? session_poll_result(session) : NULL;

		session_spin(session, turns);
		if (result && result->Status != ND_SUCCESS && !has_arrived(player, size))
			session_fail(result);
		if (result && result->RequestType == Nd2RequestTypeWrite)
			player->unfinished--;
	}
	if (session->options->schedule.verify)
		payload_check(session->buffer, size - 1, player->messages);
	player->messages++;
}

static void play_round(struct player *player, const struct round *round, bool is_warm_up)
{
	const bool is_server = player->session.options->is_server;
	const char *marks = is_warm_up ? "AB" : "XY";

	player->own_mark = (uint8_t)marks[is_server];
	player->peer_mark = (uint8_t)marks[!is_server];
	timing_begin_round(round);
	for (uint32_t i = 0; i < round->count; i++) {
		if (is_server)
			await_message(player, round->size);
		write_message(player, round->size);
		if (!is_server) {
			timing_sample_trip();
			await_message(player, round->size);
		}
	}
	if (!is_server && !is_warm_up)
		timing_end_round(round, 2);
}

/* The client's grant goes first. */
static void trade_grants(struct player *player)
{
	struct session *session = &player->session;

	if (!session->options->is_server)
		session_grant(session);
	/* One message in, and the results of one Bind and one Send. */
	for (int i = 0; i < 3; i++) {
		const ND2_RESULT *result = session_next_success(session);

		if (result->RequestType != Nd2RequestTypeReceive)
			continue;
		player->peer = session_take_grant(result);
		if (session->options->is_server)
			session_grant(session);
	}
}

int main(int argc, char **argv)
{
	struct options options = options_parse(&tool, argc, argv);
	struct player player = { 0 };
	struct session *session = &player.session;
	struct round round;

	session_open(session, &options);
	if (!(session->adapter.limits.AdapterFlags & ND_ADAPTER_FLAG_IN_ORDER_DMA_SUPPORTED))
		tool_fail(ND_NOT_SUPPORTED, "this adapter does not place a Write's last byte last");

	const uint32_t window_size = schedule_largest_size(&options.schedule);
	session_prepare(session, 2, QUEUE_DEPTH + 1, (size_t)window_size + GRANT_SIZE);
	/* The second is for the client's farewell, or is flushed if the peer dies. */
	for (int i = 0; i < 2; i++)
		session_receive(session, session->buffer + window_size, GRANT_SIZE);
	if (options.is_server)
		session_accept(session, 0);
	else
		session_connect(session, !schedule_is_standard(&options.schedule));
	trade_grants(&player);

	for (uint32_t i = 0; schedule_round(&options.schedule, i, &round); i++)
		play_round(&player, &round, !i);
	/* The server does not wait for it, so either result is fine. */
	if (!options.is_server)
		session_send(session, NULL, session->buffer, 0);
	session_close(session);
	return EXIT_SUCCESS;
}
