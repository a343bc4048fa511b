/* Rendezvous fragments with a peer made by hand, which stalls at the worst moment, or lies. */
#include "support/shm_peer.h"
#include "support/target.h"

#include <pthread.h>
#include <unistd.h>

#define FRAGMENTS (NODE_BUFFER_SIZE / SHM_FRAGMENT_SIZE)

static struct shm_segment *segment;
static int fd;
static uint32_t slots_sent;
static uint8_t own[NODE_BUFFER_SIZE];

static void open_all(void)
{
	capture_log("info");
	fixture_open();
	segment = fixture_accept_shm_peer(&fd);
	segment->status[SHM_ACTIVE].rendezvous_mode = SHM_RENDEZVOUS_WANTED;
	segment->status[SHM_ACTIVE].guard = shm_peer_guard();
	segment->status[SHM_ACTIVE].notify_level = SHM_DISARMED;
}

static void close_all(void)
{
	close(fd);
	fixture_close();
}

static void post_rendezvous(uintptr_t source, uint32_t fragments)
{
	for (uint32_t i = fragments; i--;) {
		struct shm_slot *slot = &segment->slots[SHM_ACTIVE][(slots_sent + i) % SHM_SLOTS];

		slot->flags = SHM_SLOT_SEND | SHM_SLOT_RENDEZVOUS;
		slot->remaining = (fragments - i) * SHM_FRAGMENT_SIZE;
		slot->fragment.offset = i * SHM_FRAGMENT_SIZE;
		slot->fragment.size = SHM_FRAGMENT_SIZE;
		slot->fragment.source = source + (size_t)i * SHM_FRAGMENT_SIZE;
		slot->sequence = slots_sent + i + 1;
	}
	slots_sent += fragments;
	shm_peer_wake(fd);
}

static void deregister(void)
{
	COMPLETES(IND2MemoryRegion_Deregister(server.region, &server.ov), &server.ov, ND_SUCCESS);
}

static const struct fixture fixture = { open_all, close_all };

TEST(a_source_that_cannot_be_read_is_awaited_in_the_ring, "", &fixture,
     .place = ON_SHM | NOT_EMULATED)
{
	OK(node_receive(&server, 1, 0, SHM_FRAGMENT_SIZE));
	post_rendezvous(8, 1);
	EVENTUALLY(segment->status[SHM_PASSIVE].rendezvous_mode == SHM_RENDEZVOUS_REFUSED)
		;
	NO_RESULT(&server);

	fill_pattern(segment->bulk[SHM_ACTIVE], SHM_FRAGMENT_SIZE, 1);
	segment->slots[SHM_ACTIVE][0].flags = SHM_SLOT_SEND;
	shm_peer_wake(fd);
	ck_assert_uint_eq(RECEIVED(&server, 1, ND_SUCCESS), SHM_FRAGMENT_SIZE);
	ck_assert(has_pattern(server.buffer, SHM_FRAGMENT_SIZE, 1));
}

/* Returns how it ends. */
static uint32_t request_push(const uint8_t *source, uint64_t size, uint32_t count)
{
	struct shm_push *share = &segment->pulls[SHM_ACTIVE].push;

	share->sources[0] = (uintptr_t)source;
	share->destinations.guard.start = shm_peer_guard();
	share->destinations.guard.size = 1;
	share->destinations.parts[0].start = (uintptr_t)own;
	share->destinations.parts[0].size = size;
	share->count = count;
	share->state = SHM_PUSH_OPEN;
	REPEAT_UNTIL(share->state > SHM_PUSH_TAKEN)
		IND2CompletionQueue_GetResults(server.cq, &(ND2_RESULT){ 0 }, 1);
	return share->state;
}

