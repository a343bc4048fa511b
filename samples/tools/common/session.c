#include "session.h"

#include "api.h"
#include "report.h"
#include "timing.h"

#include <endian.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>

#define CONNECT_PATIENCE_NS UINT64_C(5000000000)
#define CONNECT_PAUSE_MS 50
#define PORT_TRIES 10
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

	session->api->open(session);
	if (options->sges > session->adapter.limits.MaxInitiatorSge)
		tool_fail_usage("-n can be at most %u on this adapter",
				session->adapter.limits.MaxInitiatorSge);
}

/*
 * An ND listener serves one adapter, and in v1 one address. So a server on the wildcard has a
 * session for each address, and keeps the one that is connected to first.
 */
struct candidates {
	struct candidate {
		struct session session;
		OVERLAPPED request;
	} * entries;
	size_t count;
};

static void discard(struct session *session)
{
	session->api->stop_listening(session);
	session->api->close(session);
}

/* `port` is in network order, and 0 becomes the one chosen. */
static HRESULT add_candidate(struct candidates *candidates, const struct session *model,
			     union address local, in_port_t *port)
{
	struct session *session = &candidates->entries[candidates->count].session;

	*session = *model;
	session->local = local;
	session->local.v4.sin_port = *port;
	open_adapter(session);

	const HRESULT status = session->api->listen(session);
	if (status == ND_SUCCESS) {
		*port = session->local.v4.sin_port;
		candidates->count++;
	} else {
		discard(session);
	}
	return status;
}

/* Listens on all addresses that session->local stands for, or on none, and stores the port. */
static HRESULT listen_everywhere(struct session *session, struct candidates *candidates)
{
	in_port_t port = session->local.v4.sin_port;
	SOCKET_ADDRESS_LIST *list = address_is_wildcard(&session->local)
					    ? address_list(NETDIRECT_QUERY_ALL_ADDRESSES |
							   ND_QUERY_EXCLUDE_NDv1_ADDRESSES)
					    : NULL;
	const int count = list ? list->iAddressCount : 1;
	HRESULT status = ND_SUCCESS;

	*candidates =
		(struct candidates){ tool_alloc((size_t)count * sizeof(struct candidate)), 0 };
	/* An address may have gone since it was listed, or may not be usable yet. */
	for (int i = 0; i < count && (status == ND_SUCCESS || status == ND_INVALID_ADDRESS); i++) {
		const union address local = list ? address_at(list, i) : session->local;

		if (local.any.sa_family == session->local.any.sa_family)
			status = add_candidate(candidates, session, local, &port);
	}
	free(list);
	if (candidates->count && (status == ND_SUCCESS || status == ND_INVALID_ADDRESS)) {
		session->local.v4.sin_port = port;
		return ND_SUCCESS;
	}
	while (candidates->count)
		discard(&candidates->entries[--candidates->count].session);
	free(candidates->entries);
	return status == ND_SUCCESS ? ND_INVALID_ADDRESS : status;
}

/* Returns the candidate that has a request. */
static struct candidate *await_request(const struct candidates *candidates)
{
	HANDLE event = tool_overlapped()->hEvent;

	for (size_t i = 0; i < candidates->count; i++) {
		struct candidate *it = &candidates->entries[i];

		it->request.hEvent = event;

		const HRESULT status = it->session.api->ask_for_request(&it->session, &it->request);
		if (status != ND_PENDING)
			tool_check(status, "get a connection request");
	}
	for (; !tool_signal; WaitForSingleObject(event, INFINITE)) {
		for (size_t i = 0; i < candidates->count; i++) {
			struct candidate *it = &candidates->entries[i];
			const HRESULT status =
				(HRESULT)__atomic_load_n(&it->request.Internal, __ATOMIC_ACQUIRE);

			if (status == ND_PENDING)
				continue;
			tool_check(status, "get a connection request");
			return it;
		}
	}
	tool_fail_interrupted();
}

