#include "world.h"

#include "wv/config.h"
#include "wv/core/cm/bind.h"
#include "wv/core/cm/connect.h"
#include "wv/core/cm/endpoint.h"
#include "wv/core/cm/listener.h"
#include "wv/core/common/settings.h"
#include "wv/core/objects/mr.h"
#include "wv/core/objects/post.h"

#include <arpa/inet.h>
#include <ndstatus.h>

#define MAX_REQUESTS 64

#define CQ_DEPTH 64

struct party {
	struct wv_endpoint *endpoint;
	struct wv_qp *qp;
	bool may_be_flushed; /* its QP */
	bool has_result;     /* of its receive */
	bool awaits_close;   /* it has asked to hear of the end first, and has not closed since */
};

static struct request {
	OVERLAPPED ov;
	enum side side;
	enum deed deed;
	bool is_pending;
} requests[MAX_REQUESTS];

static uint32_t request_count;
static struct party parties[SIDES];
static struct wv_endpoint *listener;
static uint32_t receives_out;
static const char *fault;

static struct wv_device device;
static struct wv_pd *pd;
static struct wv_cq *cq;
static HRESULT statuses[CAUSE_COUNT];
static struct wv_endpoint_policy policy = { .statuses = statuses };
static bool connect_renews;
static bool is_p2p;
static struct ov_file *file;
static HANDLE port;
static union wv_address address;

const char *world_fault(void)
{
	return fault ? fault : network.misuse;
}

static void promise(bool holds, const char *otherwise)
{
	if (!holds && !fault)
		fault = otherwise;
}

void world_set_policy(struct cm_policy machine, bool renews, bool p2p)
{
	HANDLE handle;

	policy.machine = machine;
	connect_renews = renews;
	is_p2p = p2p;
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		statuses[cause] = cause;
	address.v4 = (struct sockaddr_in){
		AF_INET, htons(LISTENER_PORT), { htonl(INADDR_LOOPBACK) }, { 0 }
	};
	wv_settings.transports[0] = &model_transport;
	wv_settings.connect_timeout_ms = wv_settings.disconnect_timeout_ms = 1;
	device = (struct wv_device){
		.transport = &model_transport,
		.limits = { .grantable = { 1, 1, CQ_DEPTH, 0, 0 }, .sges = 1, .transfer_size = 1 },
		.refs = 1
	};
	file = ov_file_open(&handle);
	port = CreateIoCompletionPort(handle, NULL, 0, 0);
	promise(port && !wv_pd_create(&device, &pd), "the world could not be made");
}

static void open_site_of(enum side side)
{
	const struct wv_qp_init_attr attr = { .sends = { cq, 1, 1 }, .receives = { cq, 1, 1 } };
	struct party *party = &parties[side];
	const struct wv_work receive = { .context = party, .opcode = OPCODE_RECEIVE };
	enum wv_bad_init_attr fault;

	*party = (struct party){ 0 };
	promise(!wv_endpoint_create(&device, &policy, &party->endpoint) &&
			!wv_qp_create(pd, &attr, &fault, &party->qp) &&
			!wv_qp_post(party->qp, &receive) &&
			(side == PASSIVE || connect_renews || is_p2p ||
			 !wv_endpoint_bind(party->endpoint, &address)),
		"an endpoint could not be made");
	receives_out++;
}

void world_begin(void)
{
	network = (struct network){ .host = address };
	request_count = 0;
	device.removed = false;
	promise(!wv_cq_create(&device, CQ_DEPTH, WV_ANY_PROCESSOR, statuses, &cq) &&
			(is_p2p || (!wv_endpoint_create(&device, &policy, &listener) &&
				    !wv_endpoint_claim(listener, &address) &&
				    !wv_listener_listen(listener, 0))),
		"the listener could not be made");
	open_site_of(ACTIVE);
	open_site_of(PASSIVE);
}

