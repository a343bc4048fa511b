/* What a forked child gets from the objects and the requests that it has inherited. */
#include "support/pair.h"

#include <poll.h>
#include <rdma/winverbs.h>
#include <unistd.h>

#define GONE(call) EXPECT(call, ND_DEVICE_REMOVED)
#define COMPLAINT "made before fork"

/* Objects that are made at ND_LOG=warn have other tables of methods. */
#define EACH_API_AND_LEVEL (2 * API_COUNT)

static void open_pair(int run)
{
	capture_log(run < API_COUNT ? "error" : "warn");
	library_start();
	pair_open(apis[run % API_COUNT]);
}

static HRESULT overlapped_result(IUnknown *object, OVERLAPPED *overlapped, BOOL wait)
{
	if (api == &api_v2)
		return IND2Overlapped_GetOverlappedResult((IND2Overlapped *)object, overlapped,
							  wait);
	if (api == &api_v1)
		return INDOverlapped_GetOverlappedResult((INDOverlapped *)object, overlapped,
							 &(SIZE_T){ 0 }, wait);
	return IWVOverlapped_GetOverlappedResult((IWVOverlapped *)object, overlapped, &(DWORD){ 0 },
						 wait);
}

static void release_pair(void)
{
	RELEASE(any_listener);
	end_close(&client.end);
	end_close(&server.end);
	site_close(&client.site);
	site_close(&server.site);
}

static void ask_for_a_request(void)
{
	GONE(api->get_request(&server.end, any_listener, &server.ov));
	EXPECT_LOGGED(COMPLAINT);
}

TEST(a_child_cannot_wait_at_its_parents_listener, "OB-28", &unstarted_fixture,
     .runs = EACH_API_AND_LEVEL)
{
	open_pair(run);
	expect_clean_exit(spawn(ask_for_a_request));
	pair_connect();
}

static void call_everything(void)
{
	struct end fresh = { .site = &client.site, .cq = any_listener };
	OVERLAPPED ov = { 0 };

	ck_assert_ptr_null(api->poll(&server.end));
	EXPECT_LOGGED(COMPLAINT);
	GONE(pair_post(&client, Nd2RequestTypeSend));
	GONE(pair_post(&client, Nd2RequestTypeReceive));
	GONE(pair_post(&client, Nd2RequestTypeWrite));
	GONE(api->notify(&client.end, &ov));
	GONE(api->watch(&client.end, &ov));
	GONE(api->flush(&client.end));
	GONE(api->disconnect(&client.end, &ov));
	GONE(api->connect(&client.end, &listener_address, "12345678", &ov));
	GONE(api->accept(&server.end, &ov));
	GONE(api->register_buffer(&client.site));
	GONE(api->make_cq(&fresh, 1));
	ck_assert_ptr_null(fresh.cq);
	GONE(IND2Overlapped_CancelOverlappedRequests((IND2Overlapped *)server.end.connector));
	ck_assert_int_eq(log_count("open the adapter after fork"), 1);
	release_pair();
}

TEST(calls_on_inherited_objects_fail_and_leave_the_parent_alone, "OB-28", &unstarted_fixture,
     .runs = EACH_API_AND_LEVEL)
{
	open_pair(run);
	pair_connect();
	OK(pair_post(&server, Nd2RequestTypeReceive));
	PENDS(api->watch(&server.end, &server.watch));
	expect_clean_exit(spawn(call_everything));
	pair_pass(&client, &server);
	PENDS(status_of(&server.watch));
}

static void wait_for_the_event(void)
{
	struct pollfd ready = { netdirect_handle_descriptor(server.ov.hEvent), POLLIN, 0 };

	ck_assert_int_eq(poll(&ready, 1, 0), 1);
	ck_assert_uint_eq(WaitForSingleObject(server.ov.hEvent, 0), WAIT_OBJECT_0);
	GONE(overlapped_result(any_listener, &server.ov, FALSE));
	GONE(overlapped_result(any_listener, &server.ov, TRUE));
	EXPECT_LOGGED(COMPLAINT);
}

