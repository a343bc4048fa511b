/* What each family of cards does to the library. These run under a profile, and ask its layer. */
#include "profile.h"
#include "support/file_memory.h"
#include "support/target.h"
#include "support/wv_node.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define BOTH (ND_OP_FLAG_ALLOW_READ | ND_OP_FLAG_ALLOW_WRITE)

enum {
	ALWAYS = NEEDS_GUEST,
	USUAL = NEEDS_INLINE | NEEDS_SOLICITED,
	FABRIC = NEEDS_DATAGRAMS | NEEDS_CQ_RESIZE,
};

/* Over siw, no profile has more than its 80 inline bytes, or atomics. */
static const struct family {
	const char *name;
	ULONG send_depth;
	ULONG receive_depth;
	ULONG inline_size;
	bool splits_writes;
	uint32_t features;
} families[] = {
	{ "mlx5", 4095, 8191, 256, false,
	  ALL_NEEDS & ~(NEEDS_SIW | NEEDS_PROCESSOR_FREE | ALWAYS) },
	{ "irdma", 4061, 4061, 101, false, USUAL | FABRIC | NEEDS_MULTICAST },
	{ "irdma-iwarp", 4061, 4061, 80, false, USUAL | NEEDS_CQ_RESIZE },
	{ "bnxt_re", 16383, 16383, 96, false,
	  USUAL | FABRIC | NEEDS_SRQ | NEEDS_ATOMICS | NEEDS_RESET },
	{ "cxgb4", 4093, 8189, 80, true, USUAL | NEEDS_SRQ },
	{ "qedr", 16383, 16383, 256, false, USUAL | NEEDS_SRQ | NEEDS_ATOMICS | NEEDS_RESET },
	{ "qedr-iwarp", 16383, 16383, 80, true, USUAL | NEEDS_SRQ },
	{ "mana", 4095, 4095, 0, false, NEEDS_RESET },
};

static const struct family *family;
static const struct profile_counts *counts;
static IND2MemoryWindow *window;

static void find_family(void)
{
	const char *name = getenv("CARD_PROFILE");

	counts = dlsym(RTLD_DEFAULT, "profile_counts");
	for (int i = 0; name && i < COUNT_OF(families); i++) {
		if (!strcmp(name, families[i].name))
			family = &families[i];
	}
	ck_assert_msg(family && counts, "this needs a profile, as in ./dev guest mlx5");
}

static void open_v2(void)
{
	find_family();
	target_open(ALL_RIGHTS);
	OK(IND2Adapter_CreateMemoryWindow(server.adapter, &IID_IND2MemoryWindow, (void **)&window));
}

static void close_v2(void)
{
	RELEASE(window);
	target_close();
}

static void open_winverbs(void)
{
	find_family();
	wv_fixture_open();
}

static const struct fixture card_v2_fixture = { open_v2, close_v2 };

TEST(the_suite_learns_what_the_family_has, "", &card_v2_fixture, .place = ON_VERBS)
{
	ck_assert_uint_eq(test_device.features, family->features | ALWAYS);
}

TEST(depth_comes_before_inline_size, "OB-18", &card_v2_fixture, .place = ON_VERBS)
{
	ck_assert_uint_eq(client.info.MaxInitiatorQueueDepth, family->send_depth);
	ck_assert_uint_eq(client.info.MaxReceiveQueueDepth, family->receive_depth);
	ck_assert_uint_eq(client.info.MaxInlineDataSize, family->inline_size);
	ck_assert_uint_le(client.info.MaxCompletionQueueDepth, 262144);
	ck_assert_uint_ge(client.info.MaxTransferLength, 1 << 30);
}

static HRESULT replace_qp(ULONG receive_depth, ULONG send_depth, ULONG sges, ULONG inline_size)
{
	RELEASE(client.qp);
	return IND2Adapter_CreateQueuePair(
		client.adapter, &IID_IND2QueuePair, (IUnknown *)client.cq, (IUnknown *)client.cq,
		NULL, receive_depth, send_depth, sges, sges, inline_size, (void **)&client.qp);
}

static void open_client_with_memlock(rlim_t bytes)
{
	ck_assert_int_eq(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ bytes, bytes }), 0);
	capture_log("warn");
	library_start();
	node_open(&client, suite_address(AF_INET, false));
	RELEASE(client.qp);
	RELEASE(client.cq);
}

static const struct fixture family_fixture = { find_family, NULL };