static void wait_for_client(struct session *session)
{
	struct candidates candidates;
	HRESULT status = listen_everywhere(session, &candidates);

	/* A port that was free on the first address may be taken on another. */
	for (int tries = 1; tries < PORT_TRIES && !address_port(&session->local) &&
			    (status == ND_SHARING_VIOLATION || status == ND_ADDRESS_ALREADY_EXISTS);
	     tries++)
		status = listen_everywhere(session, &candidates);
	if (status != ND_SUCCESS)
		tool_fail(status, "cannot listen on %s", address_format(&session->local).text);
	report_line("%s: listening on %s", session->options->tool->name,
		    address_format(&session->local).text);

	const struct candidate *chosen = await_request(&candidates);
	*session = chosen->session;
	session->api->stop_listening(session);
	for (size_t i = 0; i < candidates.count; i++) {
		if (&candidates.entries[i] != chosen)
			discard(&candidates.entries[i].session);
	}
	free(candidates.entries);
}

/* No status: ND_BUFFER_OVERFLOW would only say that the peer had room for more. */
static void get_private_data(struct session *session, uint8_t *data, ULONG size)
{
	memset(data, 0, size);
	session->api->get_private_data(session, data, size);
}

static bool schedule_fits(const struct session *session)
{
	const struct options *options = session->options;

	if (options->tool->refuses_empty && schedule_has_empty_round(&options->schedule))
		return false;
	return schedule_largest_size(&options->schedule) <=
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
	session->api->reject(session, reply, sizeof(reply));
	tool_fail(ND_INVALID_PARAMETER, "the client asks for sizes that this adapter cannot send");
}

void session_open(struct session *session, struct options *options)
{
	cpu_set_t allowed;
	const bool is_confined =
		!sched_getaffinity(0, sizeof(allowed), &allowed) && CPU_COUNT(&allowed) == 1;

	*session = (struct session){
		.options = options,
		.api = options->uses_v1 ? &api_v1 : &api_v2,
		.is_plain = !options->uses_v1 && options->sges == 1,
		.spins_before_yield = is_confined ? SPINS_ON_ONE_PROCESSOR : SPINS_BEFORE_YIELD,
	};
	report_open(options);
	report_field("api", json_string(options->uses_v1 ? "v1" : "v2"));
	report_field("role", json_string(options->is_server ? "server" : "client"));
	report_field("wait", json_string(options->blocks ? "block" : "poll"));
	report_field("rows", json_array());
	session->local = options_local_address(options);
	if (options->is_server) {
		wait_for_client(session);
		take_schedule(session);
		return;
	}
	open_adapter(session);
	if (!schedule_fits(session))
		tool_fail_usage("--size can be at most %u on this adapter",
				session->adapter.limits.MaxTransferLength);
}

static uint8_t *shareable_buffer(size_t size)
{
	uint8_t *buffer = netdirect_alloc(size);

	if (!buffer)
		tool_fail(ND_NO_MEMORY, "cannot allocate %zu bytes", size);
	return memset(buffer, 0, size);
}

void session_prepare(struct session *session, uint32_t receive_depth, uint32_t send_depth,
		     size_t buffer_size)
{
	const bool uses_malloc = session->options->uses_malloc;

	session->buffer_size =
		MAX(buffer_size + GRANT_SIZE, uses_malloc ? 0 : NETDIRECT_DIRECT_SIZE);
	session->buffer = (uses_malloc ? buffer_alloc : shareable_buffer)(session->buffer_size);
	session->api->prepare(session, receive_depth, send_depth, session->buffer_size);
	session->outgoing_grant = session->buffer + buffer_size;
}

static void announce(struct session *session)
{
	const struct options *options = session->options;
	union address peer = { 0 };
	IUnknown *connector = session->api->get_addresses(session, &peer);
	const char *transport = netdirect_connection_transport(connector);

	report_connection(connector);
	report_line("%s: %s <-> %s over %s, %s%s%s%s", options->tool->name,
		    address_format(&session->local).text, address_format(&peer).text, transport,
		    options->blocks ? "blocking" : "polling", options->reads ? ", reading" : "",
		    options->schedule.verify ? ", verifying" : "",
		    options->uses_v1 ? ", ND v1" : "");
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
	tool_check(session->api->accept(session, reply, sizeof(reply)), "accept the client");
	announce(session);
}