static uint32_t count_pending(enum side side, enum deed deed)
{
	uint32_t count = 0;

	for (const struct request *it = requests; it < requests + request_count; it++)
		count += it->is_pending && it->side == side && it->deed == deed;
	return count;
}

static bool has_pending(enum side side)
{
	return count_pending(side, BEGIN) || count_pending(side, AGREE) ||
	       count_pending(side, HANG_UP) || count_pending(side, WATCH);
}

/* The statuses are the causes here. A side's private data is its number. */
static void check_p2p_outcome(enum side side, enum wv_cause outcome)
{
	struct party *party = &parties[side];

	if (outcome == CAUSE_OK)
		promise((world_state(side) == CM_CONNECTED ||
			 world_state(side) == CM_PEER_CLOSED) &&
				party->endpoint->info.received.data[0] == 1 + !side,
			"a peer has succeeded with no connection, or without the other's data");
	else if (outcome == CAUSE_CONNECT_TIMEOUT || outcome == CAUSE_CANCELLED)
		promise(world_state(side) == CM_ROUTED && !party->qp->endpoint &&
				party->qp->state != WvQpStateRts,
			"a peer cannot try again after a timeout or a cancel");
}

static void take_completions(void)
{
	OVERLAPPED *overlapped;
	struct wv_result result;
	ULONG_PTR key;
	DWORD bytes;

	while (GetQueuedCompletionStatus(port, &bytes, &key, &overlapped, 0), overlapped) {
		struct request *request = container_of(overlapped, struct request, ov);

		promise(request->is_pending, "a request completed twice, or though it was refused");
		request->is_pending = false;
		if (is_p2p && request->deed == BEGIN && parties[request->side].endpoint)
			check_p2p_outcome(request->side, (enum wv_cause)overlapped->Internal);
	}
	while (wv_cq_poll(cq, &result, 1)) {
		struct party *party = result.context;

		promise(receives_out-- && !party->has_result, "a receive completed twice");
		promise(!party->awaits_close, "a receive was cancelled before its program closed");
		party->has_result = true;
	}
}

static enum wv_cause connect_peer(enum side side, struct ov_request *request)
{
	const uint8_t data = (uint8_t)(1 + side);
	struct wv_p2p_args args = {
		address, address, { .data = &data, .data_size = 1 }, connect_renews
	};

	wv_address_set_port(side == ACTIVE ? &args.local : &args.peer, LISTENER_PORT + 1);
	return wv_endpoint_connect_peer(parties[side].endpoint, parties[side].qp, &args, request);
}

static enum wv_cause call(enum side side, enum deed deed, struct ov_request *request)
{
	static const struct wv_conn_args args;
	const struct party *party = &parties[side];
	union wv_address local = address;

	local.v4.sin_port = 0;
	if (deed == BEGIN && is_p2p)
		return connect_peer(side, request);
	if (deed == BEGIN && side == ACTIVE)
		return wv_endpoint_connect_from(party->endpoint, connect_renews ? &local : NULL,
						party->qp, &address, &args, request);
	if (deed == BEGIN)
		return wv_listener_get_request(listener, party->endpoint, request);
	if (deed == AGREE && side == PASSIVE)
		return wv_endpoint_accept(party->endpoint, party->qp, &args, request);
	return wv_endpoint_call(party->endpoint,
				deed == AGREE	? CM_COMPLETE
				: deed == WATCH ? CM_NOTIFY_DISCONNECT
						: CM_DISCONNECT,
				request);
}