TEST(a_request_that_pends_at_the_fork_fails_in_the_child, "OB-28", &unstarted_fixture,
     .runs = API_COUNT)
{
	open_pair(run);
	server.ov.hEvent = CreateEvent(NULL, TRUE, FALSE, NULL);

	struct pollfd ready = { netdirect_handle_descriptor(server.ov.hEvent), POLLIN, 0 };
	PENDS(api->get_request(&server.end, any_listener, &server.ov));
	expect_clean_exit(spawn(wait_for_the_event));
	ck_assert_int_eq(poll(&ready, 1, 0), 0);
	pair_send_request("");
	AWAIT(&server.ov, ND_SUCCESS);
	CloseHandle(server.ov.hEvent);
}

static HANDLE port;

static void wait_at_the_port(void)
{
	OVERLAPPED *overlapped;
	ULONG_PTR key;
	DWORD bytes;

	ck_assert(!GetQueuedCompletionStatus(port, &bytes, &key, &overlapped, 0));
	ck_assert_uint_eq(GetLastError(), ERROR_DEVICE_REMOVED);
	ck_assert(overlapped == &server.ov && key == 7);
	EXPECT_LOGGED(COMPLAINT);
	ck_assert(!GetQueuedCompletionStatus(port, &bytes, &key, &overlapped, 0) && !overlapped);
}

static void wait_at_the_port_after_a_grandchild(void)
{
	expect_clean_exit(spawn(wait_at_the_port));
	wait_at_the_port();
}

TEST(a_port_reports_an_inherited_request_once, "OB-28", &v2_fixture)
{
	port = CreateIoCompletionPort(server.file, NULL, 7, 0);
	server.ov = (OVERLAPPED){ 0 };
	PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_ANY, &server.ov));
	expect_clean_exit(spawn(wait_at_the_port_after_a_grandchild));
	PENDS(status_of(&server.ov));
	CloseHandle(port);
}

static void start_afresh(void)
{
	const struct end inherited = client.end;
	OVERLAPPED ov = { 0 };

	/* Its OVERLAPPED is still pending in the parent, and serves a new request here. */
	server = (struct node){ 0 };
	client = (struct node){ 0 };
	pair_open(api);

	struct end mixed = { &client.site, client.end.cq, client.end.connector, inherited.qp,
			     NULL };
	ck_assert(FAILED(api->connect(&mixed, &listener_address, "12345678", &ov)));
	EXPECT_LOGGED(COMPLAINT);

	PENDS(api->get_request(&server.end, any_listener, &server.ov));
	PENDS(overlapped_result(any_listener, &server.ov, FALSE));
	pair_send_request("");
	OK(overlapped_result(any_listener, &server.ov, TRUE));
	pair_reply();
	pair_complete();
	OK(pair_post(&server, Nd2RequestTypeReceive));
	pair_pass(&client, &server);
}

TEST(a_child_works_with_objects_of_its_own, "", &unstarted_fixture, .runs = EACH_API_AND_LEVEL)
{
	open_pair(run);
	PENDS(api->get_request(&server.end, any_listener, &server.ov));
	expect_clean_exit(spawn(start_afresh));
}

static IND2Provider *provider;
static HANDLE called_back;

static void note_callback(DWORD status, DWORD bytes, OVERLAPPED *overlapped)
{
	(void)status, (void)bytes, (void)overlapped;
	SetEvent(called_back);
}

static void use_the_provider_and_the_file(void)
{
	OVERLAPPED ov = { 0 };
	UINT64 id;

	OK(IND2Provider_ResolveAddress(provider, &client.address.any, sizeof(client.address), &id));
	OK(IND2Provider_OpenAdapter(provider, &IID_IND2Adapter, id, (void **)&client.adapter));

	IND2CompletionQueue *cq = make_cq(&client, 1);
	PENDS(IND2CompletionQueue_Notify(cq, ND_CQ_NOTIFY_ANY, &ov));
	OK(IND2CompletionQueue_CancelOverlappedRequests(cq));
	ck_assert_uint_eq(WaitForSingleObject(called_back, PATIENCE_MS), WAIT_OBJECT_0);
}

TEST(a_provider_and_a_files_callback_work_in_a_child, "OB-28 OV-7", &v2_fixture)
{
	called_back = CreateEvent(NULL, FALSE, FALSE, NULL);
	OK(DllGetClassObject(&IID_IUnknown, &IID_IND2Provider, (void **)&provider));
	ck_assert(BindIoCompletionCallback(client.file, note_callback, 0));
	expect_clean_exit(spawn(use_the_provider_and_the_file));
	RELEASE(provider);
	CloseHandle(called_back);
}