TEST(a_push_gets_the_peer_only_what_is_on_its_way, "DT-27", &fixture,
     .place = ON_SHM | NOT_EMULATED, .runs = 5)
{
	static const struct {
		int64_t offset;
		uint64_t size;
		uint32_t count;
	} shares[] = { { 100, 2L * SHM_FRAGMENT_SIZE - 100, 1 },
		       { 100, 2L * SHM_FRAGMENT_SIZE - 99, 1 },
		       { -1, 100, 1 },
		       { 100, UINT64_MAX - 50, 1 },
		       { 100, 100, SHM_PULL_PARTS + 1 } };
	const size_t start = 1000;

	memset(server.buffer, 1, NODE_BUFFER_SIZE);
	OK(node_send(&server, 1, start, 2 * SHM_FRAGMENT_SIZE, 0));
	ck_assert_uint_eq(request_push(server.buffer + start + shares[run].offset, shares[run].size,
				       shares[run].count),
			  run ? SHM_PUSH_FAILED : SHM_PUSH_DONE);
	ck_assert_uint_eq(COUNTER(&server, PUSHED_BYTES), run ? 0 : shares[run].size);
	ck_assert_ptr_eq(memchr(own, 0, sizeof(own)), own + (run ? 0 : shares[run].size));
}

TEST(a_push_of_a_bounced_message_gets_nothing_of_the_next, "DT-38", &fixture,
     .place = ON_SHM | NOT_EMULATED)
{
	struct shm_push *share = &segment->pulls[SHM_ACTIVE].push;
	IND2MemoryRegion *region = make_region(&server, server.buffer, SHM_FRAGMENT_SIZE, 0);
	const ND2_SGE first = { server.buffer, SHM_FRAGMENT_SIZE,
				IND2MemoryRegion_GetLocalToken(region) };

	OK(IND2QueuePair_Send(server.qp, NULL, &first, 1, 0));
	RELEASE(region);
	memset(server.buffer, 1, SHM_FRAGMENT_SIZE);
	OK(node_send(&server, 1, 0, SHM_FRAGMENT_SIZE, 0));
	ck_assert_uint_eq(request_push(server.buffer, SHM_FRAGMENT_SIZE, 1), SHM_PUSH_FAILED);
	ck_assert(!own[0]);
	share->position = 1;
	ck_assert_uint_eq(request_push(server.buffer, SHM_FRAGMENT_SIZE, 1), SHM_PUSH_DONE);
}

TEST(a_send_within_a_write_reaches_no_other_receive, "DT-27", &fixture,
     .place = ON_SHM | NOT_EMULATED)
{
	struct shm_slot *write = &segment->slots[SHM_ACTIVE][slots_sent++];
	IND2MemoryRegion *region = make_region(&server, own, sizeof(own), ALL_RIGHTS);

	memset(own, 1, sizeof(own));
	memset(server.buffer, 0, NODE_BUFFER_SIZE);
	OK(node_receive(&server, 1, 0, 64));
	OK(node_receive(&server, 2, 0, NODE_BUFFER_SIZE));
	write->flags = SHM_SLOT_WRITE | SHM_SLOT_IMMEDIATE;
	write->remaining = 2 * SHM_FRAGMENT_SIZE;
	write->fragment.size = SHM_FRAGMENT_SIZE;
	write->address = (uintptr_t)own + SHM_FRAGMENT_SIZE;
	write->key = ntohl(IND2MemoryRegion_GetRemoteToken(region));
	write->sequence = slots_sent;
	post_rendezvous((uintptr_t)own, 1);
	RECEIVED(&server, 1, ND_CANCELED);
	ck_assert(log_count("broke the protocol") && !memchr(server.buffer, 1, NODE_BUFFER_SIZE));
	RELEASE(region);
}

TEST(a_short_send_waits_for_a_read_that_may_be_a_rendezvous, "DT-12", &fixture,
     .place = ON_SHM | NOT_EMULATED, .runs = 2)
{
	const ND2_SGE landing = { server.buffer, SHM_FRAGMENT_SIZE - !run,
				  IND2MemoryRegion_GetLocalToken(server.region) };

	OK(IND2QueuePair_Read(server.qp, NULL, &landing, 1, (uintptr_t)own, 1, 0));
	OK(node_send(&server, 1, 0, 8, ND_OP_FLAG_INLINE));
	ck_assert_uint_eq(segment->slots[SHM_PASSIVE][1].sequence, run ? 0 : 2);
}

