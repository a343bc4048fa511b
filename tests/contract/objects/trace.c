/* What the log tells a porter. */
#include "support/pair.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define ONCE(...) expect_once(HERE, __VA_ARGS__)

static __attribute__((format(printf, 3, 4))) void expect_once(const char *file, int line,
							      const char *format, ...)
{
	char part[300];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(part, sizeof(part), format, arguments);
	va_end(arguments);
	if (log_count(part) != 1)
		_ck_assert_failed(file, line, part, "logged %d times: %s", log_count(part), part);
}

static void open_warned(void)
{
	capture_log("warn");
	fixture_open();
}

static const struct fixture fixture = { open_warned, fixture_close };

TEST(a_correct_program_hears_nothing, "", &fixture)
{
	ULONG size = 0;

	EXPECT(IND2Adapter_QueryAddressList(client.adapter, NULL, &size), ND_BUFFER_OVERFLOW);
	fixture_reach(CONNECTED);
	fixture_exchange();
	ck_assert_int_eq(log_count("\n"), 0);
}

TEST(each_refusal_has_one_line_with_method_status_and_cause, "", &fixture)
{
	ND2_SGE sges[NODE_SGES + 1] = { 0 };
	void *made;

	EXPECT(node_send(&client, 1, 0, 8, 0), ND_CONNECTION_INVALID);
	ONCE("warn: IND2QueuePair::Send failed with ND_CONNECTION_INVALID: Send posted before the queue pair is connected\n");
	EXPECT(IND2QueuePair_Receive(client.qp, NULL, sges, COUNT_OF(sges)), ND_DATA_OVERRUN);
	ONCE("Receive failed with ND_DATA_OVERRUN: it has 5 SGEs, and the limit is 4\n");
	EXPECT(node_accept(&server, NULL, 0), ND_INVALID_DEVICE_STATE);
	ONCE("IND2Connector::Accept failed with ND_INVALID_DEVICE_STATE: it is not bound, and holds no request\n");
	EXPECT(IND2Adapter_CreateConnector(client.adapter, &IID_IND2Listener, client.file, &made),
	       E_NOINTERFACE);
	ONCE("CreateConnector failed with E_NOINTERFACE: the object does not have that interface\n");
	ck_assert_int_eq(log_count("\n"), 4);
}

TEST(a_failed_result_says_where_its_buffer_ends, "", &fixture)
{
	IND2MemoryRegion *region = make_region(&client, client.buffer, 1024, 0);
	const UINT32 token = IND2MemoryRegion_GetLocalToken(region);

	fixture_reach(CONNECTED);
	OK(node_receive(&server, 1, 0, 2048));
	OK(IND2QueuePair_Send(client.qp, CONTEXT(2), &(ND2_SGE){ client.buffer + 8, 1024, token },
			      1, 0));
	SENT(&client, 2, BAD_TOKEN_STATUS);
	if (!transport.flushes_bad_sends)
		ONCE("Send of 1024 bytes with context 0x2 failed with ND_ACCESS_VIOLATION: ");
	if (transport.flushes_bad_sends)
		ONCE("may have a bad local token");
	else if (transport.is_device)
		ONCE("its buffer is not within the region of its token");
	else
		ONCE("buffer ends 8 bytes past region 0x%x\n", token);
	RELEASE(region);
}

TEST(the_target_says_why_it_refuses_a_write, "", &fixture, .place = ON_SOFTWARE)
{
	const ND2_SGE sge = node_sge(&client, 0, 8);

	fixture_reach(CONNECTED);
	OK(IND2QueuePair_Write(client.qp, NULL, &sge, 1, (uintptr_t)server.buffer,
			       IND2MemoryRegion_GetRemoteToken(server.region), 0));
	EVENTUALLY(log_count("does not allow remote write\n"))
		;
	ONCE("token 0x%x does", IND2MemoryRegion_GetRemoteToken(server.region));
}

TEST(a_flush_has_one_line_for_its_queue, "", &fixture)
{
	fixture_reach(CONNECTED);
	for (int i = 1; i <= 3; i++)
		OK(node_receive(&client, i, 0, 8));
	OK(IND2QueuePair_Flush(client.qp));
	ONCE("Receive with context 0x1, and 2 behind it, flushed with ND_CANCELED");
}

