/*
 * One end of a session. One thread streams, one takes the results, and one waits in
 * NotifyDisconnect. A fourth plays the library's user, who closes the session at some moment.
 */
#include "sessions.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define CREDIT_SIZE 8
#define THREADS 4

/* A request's context is its number in the queue, and its buffer is that modulo the window. */
struct queue {
	struct tally *tally;
	enum side sender;
	uint8_t *buffers;
	uint32_t buffer_size;
};

struct session {
	const struct plan *plan;
	enum side side;
	struct record *record;
	const struct record *peer;
	IND2Connector *connector;
	IND2QueuePair *qp;
	IND2CompletionQueue *cq;
	IND2MemoryRegion *region;
	UINT32 token;
	uint8_t *memory;
	OVERLAPPED disconnected;
	pthread_t threads[THREADS];

	/* The mutex covers the record and the rest, and nothing is posted without it. */
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	struct queue sends;
	struct queue receives;
	bool is_late[MAX_WINDOW];
	bool has_all_results;
};

/* Each choice has a sequence of its own, so that the threads' timing does not change any. */
enum choice {
	MESSAGE_SIZE,
	FIRST_OVERRUN,
	OVERRUN,
	LATENESS,
	CLOSING_DELAY,
	MARKING_DELAY
};

static uint32_t choose(const struct session *session, enum choice choice, uint32_t index,
		       uint32_t bound)
{
	uint64_t dice = (uint64_t)session->plan->seed << 32 | (uint64_t)choice << 24 | index;

	dice ^= random_below(&dice, UINT32_MAX);
	return random_below(&dice, bound);
}

static bool is_producer(const struct session *session)
{
	return session->side == session->plan->producer;
}

static bool is_open(const struct session *session)
{
	return session->record->closing == STILL_OPEN;
}

static uint32_t count_results(const struct queue *queue)
{
	return queue->tally->succeeded + queue->tally->cancelled;
}

static uint32_t count_outstanding(const struct queue *queue)
{
	return queue->tally->posted - count_results(queue);
}

static uint8_t *buffer_of(const struct session *session, const struct queue *queue, uint32_t number)
{
	return queue->buffers + (size_t)(number % session->plan->window) * queue->buffer_size;
}

static uint32_t message_size(const struct session *session, const struct queue *queue,
			     uint32_t number)
{
	if (queue->sender != session->plan->producer)
		return CREDIT_SIZE;
	return choose(session, MESSAGE_SIZE, number, queue->buffer_size + 1);
}

static uint32_t message_seed(const struct session *session, const struct queue *queue,
			     uint32_t number)
{
	return session->plan->seed + number * SIDES + queue->sender;
}

static void post_send(struct session *session)
{
	const struct queue *queue = &session->sends;
	const uint32_t number = queue->tally->posted;
	const ND2_SGE element = { buffer_of(session, queue, number),
				  message_size(session, queue, number), session->token };

	fill_pattern(element.Buffer, element.BufferLength, message_seed(session, queue, number));
	queue->tally->posted++;
	EXPECT(IND2QueuePair_Send(session->qp, (void *)(uintptr_t)number, &element, 1, 0),
	       ND_SUCCESS);
}

static void post_receive(struct session *session, bool is_late)
{
	const struct queue *queue = &session->receives;
	const uint32_t number = queue->tally->posted++;
	const ND2_SGE element = { buffer_of(session, queue, number), queue->buffer_size,
				  session->token };

	session->is_late[number % session->plan->window] = is_late;
	EXPECT(IND2QueuePair_Receive(session->qp, (void *)(uintptr_t)number, &element, 1),
	       ND_SUCCESS);
}

/*
 * Sends a credit, and posts its receive some milliseconds after the producer has used it. Only the
 * peer's record can tell when that is, on a machine of any speed.
 */
static void overrun(struct session *session)
{
	const uint32_t number = session->receives.tally->posted;

	post_send(session);
	pthread_mutex_unlock(&session->mutex);
	while (session->peer->sends.posted <= number && is_open(session))
		nap();
	sleep_ms(2 + choose(session, LATENESS, number, 5));
	pthread_mutex_lock(&session->mutex);
	if (is_open(session))
		post_receive(session, true);
}

static void grant_credit(struct session *session)
{
	const uint32_t number = session->receives.tally->posted;

	if (number == choose(session, FIRST_OVERRUN, 0, FIRST_OVERRUN_WITHIN) ||
	    !choose(session, OVERRUN, number, 10)) {
		overrun(session);
		return;
	}
	post_receive(session, false);
	post_send(session);
}

static bool can_stream(const struct session *session)
{
	if (count_outstanding(&session->sends) == session->plan->window)
		return false;
	if (is_producer(session))
		return session->sends.tally->posted < session->receives.tally->succeeded;
	return count_outstanding(&session->receives) < session->plan->window;
}

