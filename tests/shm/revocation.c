/* Taking memory back from an shm peer that is stuck within a copy, or dead. */
#include "support/shm_peer.h"
#include "support/target.h"

#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum ending {
	DEREGISTER,
	FLUSH,
	RELEASE_CONNECTOR,
	ENDINGS
};

static enum ending ending;
static IND2Connector *stuck_connector;
static IND2QueuePair *stuck_qp;
static atomic_bool has_returned;

static void *take_memory_back(void *unused)
{
	if (ending == DEREGISTER)
		RELEASE(target_region);
	else if (ending == FLUSH)
		IND2QueuePair_Flush(stuck_qp);
	else
		RELEASE(stuck_connector);
	has_returned = true;
	return unused;
}

static void do_nothing(void)
{
}

/* It has the same CQ as the server's earlier one. */
static void connect_another_qp(void)
{
	server.connector = make_connector(&server);
	server.qp = make_qp(&server, NODE_DEPTH, NODE_DEPTH);
	fixture_connect_again();
}

/* All of it needs locks of the adapter, or the CQ, that the stuck connection has too. */
static void do_other_work(void)
{
	IND2MemoryWindow *window;
	IND2MemoryRegion *region = make_region(&server, server.buffer, 64, ALL_RIGHTS);

	connect_another_qp();
	fixture_exchange();

	OK(IND2Adapter_CreateMemoryWindow(server.adapter, &IID_IND2MemoryWindow, (void **)&window));
	OK(IND2QueuePair_Bind(server.qp, CONTEXT(9), (IUnknown *)region, (IUnknown *)window,
			      server.buffer, 64, ND_OP_FLAG_ALLOW_READ));
	expect_result(HERE, &server, Nd2RequestTypeBind, 9, ND_SUCCESS);
	RELEASE(region);
	RELEASE(window);
	expect_clean_exit(spawn(do_nothing));
}

/* The peer is this process, which runs, and so may be within the kernel for all anyone can tell. */
TEST(only_the_call_that_needs_the_memory_back_waits, "DT-29 DT-38", &v2_fixture,
     .place = ON_SHM | NOT_EMULATED, .runs = ENDINGS)
{
	pthread_t waiter;
	int fd;
	struct shm_segment *segment = fixture_accept_shm_peer(&fd);
	const struct shm_slot *slot = &segment->slots[SHM_PASSIVE][0];

	ending = run;
	target = calloc(1, SHM_FRAGMENT_SIZE);
	target_region = make_region(&server, target, SHM_FRAGMENT_SIZE, 0);
	segment->status[SHM_ACTIVE].rendezvous_mode = SHM_RENDEZVOUS_WANTED;
	OK(IND2QueuePair_Send(server.qp, CONTEXT(1),
			      &(ND2_SGE){ target, SHM_FRAGMENT_SIZE,
					  IND2MemoryRegion_GetLocalToken(target_region) },
			      1, 0));
	ck_assert(slot->flags & SHM_SLOT_RENDEZVOUS);
	segment->status[SHM_ACTIVE].copy = SHM_COPY_BY_KERNEL;
	stuck_connector = server.connector;
	stuck_qp = server.qp;

	pthread_create(&waiter, NULL, take_memory_back, NULL);
	EVENTUALLY(!(slot->flags & SHM_SLOT_RENDEZVOUS))
		;
	do_other_work();
	NO_RESULT(&server);
	ck_assert(!has_returned);

	segment->status[SHM_ACTIVE].copy = 0;
	pthread_join(waiter, NULL);
	if (ending == DEREGISTER)
		OK(IND2QueuePair_Flush(stuck_qp));

	ND2_RESULT result;
	ck_assert_uint_eq(IND2CompletionQueue_GetResults(server.cq, &result, 1), 1);
	ck_assert(result.RequestContext == CONTEXT(1) && result.Status == ND_CANCELED);
	RELEASE(stuck_connector);
	RELEASE(stuck_qp);
	RELEASE(target_region);
	close(fd);
	free(target);
}

static IND2MemoryWindow *window;

