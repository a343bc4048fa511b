/* Memory windows. The target's region has no remote rights of its own. */
#include "support/target.h"

#define BOTH (ND_OP_FLAG_ALLOW_READ | ND_OP_FLAG_ALLOW_WRITE)
#define START 4096
#define SIZE 5000

static IND2MemoryWindow *window;

static IND2MemoryWindow *make_window(const struct node *node)
{
	void *made;

	OK(IND2Adapter_CreateMemoryWindow(node->adapter, &IID_IND2MemoryWindow, &made));
	return made;
}

static void open_all(void)
{
	target_open(0);
	window = make_window(&server);
}

static void close_all(void)
{
	RELEASE(window);
	target_close();
}

#define BOUND(status) expect_result(HERE, &server, Nd2RequestTypeBind, 1, status)
#define INVALIDATED(status) expect_result(HERE, &server, Nd2RequestTypeInvalidate, 2, status)

static HRESULT bind_range(const void *start, size_t size, ULONG flags)
{
	return IND2QueuePair_Bind(server.qp, CONTEXT(1), (IUnknown *)target_region,
				  (IUnknown *)window, start, size, flags);
}

static HRESULT invalidate(ULONG flags)
{
	return IND2QueuePair_Invalidate(server.qp, CONTEXT(2), (IUnknown *)window, flags);
}

static UINT32 open_window(ULONG flags)
{
	OK(bind_range(target + START, SIZE, flags));
	BOUND(ND_SUCCESS);
	return IND2MemoryWindow_GetRemoteToken(window);
}

static const struct fixture fixture = { open_all, close_all };

TEST(a_send_behind_the_bind_can_carry_the_token, "DT-39 DT-40 OB-2", &fixture,
     .place = ANYWHERE | NEEDS_INLINE)
{
	void *same;
	UINT32 token;

	OK(IND2MemoryWindow_QueryInterface(window, &IID_IND2MemoryWindow, &same));
	ck_assert(same == window && IND2MemoryWindow_Release(window) == 1);
	OK(node_receive(&client, 3, 0, sizeof(token)));
	OK(bind_range(target + START, SIZE, BOTH));
	token = IND2MemoryWindow_GetRemoteToken(window);
	OK(IND2QueuePair_Send(server.qp, CONTEXT(4), &(ND2_SGE){ &token, sizeof(token), 0 }, 1,
			      ND_OP_FLAG_INLINE));
	RECEIVED(&client, 3, ND_SUCCESS);
	memcpy(&token, client.buffer, sizeof(token));
	expect_writable(target + START, SIZE, token);
	expect_readable(target + START, SIZE, token);
	BOUND(ND_SUCCESS);
	SENT(&server, 4, ND_SUCCESS);
}

static const struct {
	ULONG rights;
	ND2_REQUEST_TYPE type;
	size_t offset;
} overreaches[] = {
	{ BOTH, Nd2RequestTypeWrite, START - 1 },
	{ BOTH, Nd2RequestTypeWrite, START + SIZE - 6 },
	{ BOTH, Nd2RequestTypeRead, START + SIZE - 7 },
	{ ND_OP_FLAG_ALLOW_READ, Nd2RequestTypeWrite, START },
	{ ND_OP_FLAG_ALLOW_WRITE, Nd2RequestTypeRead, START },
	{ 0, Nd2RequestTypeRead, START },
};

TEST(a_window_grants_only_its_range_and_rights, "DT-27 DT-40", &fixture,
     .runs = COUNT_OF(overreaches))
{
	expect_refused(overreaches[run].type, target + overreaches[run].offset, 8,
		       open_window(overreaches[run].rights));
}

TEST(the_token_dies_with_invalidate_a_new_bind_or_release, "DT-42 OB-7", &fixture, .runs = 3)
{
	const UINT32 token = open_window(BOTH);

	expect_writable(target + START, 8, token);
	if (run == 2) {
		RELEASE(window);
	} else {
		OK(invalidate(0));
		INVALIDATED(ND_SUCCESS);
	}
	if (run == 1)
		expect_writable(target + START, 8, open_window(BOTH));
	expect_refused(Nd2RequestTypeWrite, target + START, 8, token);
}

TEST(a_window_is_bound_again_and_again_with_no_wait, "DT-8 DT-39 DT-42", &fixture)
{
	for (size_t lap = 0; lap < 30; lap++) {
		for (int i = 0; i < 10; i++) {
			OK(bind_range(target, i ? 100 : 0, BOTH | ND_OP_FLAG_SILENT_SUCCESS));
			OK(invalidate(ND_OP_FLAG_SILENT_SUCCESS));
		}
		OK(bind_range(target + lap * 1000, 1000, BOTH));
		BOUND(ND_SUCCESS);
		expect_writable(target + lap * 1000, 1000, IND2MemoryWindow_GetRemoteToken(window));
		OK(invalidate(ND_OP_FLAG_SILENT_SUCCESS));
	}
	COMPLETES(IND2MemoryRegion_Deregister(target_region, &server.ov), &server.ov, ND_SUCCESS);
	fixture_exchange();
}

