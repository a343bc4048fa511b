/* Many connections at once, many in turn, and many peers that die. Each prints its figures. */
#include "support/pair.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#define CYCLES 100000
#define BATCH 20
#define KILLS 1000
#define RELEASE_MS 1000
#define MAX_KEYS (1 << 20)

/* What may still be growing after a tenth of a run: the allocator's caches, and the stack. */
#define HEAP_SLACK (64 << 10)
#define RESIDENT_SLACK (1 << 20)

#define FIGURES(format, ...) \
	(printf("%s: " format "\n", transport.name, __VA_ARGS__), fflush(stdout))

/* OK() leaves no mark in Check's file, which ck_assert would grow by gigabytes. */
#define HOLDS(condition) OK(!(condition))

static int usual_descriptors;
static char scratch[] = "/tmp/netdirect-load-XXXXXX";
static size_t usual_heap;
static size_t usual_resident;

static int count_files(void)
{
	return count_entries(scratch) + count_mappings("/dev/shm/") + count_mappings("SYSV");
}

static void open_all(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	/* So that no other program's ports are used up, where that is allowed. */
	if (!transport.is_device)
		isolate_network();
	ck_assert(mkdtemp(scratch) && !chdir(scratch) && !setenv("TMPDIR", scratch, true));
	library_start();
	pair_open(&api_v2);
	fixture_close();
	usual_descriptors = count_descriptors();
	pair_open(&api_v2);
}

static void close_all(void)
{
	ck_assert_int_eq(count_files(), 0);
	fixture_close();
	EVENTUALLY(nothing_is_left(usual_descriptors))
		;
	ck_assert_int_eq(rmdir(scratch), 0);
}

static void note_memory(void)
{
	usual_heap = heap_in_use();
	usual_resident = resident_bytes();
}

static void expect_flat_memory(void)
{
	EVENTUALLY(heap_in_use() < usual_heap + HEAP_SLACK)
		;
	ck_assert_uint_lt(resident_bytes(), usual_resident + RESIDENT_SLACK);
}

/* A caller and a callee, though not always each other's. Each side shares the fixture's CQ. */
struct couple {
	struct end ends[2];
	OVERLAPPED ovs[2];
	struct request requests[2];
};

static void await_all(struct couple *couples, int count, int side)
{
	for (int i = 0; i < count; i++)
		AWAIT(&couples[i].ovs[side], ND_SUCCESS);
}

static void open_end(struct couple *couple, int side)
{
	struct node *node = side ? &server : &client;

	couple->ends[side] = (struct end){ .site = &node->site, .cq = node->end.cq };
	IUnknown_AddRef(node->end.cq);
	OK(end_open(&couple->ends[side], 1));
	couple->requests[side] =
		(struct request){ .type = side ? Nd2RequestTypeReceive : Nd2RequestTypeSend,
				  .start = node->messages,
				  .size = 8 };
}

static void connect_all(struct couple *couples, int count)
{
	for (int i = 0; i < count; i++) {
		open_end(&couples[i], 0);
		open_end(&couples[i], 1);
		OK(api->post(&couples[i].ends[1], &couples[i].requests[1]));
		PENDS(api->get_request(&couples[i].ends[1], any_listener, &couples[i].ovs[1]));
		PENDS(api->connect(&couples[i].ends[0], &listener_address, "a crowd",
				   &couples[i].ovs[0]));
	}
	await_all(couples, count, 1);
	for (int i = 0; i < count; i++)
		PENDS(api->accept(&couples[i].ends[1], &couples[i].ovs[1]));
	await_all(couples, count, 0);
	for (int i = 0; i < count; i++)
		PENDS(api->complete(&couples[i].ends[0], &couples[i].ovs[0]));
	await_all(couples, count, 0);
	await_all(couples, count, 1);
}

/* Each receive is posted once, so as many successes are one on each connection. */
static void pass_messages(struct couple *couples, int count)
{
	for (int i = 0; i < count; i++)
		OK(api->post(&couples[i].ends[0], &couples[i].requests[0]));
	for (int i = 0; i < 2 * count; i++) {
		const struct request *request = end_await(i < count ? &server.end : &client.end);

		OK(request ? request->result.Status : ND_PENDING);
	}
}

static void disconnect_all(struct couple *couples, int count)
{
	for (int i = 0; i < count; i++) {
		PENDS(api->watch(&couples[i].ends[1], &couples[i].ovs[1]));
		PENDS(api->disconnect(&couples[i].ends[0], &couples[i].ovs[0]));
	}
	await_all(couples, count, 0);
	await_all(couples, count, 1);
	for (int i = 0; i < count; i++) {
		end_close(&couples[i].ends[0]);
		end_close(&couples[i].ends[1]);
	}
}

static void widen_cqs(int depth)
{
	for (struct node *node = &client; node; node = node == &client ? &server : NULL) {
		end_close(&node->end);
		OK(api->make_cq(&node->end, (uint32_t)depth));
	}
}

static const struct fixture fixture = { open_all, close_all };