/*
 * The peer uses a window until it is exported, and then is found within a copy. A window that it
 * may only write is exported for the kernel's copies, and any other through a file.
 */
static struct shm_segment *strand_importer_of(ULONG rights, int *fd)
{
	const uint32_t uses = 32;
	struct shm_segment *segment = fixture_accept_shm_peer(fd);

	target = netdirect_alloc(TARGET_SIZE);
	target_region = make_region(&server, target, TARGET_SIZE, ALL_RIGHTS);
	OK(IND2Adapter_CreateMemoryWindow(server.adapter, &IID_IND2MemoryWindow, (void **)&window));
	OK(IND2QueuePair_Bind(server.qp, CONTEXT(1), (IUnknown *)target_region, (IUnknown *)window,
			      target, TARGET_SIZE, rights));
	expect_result(HERE, &server, Nd2RequestTypeBind, 1, ND_SUCCESS);
	for (uint32_t i = 0; i < uses; i++) {
		struct shm_slot *slot = &segment->slots[SHM_ACTIVE][i];

		slot->flags = SHM_SLOT_WRITE;
		slot->remaining = 1;
		slot->address = (uintptr_t)target;
		slot->key = ntohl(IND2MemoryWindow_GetRemoteToken(window));
		slot->sequence = i + 1;
	}
	shm_peer_wake(*fd);
	EVENTUALLY(segment->status[SHM_PASSIVE].serials[SHM_EXPORTS - 1])
		;
	segment->status[SHM_ACTIVE].copy = SHM_COPY_BY_KERNEL;
	return segment;
}

static struct shm_segment *strand_importer(int *fd)
{
	return strand_importer_of(ND_OP_FLAG_ALLOW_READ | ND_OP_FLAG_ALLOW_WRITE, fd);
}

static void close_window_test(void)
{
	RELEASE(window);
	RELEASE(stuck_connector);
	RELEASE(stuck_qp);
	target_close();
	netdirect_free(target);
}

static const struct fixture fixture = { fixture_open, close_window_test };

TEST(a_failed_qp_and_its_connector_say_nothing_until_the_copy_ends, "CM-26 DT-27", &fixture,
     .place = ON_SHM | NOT_EMULATED, .runs = 2)
{
	int fd;
	struct shm_segment *segment = strand_importer(&fd);
	ND2_RESULT result;

	library_set("ND_DISCONNECT_TIMEOUT_MS", "1");
	OK(node_receive(&server, 2, 0, 8));
	if (run)
		PENDS(node_disconnect(&server));
	else
		OK(IND2QueuePair_Send(server.qp, CONTEXT(2), &(ND2_SGE){ target, 8, 0 }, 1, 0));
	EVENTUALLY(!segment->status[SHM_PASSIVE].serials[SHM_EXPORTS - 1])
		;
	NO_RESULT(&server);
	if (run)
		PENDS(status_of(&server.ov));

	segment->status[SHM_ACTIVE].copy = 0;
	if (run) {
		AWAIT(&server.ov, ND_TIMEOUT);
		ck_assert_uint_eq(IND2CompletionQueue_GetResults(server.cq, &result, 1), 1);
	} else {
		SENT(&server, 2, ND_ACCESS_VIOLATION);
	}
	close(fd);
}

TEST(a_flush_waits_for_an_importers_copy_through_the_kernel, "DT-38", &fixture,
     .place = ON_SHM | NOT_EMULATED)
{
	int fd;
	struct shm_segment *segment = strand_importer_of(ND_OP_FLAG_ALLOW_WRITE, &fd);
	pthread_t waiter;

	ending = FLUSH;
	stuck_qp = server.qp;
	pthread_create(&waiter, NULL, take_memory_back, NULL);
	sleep_ms(QUIET_MS);
	ck_assert(!has_returned);
	segment->status[SHM_ACTIVE].copy = 0;
	pthread_join(waiter, NULL);
	stuck_qp = NULL;
	close(fd);
}

