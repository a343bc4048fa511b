/* Memory that is missing when it is registered, or that the program takes away afterwards. */
#include "support/target.h"
#include "support/wv_node.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define NATIVE_SOFTWARE (ON_SOFTWARE | NOT_EMULATED)

/* An unmapped page would fault in the same way, but any other mapping might take its place. */
enum loss {
	PROTECTED, /* the processor would raise SIGSEGV */
	TRUNCATED, /* and here SIGBUS */
	LOSSES
};

/* Each sends the data along other paths of the links. */
enum setting {
	PLAIN,
	PULLED_OR_CHECKSUMMED,
	SANDBOXED,
	SETTINGS
};

static const ULONG sizes[] = { 8, 5000, TARGET_SIZE };

#define CASES (LOSSES * SETTINGS * COUNT_OF(sizes))

static int file;
static enum loss loss;
static ULONG size;
static UINT32 token;

static void map_target(size_t length)
{
	file = memfd_create("target", MFD_CLOEXEC);
	ck_assert(!ftruncate(file, (off_t)length));
	target = mmap(NULL, length, READ_WRITE, MAP_SHARED, file, 0);
}

/* The target is the server's, and works when this returns. */
static void open_case(int run)
{
	const enum setting setting = run / LOSSES % SETTINGS;

	loss = run % LOSSES;
	size = sizes[run / LOSSES / SETTINGS % COUNT_OF(sizes)];
	setenv("ND_LOG", "off", true);
	setenv("ND_SHM_DIRECT", setting == PLAIN ? "off" : "on", true);
	setenv("ND_TCP_CRC", setting == PULLED_OR_CHECKSUMMED ? "on" : "off", true);
	if (setting == SANDBOXED)
		forbid_kernel_copies();
	map_target(TARGET_SIZE);
	fixture_open();
	target_region = make_region(&server, target, TARGET_SIZE, ALL_RIGHTS);
	token = IND2MemoryRegion_GetRemoteToken(target_region);
	fixture_reach(CONNECTED);
	expect_writable(target, size, token);
	expect_readable(target, size, token);
}

static void lose_target(void)
{
	ck_assert(!(loss == PROTECTED ? mprotect(target, TARGET_SIZE, PROT_NONE)
				      : ftruncate(file, 0)));
}

static ND2_SGE target_sge(void)
{
	return (ND2_SGE){ target, size, IND2MemoryRegion_GetLocalToken(target_region) };
}

static const struct fixture fixture = { NULL, target_close };

/* The server's program makes no call meanwhile, so that the progress thread meets the memory. */
TEST(a_write_to_lost_memory_fails, "DT-27", &fixture, .place = NATIVE_SOFTWARE, .runs = CASES)
{
	open_case(run);
	OK(node_receive(&server, 1, 0, 8));
	lose_target();
	OK(write_to(2, target, size, token, 0));
	WROTE(2, ND_ACCESS_VIOLATION);
	RECEIVED(&server, 1, ND_CANCELED);
}

TEST(a_read_of_lost_memory_fails, "DT-27", &fixture, .place = NATIVE_SOFTWARE, .runs = CASES)
{
	open_case(run);
	lose_target();
	OK(read_from(1, target, size, token, 0));

	const ND2_RESULT result = next_result(client.cq);
	ck_assert(result.RequestContext == CONTEXT(1));
	/* A frame that has begun on tcp leaves no way to name the Read. */
	if (transport.cannot_name_begun_read && size > 8)
		ck_assert(FAILED(result.Status));
	else
		EXPECT(result.Status, ND_ACCESS_VIOLATION);
}

TEST(an_export_of_lost_memory_fails_too, "DT-27", &fixture, .place = ON_SHM | NOT_EMULATED,
     .runs = 2)
{
	open_case(LOSSES * PULLED_OR_CHECKSUMMED);
	for (int i = 0; i < 200; i++)
		(run ? expect_readable : expect_writable)(target, size, token);
	ck_assert(COUNTER(&client, KERNEL_REQUESTS));
	lose_target();
	OK((run ? read_from : write_to)(1, target, size, token, 0));
	EXPECT(next_result(client.cq).Status, ND_ACCESS_VIOLATION);
}

