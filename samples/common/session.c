#include "session.h"

#include "report.h"

#include <sched.h>
#include <stdlib.h>

#define CONNECT_PATIENCE_NS UINT64_C(5000000000)
#define CONNECT_PAUSE_MS 50
#define LEADING_SGE_SIZE 40
#define BUFFER_ALIGNMENT 4096

/* Far longer than a reply takes, unless the peer is waiting for this very processor. */
#define POLLS_BEFORE_YIELD 4096

/* The private data of Accept and Reject. Microsoft's servers leave the mark zero. */
enum {
	AT_GREETING = 0,
	AT_MARK = 4,
	REPLY_SIZE = 8
};

/* Says that the server is this tool, and has read the schedule. */
static uint32_t mark_of(const struct session *session)
{
	return UINT32_C(0x4E440000) | session->options->tool->port;
}

static void open_adapter(struct session *session)
{
	const struct options *options = session->options;
	SIZE_T address_size = sizeof(session->local);
	ULONG limits_size = sizeof(session->limits);
	HRESULT status = ND_SUCCESS;

	session->local = options->is_server ? options->address : options->source;
	if (!session->local.any.sa_family)
		status = NdResolveAddress(&options->address.any, sizeof(options->address),
					  &session->local.any, &address_size);
	if (status != ND_SUCCESS)
		tool_fail(status, "cannot reach %s", address_format(&options->address).text);

	status = NdOpenAdapter(&IID_IND2Adapter, &session->local.any, sizeof(session->local),
			       (void **)&session->adapter);
	if (status != ND_SUCCESS)
		tool_fail(status, "cannot open an adapter");

	session->limits.InfoVersion = ND_VERSION_2;
	tool_check(IND2Adapter_Query(session->adapter, &session->limits, &limits_size),
		   "query the adapter");
	tool_check(IND2Adapter_CreateOverlappedFile(session->adapter, &session->file),
		   "create an overlapped file");
	if (options->sges > session->limits.MaxInitiatorSge)
		tool_fail_usage("-n can be at most %u on this adapter",
				session->limits.MaxInitiatorSge);
}

static void wait_for_client(struct session *session)
{
	ULONG size = sizeof(session->local);
	IND2Listener *listener;

	tool_check(IND2Adapter_CreateListener(session->adapter, &IID_IND2Listener, session->file,
					      (void **)&listener),
		   "create a listener");

	HRESULT status = IND2Listener_Bind(listener, &session->local.any, size);
	if (status == ND_SUCCESS)
		status = IND2Listener_Listen(listener, 0);
	if (status == ND_SUCCESS)
		status = IND2Listener_GetLocalAddress(listener, &session->local.any, &size);
	if (status != ND_SUCCESS)
		tool_fail(status, "cannot listen on %s", address_format(&session->local).text);
	report_listening(&session->local);

	status = IND2Listener_GetConnectionRequest(listener, (IUnknown *)session->connector,
						   tool_overlapped());
	tool_check(tool_wait(listener, status), "get a connection request");
	IND2Listener_Release(listener);
}

/* ND_BUFFER_OVERFLOW only says that the peer had room for more. */
static void get_private_data(const struct session *session, uint8_t *data, ULONG size)
{
	memset(data, 0, size);
	IND2Connector_GetPrivateData(session->connector, data, &size);
}

static bool schedule_fits(const struct session *session)
{
	return schedule_largest_size(&session->options->schedule) <=
	       session->limits.MaxTransferLength;
}

static void take_schedule(struct session *session)
{
	uint8_t request[SCHEDULE_WIRE_SIZE];
	uint8_t reply[REPLY_SIZE] = { 0 };

	get_private_data(session, request, sizeof(request));
	if (schedule_decode(request, &session->options->schedule) && schedule_fits(session))
		return;
	wire_put32(reply + AT_MARK, mark_of(session));
	IND2Connector_Reject(session->connector, reply, sizeof(reply));
	tool_fail(ND_INVALID_PARAMETER, "the client asks for sizes that this adapter cannot send");
}

void session_open(struct session *session, struct options *options)
{
	*session = (struct session){ .options = options };
	report_open(options);
	tool_on_failure(report_close);
	tool_check(NdStartup(), "start NetworkDirect");
	open_adapter(session);
	tool_check(IND2Adapter_CreateConnector(session->adapter, &IID_IND2Connector, session->file,
					       (void **)&session->connector),
		   "create a connector");
	if (options->is_server) {
		wait_for_client(session);
		take_schedule(session);
	} else if (!schedule_fits(session)) {
		tool_fail_usage("--size can be at most %u on this adapter",
				session->limits.MaxTransferLength);
	}
}