/* Microsoft's ndrping takes 4 MiB, and the largest queues. */
TEST(the_advertised_maxima_fit_8_mib_of_locked_memory, "OB-18", &family_fixture, .place = ON_VERBS)
{
	const ND2_ADAPTER_INFO *info = &client.info;
	static uint8_t buffer[4 * MIB];

	open_client_with_memlock(8 * MIB);
	client.cq = make_cq(&client, info->MaxCompletionQueueDepth);
	OK(replace_qp(info->MaxReceiveQueueDepth, info->MaxInitiatorQueueDepth,
		      info->MaxInitiatorSge, info->MaxInlineDataSize));

	IND2MemoryRegion *region = make_region(&client, buffer, sizeof(buffer), ALL_RIGHTS);
	RELEASE(region);
	ck_assert_uint_lt(info->MaxInitiatorQueueDepth, family->send_depth);
	OK(replace_qp(family->send_depth, family->send_depth, 1, 0));
}

TEST(a_refusal_names_its_limit, "DT-1 OB-18", &family_fixture, .place = ON_VERBS)
{
	open_client_with_memlock(MIB);
	client.cq = make_cq(&client, 8);
	EXPECT(replace_qp(1, 16384, 1, 0), ND_INVALID_PARAMETER_6);
	ck_assert_int_eq(log_count("the send depth is 16384, and the limit is"), 1);
	EXPECT(replace_qp(16384, 1, 1, 0), ND_INVALID_PARAMETER_5);
	ck_assert_int_eq(log_count("the receive depth is 16384, and the limit is"), 1);

	/* cxgb4 pins no queue. */
	const bool pins = strcmp(family->name, "cxgb4") != 0;
	EXPECT(replace_qp(family->receive_depth, family->send_depth, client.info.MaxInitiatorSge,
			  0),
	       pins ? ND_INSUFFICIENT_RESOURCES : ND_SUCCESS);
	ck_assert_int_eq(log_count("RLIMIT_MEMLOCK lets this process pin only 1024 KiB"), pins);
}

/* Only mlx5 has less room for the largest entries than its stated depth would take. */
TEST(the_device_decides_on_a_depth_beyond_the_advertised, "DT-1 OB-18", &card_v2_fixture,
     .place = ON_VERBS | NEEDS_UC)
{
	RELEASE(client.connector);
	OK(replace_qp(16383, 8191, 1, 0));
	EXPECT(replace_qp(1, 8191, 16, 0), ND_INVALID_PARAMETER_6);
	OK(replace_qp(1, 2047, 16, 512));
	EXPECT(replace_qp(1, 4095, 16, 512), ND_INVALID_PARAMETER_9);
}

TEST(a_cq_of_4095_pins_4096_entries, "DT-18", &card_v2_fixture, .place = ON_VERBS)
{
	const uint64_t before = counts->pinned_bytes;
	IND2CompletionQueue *cq = make_cq(&client, 4095);

	ck_assert_uint_le(counts->pinned_bytes - before, UINT64_C(4096) * 64);
	RELEASE(cq);
}

static int vector_for(USHORT group, KAFFINITY affinity)
{
	IUnknown *cq;

	OK(IND2Adapter_CreateCompletionQueue(client.adapter, &IID_IUnknown, client.file, 8, group,
					     affinity, (void **)&cq));
	RELEASE(cq);
	return counts->last_comp_vector;
}

/* The guest's devices have two vectors. */
TEST(cqs_take_the_vectors_in_turn_or_as_their_affinity_says, "OB-20", &card_v2_fixture,
     .place = ON_VERBS)
{
	for (int i = 0; i < 2; i++) {
		ck_assert_int_eq(vector_for(0, 1), 0);
		ck_assert_int_eq(vector_for(0, 2), 1);
		ck_assert_int_eq(vector_for(3, (KAFFINITY)1 << 63), 1);
	}
	for (KAFFINITY affinity = 0; affinity <= 3; affinity += 3) {
		const int first = vector_for(0, affinity);

		ck_assert_int_eq(vector_for(0, affinity), !first);
	}
}

static const struct fixture unopened_fixture = { find_family, fixture_close };

TEST(virtual_functions_with_no_guid_are_separate_adapters, "OB-15", &unopened_fixture,
     .place = ON_VERBS)
{
	setenv("CARD_TROUBLE", "zero-guid", true);
	fixture_open();
	ck_assert(client.info.AdapterId && client.info.AdapterId != server.info.AdapterId);
	fixture_reach(CONNECTED);
	fixture_exchange();
}

