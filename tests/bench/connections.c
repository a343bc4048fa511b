/*
 * All connections of a side share one CQ, and have receives posted. Nobody reads the flushed
 * results until the batch has gone, as when a program shuts down. The figure is the processor time
 * of both processes, so it covers the peer's part, and not what else the machine is doing.
 */
#include "connections.h"

#include "compat/util/base.h"
#include "samples/tools/common/adapter.h"
#include "samples/tools/common/tool.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define FEW 500
#define MANY 19000
#define SPARE_DESCRIPTORS 100
#define RECEIVES 4

/* Small batches are repeated, and the cheapest counts. */
#define REPEATS_OF_FEW 5

enum step {
	CONNECT,
	DISCONNECT,
	RELEASE
};

/* What the client asks of the server. */
struct order {
	enum step step;
	uint32_t count;
};

static struct connection {
	IND2Connector *connector;
	IND2QueuePair *qp;
	OVERLAPPED ov;
} connections[MANY];

static uint32_t batch = FEW;
static struct adapter adapter;
static IND2CompletionQueue *cq;
static union address server;
static IND2Listener *listener; /* NULL in the client */
static int other_side;
static clockid_t server_clock;

static void finish(struct connection *connection, HRESULT status)
{
	if (status == ND_PENDING)
		status = IND2Connector_GetOverlappedResult(connection->connector, &connection->ov,
							   TRUE);
	tool_check(status, "connect or disconnect");
}

static void open_connection(struct connection *it)
{
	const union address local = address_parse("127.0.0.1", 0);

	it->connector = adapter_make_connector(&adapter);
	it->qp = adapter_make_qp(&adapter, cq, RECEIVES, 1, 1);
	for (int i = 0; i < RECEIVES; i++)
		tool_check(IND2QueuePair_Receive(it->qp, NULL, NULL, 0), "post a receive");
	if (listener) {
		finish(it, IND2Listener_GetConnectionRequest(listener, (IUnknown *)it->connector,
							     &it->ov));
		finish(it, IND2Connector_Accept(it->connector, (IUnknown *)it->qp, 0, 0, NULL, 0,
						&it->ov));
		return;
	}
	tool_check(IND2Connector_Bind(it->connector, &local.any, sizeof(local)), "bind");
	finish(it, IND2Connector_Connect(it->connector, (IUnknown *)it->qp, &server.any,
					 sizeof(server), 0, 0, NULL, 0, &it->ov));
	finish(it, IND2Connector_CompleteConnect(it->connector, &it->ov));
}

/* The server's library answers a disconnect by itself. */
static void take_step(struct order order)
{
	ND2_RESULT results[64];

	for (struct connection *it = connections; it < connections + order.count; it++) {
		if (order.step == CONNECT) {
			open_connection(it);
		} else if (order.step == RELEASE) {
			if (listener)
				finish(it, IND2Connector_NotifyDisconnect(it->connector, &it->ov));
			IND2Connector_Release(it->connector);
			IND2QueuePair_Release(it->qp);
		} else if (!listener) {
			finish(it, IND2Connector_Disconnect(it->connector, &it->ov));
		}
	}
	while (order.step == RELEASE &&
	       IND2CompletionQueue_GetResults(cq, results, ARRAY_SIZE(results)))
		continue;
}

static void tell(const void *message, size_t size)
{
	if (write(other_side, message, size) != (ssize_t)size)
		tool_fail(ND_UNSUCCESSFUL, "cannot reach the other process");
}

static bool hear(void *message, size_t size)
{
	return read(other_side, message, size) == (ssize_t)size;
}

static void serve(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	tool_check(adapter_listen(&adapter, &server, &listener), "listen");
	tell(&server, sizeof(server));
	for (struct order order; hear(&order, sizeof(order)); tell(&order, sizeof(order)))
		take_step(order);
	_exit(EXIT_SUCCESS);
}

static void prepare(const char *transport)
{
	struct rlimit limit;
	int ends[2];

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = MANY + SPARE_DESCRIPTORS;
	if (setrlimit(RLIMIT_NOFILE, &limit))
		tool_fail(ND_INSUFFICIENT_RESOURCES, "ulimit -Hn must be %d or more",
			  MANY + SPARE_DESCRIPTORS);
	setenv("ND_TRANSPORT", transport, true);

	const pid_t child = socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) ? -1 : fork();
	if (child < 0)
		tool_fail(ND_INSUFFICIENT_RESOURCES, "cannot start the server");
	other_side = ends[!child];
	close(ends[!!child]);
	server = address_parse("127.0.0.1", 0);
	tool_check(NdStartup(), "start");
	adapter = adapter_open(&server);
	cq = adapter_make_cq(&adapter, MANY * RECEIVES);
	if (!child)
		serve();
	if (clock_getcpuclockid(child, &server_clock) || !hear(&server, sizeof(server)))
		tool_fail(ND_UNSUCCESSFUL, "the server did not start");
}

void connections_prepare_shm(void)
{
	prepare("shm");
}

void connections_prepare_tcp(void)
{
	prepare("tcp");
}

void connections_gather(void)
{
	batch = MANY;
}

static double read_clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double used_ns(void)
{
	return read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) + read_clock_ns(server_clock);
}

static double time_step(enum step step)
{
	struct order order = { step, batch };
	const double started = used_ns();

	tell(&order, sizeof(order));
	take_step(order);
	if (!hear(&order, sizeof(order)))
		tool_fail(ND_UNSUCCESSFUL, "the server has failed");
	return (used_ns() - started) / batch;
}

/* Where the release is timed it has live connections to end, which is the most that it can cost. */
static double cost_of(enum step timed)
{
	double best = 0;

	for (int i = 0; i < (batch == FEW ? REPEATS_OF_FEW : 1); i++) {
		double costs[RELEASE + 1];

		costs[CONNECT] = time_step(CONNECT);
		costs[DISCONNECT] = timed == DISCONNECT ? time_step(DISCONNECT) : 0;
		costs[RELEASE] = time_step(RELEASE);
		best = i && best < costs[timed] ? best : costs[timed];
	}
	return best;
}

double connections_cost_of_connecting(void)
{
	return cost_of(CONNECT);
}

double connections_cost_of_disconnecting(void)
{
	return cost_of(DISCONNECT);
}

double connections_cost_of_releasing(void)
{
	return cost_of(RELEASE);
}