TEST(a_response_is_a_rendezvous_if_its_read_allows_and_its_reader_still_wants, "DT-12 DT-13",
     &fixture, .place = ON_SHM | NOT_EMULATED, .runs = 4)
{
	const bool is_allowed = run & 1;
	const bool is_wanted = run & 2;
	const struct shm_slot *response = &segment->slots[SHM_PASSIVE][0];
	struct shm_slot *read = &segment->slots[SHM_ACTIVE][0];
	IND2MemoryRegion *region = make_region(&server, own, sizeof(own), ALL_RIGHTS);

	if (!is_wanted)
		segment->status[SHM_ACTIVE].rendezvous_mode = SHM_RENDEZVOUS_UNWANTED;
	read->flags = SHM_SLOT_READ | (is_allowed ? SHM_SLOT_MAY_RENDEZVOUS : 0);
	read->remaining = SHM_FRAGMENT_SIZE;
	read->address = (uintptr_t)own;
	read->key = ntohl(IND2MemoryRegion_GetRemoteToken(region));
	read->sequence = 1;
	shm_peer_wake(fd);
	EVENTUALLY(response->sequence)
		;
	ck_assert_int_eq(!!(response->flags & SHM_SLOT_RENDEZVOUS), is_allowed && is_wanted);
	RELEASE(region);
}

TEST(what_the_peer_has_taken_is_not_read_again, "DT-38", &fixture, .place = ON_SHM | NOT_EMULATED)
{
	OK(node_send(&server, 1, 0, SHM_FRAGMENT_SIZE, 0));
	segment->status[SHM_ACTIVE].ack = 1;
	deregister();
	ck_assert(segment->slots[SHM_PASSIVE][0].flags & SHM_SLOT_RENDEZVOUS);
}

TEST(a_peer_that_refuses_to_pull_is_not_awaited, "", &fixture, .place = ON_SHM | NOT_EMULATED)
{
	OK(node_send(&server, 1, 0, SHM_FRAGMENT_SIZE, 0));
	segment->status[SHM_ACTIVE].copy = SHM_COPY_BY_KERNEL;
	segment->status[SHM_ACTIVE].rendezvous_mode = SHM_RENDEZVOUS_REFUSED;
	REPEAT_UNTIL(!(segment->slots[SHM_PASSIVE][0].flags & SHM_SLOT_RENDEZVOUS))
		IND2CompletionQueue_GetResults(server.cq, &(ND2_RESULT){ 0 }, 1);
	segment->status[SHM_ACTIVE].ack = 1;
	shm_peer_wake(fd);
	SENT(&server, 1, ND_SUCCESS);
	/* Giving up on the copy would have cleared its mark. */
	ck_assert(segment->status[SHM_ACTIVE].copy);
}

TEST(a_bounced_fragment_keeps_its_buffer_until_it_is_taken, "DT-7 DT-38", &fixture,
     .place = ON_SHM | NOT_EMULATED)
{
	const struct shm_slot *slots = segment->slots[SHM_PASSIVE];
	IND2MemoryRegion *region = make_region(&server, own, sizeof(own), 0);
	const ND2_SGE sge = { own, SHM_FRAGMENT_SIZE, IND2MemoryRegion_GetLocalToken(region) };

	memset(own, 1, SHM_FRAGMENT_SIZE);
	for (int i = 0; i < SHM_MAX_RENDEZVOUS; i++)
		OK(IND2QueuePair_Send(server.qp, CONTEXT(i), &sge, 1, 0));
	COMPLETES(IND2MemoryRegion_Deregister(region, &server.ov), &server.ov, ND_SUCCESS);
	RELEASE(region);
	OK(node_send(&server, SHM_MAX_RENDEZVOUS, 0, SHM_FRAGMENT_SIZE, 0));
	NO_RESULT(&server);
	ck_assert(!slots[SHM_MAX_RENDEZVOUS].sequence);

	segment->status[SHM_ACTIVE].ack = 1;
	shm_peer_wake(fd);
	SENT(&server, 0, ND_SUCCESS);
	ck_assert(slots[SHM_MAX_RENDEZVOUS].flags & SHM_SLOT_RENDEZVOUS);
	ck_assert_uint_eq(slots[SHM_MAX_RENDEZVOUS].fragment.offset, slots[0].fragment.offset);

	/* Once the link is idle, the bounce buffers give their pages back. */
	const volatile uint8_t *room = segment->bulk[SHM_PASSIVE] + slots[1].fragment.offset;
	ck_assert(*room);
	segment->status[SHM_ACTIVE].ack = SHM_MAX_RENDEZVOUS + 1;
	shm_peer_wake(fd);
	SENT(&server, 1, ND_SUCCESS);
	EVENTUALLY(!*room)
		;
}

