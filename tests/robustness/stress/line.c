/* The calls on one end, and the check that each OVERLAPPED completes exactly once. */
#include "stress.h"

#define MAX_CALLS 20000
#define PATIENT_VISITS 150

enum kind {
	CONNECT,
	GET_REQUEST,
	ACCEPT,
	COMPLETE,
	WATCH,
	DISCONNECT,
	NOTIFY,
	KINDS
};

/* None is used twice in a round, so a second packet cannot pass for another call's. */
static struct call {
	OVERLAPPED ov;
	struct line *line;
	uint32_t generation;
	enum kind kind;
	atomic_bool is_owed;
} calls[MAX_CALLS];

static atomic_uint calls_made;
static atomic_uint calls_owed;

static const struct api *api_of(const struct line *line)
{
	return line->end.site->api;
}

/* The second half is the first's complement. */
static uint64_t make_data(void)
{
	const uint32_t half = roll(UINT32_MAX);

	return (uint64_t)half << 32 | ~half;
}

static void check_peer_data(struct line *line)
{
	uint64_t data = 0;

	if (line->end.connector && !api_of(line)->peer_data(&line->end, &data))
		REQUIRE(!data || data >> 32 == (uint32_t)~data);
}

static HRESULT start_connect(struct line *line, OVERLAPPED *ov)
{
	union address to = suite_address(AF_INET, true);
	const uint64_t data = make_data();

	to.v4.sin_port = board->ports[roll(COUNT_OF(board->ports))];
	return api_of(line)->connect(&line->end, &to, &data, ov);
}

static HRESULT begin(struct line *line, enum kind kind, OVERLAPPED *ov)
{
	const struct api *api = api_of(line);
	HRESULT(*const plain[KINDS])
	(struct end *, OVERLAPPED *) = {
		[ACCEPT] = api->accept,		[COMPLETE] = api->complete, [WATCH] = api->watch,
		[DISCONNECT] = api->disconnect, [NOTIFY] = api->notify,
	};

	if (kind == GET_REQUEST)
		return api->get_request(&line->end, line->listener, ov);
	return kind == CONNECT ? start_connect(line, ov) : plain[kind](&line->end, ov);
}

static bool make_call(struct line *line, enum kind kind)
{
	if (!(kind == NOTIFY ? line->end.cq : line->end.connector) ||
	    (kind == GET_REQUEST && !line->listener))
		return false;

	const uint32_t number = calls_made++;
	REQUIRE(number < MAX_CALLS);

	struct call *call = &calls[number];
	*call = (struct call){
		.line = line, .generation = line->generation, .kind = kind, .is_owed = true
	};
	calls_owed++;

	const HRESULT status = begin(line, kind, &call->ov);
	if (status == ND_PENDING)
		return true;
	expect_sane(status);
	REQUIRE(atomic_exchange(&call->is_owed, false));
	calls_owed--;
	return false;
}

static void move_on(struct line *line, enum kind kind, HRESULT status)
{
	static const enum phase after[KINDS] = { HOLDS_REPLY, HOLDS_REQUEST, CONNECTED,
						 CONNECTED,   DONE,	     DONE };

	check_peer_data(line);
	if (kind == NOTIFY)
		take_results(line);
	else if (kind == WATCH && !status && one_in(2))
		return; /* It goes on posting while cancelled results wait for the deadline. */
	else if (status)
		line->phase = kind <= GET_REQUEST ? FRESH : DONE;
	else
		line->phase = after[kind];
	if (status || (kind != ACCEPT && kind != COMPLETE))
		return;
	if (kind == ACCEPT)
		count(CONNECTIONS);
	line->was_connected = true;
	make_call(line, WATCH);
	if (!line->end.site->remote_key || one_in(3))
		post_request(line, Nd2RequestTypeBind);
}

bool take_packet(HANDLE port, DWORD milliseconds)
{
	OVERLAPPED *ov;
	ULONG_PTR key;
	DWORD bytes;

	GetQueuedCompletionStatus(port, &bytes, &key, &ov, milliseconds);
	if (!ov)
		return false;

	struct call *call = (struct call *)ov;
	REQUIRE(call >= calls && call < calls + MAX_CALLS);
	REQUIRE(atomic_exchange(&call->is_owed, false));
	REQUIRE(status_of(ov) != ND_PENDING);
	expect_sane(status_of(ov));
	calls_owed--;
	count(OVERLAPPEDS);

	pthread_rwlock_rdlock(&call->line->lock);
	if (call->generation == call->line->generation)
		move_on(call->line, call->kind, status_of(ov));
	pthread_rwlock_unlock(&call->line->lock);
	return true;
}