TEST(a_timeout_that_passes_for_success_is_named, "CM-8", &unstarted_fixture, .runs = 2)
{
	const char *status = run ? "WV_TIMEOUT" : "ND_TIMEOUT";

	capture_log("warn");
	setenv("ND_FAULT", "lose-request", true);
	setenv("ND_CONNECT_TIMEOUT_MS", "10", true);
	library_start();
	pair_open(run ? &api_winverbs : &api_v1);
	pair_send_request("");
	AWAIT(&client.ov, ND_TIMEOUT);
	ONCE("ND_FAULT injects lose-request@1\n");
	ONCE("::Connect completed with %s: ", status);
	ONCE("did not answer; ND_CONNECT_TIMEOUT_MS is 10, and this is a success code\n");
	ck_assert(FAILED(api->complete(&client.end, &client.ov)));
	ONCE(": called after Connect timed out: %s is a success code\n", status);
	ck_assert(FAILED(pair_post(&client, Nd2RequestTypeSend)));
	ONCE(": Send posted after Connect timed out: %s is a success code\n", status);
	ck_assert_int_eq(log_count("\n"), 4);
}

TEST(a_blocking_call_has_one_line_too, "OV-16", &unstarted_fixture)
{
	capture_log("warn");
	setenv("ND_FAULT", "refuse", true);
	library_start();
	pair_open(&api_winverbs);
	EXPECT(api->connect(&client.end, &listener_address, "nothing", NULL),
	       ND_CONNECTION_REFUSED);
	ONCE("WV_CONNECTION_REFUSED");
}

TEST(a_pending_overlapped_is_not_to_be_used_again, "", &fixture)
{
	PENDS(IND2CompletionQueue_Notify(client.cq, ND_CQ_NOTIFY_ANY, &client.ov));
	OK(IND2CompletionQueue_CancelOverlappedRequests(client.cq));
	PENDS(IND2CompletionQueue_Notify(client.cq, ND_CQ_NOTIFY_ANY, &client.ov));
	ck_assert_int_eq(log_count("still pending"), 0);
	client.ov = (OVERLAPPED){ 0 };
	fixture_reach(REQUEST_SENT);
	ONCE("IND2Connector::Connect was given OVERLAPPED %p, which is still pending in IND2CompletionQueue::Notify\n",
	     (void *)&client.ov);
}

TEST(the_last_cleanup_lists_what_is_alive, "", &fixture)
{
	node_close(&server);
	/* The QP keeps it working, but the program has let it go. */
	RELEASE(client.cq);
	OK(NdStartup());
	OK(NdCleanup());
	ck_assert_int_eq(log_count("alive"), 0);
	OK(NdCleanup());
	ONCE("IND2QueuePair %p is still alive at the last NdCleanup, with a count of 1\n",
	     (void *)client.qp);
	ck_assert_int_eq(log_count("alive"), 4);
}

TEST(a_missing_startup_is_named, "", NULL)
{
	const union address local = suite_address(AF_INET, false);
	void *adapter;

	capture_log("warn");
	EXPECT(NdOpenAdapter(&IID_IND2Adapter, &local.any, sizeof(local), &adapter),
	       ND_DEVICE_NOT_READY);
	ONCE("NdOpenAdapter failed with ND_DEVICE_NOT_READY: NdStartup has not been called\n");
}

TEST(the_trace_has_each_state_and_escapes_the_peer, "", &unstarted_fixture)
{
	static const char data[] = "a\n\"\\\0\x9b%s";

	capture_log("debug");
	fixture_open();
	fixture_reach(LISTENING);
	PENDS(node_connect(&client, &listener_address, data, sizeof(data)));
	fixture_reach(CONNECTED);
	ONCE("the peer's data is \"a\\x0a\\x22\\x5c\\x00\\x9b%%s\"\n");
	ONCE("Bound + Connect -> ReqSent, with ");
	ONCE("RepSent + ready -> Connected, with ");
}

TEST(a_log_that_nobody_reads_raises_no_signal, "", NULL, .place = ON_SHM)
{
	const int usual = dup(STDERR_FILENO);
	int ends[2];

	ck_assert(!pipe(ends) && !close(ends[0]) && dup2(ends[1], STDERR_FILENO) >= 0);
	unsetenv("ND_LOG_FILE");
	setenv("ND_LOG", "loud", true);
	EXPECT(NdStartup(), ND_INVALID_PARAMETER);
	dup2(usual, STDERR_FILENO);
}