TEST(a_device_that_makes_no_rc_qp_leaves_its_address_to_tcp, "OB-13 OB-25", &unopened_fixture,
     .place = ON_VERBS)
{
	IWVProvider *provider;
	NET64 guids[4];
	SIZE_T size = sizeof(guids);

	setenv("CARD_TROUBLE", "no-rc", true);
	setenv("ND_TRANSPORT", "verbs,tcp", true);
	capture_log("error");
	OK(NdStartup());
	fixture_open_at(suite_address(AF_INET, false), suite_address(AF_INET, true));
	fixture_reach(CONNECTED);
	fixture_exchange();
	ck_assert_str_eq(netdirect_connection_transport((IUnknown *)client.connector), "tcp");
	ck_assert_int_eq(log_count("is not used: it cannot make an RC queue pair"), 1);

	OK(WvGetObject(&IID_IWVProvider, (void **)&provider));
	OK(IWVProvider_QueryDeviceList(provider, guids, &size));
	ck_assert_uint_eq(size, sizeof(*guids));
	RELEASE(provider);
}

TEST(writes_are_in_order_and_split_only_where_they_must_be, "DT-17 OB-19", &card_v2_fixture,
     .place = ON_VERBS)
{
	ck_assert(client.info.AdapterFlags & ND_ADAPTER_FLAG_IN_ORDER_DMA_SUPPORTED);
	expect_writable(target, 5000, IND2MemoryRegion_GetRemoteToken(target_region));
	ck_assert_uint_eq(counts->split_writes, family->splits_writes);
}

TEST(notify_works, "DT-20", &card_v2_fixture, .place = ON_VERBS)
{
	PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_SOLICITED, &server.ov));
	STAYS_PENDING(&server.ov);
	OK(node_receive(&server, 1, 0, 8));
	OK(node_send(&client, 1, 0, 8, ND_OP_FLAG_SEND_AND_SOLICIT_EVENT));
	AWAIT(&server.ov, ND_SUCCESS);
}

TEST(the_provider_copies_no_message_when_the_cq_is_polled, "", &card_v2_fixture, .place = ON_VERBS)
{
	OK(node_receive(&server, 1, 0, 8));
	OK(node_send(&client, 1, 0, 8, 0));
	RECEIVED(&server, 1, ND_SUCCESS);
	ck_assert_uint_eq(counts->scattered_messages, 0);
}

TEST(a_fenced_write_waits_for_the_read, "DT-9", &card_v2_fixture, .place = ON_VERBS)
{
	const UINT32 token = IND2MemoryRegion_GetRemoteToken(target_region);

	fill_pattern(target, TARGET_SIZE, 1);
	for (ULONG size = 1; size <= 1000; size += 999) {
		OK(read_from(1, target, TARGET_SIZE, token, 0));
		OK(write_to(2, target, size, token, ND_OP_FLAG_READ_FENCE));
		READ(1, ND_SUCCESS);
		WROTE(2, ND_SUCCESS);
	}
	ck_assert(has_pattern(client.buffer, TARGET_SIZE, 1));
	ck_assert_uint_eq(counts->dropped_fences, 0);
}

static UINT32 bind_window(IND2MemoryRegion *region, const void *start, size_t size)
{
	OK(IND2QueuePair_Bind(server.qp, CONTEXT(1), (IUnknown *)region, (IUnknown *)window, start,
			      size, BOTH));
	expect_result(HERE, &server, Nd2RequestTypeBind, 1, ND_SUCCESS);
	return IND2MemoryWindow_GetRemoteToken(window);
}

static void invalidate_window(void)
{
	OK(IND2QueuePair_Invalidate(server.qp, CONTEXT(2), (IUnknown *)window, 0));
	expect_result(HERE, &server, Nd2RequestTypeInvalidate, 2, ND_SUCCESS);
}

TEST(a_window_for_each_transfer_takes_one_allocation, "DT-39 DT-42", &card_v2_fixture,
     .place = ON_VERBS)
{
	const uint32_t before = counts->window_allocations;

	for (int i = 0; i < 5; i++) {
		IND2MemoryRegion *region = make_region(&server, target, 8, ALL_RIGHTS);

		expect_writable(target, 8, bind_window(region, target, 8));
		invalidate_window();
		RELEASE(region);
	}
	ck_assert_uint_eq(counts->window_allocations - before, test_has(NEEDS_WINDOWS));
}

TEST(the_librarys_empty_writes_name_a_key, "", &card_v2_fixture, .place = ON_VERBS)
{
	bind_window(target_region, target, 0);
	OK(write_to(1, target, 8, IND2MemoryRegion_GetRemoteToken(target_region),
		    ND_OP_FLAG_SILENT_SUCCESS));
	OK(IND2QueuePair_Flush(client.qp));
	ck_assert_uint_eq(counts->empty_writes_with_key_0, 0);
}