/* The last Release has completed them all (OV-24). */
void settle_calls(HANDLE port)
{
	while (take_packet(port, 0))
		continue;
	REQUIRE(!calls_owed);
	calls_made = 0;
}

static void release_one(struct line *line)
{
	IUnknown **objects[] = { &line->end.connector, &line->end.qp, &line->end.cq,
				 &line->end.window };
	IUnknown **object = objects[roll(COUNT_OF(objects))];

	RELEASE(*object);
}

void line_close(struct line *line)
{
	if (!one_in(4))
		drain(line);
	while (line->end.connector || line->end.qp || line->end.cq || line->end.window)
		release_one(line);
	line->generation++;
}

static void renew(struct line *line)
{
	line_close(line);
	traffic_reset(line);
	line->idle_visits = 0;
	line->was_connected = false;

	const HRESULT status = end_open(&line->end, DEPTH);
	expect_sane(status);
	expect_sane(api_of(line)->make_window(&line->end));
	line->phase = status ? DONE : FRESH;
}

void line_init(struct line *line, struct site *site, IUnknown *listener, uint8_t *memory)
{
	*line = (struct line){ .lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
			       .end.site = site,
			       .listener = listener,
			       .memory = memory,
			       .phase = DONE,
			       .receives.mutex = PTHREAD_MUTEX_INITIALIZER,
			       .sends.mutex = PTHREAD_MUTEX_INITIALIZER,
			       .poll_mutex = PTHREAD_MUTEX_INITIALIZER };
}

static void call_anything(struct line *line)
{
	const uint64_t data = make_data();
	IUnknown *const cancellable[] = { line->end.connector, line->end.cq, line->listener };
	IUnknown *object = cancellable[roll(COUNT_OF(cancellable))];
	const uint32_t choice = roll(16);

	if (choice < KINDS)
		make_call(line, choice);
	else if (choice < 10 && object)
		api_cancel(object);
	else if (choice == 10 && line->end.connector)
		expect_sane(api_of(line)->reject(&line->end, &data));
	else if (choice == 11 && line->end.qp)
		expect_sane(api_of(line)->flush(&line->end));
	else
		post_request(line, Nd2RequestTypeSend + roll(5));
}

static void converse(struct line *line)
{
	static const ND2_REQUEST_TYPE types[] = { Nd2RequestTypeSend, Nd2RequestTypeWrite,
						  Nd2RequestTypeRead };

	take_results(line);
	while (post_receive(line))
		continue;
	if (one_in(100))
		make_call(line, DISCONNECT);
	else if (one_in(10))
		make_call(line, NOTIFY);
	else
		post_request(line, types[roll(COUNT_OF(types))]);
}

static void advance(struct line *line)
{
	enum phase phase = line->phase;

	if (phase == CONNECTED) {
		converse(line);
	} else if (phase == WAITING) {
		if (++line->idle_visits == PATIENT_VISITS)
			line->phase = DONE;
	} else if (phase != DONE && atomic_compare_exchange_strong(&line->phase, &phase, WAITING)) {
		const enum kind first = one_in(2) ? CONNECT : GET_REQUEST;

		while (post_receive(line))
			continue;
		if (!make_call(line, phase == FRESH	    ? first
				     : phase == HOLDS_REPLY ? COMPLETE
							    : ACCEPT))
			line->phase = DONE;
	}
}

void line_visit(struct line *line)
{
	if (line->phase == DONE || one_in(300)) {
		pthread_rwlock_wrlock(&line->lock);
		if (line->phase == DONE)
			renew(line);
		else
			release_one(line);
		pthread_rwlock_unlock(&line->lock);
		return;
	}
	pthread_rwlock_rdlock(&line->lock);
	if (one_in(30))
		call_anything(line);
	else
		advance(line);
	pthread_rwlock_unlock(&line->lock);
}
