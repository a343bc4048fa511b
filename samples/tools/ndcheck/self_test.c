/* Connects each adapter to itself. A child process does it, so that a failure ends only that. */
#include "check.h"
#include "common/adapter.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define PART_SIZE ((size_t)4096)
#define PATIENCE_S 20

struct side {
	IND2CompletionQueue *cq;
	IND2QueuePair *qp;
	IND2Connector *connector;
	OVERLAPPED ov;
};

static int verdict_pipe;

static void tell_parent(const char *message, HRESULT status)
{
	(void)status;
	dprintf(verdict_pipe, "%s", message);
	_exit(EXIT_FAILURE);
}

static struct side make_side(const struct adapter *adapter)
{
	IND2CompletionQueue *cq = adapter_make_cq(adapter, 8);

	return (struct side){ .cq = cq,
			      .qp = adapter_make_qp(adapter, cq, 2, 2, 1),
			      .connector = adapter_make_connector(adapter) };
}

static void finish(struct side *side, HRESULT status, const char *action)
{
	if (status == ND_PENDING)
		status = IND2Connector_GetOverlappedResult(side->connector, &side->ov, TRUE);
	tool_check(status, action);
}

static void connect_sides(const struct adapter *adapter, union address local, struct side *client,
			  struct side *server)
{
	const ULONG size = sizeof(local);
	IND2Listener *listener;

	tool_check(IND2Connector_Bind(client->connector, &local.any, size), "bind");
	tool_check(adapter_listen(adapter, &local, &listener), "listen");

	const HRESULT taken = IND2Listener_GetConnectionRequest(
		listener, (IUnknown *)server->connector, &server->ov);
	const HRESULT connecting =
		IND2Connector_Connect(client->connector, (IUnknown *)client->qp, &local.any, size,
				      1, 1, NULL, 0, &client->ov);
	/* A Connect that fails brings no request. */
	while (IND2Listener_GetOverlappedResult(listener, &server->ov, FALSE) == ND_PENDING) {
		if (connecting != ND_PENDING ||
		    IND2Connector_GetOverlappedResult(client->connector, &client->ov, FALSE) !=
			    ND_PENDING)
			finish(client, connecting, "connect");
		usleep(1000);
	}
	finish(server, taken, "take the request");

	const HRESULT accepted = IND2Connector_Accept(server->connector, (IUnknown *)server->qp, 1,
						      1, NULL, 0, &server->ov);
	finish(client, connecting, "connect");
	finish(client, IND2Connector_CompleteConnect(client->connector, &client->ov),
	       "complete the connection");
	finish(server, accepted, "accept");
}

static void await_result(const struct side *side, HRESULT posted, const char *action)
{
	ND2_RESULT result;

	tool_check(posted, action);
	while (!IND2CompletionQueue_GetResults(side->cq, &result, 1))
		usleep(100);
	tool_check(result.Status, action);
}

/* The first part travels through the three others: by a Send, a Write and a Read. */
static void try_adapter(const union address *local)
{
	const struct adapter adapter = adapter_open(local);
	struct side client = make_side(&adapter);
	struct side server = make_side(&adapter);
	IND2MemoryRegion *region = adapter_make_region(&adapter, adapter.file);
	uint8_t *buffer = buffer_alloc(4 * PART_SIZE);
	const uintptr_t target = (uintptr_t)buffer + 2 * PART_SIZE;
	ND2_SGE parts[4];

	finish(&client,
	       IND2MemoryRegion_Register(
		       region, buffer, 4 * PART_SIZE,
		       ND_MR_FLAG_ALLOW_REMOTE_READ | ND_MR_FLAG_ALLOW_REMOTE_WRITE, &client.ov),
	       "register memory");
	for (size_t i = 0; i < 4; i++)
		parts[i] = (ND2_SGE){ buffer + i * PART_SIZE, PART_SIZE,
				      IND2MemoryRegion_GetLocalToken(region) };
	for (size_t i = 0; i < PART_SIZE; i++)
		buffer[i] = (uint8_t)(i % 251);

	const UINT32 token = IND2MemoryRegion_GetRemoteToken(region);
	const HRESULT posted = IND2QueuePair_Receive(server.qp, NULL, &parts[1], 1);
	connect_sides(&adapter, *local, &client, &server);
	await_result(&client, IND2QueuePair_Send(client.qp, NULL, &parts[0], 1, 0), "send");
	await_result(&server, posted, "receive");
	await_result(&client, IND2QueuePair_Write(client.qp, NULL, &parts[1], 1, target, token, 0),
		     "write");
	await_result(&client, IND2QueuePair_Read(client.qp, NULL, &parts[3], 1, target, token, 0),
		     "read");
	if (memcmp(buffer, parts[3].Buffer, PART_SIZE) != 0)
		tool_fail(ND_UNSUCCESSFUL, "the data was spoilt");
	finish(&client, IND2Connector_Disconnect(client.connector, &client.ov), "disconnect");
	_exit(EXIT_SUCCESS);
}