TEST(a_bad_bind_changes_nothing, "DT-38 DT-40 DT-41 OB-8", &fixture)
{
	IND2MemoryRegion *writable = target_region;
	IND2MemoryWindow *own = window;

	EXPECT(bind_range(target - 1, 8, BOTH), ND_INVALID_PARAMETER);
	EXPECT(bind_range(target + 1, TARGET_SIZE, BOTH), ND_INVALID_PARAMETER);
	EXPECT(bind_range(target + 1, SIZE_MAX, BOTH), ND_INVALID_PARAMETER);
	target_region = make_region(&server, target, TARGET_SIZE, 0);
	EXPECT(bind_range(target, 8, ND_OP_FLAG_ALLOW_WRITE), ND_ACCESS_VIOLATION);
	COMPLETES(IND2MemoryRegion_Deregister(target_region, &server.ov), &server.ov, ND_SUCCESS);
	EXPECT(bind_range(target, 8, 0), ND_INVALID_PARAMETER);
	RELEASE(target_region);
	EXPECT(bind_range(target, 8, 0), ND_INVALID_PARAMETER_2);
	target_region = writable;
	window = make_window(&client);
	EXPECT(bind_range(target, 8, 0), ND_INVALID_PARAMETER_3);
	EXPECT(invalidate(0), ND_INVALID_PARAMETER_2);
	RELEASE(window);
	window = own;

	const UINT32 token = open_window(BOTH);
	EXPECT(bind_range(target, 8, BOTH), ND_INVALID_DEVICE_STATE);
	EXPECT(IND2MemoryRegion_Deregister(target_region, &server.ov), ND_DEVICE_BUSY);
	ck_assert_uint_eq(IND2MemoryWindow_GetRemoteToken(window), token);
	expect_writable(target + START, SIZE, token);
}

TEST(a_window_can_show_constant_memory, "DT-40", &fixture)
{
	static const char constant[] = "read-only";

	RELEASE(target_region);
	target_region = make_region(&server, (void *)constant, sizeof(constant), 0);
	OK(bind_range(constant, sizeof(constant), ND_OP_FLAG_ALLOW_READ));
	BOUND(ND_SUCCESS);
	OK(read_from(3, constant, sizeof(constant), IND2MemoryWindow_GetRemoteToken(window), 0));
	READ(3, ND_SUCCESS);
	ck_assert_str_eq((char *)client.buffer, constant);
}

TEST(invalidating_an_unbound_window_fails_in_order, "DT-26 DT-42", &fixture)
{
	OK(node_receive(&client, 3, 0, 8));
	OK(node_receive(&client, 4, 0, 8));
	OK(node_send(&server, 5, 0, 8, 0));
	OK(invalidate(ND_OP_FLAG_SILENT_SUCCESS));
	OK(node_send(&server, 6, 0, 8, 0));
	SENT(&server, 5, ND_SUCCESS);
	INVALIDATED(ND_INVALID_DEVICE_REQUEST);
	SENT(&server, 6, ND_CANCELED);
	RECEIVED(&client, 3, ND_SUCCESS);
}

TEST(a_window_holds_its_region_and_may_overlap_another, "DT-41 OB-1 OB-4", &fixture)
{
	const UINT32 first_token = open_window(BOTH);
	IND2MemoryWindow *first = window;

	window = make_window(&server);

	const UINT32 second_token = open_window(ND_OP_FLAG_ALLOW_READ);
	ck_assert_uint_eq(IND2MemoryRegion_Release(target_region), 0);
	target_region = NULL;
	expect_writable(target + START, SIZE, first_token);
	ck_assert_uint_eq(IND2MemoryWindow_Release(first), 0);
	expect_readable(target + START, SIZE, second_token);
}

TEST(a_window_moves_on_to_a_new_connection, "DT-3 DT-30 DT-37 DT-39 DT-42 CM-37", &fixture)
{
	open_window(BOTH);
	OK(IND2QueuePair_Flush(server.qp));
	OK(invalidate(0));
	INVALIDATED(ND_CANCELED);
	OK(bind_range(target, 8, BOTH));
	BOUND(ND_CANCELED);

	node_renew(&client);
	fixture_retry(REQUEST_HELD);
	EXPECT(bind_range(target, 8, BOTH), ND_CONNECTION_INVALID);
	PENDS(node_accept(&server, NULL, 0));
	OK(bind_range(target, 8, BOTH));
	fixture_reach(CONNECTED);
	BOUND(ND_SUCCESS);
	expect_writable(target, 8, IND2MemoryWindow_GetRemoteToken(window));
}

/* A window made by registering has no QP of its own. */
TEST(a_window_serves_only_its_own_qp, "DT-41", &fixture, .runs = 2)
{
	const bool is_read_only = run;

	if (is_read_only) {
		RELEASE(target_region);
		target_region = make_region(&server, target, TARGET_SIZE, 0);
	}

	const UINT32 token = open_window(is_read_only ? ND_OP_FLAG_ALLOW_READ : BOTH);
	expect_readable(target + START, 8, token);
	node_renew(&client);
	fixture_retry(CONNECTED);
	if (!test_has(NEEDS_WINDOWS))
		expect_readable(target + START, 8, token);
	else
		expect_refused(Nd2RequestTypeRead, target + START, 8, token);
}

/* mlx5 lets only the QP that bound a window invalidate it. */
TEST(any_qp_can_invalidate_a_window, "DT-42", &fixture)
{
	const UINT32 token = open_window(BOTH);
	struct node binder = server;
	struct node user = client;

	server.qp = make_qp(&server, NODE_DEPTH, NODE_DEPTH);
	server.connector = make_connector(&server);
	client.qp = make_qp(&client, NODE_DEPTH, NODE_DEPTH);
	client.connector = make_connector(&client);
	client.is_bound = false;
	fixture_connect_again();
	OK(IND2QueuePair_Invalidate(server.qp, CONTEXT(2), (IUnknown *)window, 0));
	INVALIDATED(ND_SUCCESS);
	fixture_exchange();

	RELEASE(client.connector);
	RELEASE(client.qp);
	RELEASE(server.connector);
	RELEASE(server.qp);
	client = user;
	server = binder;
	expect_refused(Nd2RequestTypeRead, target + START, 8, token);
}