static void *stream(void *argument)
{
	struct session *session = argument;

	pthread_mutex_lock(&session->mutex);
	while (is_open(session)) {
		if (!can_stream(session))
			pthread_cond_wait(&session->changed, &session->mutex);
		else if (is_producer(session))
			post_send(session);
		else
			grant_credit(session);
	}
	pthread_mutex_unlock(&session->mutex);
	return NULL;
}

static void take_message(struct session *session, uint32_t number, uint32_t size)
{
	const struct queue *queue = &session->receives;

	REQUIRE(size == message_size(session, queue, number));
	REQUIRE(has_pattern(buffer_of(session, queue, number), size,
			    message_seed(session, queue, number)));
	session->record->overruns += session->is_late[number % session->plan->window];
	if (is_producer(session) && is_open(session))
		post_receive(session, false);
}

static void take_result(struct session *session, const ND2_RESULT *result)
{
	const bool is_receive = result->RequestType == Nd2RequestTypeReceive;
	const struct queue *queue = is_receive ? &session->receives : &session->sends;
	const uint32_t number = count_results(queue);

	REQUIRE(is_receive || result->RequestType == Nd2RequestTypeSend);
	REQUIRE(result->QueuePairContext == session);
	REQUIRE(count_outstanding(queue) && (uintptr_t)result->RequestContext == number);
	if (result->Status == ND_CANCELED) {
		/*
		 * In a session that it still holds to be open, a library reports this as a fault.
		 */
		REQUIRE(!is_open(session));
		queue->tally->cancelled++;
		return;
	}
	EXPECT(result->Status, ND_SUCCESS);
	REQUIRE(!queue->tally->cancelled);
	if (is_receive)
		take_message(session, number, result->BytesTransferred);
	queue->tally->succeeded++;
}

/* Notify is called under the mutex, so that the cancel which ends the thread cannot miss it. */
static void await_results(struct session *session)
{
	const bool polls = session->plan->polls[session->side];
	OVERLAPPED overlapped = { 0 };
	HRESULT status = ND_SUCCESS;

	if (!polls)
		status = IND2CompletionQueue_Notify(session->cq, ND_CQ_NOTIFY_ANY, &overlapped);
	pthread_mutex_unlock(&session->mutex);
	if (polls)
		nap();
	status = finish(session->cq, status, &overlapped);
	pthread_mutex_lock(&session->mutex);
	if (status != ND_CANCELED || !session->has_all_results)
		EXPECT(status, ND_SUCCESS);
}

static void *take_results(void *argument)
{
	struct session *session = argument;
	ND2_RESULT results[4];

	pthread_mutex_lock(&session->mutex);
	while (!session->has_all_results) {
		pthread_mutex_unlock(&session->mutex);
		const ULONG count =
			IND2CompletionQueue_GetResults(session->cq, results, COUNT_OF(results));
		pthread_mutex_lock(&session->mutex);

		for (ULONG i = 0; i < count; i++)
			take_result(session, &results[i]);
		if (count)
			pthread_cond_broadcast(&session->changed);
		else if (!session->has_all_results)
			await_results(session);
	}
	pthread_mutex_unlock(&session->mutex);
	return NULL;
}

/* Returns whether the session was open. Only the caller that finds it so may end the connection. */
static bool mark_closed(struct session *session, enum closing closing)
{
	pthread_mutex_lock(&session->mutex);
	const bool was_open = is_open(session);
	if (was_open)
		session->record->closing = closing;
	pthread_cond_broadcast(&session->changed);
	pthread_mutex_unlock(&session->mutex);
	return was_open;
}

static void disconnect(struct session *session)
{
	OVERLAPPED overlapped = { 0 };
	const HRESULT status = IND2Connector_Disconnect(session->connector, &overlapped);

	EXPECT(finish(session->connector, status, &overlapped), ND_SUCCESS);
}

/* The thread waits for the event, since a call on the connector would need a reference to it. */
static void *await_disconnect(void *argument)
{
	struct session *session = argument;

	REQUIRE(WaitForSingleObject(session->disconnected.hEvent, INFINITE) == WAIT_OBJECT_0);

	const HRESULT status = status_of(&session->disconnected);
	if (status != ND_SUCCESS) {
		const enum closing closing = session->record->closing;

		EXPECT(status, closing == BY_DISCONNECT ? STATUS_CONNECTION_DISCONNECTED
			       : closing == BY_RELEASE	? ND_CANCELED
							: ND_SUCCESS);
		return NULL;
	}
	REQUIRE(session->peer->closing == BY_DISCONNECT || session->peer->closing == BY_RELEASE);
	/* The delay gives a cancelled result that comes too early the time to be seen. */
	usleep(choose(session, MARKING_DELAY, session->side, 2000));
	mark_closed(session, AFTER_THE_PEER);
	if (session->record->closing == AFTER_THE_PEER)
		disconnect(session);
	return NULL;
}