static void be_child(const char *address, const char *transport)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	tool_on_failure(tell_parent);
	dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
	alarm(PATIENCE_S);
	NdCleanup();
	setenv("ND_TRANSPORT", transport, true);
	setenv("ND_CONNECT_TIMEOUT_MS", "5000", true);
	tool_check(NdStartup(), "start NetworkDirect");

	const union address local = address_parse(address, 0);
	try_adapter(&local);
}

/* NULL if it passes. */
static json_t *find_failure(const char *address, const char *transport)
{
	char verdict[512] = "";
	int status = -1;
	int ends[2];
	const pid_t child = pipe2(ends, O_CLOEXEC) ? -1 : fork();

	if (child < 0)
		tool_fail(ND_INSUFFICIENT_RESOURCES, "cannot start a test");
	verdict_pipe = ends[1];
	if (!child)
		be_child(address, transport);
	close(ends[1]);
	waitpid(child, &status, 0);

	const bool has_verdict = read(ends[0], verdict, sizeof(verdict) - 1) > 0;
	close(ends[0]);
	if (!status)
		return NULL;
	return plain_text("%s", has_verdict		      ? verdict
				: WTERMSIG(status) == SIGALRM ? "it did not finish in time"
							      : strsignal(WTERMSIG(status)));
}

static void test_one(json_t *results, const char *address, const char *transport)
{
	json_t *failure = find_failure(address, transport);

	if (tool_signal)
		tool_fail_interrupted();
	report_line("  %-32s %-8s %s", address, transport, failure ? "FAILED" : "passed");
	if (failure)
		add_problem(
			true,
			plain_text("the self-test of %s on %s failed: %s", transport, address,
				   json_string_value(failure)),
			"see to the other problems first; then ND_LOG=debug ndpingpong shows each step");
	json_array_append_new(results,
			      json_pack("{s:s, s:s, s:b, s:o?}", "address", address, "transport",
					transport, "passed", !failure, "error", failure));
}

void test_adapters(const json_t *addresses)
{
	static const char *const transports[] = { "verbs", "shm", "tcp" };
	json_t *results = json_array();
	json_t *tested = json_object();
	const json_t *entry;
	size_t index;

	/* If it is ignored, a child's status is lost. */
	signal(SIGCHLD, SIG_DFL);
	report_line("\nSelf-test");
	json_array_foreach(addresses, index, entry) {
		const char *id = text_of(entry, "adapter_id");

		if (json_object_get(tested, id))
			continue;
		json_object_set_new(tested, id, json_true());
		for (size_t i = 0; i < sizeof(transports) / sizeof(*transports); i++) {
			if (strstr(text_of(entry, "transport"), transports[i]))
				test_one(results, text_of(entry, "address"), transports[i]);
		}
	}
	if (!json_array_size(results))
		add_problem(true, plain_text("no address has an adapter"),
			    "bring an interface up, or add shm and tcp to ND_TRANSPORT");
	json_decref(tested);
	report_field("self_tests", results);
}