/* A failed Connect leaves the connector, the QP and its receives ready for the next. */
static HRESULT request_connection(struct session *session, uint8_t reply[REPLY_SIZE])
{
	const struct options *options = session->options;
	const uint64_t deadline = tool_now_ns() + CONNECT_PATIENCE_NS;
	uint8_t request[SCHEDULE_WIRE_SIZE];
	const ULONG request_size = schedule_is_standard(&options->schedule) ? 0 : sizeof(request);

	schedule_encode(&options->schedule, request);
	for (;;) {
		const HRESULT status = session->api->connect(session, request, request_size);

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
	const HRESULT status = request_connection(session, reply);

	if (status != ND_SUCCESS)
		tool_fail(status, "cannot connect to %s", address_format(&options->address).text);

	const uint32_t mark = wire_get32(reply + AT_MARK);
	if (mark != mark_of(session) && (mark || server_needs_schedule)) {
		session->api->reject(session, NULL, 0);
		if (mark)
			tool_fail(ND_NOT_SUPPORTED, "the server is not %s", options->tool->name);
		tool_fail(ND_NOT_SUPPORTED, "the server has a fixed schedule; leave out --size, "
					    "--iterations and --verify");
	}
	tool_check(session->api->complete_connect(session), "complete the connection");
	announce(session);
	return wire_get32(reply + AT_GREETING);
}

/* All SGEs but the last take 40 bytes, as in Microsoft's tools. Returns their number. */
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

void session_post_in_pieces(struct session *session, ND2_REQUEST_TYPE type, void *context,
			    uint8_t *data, uint32_t size)
{
	ND2_SGE sges[OPTIONS_MAX_SGES];
	const ULONG count = describe(session, data, size, sges, session->options->sges);
	HRESULT status;

	if (session->v1)
		status = v1_post(session->v1, type, context, sges, count);
	else if (type == Nd2RequestTypeReceive)
		status = IND2QueuePair_Receive(session->qp, context, sges, count);
	else
		status = IND2QueuePair_Send(session->qp, context, sges, count,
					    session_flags_for(session, size));
	tool_check(status, type == Nd2RequestTypeReceive ? "post a receive" : "post a send");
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
					       grant->token, session_flags_for(session, size)),
			   "post a write");
}

/* On the wire the token comes first, as the provider gave it. The rest is little-endian. */
struct wire_grant {
	UINT32 token;
	uint32_t read_limit;
	uint64_t address;
};

void session_grant(struct session *session)
{
	tool_check(IND2Adapter_CreateMemoryWindow(session->adapter.object, &IID_IND2MemoryWindow,
						  (void **)&session->window),
		   "create a memory window");
	tool_check(IND2QueuePair_Bind(session->qp, NULL, (IUnknown *)session->region,
				      (IUnknown *)session->window, session->buffer,
				      session->buffer_size,
				      ND_OP_FLAG_ALLOW_READ | ND_OP_FLAG_ALLOW_WRITE),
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

static inline bool poll_results(struct session *session)
{
	if (atomic_load_explicit(&tool_signal, memory_order_relaxed))
		tool_fail_interrupted();

	const ULONG count = session->v1
				    ? v1_get_results(session->v1, session->results)
				    : IND2CompletionQueue_GetResults(session->cq, session->results,
								     SESSION_POLL_BATCH);
	session->next_result = session->results;
	session->results_end = session->results + count;
	return count;
}

const ND2_RESULT *session_poll_result(struct session *session)
{
	return session->next_result != session->results_end || poll_results(session)
		       ? session->next_result++
		       : NULL;
}

void session_spin(const struct session *session, uint32_t count)
{
	if (!(count & (session->spins_before_yield - 1)))
		sched_yield();
}

void session_await_results(struct session *session)
{
	for (uint32_t polls = 1; !poll_results(session); polls++) {
		/* Notify cannot miss a result that came after the poll. */
		if (session->options->blocks)
			tool_check(session->api->await_result(session), "wait for a result");
		else
			session_spin(session, polls);
	}
}

void session_fail(const ND2_RESULT *result)
{
	if (result->RequestType == Nd2RequestTypeReceive || result->Status == ND_CANCELED)
		tool_fail(result->Status, "a transfer failed");
	/* A dying process can lose its memory before its connection. */
	tool_fail(result->Status, "a transfer failed, so the peer is at fault or died");
}

void session_close(struct session *session)
{
	report_end_connection();

	HRESULT status = session->api->disconnect(session);

	/* The peer did not answer. A second call closes without it. */
	if (status == ND_TIMEOUT)
		status = session->api->disconnect(session);
	tool_check(status, "disconnect");

	session->api->close(session);
	(session->options->uses_malloc ? free : netdirect_free)(session->buffer);
	report_close(NULL, ND_SUCCESS);
}