TEST(a_receive_into_lost_memory_fails, "DT-25", &fixture, .place = NATIVE_SOFTWARE, .runs = CASES)
{
	open_case(run);

	const ND2_SGE sge = target_sge();
	OK(IND2QueuePair_Receive(server.qp, CONTEXT(1), &sge, 1));
	lose_target();
	PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_ANY, &server.ov));
	OK(node_send(&client, 2, 0, size, 0));
	AWAIT(&server.ov, ND_SUCCESS);
	RECEIVED(&server, 1, ND_ACCESS_VIOLATION);
}

static OVERLAPPED first_notify;

static void send_once_notify_pends(DWORD status, DWORD bytes, OVERLAPPED *overlapped)
{
	(void)status;
	(void)bytes;
	if (overlapped != &first_notify)
		return;
	PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_ANY, &server.ov));
	OK(node_send(&client, 2, 0, size, 0));
}

/* A callback's thread that spun for the next Notify would copy the message, and crash. */
TEST(a_receive_into_lost_memory_fails_under_callbacks_too, "DT-25 OV-7", &fixture,
     .place = NATIVE_SOFTWARE, .runs = 8)
{
	open_case(PROTECTED);

	const ND2_SGE sge = target_sge();
	ck_assert(BindIoCompletionCallback(server.file, send_once_notify_pends, 0));
	OK(IND2QueuePair_Receive(server.qp, CONTEXT(1), &sge, 1));
	lose_target();
	server.ov.Internal = ND_PENDING;
	PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_ANY, &first_notify));
	OK(IND2CompletionQueue_CancelOverlappedRequests(server.cq));
	AWAIT(&server.ov, ND_SUCCESS);
	RECEIVED(&server, 1, ND_ACCESS_VIOLATION);
	ck_assert_ptr_eq(next_result(client.cq).RequestContext, CONTEXT(2));
}

/* The peer finds the page gone, and the sender cannot copy it to the ring after all. */
TEST(a_long_send_from_lost_memory_fails, "DT-25", &fixture, .place = ON_SHM | NOT_EMULATED,
     .runs = LOSSES)
{
	open_case(CASES - LOSSES * SETTINGS + LOSSES * PULLED_OR_CHECKSUMMED + run);

	const ND2_SGE sge = target_sge();
	OK(node_receive(&client, 1, 0, size));
	lose_target();
	OK(IND2QueuePair_Send(server.qp, CONTEXT(2), &sge, 1, 0));
	SENT(&server, 2, ND_ACCESS_VIOLATION);
	RECEIVED(&client, 1, ND_CANCELED);
}

TEST(an_atomic_on_lost_memory_fails, "DT-27 WV-19", &wv_fixture, .place = NATIVE_SOFTWARE,
     .runs = LOSSES)
{
	WV_SGE sge = wv_sge(&client, 0, 8);
	WV_MEMORY_KEYS keys;

	loss = run;
	map_target(TARGET_SIZE);
	WV_ENDS(IWVProtectionDomain_RegisterMemory(server.wv.pd, target, TARGET_SIZE, WV_ALL_ACCESS,
						   NULL, &keys),
		NULL, WV_SUCCESS);
	fixture_reach(CONNECTED);
	lose_target();
	OK(IWVConnectQueuePair_FetchAdd(client.wv.qp, 1, &sge, WV_SEND_SIGNALED, htobe64(1),
					htobe64((uintptr_t)target), keys.Rkey));
	WV_RESULT(&client, WvFetchAdd, 1, WvWcRemoteAccessError);
}

static struct {
	union address address;
	uint8_t *target;
	UINT32 token;
	_Atomic bool is_ready;
	_Atomic uint32_t writes;
} * common;

/* As the destructor of a static vector would, with the rest of the exit still to come. */
static void free_target_at_exit(void)
{
	munmap(target, NODE_BUFFER_SIZE);
	sleep_ms(QUIET_MS);
	/* What the program has not released is no leak of the library's. */
	_exit(EXIT_SUCCESS);
}

