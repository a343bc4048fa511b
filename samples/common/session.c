#include "session.h"

#include "report.h"
#include "timing.h"

#include <endian.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>

#define CONNECT_PATIENCE_NS UINT64_C(5000000000)
#define CONNECT_PAUSE_MS 50
#define LEADING_SGE_SIZE 40

/*
 * Yielding is for a peer that waits for this very processor. On a busy machine it loses a whole
 * time slice, so it comes late unless there is no other processor. Both are powers of two.
 */
#define SPINS_BEFORE_YIELD 16384
#define SPINS_ON_ONE_PROCESSOR 256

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
	HRESULT status = ND_SUCCESS;

	session->local = options->is_server ? options->address : options->source;
	if (!session->local.any.sa_family)
		status = NdResolveAddress(&options->address.any, sizeof(options->address),
					  &session->local.any, &address_size);
	if (status != ND_SUCCESS)
		tool_fail(status, "cannot reach %s", address_format(&options->address).text);

	session->adapter = adapter_open(&session->local);
	if (options->sges > session->adapter.limits.MaxInitiatorSge)
		tool_fail_usage("-n can be at most %u on this adapter",
				session->adapter.limits.MaxInitiatorSge);
}

static void wait_for_client(struct session *session)
{
	ULONG size = sizeof(session->local);
	IND2Listener *listener;

	tool_check(IND2Adapter_CreateListener(session->adapter.object, &IID_IND2Listener,
					      session->adapter.file, (void **)&listener),
		   "create a listener");

	HRESULT status = IND2Listener_Bind(listener, &session->local.any, size);
	if (status == ND_SUCCESS)
		status = IND2Listener_Listen(listener, 0);
	if (status == ND_SUCCESS)
		status = IND2Listener_GetLocalAddress(listener, &session->local.any, &size);
	if (status != ND_SUCCESS)
		tool_fail(status, "cannot listen on %s", address_format(&session->local).text);
	report_line("%s: listening on %s", session->options->tool->name,
		    address_format(&session->local).text);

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
	       session->adapter.limits.MaxTransferLength;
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
	cpu_set_t allowed;
	const bool is_confined =
		!sched_getaffinity(0, sizeof(allowed), &allowed) && CPU_COUNT(&allowed) == 1;

	*session = (struct session){
		.options = options,
		.spins_before_yield = is_confined ? SPINS_ON_ONE_PROCESSOR : SPINS_BEFORE_YIELD,
	};
	report_open(options);
	report_field("role", json_string(options->is_server ? "server" : "client"));
	report_field("wait", json_string(options->blocks ? "block" : "poll"));
	report_field("rows", json_array());
	open_adapter(session);
	tool_check(IND2Adapter_CreateConnector(session->adapter.object, &IID_IND2Connector,
					       session->adapter.file, (void **)&session->connector),
		   "create a connector");
	if (options->is_server) {
		wait_for_client(session);
		take_schedule(session);
	} else if (!schedule_fits(session)) {
		tool_fail_usage("--size can be at most %u on this adapter",
				session->adapter.limits.MaxTransferLength);
	}
}

static void register_buffer(struct session *session, size_t size)
{
	session->buffer = buffer_alloc(size);
	session->region = adapter_make_region(&session->adapter, session->adapter.file);

	const HRESULT status =
		IND2MemoryRegion_Register(session->region, session->buffer, size,
					  ND_MR_FLAG_ALLOW_LOCAL_WRITE, tool_overlapped());
	tool_check(tool_wait(session->region, status), "register the buffer");
	session->token = IND2MemoryRegion_GetLocalToken(session->region);
}

void session_prepare(struct session *session, uint32_t receive_depth, uint32_t send_depth,
		     size_t buffer_size)
{
	tool_check(IND2Adapter_CreateCompletionQueue(
			   session->adapter.object, &IID_IND2CompletionQueue, session->adapter.file,
			   receive_depth + send_depth, 0, 0, (void **)&session->cq),
		   "create a completion queue");
	tool_check(IND2Adapter_CreateQueuePair(
			   session->adapter.object, &IID_IND2QueuePair, (IUnknown *)session->cq,
			   (IUnknown *)session->cq, NULL, receive_depth, send_depth,
			   session->options->sges, session->options->sges,
			   session->adapter.limits.InlineRequestThreshold, (void **)&session->qp),
		   "create a queue pair");
	register_buffer(session, buffer_size + GRANT_SIZE);
	session->outgoing_grant = session->buffer + buffer_size;
}

static void announce(struct session *session)
{
	ULONG local_size = sizeof(session->local);
	union address peer = { 0 };
	ULONG peer_size = sizeof(peer);

	IND2Connector_GetLocalAddress(session->connector, &session->local.any, &local_size);
	IND2Connector_GetPeerAddress(session->connector, &peer.any, &peer_size);

	const struct options *options = session->options;
	const char *transport = netdirect_connection_transport((IUnknown *)session->connector);
	report_line("%s: %s <-> %s over %s, %s%s%s", options->tool->name,
		    address_format(&session->local).text, address_format(&peer).text, transport,
		    options->blocks ? "blocking" : "polling", options->reads ? ", reading" : "",
		    options->schedule.verify ? ", verifying" : "");
	report_field("transport", json_string(transport));
	report_field("local", json_string(address_format(&session->local).text));
	report_field("peer", json_string(address_format(&peer).text));
	report_field("verify", json_boolean(options->schedule.verify));
	if (options->is_server)
		return;
	if (options->tool->groups & OPTIONS_READ)
		report_field("operation", json_string(options->reads ? "read" : "write"));
	timing_start_table();
}

