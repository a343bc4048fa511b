/* Requests, and the checks on their results: once each, in order, and intact. */
#include "stress.h"

struct header {
	uint32_t number;
	uint32_t size;
	struct remote target;
};

static uint8_t *target_of(const struct line *line)
{
	return line->memory + LINE_SIZE - SLOT_SIZE;
}

void traffic_reset(struct line *line)
{
	line->receives.posted = line->sends.posted = 0;
	line->receives.completed = 0;
	line->sends.completed = 0;
	line->messages_sent = line->messages_received = 0;
	line->own = (struct remote){ (uintptr_t)target_of(line), line->end.site->remote_key };
	line->written_size = 0;
	line->reads_out = 0;
	line->peer_key = 0;
}

/* NULL if all are taken. */
static struct slot *next_slot(struct line *line, struct queue *queue, ND2_REQUEST_TYPE type)
{
	const size_t place = queue->posted % SLOTS;
	struct slot *slot = &queue->slots[place];

	if (!line->end.qp || queue->posted - queue->completed == SLOTS)
		return NULL;
	*slot = (struct slot){
		.request = { .type = type,
			     .start = line->memory +
				      (place + (queue == &line->sends ? SLOTS : 0)) * SLOT_SIZE,
			     .size = SLOT_SIZE,
			     .remote = { line->peer_address, line->peer_key } },
		.number = queue->posted,
	};
	return slot;
}

static bool post(struct line *line, struct queue *queue, struct slot *slot)
{
	const HRESULT status = line->end.site->api->post(&line->end, &slot->request);

	expect_sane(status);
	queue->posted += !status;
	return !status;
}

bool post_receive(struct line *line)
{
	pthread_mutex_lock(&line->receives.mutex);
	struct slot *slot = next_slot(line, &line->receives, Nd2RequestTypeReceive);
	const bool is_posted = slot && post(line, &line->receives, slot);
	pthread_mutex_unlock(&line->receives.mutex);
	return is_posted;
}

static uint32_t random_size(uint32_t least)
{
	return least + roll(one_in(12) ? SLOT_SIZE - least : one_in(2) ? 1000 : 40);
}

static void post_send(struct line *line, struct slot *slot)
{
	const struct header header = { line->messages_sent, random_size(sizeof(header)),
				       line->own };

	slot->request.size = header.size;
	fill_pattern(mempcpy(slot->request.start, &header, sizeof(header)),
		     header.size - sizeof(header), header.number);
	line->messages_sent += post(line, &line->sends, slot);
}

/* A Write could overtake a Read, so none is posted while one is out. */
static void post_write(struct line *line, struct slot *slot)
{
	const uint32_t size = random_size(1);
	const uint32_t seed = roll(UINT32_MAX);

	slot->request.size = size;
	fill_pattern(slot->request.start, size, seed);
	if (line->reads_out || !post(line, &line->sends, slot))
		return;
	line->written_size = size;
	line->written_seed = seed;
}

static void post_read(struct line *line, struct slot *slot)
{
	slot->request.size = line->written_size;
	slot->seed = line->written_seed;
	line->reads_out++;
	line->reads_out -= !post(line, &line->sends, slot);
}

void post_request(struct line *line, ND2_REQUEST_TYPE type)
{
	pthread_mutex_lock(&line->sends.mutex);
	struct slot *slot = next_slot(line, &line->sends, type);

	if (slot && type == Nd2RequestTypeSend) {
		post_send(line, slot);
	} else if (slot && type == Nd2RequestTypeWrite && line->peer_key) {
		post_write(line, slot);
	} else if (slot && type == Nd2RequestTypeRead && line->written_size) {
		post_read(line, slot);
	} else if (slot && (type == Nd2RequestTypeBind || type == Nd2RequestTypeInvalidate) &&
		   line->end.window) {
		slot->request.start = target_of(line);
		if (post(line, &line->sends, slot) && type == Nd2RequestTypeBind)
			line->own = slot->request.remote;
	}
	pthread_mutex_unlock(&line->sends.mutex);
}

static void check_message(struct line *line, const struct request *request)
{
	struct header header;

	memcpy(&header, request->start, sizeof(header));
	REQUIRE(header.size == request->result.BytesTransferred);
	REQUIRE(header.number == line->messages_received);
	REQUIRE(has_pattern(request->start + sizeof(header), header.size - sizeof(header),
			    header.number));
	line->messages_received++;
	line->peer_address = header.target.address;
	line->peer_key = header.target.key;
	count(MESSAGES);
}

static void check_result(struct line *line, const struct request *request)
{
	struct queue *queue =
		request->type == Nd2RequestTypeReceive ? &line->receives : &line->sends;
	const struct slot *slot = &queue->slots[queue->completed % SLOTS];

	REQUIRE(request == &slot->request && slot->number == queue->completed);
	if (request->result.Status) {
		line->phase = DONE;
	} else if (request->type == Nd2RequestTypeReceive) {
		check_message(line, request);
	} else if (request->type == Nd2RequestTypeRead) {
		REQUIRE(has_pattern(request->start, request->size, slot->seed));
		count(READS);
	}
	line->reads_out -= request->type == Nd2RequestTypeRead;
	queue->completed++;
	count(RESULTS);
}

void take_results(struct line *line)
{
	const struct request *request;

	pthread_mutex_lock(&line->poll_mutex);
	while (line->end.cq && (request = line->end.site->api->poll(&line->end)))
		check_result(line, request);
	pthread_mutex_unlock(&line->poll_mutex);
}

/*
 * A flush has given every result by the time it returns (DT-29), and so has the Release of a
 * connector (CM-68). That includes the results that waited behind NotifyDisconnect (CM-66).
 */
void drain(struct line *line)
{
	if (!line->end.qp || !line->end.cq)
		return;
	if (line->was_connected && line->end.connector && one_in(2)) {
		RELEASE(line->end.connector);
	} else {
		/* It fails only if the device is gone, which has flushed too. */
		const HRESULT status = line->end.site->api->flush(&line->end);

		if (status == ND_NO_MEMORY)
			return;
		REQUIRE(!status || status == ND_DEVICE_REMOVED);
	}
	take_results(line);
	REQUIRE(line->receives.completed == line->receives.posted);
	REQUIRE(line->sends.completed == line->sends.posted);
}
