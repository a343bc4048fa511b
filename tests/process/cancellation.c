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
	const struct remote remote = { (uintptr_t)callee.site.buffer, callee.site.remote_key };
	struct request out = { .result.Status = ND_PENDING,
			       .type = type,
			       .start = caller.site.buffer,
			       .size = size,
			       .remote = remote };
	struct request in = { .result.Status = ND_PENDING,
			      .type = Nd2RequestTypeReceive,
			      .start = callee.site.buffer,
			      .size = size };
	const bool is_send = type == Nd2RequestTypeSend;

	return (!is_send || !api->post(&callee.end, &in)) && !api->post(&caller.end, &out) &&
	       succeeds(&out, &caller.end, &callee.end) &&
	       (!is_send || succeeds(&in, &callee.end, &caller.end));
}

static void cancel_self(void)
{
	pthread_cancel(pthread_self());
}

static void open_site(struct party *party, uint8_t *buffer)
{
	int state;

	party->site = (struct site){ .face = api,
				     .address = suite_address(AF_INET, party == &callee),
				     .buffer = buffer,
				     .size = LARGE_SIZE };
	party->end.site = &party->site;
	STEP(!api->open(&party->site));
	/* The test's own code may nap here. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	STEP(!api->register_buffer(&party->site));
	pthread_setcancelstate(state, NULL);
	STEP(!end_open(&party->end, PAIR_DEPTH));
}

static void connect_ends(void)
{
	STEP(!api->listen(&callee.site, &listener_address, &door));
	STEP(api->connect(&caller.end, &listener_address, "12345678", &caller.ov) == ND_PENDING);
	STEP(!result_of(api->get_request(&callee.end, door, &callee.ov), &callee.ov));
	STEP(api->accept(&callee.end, &callee.ov) == ND_PENDING);
	STEP(!result_of(ND_PENDING, &caller.ov));
	STEP(!result_of(api->complete(&caller.end, &caller.ov), &caller.ov));
	STEP(!result_of(ND_PENDING, &callee.ov));
}

static void move_data(HANDLE event)
{
	for (int round = 0; round < ROUNDS; round++) {
		const uint32_t size = round % 8 ? PAIR_MESSAGE : LARGE_SIZE;

		callee.ov.hEvent = event;
		STEP(api->notify(&callee.end, &callee.ov) == ND_PENDING);
		STEP(WaitForSingleObject(event, round ? 0 : 1) != WAIT_FAILED);
		STEP(transfer(Nd2RequestTypeSend, size));
		face_cancel(callee.end.cq);
		STEP(WaitForSingleObject(event, PATIENCE_MS) == WAIT_OBJECT_0);
		/* v1 opens memory to a peer only through windows. */
		if (api != &face_of_v1) {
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
	open_site(&caller, buffers);
	open_site(&callee, (uint8_t *)buffers + LARGE_SIZE);
	connect_ends();
	move_data(event);
	STEP(api->disconnect(&caller.end, &caller.ov) == ND_PENDING);
	STEP(!api->flush(&callee.end));
	end_close(&callee.end);
	end_close(&caller.end);
	RELEASE(door);
	site_close(&caller.site);
	site_close(&callee.site);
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
TEST_WITH(no_call_is_a_cancellation_point, "OB-9", ANYWHERE, 2 * FACE_COUNT, NULL, NULL)
{
	uint8_t *buffers = calloc(2, LARGE_SIZE);
	pthread_t thread;

	api = faces[run % FACE_COUNT];
	capture_log(run < FACE_COUNT ? "off" : "debug");
	setenv("ND_TRANSPORT", test_transport(), true);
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
	party_post(&caller, Nd2RequestTypeSend);
	pthread_testcancel();
	return unused;
}

TEST_WITH(disconnect_completes_after_a_posting_thread_is_cancelled, "OB-9", ANYWHERE, FACE_COUNT,
	  library_start, pair_close)
{
	pthread_t thread;

	pair_open(faces[run]);
	pair_connect();
	OK(party_post(&callee, Nd2RequestTypeReceive));
	ck_assert_int_eq(pthread_create(&thread, NULL, post_when_cancelled, NULL), 0);
	expect_cancelled(thread);
	OK(party_result(&caller, Nd2RequestTypeSend));
	OK(party_result(&callee, Nd2RequestTypeReceive));
	PENDS(api->disconnect(&caller.end, &caller.ov));
	PENDS(api->disconnect(&callee.end, &callee.ov));
	AWAIT(&caller.ov, ND_SUCCESS);
	AWAIT(&callee.ov, ND_SUCCESS);
}