/*
 * The guest has less memory, so the same pages are mapped again and again. This needs Linux 6.1,
 * since Soft-RoCE in 6.12 cannot register so much.
 */
TEST(a_window_may_exceed_2_gib, "DT-39 OB-18", &card_v2_fixture, .place = ON_VERBS | NEEDS_WINDOWS)
{
	const size_t piece = 16 * MIB;
	const size_t size = 129 * piece;
	const int file = memfd_create("piece", 0);
	uint8_t *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ck_assert_int_eq(ftruncate(file, (off_t)piece), 0);
	for (uint8_t *at = start; at < start + size; at += piece)
		ck_assert(mmap(at, piece, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
			       0) == at);

	IND2MemoryRegion *region = make_region(&server, start, size, ND_MR_FLAG_ALLOW_LOCAL_WRITE);
	expect_writable(start + size - 100, 100, bind_window(region, start, size));
	invalidate_window();
	RELEASE(region);
}

/* Any touch of it by the processor ends the test with SIGSEGV. */
static uint8_t *make_peer_memory(void)
{
	return mmap(NULL, FILE_MEMORY_SIZE, PROT_NONE, MAP_SHARED, make_memfd("device-memory"), 0);
}

/* siw reads a short message through the program's mapping, so it cannot stand for a card here. */
TEST(peer_memory_serves_every_request, "DT-48", &card_v2_fixture, .place = ON_ROCE)
{
	uint8_t *start = make_peer_memory();
	IND2MemoryRegion *region = make_region(&server, start, FILE_MEMORY_SIZE, ALL_RIGHTS);

	use_server_memory(region, start);
	RELEASE(region);
}

TEST(v1_sends_nothing_inline_from_peer_memory, "DT-46 DT-48", &v1_fixture, .place = ON_ROCE)
{
	uint8_t *start = make_peer_memory();
	ND_MR_HANDLE handle;

	V1_ENDS(INDAdapter_RegisterMemory(server.v1.adapter, start, FILE_MEMORY_SIZE, &server.ov,
					  &handle),
		&server.ov, ND_SUCCESS);
	fixture_reach(CONNECTED);
	v1_use_server_memory(handle, start);
}

/* The families that have datagrams are also those that import. The others get a mapping. */
TEST(a_dma_buf_is_imported_and_not_mapped, "DT-48", &card_v2_fixture, .place = ON_VERBS)
{
	struct netdirect_registration registration;
	const int file = make_memfd("device-memory");
	IND2MemoryRegion *region = register_file(&server, file, 4099, 200000, &registration);

	close(file);
	ck_assert_int_eq(count_mappings("device-memory"), !test_has(NEEDS_DATAGRAMS));
	use_server_memory(region, registration.address);
	RELEASE(region);
}

static const struct fixture winverbs_fixture = { open_winverbs, fixture_close };

TEST(an_rnic_is_asked_for_at_least_one_read, "DT-13", &winverbs_fixture, .place = ON_RNIC)
{
	client.wv.param.InitiatorDepth = 0;
	fixture_reach(CONNECTED);
	ck_assert_int_eq(counts->last_initiator_depth, 1);
}

TEST(a_failure_has_no_vendor_code_that_the_provider_did_not_write, "", &winverbs_fixture,
     .place = ON_VERBS)
{
	fixture_reach(CONNECTED);
	OK(wv_receive(&client, 1, 0, 8));
	OK(wv_move(&client, WvQpStateError));
	ck_assert_uint_eq(WV_RESULT(&client, WvReceive, 1, WvWcFlushed).VendorCode, 0);
}

TEST(the_types_of_qp_that_the_family_lacks_are_not_supported, "WV-15 WV-25", &winverbs_fixture,
     .place = ON_VERBS)
{
	WV_QP_CREATE attr = wv_qp_init_attr(&client);
	IWVConnectQueuePair *unreliable = NULL;
	IWVDatagramQueuePair *datagrams = NULL;

	ck_assert(!client.wv.limits.MaxAh == !test_has(NEEDS_DATAGRAMS));
	attr.QpType = WvQpTypeUc;
	EXPECT(IWVProtectionDomain_CreateConnectQueuePair(client.wv.pd, &attr, &unreliable),
	       test_has(NEEDS_UC) ? WV_SUCCESS : WV_NOT_SUPPORTED);
	attr.QpType = WvQpTypeUd;
	EXPECT(IWVProtectionDomain_CreateDatagramQueuePair(client.wv.pd, &attr, &datagrams),
	       test_has(NEEDS_DATAGRAMS) ? WV_SUCCESS : WV_NOT_SUPPORTED);
	RELEASE(unreliable);
	RELEASE(datagrams);
}
