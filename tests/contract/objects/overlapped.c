/* How requests report: the OVERLAPPED, its event, ports and callbacks. */
#include "support/node.h"

#include <pthread.h>

#define KEY 77

static HRESULT start(OVERLAPPED *overlapped)
{
	return IND2CompletionQueue_Notify(client.cq, ND_CQ_NOTIFY_ANY, overlapped);
}

static void succeed(void)
{
	OK(IND2QueuePair_Flush(client.qp));
	OK(node_receive(&client, 0, 0, 8));
}

static void cancel(void)
{
	OK(IND2CompletionQueue_CancelOverlappedRequests(client.cq));
}

static bool is_set(HANDLE event)
{
	return WaitForSingleObject(event, 0) == WAIT_OBJECT_0;
}

/* The packet is there already. With NULL, none is. */
static void expect_packet(HANDLE port, const OVERLAPPED *expected, DWORD error)
{
	OVERLAPPED *overlapped;
	ULONG_PTR key = KEY;
	DWORD bytes;

	SetLastError(ERROR_SUCCESS);
	ck_assert_int_eq(GetQueuedCompletionStatus(port, &bytes, &key, &overlapped, 0), !error);
	ck_assert_uint_eq(GetLastError(), error);
	ck_assert_ptr_eq(overlapped, expected);
	ck_assert_uint_eq(key, KEY);
}

TEST(a_request_resets_its_event_and_reports_everywhere, "OV-1 OV-2 OV-5 OV-6 OV-10 OV-18",
     &v2_fixture)
{
	HANDLE port = CreateIoCompletionPort(client.file, NULL, KEY, 0);
	OVERLAPPED ov;

	memset(&ov, 0xAB, sizeof(ov));
	ov.hEvent = CreateEvent(NULL, TRUE, TRUE, NULL);
	ck_assert(CloseHandle(client.file));
	PENDS(start(&ov));
	ck_assert(!is_set(ov.hEvent));
	PENDS(IND2Connector_GetOverlappedResult(server.connector, &ov, FALSE));
	expect_packet(port, NULL, WAIT_TIMEOUT);

	succeed();
	ck_assert_uint_eq(WaitForSingleObject(ov.hEvent, PATIENCE_MS), WAIT_OBJECT_0);
	ck_assert(ov.Internal == 0 && ov.InternalHigh == 0);
	OK(IND2Connector_GetOverlappedResult(server.connector, &ov, TRUE));
	expect_packet(port, &ov, ERROR_SUCCESS);
	expect_packet(port, NULL, WAIT_TIMEOUT);
	CloseHandle(ov.hEvent);
	CloseHandle(port);
}

TEST(the_low_bit_suppresses_the_packet, "OV-4", &v2_fixture)
{
	HANDLE port = CreateIoCompletionPort(client.file, NULL, KEY, 0);
	HANDLE event = CreateEvent(NULL, FALSE, FALSE, NULL);
	OVERLAPPED ov = { .hEvent = CONTEXT((uintptr_t)event | 1) };

	PENDS(start(&ov));
	cancel();
	ck_assert(is_set(ov.hEvent));
	expect_packet(port, NULL, WAIT_TIMEOUT);
	ck_assert(CloseHandle(ov.hEvent));
	CloseHandle(port);
}

TEST(a_failed_call_reports_nowhere, "OV-8 OV-16", &v2_fixture)
{
	HANDLE port = CreateIoCompletionPort(client.file, NULL, KEY, 0);

	EXPECT(start(NULL), ND_INVALID_PARAMETER);
	EXPECT(IND2CompletionQueue_GetOverlappedResult(client.cq, NULL, TRUE),
	       ND_INVALID_PARAMETER);
	EXPECT(start(&(OVERLAPPED){ .hEvent = port }), ND_INVALID_HANDLE);
	client.ov.hEvent = CreateEvent(NULL, TRUE, FALSE, NULL);
	EXPECT(node_disconnect(&client), ND_CONNECTION_INVALID);
	ck_assert(!is_set(client.ov.hEvent));
	expect_packet(port, NULL, WAIT_TIMEOUT);
	CloseHandle(client.ov.hEvent);
	CloseHandle(port);
}

TEST(a_call_that_finishes_at_once_still_pends_and_notifies, "OV-12 OV-13", &v2_fixture)
{
	HANDLE port = CreateIoCompletionPort(client.file, NULL, KEY, 0);

	PENDS(IND2MemoryRegion_Deregister(client.region, &client.ov));
	expect_packet(port, &client.ov, ERROR_SUCCESS);
	CloseHandle(port);
}

