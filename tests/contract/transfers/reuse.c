/*
 * A buffer is the program's again once it has read a result of that request or of a later one.
 * siw lends the pages of some requests to TCP, and takes completions to prevent it.
 */
#include "support/network.h"
#include "support/pair.h"

#define MESSAGE (8 << 10)
#define MESSAGES 400
#define DELAY_MS 20
#define LINES 20

static uint8_t sources[MESSAGES][MESSAGE];
static uint8_t sinks[MESSAGES][MESSAGE];
static struct request sends[MESSAGES];
static struct request receives[MESSAGES];

static void open_site_of(struct node *node, void *buffer)
{
	node->site = (struct site){ .api = api,
				    .address = suite_address(AF_INET, node == &server),
				    .buffer = buffer,
				    .size = sizeof(sources) };
	node->end.site = &node->site;
	OK(site_open(&node->site));
}

static void open_sites(const struct api *chosen)
{
	if (test_in_guest())
		mend_network();
	library_start();
	api = chosen;
	open_site_of(&client, sources);
	open_site_of(&server, sinks);
	OK(api->listen(&server.site, &listener_address, &any_listener));
}

static void close_sites(void)
{
	if (test_in_guest())
		mend_network();
	fixture_close();
}

static void connect_ends(uint32_t depth)
{
	OK(end_open(&client.end, depth));
	OK(end_open(&server.end, depth));
	pair_send_request("");
	pair_take_request();
	pair_reply();
	pair_complete();
}

static void expect_next(struct end *end, const struct request *request, HRESULT status)
{
	ck_assert_ptr_eq(end_await(end), request);
	EXPECT(request->result.Status, status);
}

static struct remote open_sinks(void)
{
	struct request bind = { .type = Nd2RequestTypeBind,
				.start = sinks[0],
				.size = sizeof(sinks) };

	OK(api->make_window(&server.end));
	OK(api->post(&server.end, &bind));
	expect_next(&server.end, &bind, ND_SUCCESS);
	return bind.remote;
}

static void post_receive(int index)
{
	receives[index] = (struct request){ .type = Nd2RequestTypeReceive,
					    .start = sinks[index],
					    .size = MESSAGE };
	OK(api->post(&server.end, &receives[index]));
}

/* It is a Write if there is a window, and otherwise a Send. */
static void post_message(struct end *end, int index, const struct remote *window, bool is_silent)
{
	fill_pattern(sources[index], MESSAGE, (uint32_t)index + 1);
	sends[index] = (struct request){ .type = window ? Nd2RequestTypeWrite : Nd2RequestTypeSend,
					 .start = sources[index],
					 .size = MESSAGE,
					 .is_silent = is_silent };
	if (window)
		sends[index].remote =
			(struct remote){ window->address + (uint64_t)index * MESSAGE, window->key };
	OK(api->post(end, &sends[index]));
}

static void expect_intact(int count)
{
	for (int i = 0; i < count; i++)
		ck_assert_msg(has_pattern(sinks[i], MESSAGE, (uint32_t)i + 1),
			      "message %d is corrupt", i);
}

enum kind {
	PLAIN_WRITE,
	SILENT_WRITE,
	SILENT_SEND,
	KINDS
};

static const struct fixture fixture = { NULL, close_sites };

TEST(a_buffer_can_be_overwritten_after_the_result, "DT-8 DT-11 DT-12", &fixture,
     .runs = (KINDS * API_COUNT))
{
	const enum kind kind = (enum kind)(run % KINDS);

	open_sites(apis[run / KINDS]);
	connect_ends(PAIR_DEPTH);

	const struct remote window = open_sinks();
	if (kind == SILENT_SEND)
		post_receive(0);
	post_receive(1);
	if (test_in_guest())
		delay_packets(DELAY_MS);
	post_message(&client.end, 0, kind == SILENT_SEND ? NULL : &window, kind != PLAIN_WRITE);
	post_message(&client.end, 1, NULL, false);
	if (kind == PLAIN_WRITE)
		expect_next(&client.end, &sends[0], ND_SUCCESS);
	expect_next(&client.end, &sends[1], ND_SUCCESS);
	memset(sources, 0, 2 * sizeof(*sources));

	if (kind == SILENT_SEND)
		expect_next(&server.end, &receives[0], ND_SUCCESS);
	expect_next(&server.end, &receives[1], ND_SUCCESS);
	expect_intact(2);
}

/* The sender's CQ has room for one result, and the sender makes no call or only a Disconnect. */
TEST(silent_sends_need_neither_room_in_the_cq_nor_polls, "DT-8 DT-14 DT-18", &fixture,
     .runs = (2 * API_COUNT))
{
	const bool disconnects = run % 2;

	open_sites(apis[run / 2]);
	OK(api->make_cq(&client.end, 1));
	connect_ends(MESSAGES);
	for (int i = 0; i < MESSAGES; i++)
		post_receive(i);
	for (int i = 0; i < MESSAGES; i++)
		post_message(&client.end, i, NULL, i < MESSAGES - 1);
	if (disconnects)
		PENDS(api->disconnect(&client.end, &client.ov));
	for (int i = 0; i < MESSAGES; i++)
		expect_next(&server.end, &receives[i], ND_SUCCESS);
	expect_next(&client.end, &sends[MESSAGES - 1], ND_SUCCESS);
	expect_intact(MESSAGES);
}

/* Leaves the caller's CQ with the caller, and gives its new connection to the two ends. */
static void connect_line(struct end *near, struct end *far, int first, int count)
{
	connect_ends((uint32_t)count);
	for (int i = first; i < first + count; i++)
		post_receive(i);
	*near = client.end;
	*far = server.end;
	near->cq = NULL;
	client.end = (struct end){ .site = &client.site, .cq = client.end.cq };
	server.end = (struct end){ .site = &server.site };
}

TEST(silent_sends_of_many_qps_share_a_small_cq, "DT-1 DT-8", &fixture)
{
	const int each = MESSAGES / LINES;
	struct end near[LINES];
	struct end far[LINES];

	open_sites(&api_v2);
	OK(api->make_cq(&client.end, 1));
	for (int line = 0; line < LINES; line++)
		connect_line(&near[line], &far[line], line * each, each);
	for (int i = 0; i < MESSAGES; i++)
		post_message(&near[i % LINES], i % LINES * each + i / LINES, NULL, true);
	for (int i = 0; i < MESSAGES; i++)
		expect_next(&far[i / each], &receives[i], ND_SUCCESS);
	expect_intact(MESSAGES);
	ck_assert_ptr_null(api->poll(&client.end));
	for (int line = 0; line < LINES; line++) {
		end_close(&near[line]);
		end_close(&far[line]);
	}
}

/* A software device gives two completions for each Write that it flushes. */
TEST(flushed_writes_fit_a_cq_of_their_number, "DT-18 DT-29", &fixture, .place = IN_GUEST)
{
	const int count = 256;

	open_sites(&api_v2);
	OK(api->make_cq(&client.end, (uint32_t)count));
	connect_ends((uint32_t)count);

	const struct remote window = open_sinks();
	lose_packets_from(&client);
	for (int i = 0; i < count; i++)
		post_message(&client.end, i, &window, false);
	OK(api->flush(&client.end));
	for (int i = 0; i < count; i++)
		ck_assert_ptr_eq(end_await(&client.end), &sends[i]);
	EXPECT(sends[count - 1].result.Status, ND_CANCELED);
	PENDS(api->notify(&client.end, &client.ov));
	STAYS_PENDING(&client.ov);
}