TEST(a_peer_that_stalls_before_its_pull_is_disarmed, "DT-38", &fixture,
     .place = ON_SHM | NOT_EMULATED)
{
	const struct shm_slot *slot = &segment->slots[SHM_PASSIVE][0];
	struct shm_pull *pull = &segment->pulls[SHM_ACTIVE];

	fill_pattern(server.buffer, SHM_FRAGMENT_SIZE, 1);
	OK(node_send(&server, 1, 0, SHM_FRAGMENT_SIZE, 0));
	ck_assert(slot->flags & SHM_SLOT_RENDEZVOUS);
	pull->sources.guard.start = segment->status[SHM_PASSIVE].guard;
	ck_assert(pull->sources.guard.start);
	segment->status[SHM_ACTIVE].copy = SHM_COPY_BY_KERNEL;
	deregister();
	ck_assert(!pull->sources.guard.start && !segment->status[SHM_ACTIVE].copy &&
		  !(slot->flags & SHM_SLOT_RENDEZVOUS));
	ck_assert(has_pattern(segment->bulk[SHM_PASSIVE] + slot->fragment.offset, SHM_FRAGMENT_SIZE,
			      1));
}

/* The offer stands only while the server copies its own half. */
static bool take_push(struct shm_push *share)
{
	OK(node_receive(&server, 1, 0, NODE_BUFFER_SIZE));
	post_rendezvous((uintptr_t)own, FRAGMENTS);
	for (const uint64_t until = now_ms() + PATIENCE_MS; now_ms() < until;) {
		unsigned int open = SHM_PUSH_OPEN;

		if (atomic_compare_exchange_strong(&share->state, &open, SHM_PUSH_TAKEN))
			return true;
		if (segment->status[SHM_PASSIVE].ack == slots_sent)
			break;
	}
	RECEIVED(&server, 1, ND_SUCCESS);
	return false;
}

TEST(a_push_that_fails_is_pulled_and_one_that_stalls_is_disarmed, "DT-38", &fixture,
     .place = ON_SHM | NOT_EMULATED, .runs = 2)
{
	struct shm_push *share = &segment->pulls[SHM_PASSIVE].push;

	fill_pattern(own, sizeof(own), 1);
	REPEAT_UNTIL(take_push(share))
		memset(server.buffer, 0, NODE_BUFFER_SIZE);
	NO_RESULT(&server);
	ck_assert(share->destinations.guard.start);
	if (run) {
		deregister();
		ck_assert(!share->destinations.guard.start);
	} else {
		share->state = SHM_PUSH_FAILED;
		shm_peer_wake(fd);
		RECEIVED(&server, 1, ND_SUCCESS);
		ck_assert(has_pattern(server.buffer, NODE_BUFFER_SIZE, 1));
	}
}

static void *fail_push_late(void *unused)
{
	sleep_ms(QUIET_MS);
	segment->pulls[SHM_PASSIVE].push.state = SHM_PUSH_FAILED;
	segment->status[SHM_ACTIVE].copy = 0;
	return unused;
}

TEST(a_flush_completes_a_message_that_is_being_pushed, "DT-14", &fixture,
     .place = ON_SHM | NOT_EMULATED)
{
	pthread_t sender;

	fill_pattern(own, sizeof(own), 1);
	REPEAT_UNTIL(take_push(&segment->pulls[SHM_PASSIVE].push))
		memset(server.buffer, 0, NODE_BUFFER_SIZE);
	segment->status[SHM_ACTIVE].copy = SHM_COPY_BY_KERNEL;
	pthread_create(&sender, NULL, fail_push_late, NULL);
	OK(IND2QueuePair_Flush(server.qp));
	ck_assert_uint_eq(segment->pulls[SHM_PASSIVE].push.state, SHM_PUSH_FAILED);
	pthread_join(sender, NULL);
	RECEIVED(&server, 1, ND_SUCCESS);
	ck_assert(has_pattern(server.buffer, NODE_BUFFER_SIZE, 1));
}