static void register_buffer(struct session *session, size_t size)
{
	if (posix_memalign((void **)&session->buffer, BUFFER_ALIGNMENT, size))
		tool_fail(ND_NO_MEMORY, "cannot allocate %zu bytes", size);
	memset(session->buffer, 0, size);
	tool_check(IND2Adapter_CreateMemoryRegion(session->adapter, &IID_IND2MemoryRegion,
						  session->file, (void **)&session->region),
		   "create a memory region");

	const HRESULT status =
		IND2MemoryRegion_Register(session->region, session->buffer, size,
					  ND_MR_FLAG_ALLOW_LOCAL_WRITE, tool_overlapped());
	tool_check(tool_wait(session->region, status), "register the buffer");
	session->token = IND2MemoryRegion_GetLocalToken(session->region);
}

void session_prepare(struct session *session, uint32_t receive_depth, uint32_t send_depth,
		     size_t buffer_size)
{
	tool_check(IND2Adapter_CreateCompletionQueue(session->adapter, &IID_IND2CompletionQueue,
						     session->file, receive_depth + send_depth, 0,
						     0, (void **)&session->cq),
		   "create a completion queue");
	tool_check(IND2Adapter_CreateQueuePair(
			   session->adapter, &IID_IND2QueuePair, (IUnknown *)session->cq,
			   (IUnknown *)session->cq, NULL, receive_depth, send_depth,
			   session->options->sges, session->options->sges,
			   session->limits.InlineRequestThreshold, (void **)&session->qp),
		   "create a queue pair");
	register_buffer(session, buffer_size);
}

static void announce(struct session *session)
{
	ULONG local_size = sizeof(session->local);
	union address peer = { 0 };
	ULONG peer_size = sizeof(peer);

	IND2Connector_GetLocalAddress(session->connector, &session->local.any, &local_size);
	IND2Connector_GetPeerAddress(session->connector, &peer.any, &peer_size);
	report_connection(netdirect_connection_transport((IUnknown *)session->connector),
			  &session->local, &peer);
}

void session_accept(struct session *session, uint32_t greeting)
{
	uint8_t reply[REPLY_SIZE];

	wire_put32(reply + AT_GREETING, greeting);
	wire_put32(reply + AT_MARK, mark_of(session));

	const HRESULT status = IND2Connector_Accept(session->connector, (IUnknown *)session->qp, 0,
						    0, reply, sizeof(reply), tool_overlapped());
	tool_check(tool_wait(session->connector, status), "accept the client");
	announce(session);
}

/* A failed Connect leaves the connector, the QP and its receives ready for the next. */
static HRESULT request_connection(const struct session *session, uint8_t reply[REPLY_SIZE])
{
	const struct options *options = session->options;
	const uint64_t deadline = tool_now_ns() + CONNECT_PATIENCE_NS;
	uint8_t request[SCHEDULE_WIRE_SIZE];
	const ULONG request_size = schedule_is_standard(&options->schedule) ? 0 : sizeof(request);

	schedule_encode(&options->schedule, request);
	for (;;) {
		HRESULT status = IND2Connector_Connect(
			session->connector, (IUnknown *)session->qp, &options->address.any,
			sizeof(options->address), 0, 0, request, request_size, tool_overlapped());

		status = tool_wait(session->connector, status);
		get_private_data(session, reply, REPLY_SIZE);
		if (status != ND_CONNECTION_REFUSED || wire_get32(reply + AT_MARK) ||
		    tool_now_ns() > deadline)
			return status;
		tool_sleep(CONNECT_PAUSE_MS);
	}
}