static bool make_request(enum side side, enum deed deed)
{
	struct request *own = &requests[request_count];
	struct ov_request *request;

	if ((deed == WATCH && count_pending(side, WATCH)) ||
	    (deed == BEGIN &&
	     (side == ACTIVE ? network.attempts == ATTEMPTS : !listener && !is_p2p)))
		return false;
	*own = (struct request){ .side = side, .deed = deed };
	if (request_count == MAX_REQUESTS - 1 || ov_request_create(file, &own->ov, &request)) {
		promise(false, "a request could not be made");
		return false;
	}

	const uint64_t before = world_key();
	const bool is_live = world_state(side) == CM_CONNECTED && !parties[side].qp->failed;
	if (call(side, deed, request)) {
		ov_request_discard(request);
		promise(world_key() == before, "a call that was refused changed something");
		return false;
	}
	own->is_pending = true;
	request_count++;
	parties[side].may_be_flushed |= deed == AGREE;
	if (deed == HANG_UP || (deed == WATCH && is_live))
		parties[side].awaits_close = deed == WATCH;
	return true;
}

/* No thread runs the QP's task here, so it is taken back, and NOTICE runs it. */
static bool break_qp(enum side side)
{
	struct party *party = &parties[side];
	struct wv_task *task = party->qp->qp_error_task;

	if (world_state(side) != CM_CONNECTED || party->qp->failed)
		return false;
	wv_control_lock();
	wv_qp_lock(party->qp, NULL);
	wv_qp_fail(party->qp);
	wv_qp_unlock(party->qp);
	promise(task && task->is_posted, "a QP failed, and its endpoint is not told");
	if (task)
		wv_task_cancel(task);
	wv_control_unlock();
	return true;
}

static bool notice(enum side side)
{
	struct wv_task *task = parties[side].qp->qp_error_task;

	if (!task || !parties[side].qp->has_error)
		return false;
	wv_control_lock();
	task->run(task);
	wv_control_unlock();
	take_completions();
	promise(world_state(side) != CM_CONNECTED &&
			(world_state(side) == CM_CLOSING || !count_pending(side, WATCH)),
		"a connection outlived the failure of its QP");
	return true;
}

static bool fail_locally(struct wv_connection *connection)
{
	wv_control_lock();
	if (connection)
		wv_connection_report(connection, CM_ON_ERROR, CAUSE_NO_RESOURCES);
	wv_control_unlock();
	return connection;
}

static bool expire(struct wv_timer *timer)
{
	wv_control_lock();
	const bool runs = timer->deadline;
	if (runs) {
		wv_timer_stop(timer);
		timer->expired(timer);
	}
	wv_control_unlock();
	return runs;
}

static struct wv_connection *first_waiting(void)
{
	return network.is_listening ? TAILQ_FIRST(&network.port.listener->waiting) : NULL;
}

static void close_party(enum side side)
{
	parties[side].awaits_close = false;
	wv_endpoint_destroy(parties[side].endpoint);
	parties[side].endpoint = NULL;
	wv_qp_put(parties[side].qp);
	take_completions();
	promise(!has_pending(side), "a request outlived its endpoint");
}

static bool act(enum side side, enum deed deed)
{
	struct party *party = &parties[side];

	switch (deed) {
	case REJECT:
		return !wv_endpoint_reject(party->endpoint, NULL, 0);
	case CANCEL:
		party->awaits_close &= !count_pending(side, WATCH);
		/* A queued request is the listener's. */
		wv_endpoint_cancel(party->endpoint->state == CM_QUEUED ? listener
								       : party->endpoint);
		take_completions();
		promise(!has_pending(side), "a request outlived a cancel");
		return true;
	case REPLACE:
		if (device.removed)
			return false;
		close_party(side);
		open_site_of(side);
		return true;
	case FLUSH:
		party->may_be_flushed = true;
		party->awaits_close = false;
		wv_qp_flush(party->qp);
		return true;
	case BREAK:
		return break_qp(side);
	case NOTICE:
		return notice(side);
	case TIME_OUT:
		party->awaits_close &= !party->endpoint->deadline.deadline;
		return expire(&party->endpoint->deadline);
	case FAIL_LOCALLY:
		return fail_locally(party->endpoint->connection);
	case RESUME:
		return (side == PASSIVE || network.attempts < ATTEMPTS) &&
		       expire(&party->endpoint->p2p.timer);
	default:
		return make_request(side, deed);
	}
}