void session_accept(struct session *session, uint32_t greeting)
{
	uint8_t reply[REPLY_SIZE];

	wire_put32(reply + AT_GREETING, greeting);
	wire_put32(reply + AT_MARK, mark_of(session));

	const HRESULT status = IND2Connector_Accept(session->connector, (IUnknown *)session->qp,
						    session->inbound_reads, session->outbound_reads,
						    reply, sizeof(reply), tool_overlapped());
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
			sizeof(options->address), session->inbound_reads, session->outbound_reads,
			request, request_size, tool_overlapped());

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
static inline ULONG describe(const struct session *session, uint8_t *data, uint32_t size,
			     ND2_SGE *sges, uint32_t most)
{
	ULONG count = 0;

	for (; count + 1 < most && size > LEADING_SGE_SIZE; count++) {
		sges[count] = (ND2_SGE){ data, LEADING_SGE_SIZE, session->token };
		data += LEADING_SGE_SIZE;
		size -= LEADING_SGE_SIZE;
	}
	sges[count] = (ND2_SGE){ data, size, session->token };
	return count + (size > 0);
}

static ULONG flags_for(const struct session *session, uint32_t size)
{
	return size < session->adapter.limits.InlineRequestThreshold ? ND_OP_FLAG_INLINE : 0;
}

void session_send(struct session *session, void *context, uint8_t *data, uint32_t size)
{
	ND2_SGE sges[OPTIONS_MAX_SGES];
	const ULONG count = describe(session, data, size, sges, session->options->sges);

	tool_check(IND2QueuePair_Send(session->qp, context, sges, count, flags_for(session, size)),
		   "post a send");
}

void session_access(struct session *session, ND2_REQUEST_TYPE type, void *context, uint32_t size,
		    const struct grant *grant)
{
	ND2_SGE sges[OPTIONS_MAX_SGES];
	const ULONG most =
		type == Nd2RequestTypeRead ? session->adapter.limits.MaxReadSge : OPTIONS_MAX_SGES;
	const ULONG count =
		describe(session, session->buffer, size, sges, MIN(most, session->options->sges));

	if (type == Nd2RequestTypeRead)
		tool_check(IND2QueuePair_Read(session->qp, context, sges, count, grant->address,
					      grant->token, 0),
			   "post a read");
	else
		tool_check(IND2QueuePair_Write(session->qp, context, sges, count, grant->address,
					       grant->token, flags_for(session, size)),
			   "post a write");
}

/* On the wire the token comes first, as the provider gave it. The rest is little-endian. */
struct wire_grant {
	UINT32 token;
	uint32_t read_limit;
	uint64_t address;
};

void session_grant(struct session *session, uint32_t size, ULONG rights)
{
	tool_check(IND2Adapter_CreateMemoryWindow(session->adapter.object, &IID_IND2MemoryWindow,
						  (void **)&session->window),
		   "create a memory window");
	tool_check(IND2QueuePair_Bind(session->qp, NULL, (IUnknown *)session->region,
				      (IUnknown *)session->window, session->buffer, size, rights),
		   "bind the window");

	const struct wire_grant grant = { IND2MemoryWindow_GetRemoteToken(session->window),
					  htole32(session->inbound_reads),
					  htole64((uintptr_t)session->buffer) };
	session_send(session, NULL, memcpy(session->outgoing_grant, &grant, GRANT_SIZE),
		     GRANT_SIZE);
}

struct grant session_take_grant(const ND2_RESULT *receive)
{
	struct wire_grant grant;

	if (receive->BytesTransferred < GRANT_SIZE)
		tool_fail(STATUS_DATA_ERROR, "the peer did not say where its window is");
	memcpy(&grant, receive->RequestContext, GRANT_SIZE);
	return (struct grant){ le64toh(grant.address), grant.token, le32toh(grant.read_limit) };
}

void session_receive(struct session *session, uint8_t *data, uint32_t size)
{
	ND2_SGE sges[OPTIONS_MAX_SGES];
	const ULONG count = describe(session, data, size, sges, session->options->sges);

	tool_check(IND2QueuePair_Receive(session->qp, data, sges, count), "post a receive");
}

const ND2_RESULT *session_poll_result(struct session *session)
{
	if (session->results_taken == session->result_count) {
		if (atomic_load_explicit(&tool_signal, memory_order_relaxed))
			tool_fail_interrupted();
		session->results_taken = 0;
		session->result_count = IND2CompletionQueue_GetResults(
			session->cq, session->results, SESSION_POLL_BATCH);
	}
	return session->result_count ? &session->results[session->results_taken++] : NULL;
}

bool session_spin(const struct session *session, uint32_t count)
{
	if (count & (session->spins_before_yield - 1))
		return false;
	sched_yield();
	return true;
}

const ND2_RESULT *session_next_result(struct session *session)
{
	const ND2_RESULT *result;

	for (uint32_t polls = 1; !(result = session_poll_result(session)); polls++) {
		/* Notify cannot miss a result that came after the poll. */
		if (session->options->blocks) {
			const HRESULT status = IND2CompletionQueue_Notify(
				session->cq, ND_CQ_NOTIFY_ANY, tool_overlapped());

			tool_check(tool_wait(session->cq, status), "wait for a result");
		} else {
			session_spin(session, polls);
		}
	}
	return result;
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
	if (session->window)
		IND2MemoryWindow_Release(session->window);
	IND2MemoryRegion_Release(session->region);
	free(session->buffer);
	adapter_close(&session->adapter);
	report_close(NULL, ND_SUCCESS);
}