static void *close_at_some_moment(void *argument)
{
	struct session *session = argument;
	const enum closing closing = session->plan->closing[session->side];

	if (closing == AFTER_THE_PEER)
		return NULL;
	pthread_mutex_lock(&session->mutex);
	while (is_open(session) && session->receives.tally->succeeded < session->plan->lifetime)
		pthread_cond_wait(&session->changed, &session->mutex);
	pthread_mutex_unlock(&session->mutex);
	usleep(choose(session, CLOSING_DELAY, session->side, 3000));

	if (!mark_closed(session, closing))
		return NULL;
	if (closing == BY_DISCONNECT) {
		disconnect(session);
	} else {
		RELEASE(session->qp);
		RELEASE(session->connector);
	}
	return NULL;
}

static void register_buffers(struct session *session, IND2Adapter *adapter, HANDLE file)
{
	const struct plan *plan = session->plan;
	struct queue *data = is_producer(session) ? &session->sends : &session->receives;
	struct queue *credits = is_producer(session) ? &session->receives : &session->sends;
	const size_t size = (size_t)plan->window * (plan->largest_message + CREDIT_SIZE);
	OVERLAPPED overlapped = { 0 };

	session->memory = calloc(1, size);
	REQUIRE(session->memory);
	credits->buffers = session->memory;
	credits->buffer_size = CREDIT_SIZE;
	data->buffers = session->memory + (size_t)plan->window * CREDIT_SIZE;
	data->buffer_size = plan->largest_message;

	EXPECT(IND2Adapter_CreateMemoryRegion(adapter, &IID_IND2MemoryRegion, file,
					      (void **)&session->region),
	       ND_SUCCESS);
	const HRESULT status = IND2MemoryRegion_Register(session->region, session->memory, size,
							 ND_MR_FLAG_ALLOW_LOCAL_WRITE, &overlapped);
	EXPECT(finish(session->region, status, &overlapped), ND_SUCCESS);
	session->token = IND2MemoryRegion_GetLocalToken(session->region);
}

struct session *session_create(struct run *run, int number, enum side side, IND2Adapter *adapter,
			       HANDLE file, IND2Connector *connector)
{
	struct session *session = malloc(sizeof(*session));
	struct record *record = &run->records[number][side];
	const uint32_t window = run->plans[number].window;

	REQUIRE(session);
	*session = (struct session){
		.plan = &run->plans[number],
		.side = side,
		.record = record,
		.peer = &run->records[number][!side],
		.connector = connector,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.sends = { .tally = &record->sends, .sender = side },
		.receives = { .tally = &record->receives, .sender = !side },
	};
	register_buffers(session, adapter, file);
	EXPECT(IND2Adapter_CreateCompletionQueue(adapter, &IID_IND2CompletionQueue, file,
						 2 * window, 0, 0, (void **)&session->cq),
	       ND_SUCCESS);
	EXPECT(IND2Adapter_CreateQueuePair(adapter, &IID_IND2QueuePair, (IUnknown *)session->cq,
					   (IUnknown *)session->cq, session, window, window, 1, 1,
					   0, (void **)&session->qp),
	       ND_SUCCESS);
	for (uint32_t i = 0; is_producer(session) && i < window; i++)
		post_receive(session, false);
	return session;
}

IUnknown *session_queue_pair(const struct session *session)
{
	return (IUnknown *)session->qp;
}

void session_start(struct session *session)
{
	static void *(*const jobs[THREADS])(void *) = { await_disconnect, take_results, stream,
							close_at_some_moment };

	session->disconnected.hEvent = CreateEvent(NULL, TRUE, FALSE, NULL);
	REQUIRE(session->disconnected.hEvent);
	EXPECT(IND2Connector_NotifyDisconnect(session->connector, &session->disconnected),
	       ND_PENDING);
	/* If the peer left before the call, nothing has held the cancelled results back. */
	if (status_of(&session->disconnected) == ND_SUCCESS)
		mark_closed(session, AFTER_THE_PEER);
	for (int i = 0; i < THREADS; i++)
		REQUIRE(!pthread_create(&session->threads[i], NULL, jobs[i], session));
}

void session_join(struct session *session)
{
	ND2_RESULT surplus;

	pthread_mutex_lock(&session->mutex);
	while (is_open(session) || count_outstanding(&session->sends) ||
	       count_outstanding(&session->receives))
		pthread_cond_wait(&session->changed, &session->mutex);
	session->has_all_results = true;
	pthread_mutex_unlock(&session->mutex);
	EXPECT(IND2CompletionQueue_CancelOverlappedRequests(session->cq), ND_SUCCESS);
	for (int i = 0; i < THREADS; i++)
		REQUIRE(!pthread_join(session->threads[i], NULL));

	RELEASE(session->connector);
	RELEASE(session->qp);
	REQUIRE(!IND2CompletionQueue_GetResults(session->cq, &surplus, 1));
	RELEASE(session->cq);
	RELEASE(session->region);
	REQUIRE(CloseHandle(session->disconnected.hEvent));
	free(session->memory);
	free(session);
}