static void release_listener(void)
{
	if (listener)
		wv_endpoint_destroy(listener);
	listener = NULL;
}

static bool make_move(uint32_t move)
{
	if (move < FIRST_DELIVERY)
		return act(move / DEEDS, move % DEEDS);
	if (move == RELEASE_LISTENER && is_p2p)
		return first_waiting() && expire(&first_waiting()->hold_timer);
	if (move == RELEASE_LISTENER) {
		release_listener();
	} else if (move == REMOVE_DEVICE) {
		parties[ACTIVE].may_be_flushed = parties[PASSIVE].may_be_flushed = true;
		parties[ACTIVE].awaits_close = parties[PASSIVE].awaits_close = false;
		wv_control_lock();
		wv_device_report_removal(&device);
		wv_control_unlock();
	} else if (network.sent & UINT32_C(1) << (move - FIRST_DELIVERY)) {
		link_deliver(move - FIRST_DELIVERY);
	} else {
		return false;
	}
	return true;
}

bool world_move(uint32_t move)
{
	const bool made = make_move(move);

	take_completions();
	for (enum side side = 0; side < SIDES; side++) {
		/* A peer agrees by itself, which shows in its state. */
		parties[side].may_be_flushed |= is_p2p && world_state(side) >= CM_P2P_REP_SENT;
		promise(parties[side].may_be_flushed || !parties[side].qp->failed,
			"an attempt that got nowhere spent its QP");
		promise(parties[side].awaits_close || !parties[side].qp->failed ||
				parties[side].has_result,
			"a cancelled result is kept from a program that has not asked for that");
		promise(!parties[side].awaits_close || count_pending(side, WATCH) ||
				parties[side].endpoint->deadline.deadline,
			"cancelled results wait with no deadline");
		promise(!device.removed || !has_pending(side), "a request outlived its device");
	}
	return made;
}

enum cm_state world_state(enum side side)
{
	return parties[side].endpoint->state;
}

static uint64_t with(uint64_t key, uint64_t value, uint64_t values)
{
	return key * values + value;
}

/* 1 for the first attempt's, and so on. */
static uint64_t number_of(const struct wv_connection *connection)
{
	return connection
		       ? 1 + (uint64_t)((struct link_end *)connection - &network.ends[0][0]) / SIDES
		       : 0;
}

uint64_t world_key(void)
{
	/* The messages tell the number of attempts too. */
	uint64_t key = network.sent;

	key = with(with(key, network.is_listening, 2), device.removed, 2);
	key = with(key, number_of(first_waiting()), ATTEMPTS + 1);
	key = with(key, first_waiting() && TAILQ_NEXT(first_waiting(), entry), 2);
	for (enum side side = 0; side < SIDES; side++) {
		const struct party *party = &parties[side];
		const struct wv_endpoint *endpoint = party->endpoint;
		const struct link_end *end = (struct link_end *)endpoint->connection;
		const bool flags[] = { endpoint->deadline.deadline,
				       endpoint->p2p.timer.deadline,
				       endpoint->owes_flush,
				       endpoint->postpones,
				       end && end->is_started,
				       party->qp->has_error && party->qp->qp_error_task,
				       party->awaits_close,
				       party->qp->failed,
				       party->qp->state == WvQpStateRts,
				       party->may_be_flushed,
				       count_pending(side, BEGIN) || count_pending(side, AGREE),
				       count_pending(side, HANG_UP),
				       count_pending(side, WATCH) };

		key = with(with(key, endpoint->state, CM_STATE_COUNT),
			   number_of(endpoint->connection), ATTEMPTS + 1);
		for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
			key = with(key, flags[i], 2);
	}
	return key;
}

