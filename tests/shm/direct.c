/* Reads and Writes on shm that leave the ring: through the target's own file, or the kernel. */
#include "support/target.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* More than any export takes. */
#define MANY_USES 200

enum way {
	BY_FILE,
	BY_KERNEL,
	WAYS,
	BY_RENDEZVOUS = WAYS, /* which needs no export */
	ALL_WAYS
};

/* What a parent and its child both see. */
static struct {
	union address address;
	uint8_t *target;
	UINT32 token;
	_Atomic bool is_ready;
	_Atomic uint32_t writes;
} * common;

static enum way way;
static UINT32 token;
static size_t target_size;

static void open_all(void)
{
	capture_log("info");
	target_size = TARGET_SIZE;
	common = mmap(NULL, sizeof(*common), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	/* Yama would keep a child out of its parent. */
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	fixture_open();
}

/* An emulator lacks the restartable sequences that a copy through a mapping needs. */
static UINT64 count_direct_requests(void)
{
	return way == BY_FILE && !getenv("ND_TEST_EMULATED") ? COUNTER(&client, MAPPED_REQUESTS)
							     : COUNTER(&client, KERNEL_REQUESTS);
}

/* Makes one request, and returns whether it left the ring, or would have if the kernel let it. */
static bool goes_direct(ND2_REQUEST_TYPE type, const uint8_t *remote, UINT32 key)
{
	const UINT64 before = count_direct_requests();

	OK((type == Nd2RequestTypeRead ? read_from : write_to)(1, remote, 8, key, 0));
	expect_result(HERE, &client, type, 1, ND_SUCCESS);
	return count_direct_requests() > before || COUNTER(&client, KERNEL_REFUSALS);
}

static void register_target(struct node *node, enum way through, ULONG rights)
{
	way = through;
	if (way == BY_RENDEZVOUS)
		target_size = NODE_BUFFER_SIZE;
	target = way == BY_FILE ? netdirect_alloc(target_size) : calloc(1, target_size);
	target_region = make_region(node, target, target_size, rights);
	token = IND2MemoryRegion_GetRemoteToken(target_region);
}

static void use_until_exported(uint8_t *remote, UINT32 key)
{
	REPEAT_UNTIL(goes_direct(Nd2RequestTypeWrite, remote, key))
		continue;
	REPEAT_UNTIL(goes_direct(Nd2RequestTypeRead, remote, key))
		continue;
}

static void export_target(int through)
{
	register_target(&server, (enum way)through, ALL_RIGHTS);
	fixture_reach(CONNECTED);
	use_until_exported(target, token);
}

static void expect_all_sizes_work(void)
{
	static const ULONG sizes[] = { 1, 2, 9, 4097, 70000, TARGET_SIZE - 3 };

	for (int i = 0; i < COUNT_OF(sizes); i++) {
		memset(target, 0xee, TARGET_SIZE);
		expect_writable(target + 2, sizes[i], token);
		ck_assert(target[1] == 0xee && target[2 + sizes[i]] == 0xee);
		expect_readable(target + 2, sizes[i], token);
	}
}

static const struct fixture fixture = { open_all, target_close };

TEST(exported_memory_is_read_and_written_exactly, "DT-11 DT-13", &fixture, .place = ON_SHM,
     .runs = WAYS)
{
	export_target(run);
	expect_all_sizes_work();

	const ND2_SGE pieces[] = { node_sge(&client, 500, 30), node_sge(&client, 0, 0),
				   node_sge(&client, 100, 1) };
	for (ULONG flags = 0; flags <= ND_OP_FLAG_INLINE; flags += ND_OP_FLAG_INLINE) {
		fill_pattern(client.buffer, 1000, flags);
		OK(IND2QueuePair_Write(client.qp, CONTEXT(1), pieces, 3, (uintptr_t)target, token,
				       flags));
		WROTE(1, ND_SUCCESS);
		ck_assert_mem_eq(target, client.buffer + 500, 30);
		ck_assert_uint_eq(target[30], client.buffer[100]);
	}
}

TEST(an_export_reaches_no_further_than_its_key, "DT-27", &fixture, .place = ON_SHM,
     .runs = 2 * WAYS)
{
	export_target(run % WAYS);
	expect_refused(run / WAYS ? Nd2RequestTypeRead : Nd2RequestTypeWrite,
		       target + TARGET_SIZE - 8, 9, token);
}

TEST(an_export_to_read_allows_no_write, "DT-27", &fixture, .place = ON_SHM, .runs = WAYS)
{
	register_target(&server, (enum way)run,
			ND_MR_FLAG_ALLOW_LOCAL_WRITE | ND_MR_FLAG_ALLOW_REMOTE_READ);
	fixture_reach(CONNECTED);
	way = BY_KERNEL;
	REPEAT_UNTIL(goes_direct(Nd2RequestTypeRead, target, token))
		expect_readable(target, 8, token);
	expect_refused(Nd2RequestTypeWrite, target, 8, token);
}

TEST(a_bad_local_token_fails_as_it_does_on_the_ring, "DT-25", &fixture, .place = ON_SHM,
     .runs = WAYS)
{
	export_target(run);
	client.token ^= 1;
	OK(write_to(1, target, 100, token, 0));
	WROTE(1, ND_ACCESS_VIOLATION);
}

/* Each Send lands in the target too, and the Write behind it must have the last word. */
TEST(a_direct_write_does_not_overtake_the_ring, "DT-12", &fixture, .place = ON_SHM, .runs = WAYS)
{
	export_target(run);

	const ND2_SGE landing = { target, 8, IND2MemoryRegion_GetLocalToken(target_region) };
	for (uint32_t round = 0; round < 300; round++) {
		const uint32_t sends = 1 + round % 7;

		memset(client.buffer, 1, 8);
		memset(client.buffer + 8, 2, 8);
		for (uint32_t i = 0; i < sends; i++)
			OK(IND2QueuePair_Receive(server.qp, CONTEXT(3), &landing, 1));
		for (uint32_t i = 0; i < sends; i++)
			OK(node_send(&client, 1, 8, 8, 0));
		OK(write_to(2, target, 8, token, 0));
		for (uint32_t i = 0; i < sends; i++)
			SENT(&client, 1, ND_SUCCESS);
		WROTE(2, ND_SUCCESS);
		for (uint32_t i = 0; i < sends; i++)
			RECEIVED(&server, 3, ND_SUCCESS);
		ck_assert_uint_eq(target[7], 1);
	}
}

TEST(a_peer_maps_only_what_it_has_used_and_only_while_it_may, "DT-38", &fixture,
     .place = ON_SHM | NOT_EMULATED)
{
	void *unused = netdirect_alloc(TARGET_SIZE);
	IND2MemoryRegion *region = make_region(&server, unused, TARGET_SIZE, ALL_RIGHTS);

	export_target(BY_FILE);
	/* Both allocations, and the peer's mapping of the target. */
	ck_assert_int_eq(count_mappings("netdirect-heap"), 3);
	COMPLETES(IND2MemoryRegion_Deregister(target_region, &server.ov), &server.ov, ND_SUCCESS);
	EVENTUALLY(count_mappings("netdirect-heap") == 2)
		;
	netdirect_free(target);
	ck_assert_int_eq(count_mappings("netdirect-heap"), 1);
	RELEASE(region);
}

TEST(a_peer_maps_nothing_for_a_part_or_for_one_right, "DT-27", &fixture, .place = ON_SHM, .runs = 5)
{
	static const struct {
		size_t offset;
		size_t size;
		ULONG rights;
	} tokens[] = {
		{ 0, 64, ND_MR_FLAG_ALLOW_REMOTE_READ },
		{ 0, TARGET_SIZE, ND_MR_FLAG_ALLOW_REMOTE_READ },
		{ 0, TARGET_SIZE, ND_MR_FLAG_ALLOW_REMOTE_WRITE },
		{ 0, TARGET_SIZE - 1, ALL_RIGHTS },
		{ 1, TARGET_SIZE - 1, ALL_RIGHTS },
	};
	const bool reads = tokens[run].rights & ND_MR_FLAG_ALLOW_REMOTE_READ;

	target = (uint8_t *)netdirect_alloc(TARGET_SIZE) + tokens[run].offset;
	target_region = make_region(&server, target, tokens[run].size, tokens[run].rights);
	fixture_reach(CONNECTED);
	way = BY_KERNEL;
	token = IND2MemoryRegion_GetRemoteToken(target_region);
	REPEAT_UNTIL(goes_direct(reads ? Nd2RequestTypeRead : Nd2RequestTypeWrite, target, token))
		continue;
	(reads ? expect_readable : expect_writable)(target, 64, token);
	ck_assert(!COUNTER(&client, MAPPED_REQUESTS));
	ck_assert_int_eq(count_mappings("netdirect-heap"), 1);
}

TEST(the_ring_serves_a_target_for_as_long_as_it_polls, "", &fixture, .place = ON_SHM | NOT_EMULATED)
{
	ND2_RESULT result;

	export_target(BY_KERNEL);
	/* The link comes to rest meanwhile. */
	sleep_ms(QUIET_MS);
	ck_assert(goes_direct(Nd2RequestTypeWrite, target, token));
	REPEAT_UNTIL(!goes_direct(Nd2RequestTypeWrite, target, token)) {
		for (int i = 0; i < 1000; i++)
			REQUIRE(!IND2CompletionQueue_GetResults(server.cq, &result, 1));
	}
	ck_assert(goes_direct(Nd2RequestTypeWrite, target, token));
}

static void be_target(void)
{
	node_open(&server, server.address);
	register_target(&server, way, ALL_RIGHTS);
	fixture_reach(LISTENING);
	common->address = listener_address;
	common->target = target;
	common->token = token;
	common->is_ready = true;
	node_take_request(&server);
	PENDS(node_accept(&server, NULL, 0));
	for (;;)
		pause();
}

static pid_t import_from_stopped_child(enum way through)
{
	way = through;

	const pid_t child = spawn(be_target);
	EVENTUALLY(common->is_ready)
		;
	fixture_connect_to(&common->address);
	use_until_exported(common->target, common->token);
	stop_child(child);
	return child;
}

/* Or a stream of them would keep the ring busy, and so never leave it. */
TEST(a_large_write_or_one_behind_many_waits_for_the_ring_to_drain, "DT-12 DT-13", &fixture,
     .place = ON_SHM | NOT_EMULATED, .runs = 2)
{
	const uintptr_t ahead = run ? 4 : 1;
	unsigned char is_resident;

	target_size = 1 << 20;

	const pid_t child = import_from_stopped_child(BY_FILE);
	void *source = mmap(NULL, target_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	IND2MemoryRegion *region = make_region(&client, source, target_size, 0);
	const ND2_SGE sge = { source, run ? 4096 : (ULONG)target_size,
			      IND2MemoryRegion_GetLocalToken(region) };

	/* Its first page shows when the Write has begun. */
	madvise(source, target_size, MADV_DONTNEED);
	/* An empty one always takes the ring. */
	for (uintptr_t i = 1; i <= ahead; i++)
		OK(write_to(i, common->target, 0, common->token, 0));
	OK(IND2QueuePair_Write(client.qp, CONTEXT(ahead + 1), &sge, 1, (uintptr_t)common->target,
			       common->token, 0));
	ck_assert(!mincore(source, 1, &is_resident) && !(is_resident & 1));
	kill(child, SIGCONT);
	for (uintptr_t i = 1; i <= ahead + 1; i++)
		WROTE(i, ND_SUCCESS);
	ck_assert(!mincore(source, 1, &is_resident) && (is_resident & 1));
	kill_and_reap(child);
	RELEASE(region);
	munmap(source, target_size);
}

TEST(a_stopped_target_is_served_and_a_dead_one_is_not, "DT-13 DT-25", &fixture,
     .place = ON_SHM | NOT_EMULATED, .runs = WAYS)
{
	const pid_t child = import_from_stopped_child((enum way)run);

	fill_pattern(client.buffer, 5000, 1);
	OK(write_to(1, common->target, 5000, common->token, 0));
	WROTE(1, ND_SUCCESS);
	memset(client.buffer, 0, 5000);
	OK(read_from(2, common->target, 5000, common->token, 0));
	READ(2, ND_SUCCESS);
	ck_assert(has_pattern(client.buffer, 5000, 1));

	kill_and_reap(child);
	node_await_disconnect(&client);
	OK(write_to(3, common->target, 5000, common->token, 0));
	ck_assert_int_ne(next_result(client.cq).Status, ND_SUCCESS);
}

/* Until it fails. Each Write is of one value, which is never 0. */
static void be_writer(void)
{
	ND2_RESULT result = { .Status = ND_SUCCESS };

	node_open(&client, client.address);
	fixture_connect_to(&listener_address);
	EVENTUALLY(common->is_ready)
		;
	if (way != BY_RENDEZVOUS)
		use_until_exported(target, common->token);
	while (result.Status == ND_SUCCESS) {
		if (common->writes++ % 16 == 0)
			memset(client.buffer, 1 + (int)(common->writes / 16 % 255), target_size);
		if (write_to(1, target, (ULONG)target_size, common->token, 0) != ND_SUCCESS)
			break;
		/* A nap would leave its half of a long Write to the target. */
		REPEAT_UNTIL(IND2CompletionQueue_GetResults(client.cq, &result, 1))
			continue;
	}
}

enum ending {
	DEREGISTER,
	INVALIDATE,
	FLUSH,
	RELEASE_CONNECTOR,
	ENDINGS
};

static void end_access(enum ending ending, IUnknown *window)
{
	if (ending == DEREGISTER) {
		COMPLETES(IND2MemoryRegion_Deregister(target_region, &server.ov), &server.ov,
			  ND_SUCCESS);
	} else if (ending == INVALIDATE) {
		OK(IND2QueuePair_Invalidate(server.qp, CONTEXT(2), window, 0));
		/* The writer's next Write fails the QP, and may come before this result. */
		const HRESULT status = next_result(server.cq).Status;
		ck_assert(status == ND_SUCCESS || status == ND_CANCELED);
	} else if (ending == FLUSH) {
		OK(IND2QueuePair_Flush(server.qp));
	} else {
		RELEASE(server.connector);
	}
}

TEST(no_write_lands_once_access_has_ended, "DT-38 DT-42", &fixture, .place = ON_SHM,
     .runs = (ALL_WAYS * ENDINGS * CHILD_STATES))
{
	const enum ending ending = run / ALL_WAYS % ENDINGS;
	const enum child_state child_state = run / ALL_WAYS / ENDINGS;
	IND2MemoryWindow *window = NULL;

	register_target(&server, (enum way)(run % ALL_WAYS), ALL_RIGHTS);

	const pid_t child = fixture_accept_child(be_writer);
	common->token = token;
	if (ending == INVALIDATE) {
		OK(IND2Adapter_CreateMemoryWindow(server.adapter, &IID_IND2MemoryWindow,
						  (void **)&window));
		OK(IND2QueuePair_Bind(server.qp, CONTEXT(1), (IUnknown *)target_region,
				      (IUnknown *)window, target, target_size,
				      ND_OP_FLAG_ALLOW_READ | ND_OP_FLAG_ALLOW_WRITE));
		expect_result(HERE, &server, Nd2RequestTypeBind, 1, ND_SUCCESS);
		common->token = IND2MemoryWindow_GetRemoteToken(window);
	}
	common->is_ready = true;
	EVENTUALLY(common->writes > 20)
		;
	/* The writer spends nearly all its time within a copy. */
	if (child_state == IS_STOPPED)
		stop_child(child);
	if (child_state == IS_KILLED)
		kill(child, SIGKILL);
	end_access(ending, (IUnknown *)window);
	ck_assert(target[0] && target[target_size - 1]);

	fill_pattern(target, target_size, 7);
	kill(child, SIGCONT);
	if (child_state == IS_KILLED)
		kill_and_reap(child);
	else
		expect_clean_exit(child);
	ck_assert(has_pattern(target, target_size, 7));
	/* A device that had pinned the pages would lose them if they were remapped. */
	if (way == BY_FILE)
		ck_assert(!madvise(target, target_size, MADV_DONTNEED) &&
			  has_pattern(target, target_size, 7));
	RELEASE(window);
}

TEST(the_last_byte_of_a_direct_write_comes_last, "DT-17", &fixture, .place = ON_SHM,
     .runs = ALL_WAYS)
{
	register_target(&server, (enum way)run, ALL_RIGHTS);

	const pid_t child = fixture_accept_child(be_writer);
	const volatile uint8_t *bytes = target;
	common->token = token;
	common->is_ready = true;
	/* The writer may be further on, but no byte may lag behind the last. */
	for (uint32_t changes = 0, seen = 0; changes < 100;) {
		const uint32_t writes = common->writes;
		const uint8_t last = __atomic_load_n(&target[target_size - 1], __ATOMIC_ACQUIRE);
		const uint8_t others[] = { bytes[target_size - 2], bytes[target_size / 2],
					   bytes[0] };

		for (int i = 0; last > 1 && common->writes - writes < 16 && i < COUNT_OF(others);
		     i++)
			ck_assert_uint_ne(others[i], last - 1U);
		changes += last != seen;
		seen = last;
	}
	kill_and_reap(child);
}

static void use_often(void)
{
	for (int i = 0; i < MANY_USES; i++) {
		expect_writable(target, 8, token);
		expect_readable(target, 8, token);
	}
	expect_all_sizes_work();
}

TEST(the_variable_turns_it_all_off, "", &fixture, .place = ON_SHM, .runs = WAYS)
{
	library_set("ND_SHM_DIRECT", " Off");
	register_target(&server, (enum way)run, ALL_RIGHTS);
	fixture_reach(CONNECTED);
	use_often();
	ck_assert(!COUNTER(&client, MAPPED_REQUESTS) && !COUNTER(&client, KERNEL_REQUESTS));
	ck_assert(!COUNTER(&client, PULLED_BYTES) && !COUNTER(&server, PULLED_BYTES));
	ck_assert_int_eq(count_mappings("netdirect-heap"), 0);
}

TEST(with_no_right_to_trace_the_ring_serves, "", &fixture, .place = ON_SHM | NOT_EMULATED)
{
	forbid_kernel_copies();
	export_target(BY_KERNEL);
	use_often();
	ck_assert_uint_eq(COUNTER(&client, KERNEL_REFUSALS), 1);
	ck_assert(!COUNTER(&client, KERNEL_REQUESTS));
	ck_assert(log_count("from an shm peer: Operation not permitted"));
}

TEST(with_no_descriptors_the_ring_serves, "", &fixture, .place = ON_SHM | NOT_EMULATED, .runs = 2)
{
	struct rlimit limit;

	library_set("ND_LOG", "off");
	forbid_kernel_copies();
	fixture_reach(CONNECTED);
	getrlimit(RLIMIT_NOFILE, &limit);
	/* The allocation finds none, or the export does. */
	if (run)
		register_target(&server, BY_FILE, ALL_RIGHTS);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, limit.rlim_max });
	if (!run)
		register_target(&server, BY_FILE, ALL_RIGHTS);
	use_often();
	setrlimit(RLIMIT_NOFILE, &limit);
	ck_assert_int_eq(count_mappings("netdirect-heap"), run);
}

TEST(more_keys_than_exports_all_work, "", &fixture, .place = ON_SHM)
{
	IND2MemoryRegion *regions[40];

	export_target(BY_FILE);
	for (int i = 0; i < COUNT_OF(regions); i++)
		regions[i] = make_region(&server, target, TARGET_SIZE, ALL_RIGHTS);
	for (int turn = 0; turn < 20 * COUNT_OF(regions); turn++) {
		const int i = turn / 10 % COUNT_OF(regions);

		expect_writable(target + i * 1000L, 1000,
				IND2MemoryRegion_GetRemoteToken(regions[i]));
	}
	for (int i = 0; i < COUNT_OF(regions); i++)
		RELEASE(regions[i]);
}
