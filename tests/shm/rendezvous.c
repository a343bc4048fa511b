/* Long messages on shm that stay in the sender's memory, until the kernel copies them once. */
#include "support/target.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#define FRAGMENT (32 << 10)
#define ARENA_SIZE (1 << 20)
#define BATCH 6
#define POISON 0xee

/* Registered memory, and what it should hold. */
struct arena {
	uint8_t *bytes;
	uint8_t *model;
	IND2MemoryRegion *region;
};

static struct arena outbox, inbox, store;
static uint64_t dice;

static void open_arena(struct arena *arena, const struct node *node)
{
	arena->bytes = mmap(NULL, 2L * ARENA_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	arena->model = arena->bytes + ARENA_SIZE;
	arena->region = make_region(node, arena->bytes, ARENA_SIZE, ALL_RIGHTS);
}

static void open_all(void)
{
	capture_log("info");
	/* Yama would keep a child out of its parent. */
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	fixture_open();
	open_arena(&outbox, &client);
	open_arena(&inbox, &client);
	open_arena(&store, &server);
}

static void close_all(void)
{
	RELEASE(outbox.region);
	RELEASE(inbox.region);
	RELEASE(store.region);
	fixture_close();
}

static ND2_SGE part_of(const struct arena *arena, uint32_t offset, uint32_t size)
{
	return (ND2_SGE){ arena->bytes + offset, size,
			  IND2MemoryRegion_GetLocalToken(arena->region) };
}

static uint32_t random_size(void)
{
	switch (random_below(&dice, 4)) {
	case 0:
		return 1 + random_below(&dice, 100);
	case 1:
		return FRAGMENT * (1 + random_below(&dice, 8)) + random_below(&dice, 3) - 1;
	default:
		return 1 + random_below(&dice, ARENA_SIZE * 3 / 4);
	}
}

/* The SGEs may overlap, and some are empty. Returns their number. */
static uint32_t scatter(const struct arena *arena, uint32_t size, ND2_SGE *sges, uint32_t most)
{
	const uint32_t count = 1 + random_below(&dice, most);
	uint32_t i = 0;

	do {
		const uint32_t part = i + 1 == count ? size : random_below(&dice, 5) * (size / 4);

		sges[i] = part_of(arena, random_below(&dice, ARENA_SIZE - part), part);
		size -= part;
	} while (++i < count);
	return count;
}

static void move_in_model(const ND2_SGE *from, const ND2_SGE *to, uint32_t size)
{
	static uint8_t message[ARENA_SIZE];

	for (uint32_t done = 0; done < size; done += from++->BufferLength)
		memcpy(message + done, (uint8_t *)from->Buffer + ARENA_SIZE, from->BufferLength);
	for (uint32_t done = 0; done < size; done += to++->BufferLength)
		memcpy((uint8_t *)to->Buffer + ARENA_SIZE, message + done, to->BufferLength);
}

static IND2SharedReceiveQueue *srq;
static atomic_uint bytes_owed;
static atomic_bool is_over;

static void post_random(ND2_REQUEST_TYPE type, ULONG flags)
{
	const UINT32 key = IND2MemoryRegion_GetRemoteToken(store.region);
	const bool is_read = type == Nd2RequestTypeRead;
	const uint32_t size = random_size();
	ND2_SGE local[NODE_SGES];
	ND2_SGE remote[NODE_SGES];
	const uint32_t count = scatter(is_read ? &inbox : &outbox, size, local, NODE_SGES);
	const uint32_t remote_count =
		scatter(&store, size, remote, type == Nd2RequestTypeSend ? NODE_SGES : 1);

	move_in_model(is_read ? remote : local, is_read ? local : remote, size);
	if (type != Nd2RequestTypeSend) {
		OK((is_read ? client.qp->lpVtbl->Read : client.qp->lpVtbl->Write)(
			client.qp, NULL, local, count, (uintptr_t)remote->Buffer, key, flags));
		return;
	}
	bytes_owed += size;
	OK(srq ? IND2SharedReceiveQueue_Receive(srq, NULL, remote, remote_count)
	       : IND2QueuePair_Receive(server.qp, NULL, remote, remote_count));
	OK(IND2QueuePair_Send(client.qp, NULL, local, count, flags));
}

static void poll_server(void)
{
	ND2_RESULT result;

	if (IND2CompletionQueue_GetResults(server.cq, &result, 1)) {
		OK(result.Status);
		bytes_owed -= result.BytesTransferred;
	}
}

static void *keep_polling_server(void *unused)
{
	while (!is_over)
		poll_server();
	return unused;
}

/* With no nap, so that the client takes its share of the copying. */
static void await_success(uint32_t requests)
{
	ND2_RESULT result;

	while (requests--) {
		REPEAT_UNTIL(IND2CompletionQueue_GetResults(client.cq, &result, 1))
			continue;
		OK(result.Status);
	}
}

static void play_batches(uint32_t batches)
{
	static const ND2_REQUEST_TYPE types[] = { Nd2RequestTypeSend, Nd2RequestTypeWrite,
						  Nd2RequestTypeRead };

	fill_pattern(outbox.bytes, ARENA_SIZE, 1);
	memcpy(outbox.model, outbox.bytes, ARENA_SIZE);
	while (batches--) {
		ND2_REQUEST_TYPE type = types[batches % COUNT_OF(types)];

		for (uint32_t i = 0; i < BATCH; i++) {
			if (!random_below(&dice, 4))
				type = types[random_below(&dice, COUNT_OF(types))];
			post_random(type, type == Nd2RequestTypeRead ? 0 : ND_OP_FLAG_READ_FENCE);
		}
		await_success(BATCH);
		REPEAT_UNTIL(!bytes_owed)
			poll_server();
		ck_assert(!memcmp(store.bytes, store.model, ARENA_SIZE));
		ck_assert(!memcmp(inbox.bytes, inbox.model, ARENA_SIZE));
	}
}

enum setting {
	SERVER_SLEEPS,
	SERVER_POLLS,
	SHARED_RECEIVES,
	SETTINGS
};

static const struct fixture fixture = { open_all, close_all };

TEST(any_mix_of_requests_lands_exactly_and_in_order, "DT-11 DT-12 DT-13", &fixture,
     .place = ON_SHM | NOT_EMULATED, .runs = SETTINGS)
{
	pthread_t poller;

	dice = (uint64_t)run;
	if (run == SHARED_RECEIVES) {
		OK(IND2Adapter_CreateSharedReceiveQueue(server.adapter, &IID_IND2SharedReceiveQueue,
							server.file, BATCH, NODE_SGES, 0, 0, 0,
							(void **)&srq));
		RELEASE(server.qp);
		OK(IND2Adapter_CreateQueuePairWithSrq(server.adapter, &IID_IND2QueuePair,
						      (IUnknown *)server.cq, (IUnknown *)server.cq,
						      (IUnknown *)srq, &server, 1, 1, 0,
						      (void **)&server.qp));
	}
	fixture_reach(CONNECTED);
	is_over = run == SERVER_SLEEPS;
	pthread_create(&poller, NULL, keep_polling_server, NULL);
	play_batches(150);
	is_over = true;
	pthread_join(poller, NULL);
	ck_assert(COUNTER(&server, PULLED_BYTES) && COUNTER(&client, PULLED_BYTES));
	ck_assert(!COUNTER(&server, BOUNCED_BYTES) && !COUNTER(&client, BOUNCED_BYTES));
	RELEASE(srq);
}

static void open_without_right_to_trace(void)
{
	forbid_kernel_copies();
	open_all();
}

static const struct fixture no_ptrace_fixture = { open_without_right_to_trace, close_all };

TEST(with_no_right_to_trace_long_messages_take_the_ring, "", &no_ptrace_fixture,
     .place = ON_SHM | NOT_EMULATED)
{
	fixture_reach(CONNECTED);
	play_batches(60);
	ck_assert(!COUNTER(&server, PULLED_BYTES) && COUNTER(&client, BOUNCED_BYTES));
	ck_assert(log_count("long shm messages stay on the ring"));
}

/* Only this thread, which is the sender. */
TEST(a_sender_that_may_not_help_is_served_all_the_same, "", &fixture,
     .place = ON_SHM | NOT_EMULATED)
{
	fixture_reach(CONNECTED);
	forbid_kernel_copies();
	fill_pattern(outbox.bytes, ARENA_SIZE, 1);
	REPEAT_UNTIL(COUNTER(&client, KERNEL_REFUSALS)) {
		const ND2_SGE all = part_of(&outbox, 0, ARENA_SIZE);

		memset(store.bytes, 0, ARENA_SIZE);
		OK(IND2QueuePair_Write(client.qp, NULL, &all, 1, (uintptr_t)store.bytes,
				       IND2MemoryRegion_GetRemoteToken(store.region), 0));
		await_success(1);
		ck_assert(!memcmp(store.bytes, outbox.bytes, ARENA_SIZE));
	}
	ck_assert(!COUNTER(&client, PUSHED_BYTES) && !COUNTER(&client, BOUNCED_BYTES));
}

TEST(a_write_does_not_spoil_the_read_before_it, "DT-12", &fixture, .place = ON_SHM | NOT_EMULATED)
{
	const UINT32 key = IND2MemoryRegion_GetRemoteToken(store.region);
	const ND2_SGE landing = part_of(&inbox, 0, 4 * FRAGMENT + 1);

	fixture_reach(CONNECTED);
	for (uint8_t round = 1; round < 50; round++) {
		memset(store.bytes, round, landing.BufferLength);
		OK(IND2QueuePair_Read(client.qp, NULL, &landing, 1, (uintptr_t)store.bytes, key,
				      0));
		OK(write_to(0, store.bytes + 4L * FRAGMENT, 1, key, 0));
		await_success(2);
		ck_assert_uint_eq(inbox.bytes[4L * FRAGMENT], round);
	}
}

enum mistake {
	NO_RECEIVE,
	SHORT_RECEIVE,
	BAD_RECEIVE,
	WRITE_PAST_THE_END,
	MISTAKES
};

TEST(a_refused_message_gets_its_usual_status_and_changes_nothing, "DT-25 DT-27", &fixture,
     .place = ON_SHM | NOT_EMULATED, .runs = MISTAKES)
{
	static const HRESULT statuses[MISTAKES] = { ND_IO_TIMEOUT, STATUS_DATA_ERROR,
						    STATUS_DATA_ERROR, ND_ACCESS_VIOLATION };
	const ND2_SGE message = part_of(&outbox, 0, 5 * FRAGMENT);
	ND2_SGE landing = part_of(&store, 0, message.BufferLength - (run == SHORT_RECEIVE));

	fixture_reach(CONNECTED);
	memset(outbox.bytes, POISON, ARENA_SIZE);
	landing.MemoryRegionToken ^= run == BAD_RECEIVE;
	if (run != NO_RECEIVE)
		OK(IND2QueuePair_Receive(server.qp, NULL, &landing, 1));
	if (run == WRITE_PAST_THE_END)
		OK(IND2QueuePair_Write(client.qp, NULL, &message, 1,
				       (uintptr_t)store.bytes + ARENA_SIZE - message.BufferLength +
					       1,
				       IND2MemoryRegion_GetRemoteToken(store.region), 0));
	else
		OK(IND2QueuePair_Send(client.qp, NULL, &message, 1, 0));
	EXPECT(next_result(client.cq).Status, statuses[run]);
	ck_assert(!memchr(store.bytes, POISON, 2L * ARENA_SIZE));
}

/* What a parent and its child both see. */
static struct {
	atomic_bool is_ready;
	atomic_uint messages;
} * common;

static const char *receivers_setting = "on";

/* Until one fails. It looks at a few bytes of each, so as to spend its time within copies. */
static void be_receiver(void)
{
	ND2_RESULT result = { .Status = ND_SUCCESS };

	library_set("ND_SHM_DIRECT", receivers_setting);
	node_open(&client, client.address);
	for (int i = 0; i < 2 * BATCH; i++)
		OK(node_receive(&client, 1, 0, NODE_BUFFER_SIZE));
	fixture_connect_to(&listener_address);
	AWAIT(&client.ov, ND_SUCCESS);
	common->is_ready = true;
	PENDS(IND2Connector_NotifyDisconnect(client.connector, &client.ov));
	while (!result.Status && status_of(&client.ov) == ND_PENDING) {
		if (!IND2CompletionQueue_GetResults(client.cq, &result, 1))
			continue;
		for (size_t at = 0; !result.Status && at < NODE_BUFFER_SIZE; at += FRAGMENT)
			REQUIRE(client.buffer[at] == 1);
		node_receive(&client, 1, 0, NODE_BUFFER_SIZE);
		common->messages += !result.Status;
	}
	ck_assert(!memchr(client.buffer, POISON, NODE_BUFFER_SIZE));
	ck_assert(COUNTER(&client, PULLED_BYTES));
}

static pid_t accept_receiver(void)
{
	common = mmap(NULL, sizeof(*common), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);

	const pid_t child = fixture_accept_child(be_receiver);
	EVENTUALLY(common->is_ready)
		;
	return child;
}

static void send_store(void)
{
	const ND2_SGE message = part_of(&store, 0, NODE_BUFFER_SIZE);

	OK(IND2QueuePair_Send(server.qp, NULL, &message, 1, 0));
}

TEST(the_sender_copies_only_if_either_process_has_it_off, "", &fixture,
     .place = ON_SHM | NOT_EMULATED, .runs = 3)
{
	if (run == 1)
		receivers_setting = "off";
	if (run == 2)
		library_set("ND_SHM_DIRECT", "off");

	const pid_t child = accept_receiver();
	stop_child(child);
	send_store();
	OK(IND2QueuePair_Flush(server.qp));
	ck_assert_uint_eq(COUNTER(&server, BOUNCED_BYTES), run ? 0 : NODE_BUFFER_SIZE);
	kill_and_reap(child);
}

enum ending {
	DEREGISTER,
	FLUSH,
	DISCONNECT,
	RELEASE_CONNECTOR,
	ENDINGS
};

TEST(no_source_is_read_once_it_is_the_programs_again, "DT-29 DT-38", &fixture,
     .place = ON_SHM | NOT_EMULATED, .runs = (ENDINGS * CHILD_STATES))
{
	const enum ending ending = run % ENDINGS;
	const enum child_state child_state = run / ENDINGS;
	const pid_t child = accept_receiver();

	memset(store.bytes, 1, NODE_BUFFER_SIZE);
	for (uint32_t sent = 0; sent < 40; sent++) {
		REPEAT_UNTIL(sent - common->messages < BATCH)
			IND2CompletionQueue_GetResults(server.cq, &(ND2_RESULT){ 0 }, 1);
		send_store();
	}
	if (child_state == IS_STOPPED) {
		stop_child(child);
		/* It may have emptied the ring, which looks full until the next poll. */
		while (IND2CompletionQueue_GetResults(server.cq, &(ND2_RESULT){ 0 }, 1))
			;
	}
	if (child_state == IS_KILLED)
		kill(child, SIGKILL);
	send_store();
	if (ending == DEREGISTER)
		COMPLETES(IND2MemoryRegion_Deregister(store.region, &server.ov), &server.ov,
			  ND_SUCCESS);
	if (ending == FLUSH)
		OK(IND2QueuePair_Flush(server.qp));
	if (ending == DISCONNECT) {
		PENDS(node_disconnect(&server));
		ck_assert_int_ne(await_status(&server.ov), ND_PENDING);
	}
	if (ending == RELEASE_CONNECTOR)
		RELEASE(server.connector);

	memset(store.bytes, POISON, NODE_BUFFER_SIZE);
	if (child_state == IS_STOPPED && server.connector)
		ck_assert(COUNTER(&server, BOUNCED_BYTES));
	kill(child, SIGCONT);
	sleep_ms(QUIET_MS);
	RELEASE(server.connector);
	if (child_state == IS_KILLED)
		kill_and_reap(child);
	else
		expect_clean_exit(child);
}