void world_end(void)
{
	release_listener();
	close_party(ACTIVE);
	close_party(PASSIVE);
	wv_cq_put(cq);
	promise(!receives_out, "a receive never completed");
	promise(!network.is_listening, "a port was left open");
	promise(device.refs == 2, "an object was left");
	for (uint32_t attempt = 0; attempt < ATTEMPTS; attempt++)
		promise(!network.ends[attempt][ACTIVE].is_open &&
				!network.ends[attempt][PASSIVE].is_open,
			"a connection was left open, so its peer was never told");
}

static bool is_closed(enum side side)
{
	return !parties[side].endpoint->connection && !parties[side].qp->endpoint &&
	       !has_pending(side);
}

/* Nothing arrives any more. Deadlines end what waits for the peer, and the calls do the rest. */
void world_end_in_silence(void)
{
	static const enum deed closing[] = { CANCEL, REJECT, HANG_UP, TIME_OUT, HANG_UP };

	for (enum side side = 0; side < SIDES; side++) {
		world_move(side * DEEDS + TIME_OUT);
		promise(!count_pending(side, AGREE) && !count_pending(side, HANG_UP) &&
				((side == PASSIVE && !is_p2p) || !count_pending(side, BEGIN)),
			"a request has no deadline");
		for (size_t i = 0; i < ARRAY_SIZE(closing); i++)
			world_move(side * DEEDS + closing[i]);
		promise(is_closed(side), "a side cannot close");
	}
	world_end();
}

/* With no deadline and no call, a side hears of it if its peer has given up. */
void world_end_after_all_arrives(void)
{
	for (enum side side = 0; side < SIDES; side++)
		world_move(side * DEEDS + NOTICE);
	/* Two rounds for a message and its answer. A request that is repeated has no end. */
	for (uint32_t turn = 0; turn < 2 * ALL_MESSAGES; turn++) {
		if (turn % MESSAGES != OPENING)
			world_move(FIRST_DELIVERY + turn % ALL_MESSAGES);
	}
	for (enum side side = 0; side < SIDES; side++) {
		const uint64_t number = number_of(parties[side].endpoint->connection);
		const bool peer_has_closed =
			number &&
			network.sent &
				UINT32_C(1) << (((number - 1) * SIDES + side) * MESSAGES + CLOSE);

		promise(!peer_has_closed ||
				(world_state(side) == CM_PEER_CLOSED && !has_pending(side)),
			"a side goes on waiting for a peer that has closed");
	}
	world_end();
}

static uint32_t delivery(uint32_t attempt, enum side receiver, enum message message)
{
	return (attempt * SIDES + receiver) * MESSAGES + message;
}

/* If both peers are calling, and nothing is lost from here on, they get the same connection. */
void world_end_after_peers_meet(void)
{
	if (!parties[ACTIVE].qp->failed)
		world_move(ACTIVE * DEEDS + RESUME);

	const uint32_t attempt = network.attempts - 1;
	/* The request must be unanswered, and no stale one may have come in behind it. */
	if (world_state(ACTIVE) == CM_P2P_REQ_SENT && world_state(PASSIVE) == CM_P2P_WAITING &&
	    !parties[ACTIVE].qp->failed && !parties[PASSIVE].qp->failed &&
	    !(network.sent >> delivery(attempt, ACTIVE, OPENING) & ((1U << MESSAGES) - 1)) &&
	    network.port.listener->waiting_count < ATTEMPTS) {
		world_move(FIRST_DELIVERY + delivery(attempt, PASSIVE, OPENING));
		world_move(PASSIVE * DEEDS + RESUME);
		world_move(FIRST_DELIVERY + delivery(attempt, ACTIVE, OPENING));
		world_move(FIRST_DELIVERY + delivery(attempt, PASSIVE, READY));
		for (enum side side = 0; side < SIDES; side++)
			promise(world_state(side) == CM_CONNECTED && !has_pending(side) &&
					number_of(parties[side].endpoint->connection) ==
						attempt + 1,
				"two peers that hear each other do not connect");
	}
	world_end();
}