static void *invalidate_window(void *unused)
{
	IND2QueuePair_Invalidate(server.qp, CONTEXT(2), (IUnknown *)window, 0);
	return unused;
}

TEST(an_invalidate_on_any_qp_completes_after_the_copy, "DT-42", &fixture,
     .place = ON_SHM | NOT_EMULATED, .runs = 2)
{
	pthread_t poster;
	int fd;
	struct shm_segment *segment = strand_importer(&fd);

	if (run) {
		stuck_connector = server.connector;
		stuck_qp = server.qp;
		connect_another_qp();
	}
	pthread_create(&poster, NULL, invalidate_window, NULL);
	EVENTUALLY(!segment->status[SHM_PASSIVE].serials[SHM_EXPORTS - 1])
		;
	NO_RESULT(&server);
	segment->status[SHM_ACTIVE].copy = 0;
	expect_result(HERE, &server, Nd2RequestTypeInvalidate, 2, ND_SUCCESS);
	pthread_join(poster, NULL);
	close(fd);
}

static struct {
	union address address;
	UINT32 token;
	_Atomic bool is_ready;
	_Atomic bool is_exported;
	_Atomic bool has_passed_socket;
	_Atomic bool is_over;
} * common;

static bool reads;

/* A bare clone runs no fork handler, so the child keeps the connection's socket open. */
static pid_t clone_as(pid_t number)
{
	struct clone_args arguments = { .exit_signal = SIGCHLD,
					.set_tid = number ? (uintptr_t)&number : 0,
					.set_tid_size = number != 0 };

	return (pid_t)syscall(SYS_clone3, &arguments, sizeof(arguments));
}

static void export_and_pass_socket_on(void)
{
	fixture_open();
	target_region = make_region(&server, target, TARGET_SIZE, ALL_RIGHTS);
	fixture_reach(LISTENING);
	common->address = listener_address;
	common->token = IND2MemoryRegion_GetRemoteToken(target_region);
	common->is_ready = true;
	node_take_request(&server);
	PENDS(node_accept(&server, NULL, 0));
	EVENTUALLY(common->is_exported)
		;
	if (clone_as(0))
		common->has_passed_socket = true;
	for (;;)
		pause();
}

static void be_first_process(void)
{
	static const uint8_t zeros[64];
	const pid_t exporter = spawn(export_and_pass_socket_on);

	fixture_open();
	EVENTUALLY(common->is_ready)
		;
	fixture_connect_to(&common->address);
	REPEAT_UNTIL(COUNTER(&client, KERNEL_REQUESTS)) {
		OK((reads ? read_from : write_to)(1, target, 8, common->token, 0));
		OK(next_result(client.cq).Status);
	}
	common->is_exported = true;
	EVENTUALLY(common->has_passed_socket)
		;
	kill_and_reap(exporter);

	/* The stranger has the dead peer's number, and memory at the same address. */
	memset(target, 1, TARGET_SIZE);

	const pid_t stranger = clone_as(exporter);
	if (!stranger) {
		while (!common->is_over)
			nap();
		_exit(memchr(target, 0, TARGET_SIZE) != NULL);
	}
	ck_assert_int_eq(stranger, exporter);
	memset(client.buffer, 0, sizeof(zeros));
	OK((reads ? read_from : write_to)(3, target, sizeof(zeros), common->token, 0));
	NO_RESULT(&client);
	ck_assert_mem_eq(client.buffer, zeros, sizeof(zeros));
	common->is_over = true;
	expect_clean_exit(stranger);
}

static void enter_pid_namespace(void)
{
	ck_assert(!unshare(CLONE_NEWPID));
	expect_clean_exit(spawn(be_first_process));
}

TEST(the_kernel_copies_nothing_for_a_dead_peers_successor, "", NULL, .place = IN_SHM_NAMESPACE,
     .runs = 2)
{
	reads = run;
	common = mmap(NULL, sizeof(*common), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	target = calloc(1, TARGET_SIZE);
	capture_log("info");
	shell("ip link set lo up");
	expect_clean_exit(spawn(enter_pid_namespace));
	free(target);
}
