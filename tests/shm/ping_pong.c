/* Two polling sides that take turns, for which shm has a path of its own. */
#include "support/node.h"

#define DEPTH 4
#define MAX_ROOM 4
#define INBOX (NODE_BUFFER_SIZE / 2)
#define LONG_SIZE 30000
#define TURNS 3000

struct player {
	struct node *node;
	IND2CompletionQueue *send_cq;
	uint32_t receives;
	uint32_t last_sent;
	uint32_t results_due; /* of its Sends */
	uint32_t silent_streak;
	uint32_t loud_sends[DEPTH];
};

static struct player players[2];
static uint64_t seed = 6;
static ULONG least_room = 1;

static void open_players(bool splits_cqs)
{
	for (int i = 0; i < 2; i++) {
		struct node *node = i ? &server : &client;
		IND2CompletionQueue *send_cq = splits_cqs ? make_cq(node, DEPTH) : node->cq;

		RELEASE(node->qp);
		OK(IND2Adapter_CreateQueuePair(node->adapter, &IID_IND2QueuePair,
					       (IUnknown *)node->cq, (IUnknown *)send_cq, node,
					       DEPTH, DEPTH, 1, 1, 0, (void **)&node->qp));
		players[i] = (struct player){ .node = node, .send_cq = send_cq };
	}
	fixture_reach(CONNECTED);
}

static void check_send(struct player *player, const ND2_RESULT *result)
{
	ck_assert(player->results_due--);
	ck_assert_ptr_eq(result->RequestContext, CONTEXT(player->loud_sends[0]));
	memmove(player->loud_sends, player->loud_sends + 1, sizeof(uint32_t[DEPTH - 1]));
}

/* Returns whether it brought a message, which must have that size. */
static bool poll_once(struct player *player, IND2CompletionQueue *cq, ULONG size)
{
	const ULONG room = least_room + random_below(&seed, MAX_ROOM + 1 - least_room);
	ND2_RESULT results[MAX_ROOM + 1] = { 0 };
	const ULONG count = IND2CompletionQueue_GetResults(cq, results, room);
	bool has_message = false;

	ck_assert(count <= room && !results[room].QueuePairContext);
	for (const ND2_RESULT *result = results; result < results + count; result++) {
		const bool is_send = result->RequestType == Nd2RequestTypeSend;

		OK(result->Status);
		ck_assert_ptr_eq(result->QueuePairContext, player->node);
		ck_assert_ptr_eq(cq, is_send ? player->send_cq : player->node->cq);
		if (is_send) {
			check_send(player, result);
			continue;
		}
		ck_assert_ptr_eq(result->RequestContext, CONTEXT(player->receives++));
		ck_assert_uint_eq(result->BytesTransferred, size);
		has_message = true;
	}
	return has_message;
}

static void send_from(struct player *player, ULONG size)
{
	const bool is_silent = player->silent_streak < DEPTH - 1 && random_below(&seed, 2);

	fill_pattern(player->node->buffer, size, ++player->last_sent);
	OK(node_send(player->node, (int)player->last_sent, 0, size,
		     is_silent ? ND_OP_FLAG_SILENT_SUCCESS : 0));
	player->silent_streak = is_silent ? player->silent_streak + 1 : 0;
	if (!is_silent)
		player->loud_sends[player->results_due++] = player->last_sent;
}

/* The sender does not poll, so it is the answer that acknowledges its message. */
static void play_turn(struct player *from, struct player *to, ULONG size)
{
	uint8_t *inbox = to->node->buffer + INBOX;

	inbox[size] = 0xEE;
	OK(node_receive(to->node, (int)to->receives, INBOX, size + 1));
	send_from(from, size);
	REPEAT_UNTIL(poll_once(to, to->node->cq, size))
		;
	ck_assert(has_pattern(inbox, size, from->last_sent) && inbox[size] == 0xEE);
	REPEAT_UNTIL(!to->results_due)
		ck_assert(!poll_once(to, to->send_cq, 0));
}

/* The queues are shallow, so that a slot which is not freed soon shows. */
TEST(a_ping_pong_of_any_size_gives_each_result_once, "DT-1 DT-5 DT-7 DT-8 DT-11", &v2_fixture,
     .place = ON_SOFTWARE, .runs = 2)
{
	open_players(run);
	for (uint32_t turn = 0; turn < TURNS; turn++)
		play_turn(&players[turn % 2], &players[!(turn % 2)],
			  random_below(&seed, 8) ? random_below(&seed, 56) : LONG_SIZE);
	for (int i = 0; run && i < 2; i++)
		RELEASE(players[i].send_cq);
}

TEST(short_answers_free_the_room_of_long_messages, "", &v2_fixture, .place = ON_SOFTWARE)
{
	least_room = MAX_ROOM;
	open_players(false);
	for (uint32_t turn = 0; turn < TURNS / 10; turn++)
		play_turn(&players[turn % 2], &players[!(turn % 2)], turn % 2 ? 8 : LONG_SIZE);
}

TEST(a_bad_receive_fails_in_the_midst_of_a_ping_pong, "DT-25 DT-27 DT-37", &v2_fixture,
     .place = ON_SOFTWARE, .runs = 3)
{
	const ND2_SGE bad[] = { node_sge(&server, 0, 7),
				{ server.buffer, 8, server.token ^ 0x55 },
				node_sge(&server, NODE_BUFFER_SIZE - 7, 8) };
	ND2_RESULT results[MAX_ROOM];

	open_players(false);
	for (uint32_t turn = 0; turn < 20; turn++)
		play_turn(&players[turn % 2], &players[!(turn % 2)], 8);
	memset(bad[run].Buffer, 0xEE, 7);
	OK(IND2QueuePair_Receive(server.qp, NULL, &bad[run], 1));
	OK(node_send(&client, 1, 0, 8, 0));

	ULONG count = 0;
	REPEAT_UNTIL(count > 0 && results[count - 1].RequestType == Nd2RequestTypeReceive)
		count = IND2CompletionQueue_GetResults(server.cq, results, MAX_ROOM);
	EXPECT(results[count - 1].Status, run ? ND_ACCESS_VIOLATION : ND_DATA_OVERRUN);
	ck_assert_mem_eq(bad[run].Buffer, "\xEE\xEE\xEE\xEE\xEE\xEE\xEE", 7);
}