TEST(a_crowd_connects_at_once, "CM-45", &fixture)
{
	const int count = transport.is_slow ? 200 : 5000;
	struct couple *couples = calloc((size_t)count, sizeof(*couples));
	const uint64_t started = now_ms();

	widen_cqs(count);
	connect_all(couples, count);

	const uint64_t connected = now_ms();
	pass_messages(couples, count);
	ck_assert_int_eq(count_files(), 0);
	disconnect_all(couples, count);
	FIGURES("%d connections at once, made in %d ms", count, (int)(connected - started));
	free(couples);
}

TEST(connections_come_and_go, "", &fixture, .place = ON_SOFTWARE)
{
	static struct couple couples[BATCH];
	const uint64_t started = now_ms();

	widen_cqs(BATCH);
	for (int done = 0; done < CYCLES; done += BATCH) {
		if (done == CYCLES / 10)
			note_memory();
		connect_all(couples, BATCH);
		pass_messages(couples, BATCH);
		disconnect_all(couples, BATCH);
	}
	expect_flat_memory();
	FIGURES("%d cycles in %d ms; the heap grew by %zd bytes, and resident memory by %zd",
		CYCLES, (int)(now_ms() - started), heap_in_use() - usual_heap,
		resident_bytes() - usual_resident);
}

/* What it inherits is not its own. */
static void be_victim(void)
{
	client = (struct node){ .site = { api, client.site.address, client.messages,
					  sizeof(client.messages), .port = 0 },
				.end.site = &client.site };
	OK(site_open(&client.site));
	pair_renew(&client);
	pair_send_request("");
	AWAIT(&client.ov, ND_SUCCESS);
	COMPLETES(api->complete(&client.end, &client.ov), &client.ov, ND_SUCCESS);
	for (int i = 0; i < PAIR_DEPTH / 2; i++) {
		OK(pair_post(&client, Nd2RequestTypeSend));
		usleep(100);
	}
	for (;;)
		pause();
}

/* Empty Reads, which need no token. */
static int post_for_victim(void)
{
	static struct request reads[PAIR_DEPTH];
	int posted = 0;

	for (; posted < PAIR_DEPTH; posted++) {
		reads[posted] =
			(struct request){ .type = Nd2RequestTypeRead, .start = server.messages };
		if (api->post(&server.end, &reads[posted]))
			break;
	}
	return posted;
}

/* Returns how long after the kill the last of the survivor's requests ended. */
static uint64_t survive(uint64_t *dice)
{
	int posted = 0;

	pair_renew(&server);
	for (; posted < PAIR_DEPTH; posted++)
		OK(pair_post(&server, Nd2RequestTypeReceive));

	const pid_t victim = spawn(be_victim);
	pair_take_request();
	PENDS(api->accept(&server.end, &server.ov));
	posted += post_for_victim();
	usleep(random_below(dice, 1U << random_below(dice, 12)));

	const uint64_t killed = now_ms();
	kill_and_reap(victim);
	HOLDS(await_status(&server.ov) != ND_PENDING);
	if (status_of(&server.ov) == ND_SUCCESS) {
		COMPLETES(api->watch(&server.end, &server.watch), &server.watch, ND_SUCCESS);
		/*
		 * A program that heard of the disconnect gets its cancelled results as it closes.
		 */
		COMPLETES(api->disconnect(&server.end, &server.watch), &server.watch, ND_SUCCESS);
	}
	while (posted--)
		HOLDS(end_await(&server.end));
	return now_ms() - killed;
}

TEST(peers_die_at_random_moments, "CM-38", &fixture, .place = ON_SOFTWARE)
{
	uint64_t slowest = 0;
	uint64_t dice = 1;
	int connected = 0;

	for (int i = 0; i < KILLS; i++) {
		if (i == KILLS / 10)
			note_memory();

		const uint64_t taken = survive(&dice);
		slowest = MAX(slowest, taken);
		connected += status_of(&server.ov) == ND_SUCCESS;
	}
	expect_flat_memory();
	FIGURES("%d peers killed, %d of them in the handshake; the slowest release took %d ms",
		KILLS, KILLS - connected, (int)slowest);
	ck_assert_uint_lt(slowest, RELEASE_MS);
	ck_assert_int_gt(connected, 0);
}

TEST(an_adapter_refuses_a_region_beyond_its_limit, "", &fixture, .place = ON_SHM)
{
	struct site site = { &api_v1, client.site.address, client.messages, 1, .port = 0 };
	OVERLAPPED ov = { 0 };

	OK(site_open(&site));

	ND_MR_HANDLE first = (ND_MR_HANDLE)site.local_key;
	for (int i = 1; i < MAX_KEYS; i++)
		OK(site.api->register_buffer(&site));
	EXPECT(site.api->register_buffer(&site), ND_INSUFFICIENT_RESOURCES);
	EXPECT_LOGGED("limit of 1048576 regions");
	OK(INDAdapter_DeregisterMemory((INDAdapter *)site.adapter, first, &ov));
	OK(site.api->register_buffer(&site));
	site_close(&site);
}