uint32_t session_connect(struct session *session, bool server_needs_schedule)
{
	const struct options *options = session->options;
	uint8_t reply[REPLY_SIZE] = { 0 };
	HRESULT status =
		IND2Connector_Bind(session->connector, &session->local.any, sizeof(session->local));

	if (status == ND_SUCCESS)
		status = request_connection(session, reply);
	if (status != ND_SUCCESS)
		tool_fail(status, "cannot connect to %s", address_format(&options->address).text);

	const uint32_t mark = wire_get32(reply + AT_MARK);
	if (mark != mark_of(session) && (mark || server_needs_schedule)) {
		IND2Connector_Reject(session->connector, NULL, 0);
		if (mark)
			tool_fail(ND_NOT_SUPPORTED, "the server is not %s", options->tool->name);
		tool_fail(ND_NOT_SUPPORTED, "the server has a fixed schedule; leave out --size, "
					    "--iterations and --verify");
	}
	status = IND2Connector_CompleteConnect(session->connector, tool_overlapped());
	tool_check(tool_wait(session->connector, status), "complete the connection");
	announce(session);
	return wire_get32(reply + AT_GREETING);
}

/* All elements but the last take 40 bytes, as in Microsoft's tools. Returns their number. */
static ULONG describe(const struct session *session, uint8_t *data, uint32_t size, ND2_SGE *sges)
{
	ULONG count = 0;

	for (; count + 1 < session->options->sges && size > LEADING_SGE_SIZE; count++) {
		sges[count] = (ND2_SGE){ data, LEADING_SGE_SIZE, session->token };
		data += LEADING_SGE_SIZE;
		size -= LEADING_SGE_SIZE;
	}
	sges[count] = (ND2_SGE){ data, size, session->token };
	return count + (size > 0);
}

void session_send(struct session *session, void *context, uint8_t *data, uint32_t size)
{
	const ULONG flags = size < session->limits.InlineRequestThreshold ? ND_OP_FLAG_INLINE : 0;
	ND2_SGE sges[OPTIONS_MAX_SGES];
	const ULONG count = describe(session, data, size, sges);

	tool_check(IND2QueuePair_Send(session->qp, context, sges, count, flags), "post a send");
}

void session_receive(struct session *session, uint8_t *data, uint32_t size)
{
	ND2_SGE sges[OPTIONS_MAX_SGES];
	const ULONG count = describe(session, data, size, sges);

	tool_check(IND2QueuePair_Receive(session->qp, data, sges, count), "post a receive");
}

static void wait_for_results(struct session *session)
{
	for (uint32_t polls = 1;; polls++) {
		if (atomic_load_explicit(&tool_signal, memory_order_relaxed))
			tool_fail_interrupted();
		session->result_count = IND2CompletionQueue_GetResults(
			session->cq, session->results, SESSION_POLL_BATCH);
		if (session->result_count)
			return;

		/* Notify cannot miss a result that came after the poll. */
		if (session->options->blocks) {
			const HRESULT status = IND2CompletionQueue_Notify(
				session->cq, ND_CQ_NOTIFY_ANY, tool_overlapped());

			tool_check(tool_wait(session->cq, status), "wait for a result");
		} else if (polls % POLLS_BEFORE_YIELD == 0) {
			sched_yield();
		}
	}
}

const ND2_RESULT *session_next_result(struct session *session)
{
	if (session->results_taken == session->result_count) {
		wait_for_results(session);
		session->results_taken = 0;
	}
	return &session->results[session->results_taken++];
}

void session_fail(const ND2_RESULT *result)
{
	if (result->RequestType == Nd2RequestTypeReceive || result->Status == ND_CANCELED)
		tool_fail(result->Status, "a transfer failed");
	/* A dying process can lose its memory before its connection. */
	tool_fail(result->Status, "a transfer failed, so the peer is at fault or died");
}

const ND2_RESULT *session_next_success(struct session *session)
{
	const ND2_RESULT *result = session_next_result(session);

	/* Not FAILED(): some statuses that mean trouble are success codes. */
	if (result->Status != ND_SUCCESS)
		session_fail(result);
	return result;
}

static HRESULT disconnect(IND2Connector *connector)
{
	return tool_wait(connector, IND2Connector_Disconnect(connector, tool_overlapped()));
}

void session_close(struct session *session)
{
	HRESULT status = disconnect(session->connector);

	/* The peer did not answer. A second call closes without it. */
	if (status == ND_TIMEOUT)
		status = disconnect(session->connector);
	tool_check(status, "disconnect");

	IND2Connector_Release(session->connector);
	IND2QueuePair_Release(session->qp);
	IND2CompletionQueue_Release(session->cq);
	IND2MemoryRegion_Release(session->region);
	free(session->buffer);
	CloseHandle(session->file);
	IND2Adapter_Release(session->adapter);
	NdCleanup();
	report_close(NULL, ND_SUCCESS);
}