TEST(cancel_and_release_deliver_in_order_before_they_return, "OV-6 OV-21 OV-22 OV-24", &v2_fixture,
     .runs = 2)
{
	HANDLE port = CreateIoCompletionPort(client.file, NULL, KEY, 0);
	IND2CompletionQueue *bystander = make_cq(&client, 1);
	OVERLAPPED ovs[3] = { 0 };

	PENDS(IND2CompletionQueue_Notify(bystander, ND_CQ_NOTIFY_ANY, &client.ov));
	for (ULONG i = 0; i < 3; i++)
		PENDS(IND2CompletionQueue_Notify(client.cq, i, &ovs[i]));
	if (run)
		RELEASE(client.cq);
	else
		cancel();
	for (int i = 0; i < 3; i++) {
		expect_packet(port, &ovs[i], ERROR_OPERATION_ABORTED);
		EXPECT(status_of(&ovs[i]), ND_CANCELED);
	}
	expect_packet(port, NULL, WAIT_TIMEOUT);
	RELEASE(bystander);
	CloseHandle(port);
}

TEST(a_connection_request_reports_to_the_listeners_file, "OV-9", &v2_fixture)
{
	struct node elsewhere = server;

	OK(IND2Adapter_CreateOverlappedFile(server.adapter, &elsewhere.file));
	RELEASE(server.connector);
	server.connector = make_connector(&elsewhere);

	HANDLE ports[] = { CreateIoCompletionPort(server.file, NULL, KEY, 0),
			   CreateIoCompletionPort(elsewhere.file, NULL, KEY, 0) };
	fixture_reach(CONNECTED);
	for (int i = 0; i < 2; i++) {
		expect_packet(ports[i], &server.ov, ERROR_SUCCESS);
		expect_packet(ports[i], NULL, WAIT_TIMEOUT);
		CloseHandle(ports[i]);
	}
	CloseHandle(elsewhere.file);
}

static pthread_t callback_thread;
static OVERLAPPED callback_saw = { .Internal = ND_PENDING };

static void note_callback(DWORD status, DWORD bytes, OVERLAPPED *overlapped)
{
	(void)bytes;
	callback_thread = pthread_self();
	callback_saw.Pointer = overlapped;
	__atomic_store_n(&callback_saw.Internal, status, __ATOMIC_RELEASE);
}

TEST(a_callback_gets_the_raw_status_on_another_thread, "OV-7", &v2_fixture)
{
	ck_assert(BindIoCompletionCallback(client.file, note_callback, 0));
	ck_assert_ptr_null(CreateIoCompletionPort(client.file, NULL, KEY, 0));
	PENDS(start(&client.ov));
	cancel();
	AWAIT(&callback_saw, ND_CANCELED);
	ck_assert_ptr_eq(callback_saw.Pointer, &client.ov);
	ck_assert(!pthread_equal(callback_thread, pthread_self()));
}

TEST(the_event_may_be_closed_and_the_overlapped_reused_while_it_pends, "OV-3 OV-25", &v2_fixture)
{
	client.ov.hEvent = CreateEvent(NULL, FALSE, FALSE, NULL);
	PENDS(start(&client.ov));
	PENDS(start(&client.ov));
	ck_assert(CloseHandle(client.ov.hEvent));

	HANDLE successor = CreateEvent(NULL, FALSE, FALSE, NULL);
	cancel();
	EXPECT(status_of(&client.ov), ND_CANCELED);
	ck_assert(!is_set(successor));
	CloseHandle(successor);
}

static void *wait_for(void *overlapped)
{
	return CONTEXT((ULONG)IND2CompletionQueue_GetOverlappedResult(client.cq, overlapped, TRUE));
}

TEST(waiting_does_not_trust_the_event, "OV-19", &v2_fixture)
{
	OVERLAPPED ovs[2] = { { .hEvent = CreateEvent(NULL, TRUE, FALSE, NULL) } };
	pthread_t threads[2];
	void *status;

	for (int i = 0; i < 2; i++) {
		PENDS(start(&ovs[i]));
		pthread_create(&threads[i], NULL, wait_for, &ovs[i]);
	}
	SetEvent(ovs[0].hEvent);
	sleep_ms(QUIET_MS);
	cancel();
	for (int i = 0; i < 2; i++) {
		pthread_join(threads[i], &status);
		EXPECT((HRESULT)(uintptr_t)status, ND_CANCELED);
	}
	CloseHandle(ovs[0].hEvent);
}

static void *succeed_in_thread(void *unused)
{
	succeed();
	return unused;
}

TEST(a_request_that_races_a_cancel_completes_once, "OV-23", &v2_fixture)
{
	HANDLE port = CreateIoCompletionPort(client.file, NULL, KEY, 0);

	for (int i = 0; i < 200; i++) {
		pthread_t thread;

		PENDS(start(&client.ov));
		pthread_create(&thread, NULL, succeed_in_thread, NULL);
		if (i % 2)
			sched_yield();
		cancel();
		pthread_join(thread, NULL);
		expect_packet(port, &client.ov,
			      status_of(&client.ov) == ND_CANCELED ? ERROR_OPERATION_ABORTED : 0);
		expect_packet(port, NULL, WAIT_TIMEOUT);
		RECEIVED(&client, 0, ND_CANCELED);
	}
	CloseHandle(port);
}
