/* pthread_cancel takes effect in the program's own code, and never within the library. */
#include "support/pair.h"

#include <pthread.h>
#include <stdatomic.h>

#define LARGE_SIZE (1 << 20)
#define ROUNDS 40

/* Check writes to a file in each assertion, and that would be a cancellation point. */
static const char *failed_step;
static atomic_bool has_finished;

#define STEP(condition) (void)(failed_step || (condition) || (failed_step = #condition))

static HRESULT result_of(HRESULT begun, const OVERLAPPED *overlapped)
{
	const uint64_t until = now_ms() + PATIENCE_MS;

	while (begun == ND_PENDING && status_of(overlapped) == ND_PENDING && now_ms() < until)
		sched_yield();
	return begun == ND_PENDING ? status_of(overlapped) : begun;
}

/* It polls the other end too, as a program with both would. */
static bool succeeds(struct request *request, struct end *end, struct end *other)
{
	const uint64_t until = now_ms() + PATIENCE_MS;

	while (request->result.Status == ND_PENDING && now_ms() < until) {
		api->poll(end);
		api->poll(other);
		sched_yield();
	}
	return request->result.Status == ND_SUCCESS;
}

static bool transfer(ND2_REQUEST_TYPE type, uint32_t size)
{
	const struct remote remote = { (uintptr_t)server.site.buffer, server.site.remote_key };
	struct request out = { .result.Status = ND_PENDING,
			       .type = type,
			       .start = client.site.buffer,
			       .size = size,
			       .remote = remote };
	struct request in = { .result.Status = ND_PENDING,
			      .type = Nd2RequestTypeReceive,
			      .start = server.site.buffer,
			      .size = size };
	const bool is_send = type == Nd2RequestTypeSend;

	return (!is_send || !api->post(&server.end, &in)) && !api->post(&client.end, &out) &&
	       succeeds(&out, &client.end, &server.end) &&
	       (!is_send || succeeds(&in, &server.end, &client.end));
}

static void cancel_self(void)
{
	pthread_cancel(pthread_self());
}

static void open_site(struct node *node, uint8_t *buffer)
{
	int state;

	node->site = (struct site){ .api = api,
				    .address = suite_address(AF_INET, node == &server),
				    .buffer = buffer,
				    .size = LARGE_SIZE };
	node->end.site = &node->site;
	STEP(!api->open(&node->site));
	/* The test's own code may nap here. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	STEP(!api->register_buffer(&node->site));
	pthread_setcancelstate(state, NULL);
	STEP(!end_open(&node->end, PAIR_DEPTH));
}

static void connect_ends(void)
{
	STEP(!api->listen(&server.site, &listener_address, &any_listener));
	STEP(api->connect(&client.end, &listener_address, "12345678", &client.ov) == ND_PENDING);
	STEP(!result_of(api->get_request(&server.end, any_listener, &server.ov), &server.ov));
	STEP(api->accept(&server.end, &server.ov) == ND_PENDING);
	STEP(!result_of(ND_PENDING, &client.ov));
	STEP(!result_of(api->complete(&client.end, &client.ov), &client.ov));
	STEP(!result_of(ND_PENDING, &server.ov));
}

static void move_data(HANDLE event)
{
	for (int round = 0; round < ROUNDS; round++) {
		const uint32_t size = round % 8 ? PAIR_MESSAGE : LARGE_SIZE;

		server.ov.hEvent = event;
		STEP(api->notify(&server.end, &server.ov) == ND_PENDING);
		STEP(WaitForSingleObject(event, round ? 0 : 1) != WAIT_FAILED);
		STEP(transfer(Nd2RequestTypeSend, size));
		api_cancel(server.end.cq);
		STEP(WaitForSingleObject(event, PATIENCE_MS) == WAIT_OBJECT_0);
		/* v1 opens memory to a peer only through windows. */
		if (api != &api_v1) {
			STEP(transfer(Nd2RequestTypeWrite, size));
			STEP(transfer(Nd2RequestTypeRead, size));
		}
	}
}

static void *live_a_whole_life(void *buffers)
{
	HANDLE event = CreateEvent(NULL, TRUE, FALSE, NULL);

	cancel_self();
	STEP(netdirect_handle_descriptor(event) >= 0);
	STEP(!NdStartup());
	open_site(&client, buffers);
	open_site(&server, (uint8_t *)buffers + LARGE_SIZE);
	connect_ends();
	move_data(event);
	STEP(api->disconnect(&client.end, &client.ov) == ND_PENDING);
	STEP(!api->flush(&server.end));
	end_close(&server.end);
	end_close(&client.end);
	RELEASE(any_listener);
	site_close(&client.site);
	site_close(&server.site);
	STEP(!NdCleanup());
	CloseHandle(event);
	has_finished = true;
	pthread_testcancel();
	return NULL;
}

static void expect_cancelled(pthread_t thread)
{
	void *result;

	ck_assert_int_eq(pthread_join(thread, &result), 0);
	ck_assert_ptr_eq(result, PTHREAD_CANCELED);
}

/* The log is at its fullest in the second half of the runs, since it writes too. */
TEST(no_call_is_a_cancellation_point, "OB-29", NULL, .runs = 2 * API_COUNT)
{
	uint8_t *buffers = calloc(2, LARGE_SIZE);
	pthread_t thread;

	api = apis[run % API_COUNT];
	capture_log(run < API_COUNT ? "off" : "debug");
	setenv("ND_TRANSPORT", transport.name, true);
	ck_assert_int_eq(pthread_create(&thread, NULL, live_a_whole_life, buffers), 0);
	expect_cancelled(thread);
	ck_assert_msg(!failed_step, "failed: %s", failed_step);
	ck_assert(has_finished);
	EXPECT(DllCanUnloadNow(), S_OK);
	free(buffers);
}

static void *post_when_cancelled(void *unused)
{
	cancel_self();
	pair_post(&client, Nd2RequestTypeSend);
	pthread_testcancel();
	return unused;
}

TEST(disconnect_completes_after_a_posting_thread_is_cancelled, "OB-29", &started_fixture,
     .runs = API_COUNT)
{
	pthread_t thread;

	pair_open(apis[run]);
	pair_connect();
	OK(pair_post(&server, Nd2RequestTypeReceive));
	ck_assert_int_eq(pthread_create(&thread, NULL, post_when_cancelled, NULL), 0);
	expect_cancelled(thread);
	OK(pair_result(&client, Nd2RequestTypeSend));
	OK(pair_result(&server, Nd2RequestTypeReceive));
	PENDS(api->disconnect(&client.end, &client.ov));
	PENDS(api->disconnect(&server.end, &server.ov));
	AWAIT(&client.ov, ND_SUCCESS);
	AWAIT(&server.ov, ND_SUCCESS);
}