static void serve_and_exit(void)
{
	map_target(NODE_BUFFER_SIZE);
	node_open(&server, server.address);
	target_region = make_region(&server, target, NODE_BUFFER_SIZE, ALL_RIGHTS);
	fixture_reach(LISTENING);
	common->address = listener_address;
	common->target = target;
	common->token = IND2MemoryRegion_GetRemoteToken(target_region);
	common->is_ready = true;
	node_take_request(&server);
	PENDS(node_accept(&server, NULL, 0));
	EVENTUALLY(common->writes > 20)
		;
	atexit(free_target_at_exit);
	exit(EXIT_FAILURE);
}

TEST(an_exit_that_frees_the_target_of_a_stream_is_clean, "", &v2_fixture,
     .place = ANYWHERE | NOT_EMULATED, .runs = 3)
{
	common = mmap(NULL, sizeof(*common), READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	const pid_t child = spawn(serve_and_exit);
	EVENTUALLY(common->is_ready)
		;
	fixture_connect_to(&common->address);
	while (!write_to(1, common->target, NODE_BUFFER_SIZE >> 6 * run, common->token, 0) &&
	       !next_result(client.cq).Status)
		common->writes++;
	expect_clean_exit(child);
}

/* Linux before 5.14 says EINVAL to the advice that populates. */
static void lack_populating(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, MADV_POPULATE_READ, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	ck_assert(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
		  !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
			 &(struct sock_fprog){ COUNT_OF(steps), steps }));
}

TEST(register_checks_every_page, "DT-35", &v2_fixture, .place = ANYWHERE | NOT_EMULATED, .runs = 2)
{
	const size_t page = (size_t)getpagesize();
	const ULONG writable = ND_MR_FLAG_ALLOW_LOCAL_WRITE;
	IND2MemoryRegion *region = make_region(&client, NULL, 0, 0);

	if (run)
		lack_populating();
	/* It is private, since Linux 6.1 cannot pin a shared page that is read-only. */
	target = mmap(NULL, 5 * page, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	fill_pattern(target, 5 * page, 1);
	mprotect(target + 2 * page, page, PROT_NONE);
	/* For a card, such a page may be a GPU's, so the kernel decides, and Linux 6.1 pins it. */
	if (!transport.is_card)
		EXPECT(IND2MemoryRegion_Register(region, target + 1, 4 * page, 0, &client.ov),
		       ND_ACCESS_VIOLATION);
	mprotect(target + 2 * page, page, PROT_READ);
	EXPECT(IND2MemoryRegion_Register(region, target + 1, 4 * page, writable, &client.ov),
	       ND_ACCESS_VIOLATION);
	COMPLETES(IND2MemoryRegion_Register(region, target + 1, 4 * page, 0, &client.ov),
		  &client.ov, ND_SUCCESS);
	RELEASE(region);

	mprotect(target + 2 * page, page, READ_WRITE);
	region = make_region(&client, target + 1, 4 * page, writable);
	ck_assert(has_pattern(target, 5 * page, 1));
	RELEASE(region);
}

TEST(more_than_the_hosts_memory_is_refused_at_once, "DT-35", &v2_fixture, .place = NATIVE_SOFTWARE)
{
	const size_t length = ((size_t)sysconf(_SC_PHYS_PAGES) + 1) * (size_t)getpagesize();
	void *sparse =
		mmap(NULL, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	IND2MemoryRegion *region = make_region(&client, NULL, 0, 0);

	EXPECT(IND2MemoryRegion_Register(region, sparse, length, 0, &client.ov),
	       ND_INSUFFICIENT_RESOURCES);
	EXPECT_LOGGED("this host has only");
	RELEASE(region);
}

/* tests/CMakeLists.txt also runs this under valgrind, where no call may read an unset byte. */
TEST(fresh_heap_memory_is_registered_and_filled, "DT-35", &v2_fixture, .place = ON_SOFTWARE)
{
	target = malloc(TARGET_SIZE);
	target_region = make_region(&server, target, TARGET_SIZE, ALL_RIGHTS);
	fixture_reach(CONNECTED);
	expect_writable(target, 5000, IND2MemoryRegion_GetRemoteToken(target_region));
	RELEASE(target_region);
	free(target);
}
