/* What other connections on the same CQ cost one, through ND v2. Prints microseconds. */
#include "api.h"
#include "pair.h"
#include "samples/tools/common/adapter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define CQ_DEPTH 16384
#define MAX_WIDTH 64

struct connection {
	IND2Connector *connector;
	IND2QueuePair *qp;
	OVERLAPPED ov;
};

/* Each step is begun on all of them before it is awaited on any. */
static struct connection row[MAX_WIDTH];
static uint32_t width = 1;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares its argument */
#define FOR_EACH_IN_ROW(it) for (struct connection *it = row; (it) < row + width; (it)++)

static uint32_t others;
static uint32_t count;
static bool times_connects;

static struct adapter adapter;
static union address server;
static IND2Listener *listener; /* the server's */
static IND2CompletionQueue *cq;
static IND2QueuePair *busy;
static ND2_SGE sge;

static void open_adapter(void)
{
	static uint64_t buffer;

	server = address_parse("127.0.0.1", 0);
	tool_check(NdStartup(), "start");
	adapter = adapter_open(&server);
	cq = adapter_make_cq(&adapter, CQ_DEPTH);
	sge = (ND2_SGE){ &buffer, MESSAGE_SIZE,
			 IND2MemoryRegion_GetLocalToken(
				 adapter_register(&adapter, &buffer, MESSAGE_SIZE)) };
}

static void post_send(void)
{
	expect_success(IND2QueuePair_Send(busy, NULL, &sge, 1, ND_OP_FLAG_INLINE));
}

static void post_receive(void)
{
	expect_success(IND2QueuePair_Receive(busy, NULL, &sge, 1));
}

static void take_results(struct tally *finished)
{
	tally_v2(cq, finished);
}

static void await_step(void)
{
	FOR_EACH_IN_ROW(it)
		tool_check(IND2Connector_GetOverlappedResult(it->connector, &it->ov, TRUE),
			   "connect or disconnect");
}

static void begin(HRESULT status)
{
	if (status != ND_PENDING)
		tool_fail(status, "a step did not begin");
}

static void connect_row(void)
{
	union address local = server;

	local.v4.sin_port = 0;
	FOR_EACH_IN_ROW(it) {
		tool_check(IND2Connector_Bind(it->connector, &local.any, sizeof(local)), "bind");
		begin(IND2Connector_Connect(it->connector, (IUnknown *)it->qp, &server.any,
					    sizeof(server), 0, 0, NULL, 0, &it->ov));
	}
	await_step();
	FOR_EACH_IN_ROW(it)
		begin(IND2Connector_CompleteConnect(it->connector, &it->ov));
}

static void accept_row(void)
{
	FOR_EACH_IN_ROW(it)
		begin(IND2Listener_GetConnectionRequest(listener, (IUnknown *)it->connector,
							&it->ov));
	FOR_EACH_IN_ROW(it) {
		tool_check(IND2Listener_GetOverlappedResult(listener, &it->ov, TRUE),
			   "get a request");
		begin(IND2Connector_Accept(it->connector, (IUnknown *)it->qp, 0, 0, NULL, 0,
					   &it->ov));
	}
}

/* The last QP becomes the busy one. */
static void open_row(uint32_t receives)
{
	FOR_EACH_IN_ROW(it) {
		it->connector = adapter_make_connector(&adapter);
		busy = it->qp = adapter_make_qp(&adapter, cq, DEPTH, DEPTH, 1);
		for (uint32_t i = 0; i < receives; i++)
			post_receive();
	}
	if (listener)
		accept_row();
	else
		connect_row();
	await_step();
}

/* One message from the client on each. Both sides sleep for their results, as with plain TCP. */
static void open_and_use_row(void)
{
	ND2_RESULT result;

	open_row(listener != NULL);
	for (uint32_t i = 0; !listener && i < width; i++) {
		busy = row[i].qp;
		post_send();
	}
	for (uint32_t i = 0; i < width; i++) {
		while (!IND2CompletionQueue_GetResults(cq, &result, 1))
			tool_check(tool_wait(cq, IND2CompletionQueue_Notify(cq, ND_CQ_NOTIFY_ANY,
									    tool_overlapped())),
				   "wait for a result");
		expect_success(result.Status);
	}
}

static void close_row(void)
{
	FOR_EACH_IN_ROW(it)
		begin(IND2Connector_Disconnect(it->connector, &it->ov));
	await_step();
	FOR_EACH_IN_ROW(it) {
		IND2Connector_Release(it->connector);
		IND2QueuePair_Release(it->qp);
	}
}

static void time_connects(void)
{
	const uint32_t rows = count / width;
	const uint64_t started = tool_now_ns();

	for (uint32_t i = 0; i < rows; i++) {
		open_and_use_row();
		close_row();
	}
	if (!listener)
		pair_report(started, (uint64_t)rows * width);
}

static void time_messages(void)
{
	open_row(DEPTH - 1);
	/* The client times all but the first third. */
	play(!listener, count / 2 + (listener ? count : 0), post_send, post_receive, take_results);

	const uint64_t started = tool_now_ns();
	if (!listener) {
		play(true, count, post_send, post_receive, take_results);
		pair_report(started, UINT64_C(2) * count);
	}
}

static void measure(void)
{
	for (uint32_t i = 0; i < others; i += width)
		open_and_use_row();
	if (times_connects)
		time_connects();
	else
		time_messages();
}

static void serve(void)
{
	open_adapter();
	listener = listen_v2(&adapter, &server);
	pair_tell(&server);
	measure();
	pair_tell(&server);
}

static void lead(void)
{
	open_adapter();
	server = pair_hear();
	measure();
	pair_hear();
}

int main(int argc, char **argv)
{
	struct rlimit limit;

	times_connects = argc == 5 && !strcmp(argv[1], "connects");
	if (times_connects)
		width = (uint32_t)strtoul(argv[4], NULL, 10);
	if (times_connects ? !width || width > MAX_WIDTH
			   : argc != 4 || strcmp(argv[1], "latency") != 0) {
		fputs("usage: bench_crowd latency OTHERS COUNT | connects OTHERS COUNT AT-ONCE\n",
		      stderr);
		return EXIT_USAGE;
	}
	others = (uint32_t)strtoul(argv[2], NULL, 10);
	count = (uint32_t)strtoul(argv[3], NULL, 10);
	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	return pair_run(serve, lead);
}
