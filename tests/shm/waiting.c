/* Who makes progress while a program waits, and who wakes a peer that has stopped polling. */
#include "support/node.h"
#include "support/shm_peer.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define BURST 8

enum way {
	FOR_OVERLAPPED,
	FOR_EVENT,
	ON_PORT,
	WAYS
};

static atomic_bool *is_waiting;

static void send_to_waiter(void)
{
	node_open(&client, client.address);
	fixture_connect_to(&listener_address);
	for (;;) {
		if (!atomic_exchange(is_waiting, false))
			continue;
		/* The other side gets from its flag into its wait meanwhile. */
		for (const uint64_t until = read_clock_us(CLOCK_MONOTONIC) + 5;
		     read_clock_us(CLOCK_MONOTONIC) < until;)
			continue;
		OK(node_send(&client, 1, 0, 8, 0));
		REPEAT_UNTIL(IND2CompletionQueue_GetResults(client.cq, &(ND2_RESULT){ 0 }, 1))
			continue;
	}
}

static bool takes_message_without_event(enum way way, HANDLE handle)
{
	OVERLAPPED ov = { .hEvent = way == FOR_EVENT ? handle : NULL };
	OVERLAPPED *completed;
	ULONG_PTR key;
	DWORD bytes;

	OK(node_receive(&server, 1, 0, 8));
	PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_ANY, &ov));

	const UINT64 before = COUNTER(&server, EVENTS);
	*is_waiting = true;
	if (way == FOR_OVERLAPPED)
		OK(IND2CompletionQueue_GetOverlappedResult(server.cq, &ov, TRUE));
	else if (way == FOR_EVENT)
		ck_assert_uint_eq(WaitForSingleObject(handle, PATIENCE_MS), WAIT_OBJECT_0);
	else
		ck_assert(GetQueuedCompletionStatus(handle, &bytes, &key, &completed, PATIENCE_MS));

	const UINT64 after = COUNTER(&server, EVENTS);
	RECEIVED(&server, 1, ND_SUCCESS);
	return after == before;
}

TEST(a_waiter_takes_a_prompt_message_itself, "DT-20", &v2_fixture,
     .place = ON_SOFTWARE | NOT_EMULATED, .runs = WAYS)
{
	is_waiting = mmap(NULL, sizeof(*is_waiting), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	const pid_t child = fixture_accept_child(send_to_waiter);
	HANDLE handle = run == ON_PORT ? CreateIoCompletionPort(server.file, NULL, 0, 0)
				       : CreateEvent(NULL, FALSE, FALSE, NULL);

	REPEAT_UNTIL(takes_message_without_event((enum way)run, handle))
		continue;
	kill_and_reap(child);
	CloseHandle(handle);
}

/* Nobody answers this Connect. */
static void leave_connect_pending(const char *spin_us)
{
	library_set("ND_CONNECT_SPIN_US", spin_us);
	library_set("ND_CONNECT_TIMEOUT_MS", "60000");
	fixture_reach(LISTENING);
	client.ov.hEvent = CreateEvent(NULL, TRUE, FALSE, NULL);
	fixture_reach(REQUEST_HELD);
}

static bool wait_sleeps(DWORD milliseconds)
{
	struct rusage before;
	struct rusage after;

	getrusage(RUSAGE_THREAD, &before);
	const DWORD result = WaitForSingleObject(client.ov.hEvent, milliseconds);
	getrusage(RUSAGE_THREAD, &after);
	ck_assert_uint_eq(result, WAIT_TIMEOUT);
	return after.ru_nvcsw != before.ru_nvcsw;
}

static void close_with_event(void)
{
	HANDLE event = client.ov.hEvent;

	fixture_close();
	CloseHandle(event);
}

static const struct fixture fixture = { fixture_open, close_with_event };

TEST(a_timeout_that_cuts_a_spin_short_is_not_held_against_it, "", &fixture,
     .place = ON_SOFTWARE | NOT_EMULATED)
{
	int in_a_row = 0;

	leave_connect_pending("1000000");
	REPEAT_UNTIL(in_a_row == 10)
		in_a_row = wait_sleeps(2) ? 0 : in_a_row + 1;
}

/* Without the back-off, the 100 waits would spin for 300 ms. */
TEST(spins_in_vain_grow_rare, "", &fixture, .place = ON_SOFTWARE | NOT_EMULATED)
{
	leave_connect_pending("3000");

	const uint64_t before = read_clock_us(CLOCK_THREAD_CPUTIME_ID);
	for (int i = 0; i < 100; i++)
		wait_sleeps(5);
	ck_assert_uint_lt(read_clock_us(CLOCK_THREAD_CPUTIME_ID) - before, 150000);
}

TEST(a_peer_that_has_stopped_polling_is_woken_once, "DT-13", &v2_fixture, .place = ON_SHM,
     .runs = 2)
{
	int fd;

	fixture_accept_shm_peer(&fd)->status[SHM_ACTIVE].notify_level = SHM_DISARMED;
	OK(node_send(&server, 1, 0, 8, 0));
	ck_assert(!COUNTER(&server, DOORBELLS));
	if (run) {
		PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_ANY, &server.ov));
	} else {
		REPEAT_UNTIL(COUNTER(&server, DOORBELLS))
			IND2CompletionQueue_GetResults(server.cq, &(ND2_RESULT){ 0 }, 1);
	}
	ck_assert_uint_eq(COUNTER(&server, DOORBELLS), 1);
	OK(node_send(&server, 2, 0, 8, 0));
	NO_RESULT(&server);
	ck_assert_uint_eq(COUNTER(&server, DOORBELLS), 1);
	close(fd);
}

TEST(the_end_of_a_burst_arrives_though_its_sender_makes_no_call, "OV-8", &v2_fixture,
     .place = ON_TCP, .runs = 2)
{
	const uint32_t size = run ? 16 << 10 : 8;

	fixture_reach(CONNECTED);
	fill_pattern(client.buffer, (size_t)BURST * size, 1);
	REPEAT_UNTIL(COUNTER(&client, CORKED_REQUESTS)) {
		memset(server.buffer, 0, (size_t)BURST * size);
		for (int i = 0; i < BURST; i++)
			OK(node_receive(&server, i, (size_t)i * size, size));
		for (int i = 0; i < 2000; i++)
			IND2CompletionQueue_GetResults(client.cq, &(ND2_RESULT){ 0 }, 1);
		for (int i = 0; i < BURST; i++)
			OK(node_send(&client, i, (size_t)i * size, size, 0));
		for (int i = 0; i < BURST; i++)
			RECEIVED(&server, i, ND_SUCCESS);
		ck_assert(has_pattern(server.buffer, (size_t)BURST * size, 1));
		for (int i = 0; i < BURST; i++)
			SENT(&client, i, ND_SUCCESS);
	}
}

TEST(a_counter_is_zero_where_there_is_none, "", &v2_fixture)
{
	ck_assert(!COUNTER(&client, EVENTS));
	fixture_reach(CONNECTED);
	fixture_exchange();
	ck_assert_int_eq(!COUNTER(&client, EVENTS), transport.is_device);
	ck_assert(!netdirect_connection_counter((IUnknown *)client.connector,
						(enum netdirect_counter)1000));
	ck_assert(!netdirect_connection_counter((IUnknown *)client.cq, NETDIRECT_COUNTER_EVENTS));
	ck_assert(!netdirect_connection_counter(NULL, NETDIRECT_COUNTER_EVENTS));
}
