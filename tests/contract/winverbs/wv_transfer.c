/* WinVerbs' requests on connected QPs, and its memory. */
#include "support/wv_node.h"

#define IMMEDIATE 0x01020304

static void open_connected(void)
{
	wv_fixture_open();
	fixture_reach(CONNECTED);
}

static HRESULT write_with(size_t offset, UINT32 size, NET32 key, DWORD flags)
{
	WV_SGE sge = wv_sge(&client, 0, size);

	return IWVConnectQueuePair_Write(client.wv.qp, 1, &sge, 1, WV_SEND_SIGNALED | flags,
					 htonl(IMMEDIATE), wv_remote(&server, offset), key);
}

static HRESULT read_with(size_t offset, UINT32 size, NET32 key)
{
	WV_SGE sge = wv_sge(&client, 0, size);

	return IWVConnectQueuePair_Read(client.wv.qp, 1, &sge, 1, WV_SEND_SIGNALED,
					wv_remote(&server, offset), key);
}

static HRESULT add_with(size_t offset, UINT64 value, NET32 key)
{
	WV_SGE sge = wv_sge(&client, 0, 8);

	return IWVConnectQueuePair_FetchAdd(client.wv.qp, 1, &sge, WV_SEND_SIGNALED, htobe64(value),
					    wv_remote(&server, offset), key);
}

static UINT64 *word_at(const struct node *node, size_t offset)
{
	return (UINT64 *)(void *)(node->buffer + offset);
}

TEST(sends_report_only_if_signalled, "WV-13 WV-18", &wv_fixture, .runs = 2)
{
	WV_QP_CREATE attr = wv_qp_init_attr(&client);

	attr.QpFlags = run ? WV_QP_SIGNAL_SENDS : 0;
	wv_replace_qp(&client, attr);
	fixture_reach(CONNECTED);
	for (UINT64 id = 1; id <= 2; id++) {
		OK(wv_receive(&server, id, 0, 100));
		OK(wv_send(&client, id, 0, 8, id == 2 ? WV_SEND_SIGNALED : 0));

		const WV_COMPLETION result = WV_RESULT(&server, WvReceive, id, WvWcSuccess);
		ck_assert(result.Length == 8 && !result.Flags);
	}
	if (run)
		WV_RESULT(&client, WvSend, 1, WvWcSuccess);
	WV_RESULT(&client, WvSend, 2, WvWcSuccess);
	ck_assert_uint_eq(wv_query_qp(&client).QpFlags, attr.QpFlags);
}

static const struct fixture fixture = { open_connected, fixture_close };

TEST(a_chain_stops_at_its_first_bad_request, "DT-4 WV-18 WV-19", &fixture)
{
	WV_SGE sges[] = { wv_sge(&client, 0, 100), wv_sge(&client, 100, 100) };
	WV_SEND_REQUEST chain[5];
	WV_SEND_REQUEST *failed = NULL;

	memset(chain, 0, sizeof(chain));
	for (int i = 0; i < COUNT_OF(chain); i++) {
		chain[i].WrId = (UINT64)i;
		chain[i].pNext = i + 1 < COUNT_OF(chain) ? &chain[i + 1] : NULL;
		chain[i].pSgl = &sges[i == 1];
		chain[i].nSge = 1;
		chain[i].Opcode =
			(WV_OPCODE[]){ WvRdmaWrite, WvRdmaRead, WvSend, WvReceive, WvSend }[i];
		chain[i].Flags = WV_SEND_SIGNALED;
		chain[i].Wr.Rdma.RemoteAddress = wv_remote(&server, 500);
		chain[i].Wr.Rdma.Rkey = server.wv.keys.Rkey;
	}

	uint8_t before[sizeof(chain)];
	memcpy(before, chain, sizeof(chain));
	fill_pattern(client.buffer, 100, 1);
	OK(wv_receive(&server, 9, 0, 100));
	EXPECT(IWVConnectQueuePair_PostSend(client.wv.qp, chain, &failed), WV_INVALID_PARAMETER);
	ck_assert_ptr_eq(failed, &chain[3]);
	ck_assert_mem_eq(before, chain, sizeof(chain));
	for (int i = 0; i < 3; i++)
		WV_RESULT(&client, chain[i].Opcode, chain[i].WrId, WvWcSuccess);
	WV_NO_RESULT(&client);
	ck_assert(has_pattern(client.buffer + 100, 100, 1));

	/* A chain that never ends stops at the full queue. */
	chain[0].pNext = chain;
	EXPECT(IWVConnectQueuePair_PostSend(client.wv.qp, chain, NULL), WV_INSUFFICIENT_RESOURCES);
	EVENTUALLY(wv_unread(&client) == NODE_DEPTH)
		;
}

TEST(refused_posts_leave_the_qp_usable, "DT-4 DT-10 WV-19", &fixture)
{
	WV_SGE sges[NODE_SGES + 1] = { wv_sge(&client, 0, 4) };

	EXPECT(IWVConnectQueuePair_Send(client.wv.qp, 1, sges, COUNT_OF(sges), 0, 0),
	       WV_DATA_OVERRUN);
	EXPECT(IWVConnectQueuePair_PostReceive(client.wv.qp, 1, sges, (SIZE_T)1 << 32 | 1),
	       WV_DATA_OVERRUN);
	EXPECT(wv_send(&client, 1, 0, 8, 0x100), WV_INVALID_PARAMETER);
	EXPECT(wv_send(&client, 1, 0, NODE_INLINE + 1, WV_SEND_INLINE), WV_BUFFER_OVERFLOW);

	const HRESULT refusal = test_has(NEEDS_ATOMICS) ? WV_INVALID_PARAMETER : WV_NOT_SUPPORTED;
	EXPECT(IWVConnectQueuePair_FetchAdd(client.wv.qp, 1, sges, 0, 0, wv_remote(&server, 0),
					    server.wv.keys.Rkey),
	       refusal);
	EXPECT(add_with(4, 1, server.wv.keys.Rkey), refusal);
	ck_assert((client.wv.limits.AtomicCapability != WvAtomicNone) == test_has(NEEDS_ATOMICS));
	fixture_exchange();
}

TEST(an_rnic_refuses_immediate_data, "WV-19", &fixture, .place = ON_RNIC)
{
	EXPECT(wv_send(&client, 1, 0, 8, WV_SEND_IMMEDIATE), WV_NOT_SUPPORTED);
	EXPECT(write_with(0, 8, server.wv.keys.Rkey, WV_SEND_IMMEDIATE), WV_NOT_SUPPORTED);
	fixture_exchange();
}

static const UINT32 sizes[] = { 0, 32, 33, 48, 100000 };

/* This is one of RFC 7306's operations, which siw lacks. */
TEST(immediate_data_comes_with_a_send_or_a_write, "WV-13 WV-19", &fixture, .place = NOT_ON_RNIC,
     .runs = COUNT_OF(sizes))
{
	const UINT32 size = sizes[run];
	WV_SGE sge = wv_sge(&client, 0, size);
	WV_COMPLETION results[3];

	fill_pattern(client.buffer, size, 1);
	OK(wv_receive(&server, 0, 0, size));
	OK(wv_receive(&server, 1, 0, size));
	OK(IWVConnectQueuePair_PostReceive(server.wv.qp, 2, NULL, 0));
	OK(IWVConnectQueuePair_Send(client.wv.qp, 1, &sge, 1, WV_SEND_IMMEDIATE, htonl(7)));
	OK(IWVConnectQueuePair_Send(client.wv.qp, 1, &sge, 1, 0, htonl(8)));
	OK(write_with(100000, size, server.wv.keys.Rkey, WV_SEND_IMMEDIATE));
	WV_RESULT(&client, WvRdmaWrite, 1, WvWcSuccess);

	/* Each detail finds its own result in a batch. */
	OK(IWVCompletionQueue_BatchNotify(server.wv.cq, 3, NULL));
	ck_assert_uint_eq(IWVCompletionQueue_Poll(server.wv.cq, results, 3), 3);
	for (UINT64 i = 0; i < 3; i++) {
		ck_assert(results[i].WrId == i && !results[i].Status && results[i].Length == size);
		ck_assert_int_eq(results[i].Opcode, i == 2 ? WvReceiveRdmaWrite : WvReceive);
		ck_assert_uint_eq(results[i].Flags, i == 1 ? 0 : WV_WC_IMMEDIATE);
	}
	ck_assert_uint_eq(ntohl(results[0].ImmediateData), 7);
	ck_assert_uint_eq(ntohl(results[2].ImmediateData), IMMEDIATE);
	ck_assert(has_pattern(server.buffer, size, 1));
	ck_assert(has_pattern(server.buffer + 100000, size, 1));

	/* And in a poll that takes it as it comes. */
	OK(wv_receive(&server, 3, 0, 0));
	OK(write_with(0, size, server.wv.keys.Rkey, WV_SEND_IMMEDIATE));
	ck_assert_uint_eq(WV_RESULT(&server, WvReceiveRdmaWrite, 3, WvWcSuccess).ImmediateData,
			  htonl(IMMEDIATE));
}

TEST(atomics_take_network_order_and_give_the_old_value, "WV-19", &fixture,
     .place = ANYWHERE | NEEDS_ATOMICS)
{
	const UINT64 start = UINT64_C(0x01020304ffffffff);
	WV_SGE sge = wv_sge(&client, 0, 8);
	WV_SEND_REQUEST swap = {
		.WrId = 2,
		.pSgl = &sge,
		.nSge = 1,
		.Opcode = WvCompareExchange,
		.Flags = WV_SEND_SIGNALED,
		.Wr.CompareExchange = { wv_remote(&server, 64), server.wv.keys.Rkey, htobe64(start),
					htobe64(42) },
	};

	ck_assert_int_ne(client.wv.limits.AtomicCapability, WvAtomicNone);
	*word_at(&server, 64) = start;
	OK(add_with(64, 1, server.wv.keys.Rkey));
	WV_RESULT(&client, WvFetchAdd, 1, WvWcSuccess);
	ck_assert(*word_at(&client, 0) == start && *word_at(&server, 64) == start + 1);

	for (int matches = 0; matches < 2; matches++) {
		OK(IWVConnectQueuePair_PostSend(client.wv.qp, &swap, NULL));
		WV_RESULT(&client, WvCompareExchange, 2, WvWcSuccess);
		ck_assert_uint_eq(*word_at(&client, 0), start + 1);
		ck_assert_uint_eq(*word_at(&server, 64), matches ? 42 : start + 1);
		swap.Wr.CompareExchange.Compare = htobe64(start + 1);
	}
}

TEST(atomics_and_reads_in_flight_keep_their_order, "DT-11 DT-13 WV-19", &fixture,
     .place = ANYWHERE | NEEDS_ATOMICS)
{
	const size_t counter = NODE_BUFFER_SIZE - 8;

	for (UINT64 first = 0; first < 5 * (UINT64)NODE_DEPTH; first += NODE_DEPTH / 2) {
		for (size_t i = 0; i < NODE_DEPTH / 2; i++) {
			WV_SGE sge = wv_sge(&client, 4096 + 8 * i, 8);

			OK(IWVConnectQueuePair_FetchAdd(client.wv.qp, i, &sge, WV_SEND_SIGNALED,
							htobe64(1), wv_remote(&server, counter),
							server.wv.keys.Rkey));
			OK(read_with(0, 200, server.wv.keys.Rkey));
		}
		for (size_t i = 0; i < NODE_DEPTH / 2; i++) {
			WV_RESULT(&client, WvFetchAdd, i, WvWcSuccess);
			WV_RESULT(&client, WvRdmaRead, 1, WvWcSuccess);
			ck_assert_uint_eq(*word_at(&client, 4096 + 8 * i), first + i);
		}
	}
}

static void expect_right_is_needed(DWORD right, WV_OPCODE opcode)
{
	WV_MEMORY_KEYS keys;

	OK(IWVProtectionDomain_RegisterMemory(server.wv.pd, server.buffer, 8,
					      WV_ALL_ACCESS & ~right, NULL, &keys));
	*word_at(&client, 0) = 5;
	OK(wv_receive(&server, 2, 0, 8));
	if (opcode == WvRdmaRead)
		OK(read_with(0, 8, keys.Rkey));
	else
		OK(opcode == WvFetchAdd ? add_with(0, 1, keys.Rkey)
					: write_with(0, 8, keys.Rkey, 0));
	WV_REFUSED(&client, opcode, 1, WvWcRemoteAccessError);
	WV_RESULT(&server, WvReceive, 2, WvWcFlushed);
	ck_assert(*word_at(&server, 0) == 0 && *word_at(&client, 0) == 5);
	ck_assert_int_eq(wv_query_qp(&server).QpState, WvQpStateError);
}

TEST(a_read_and_a_write_each_need_their_right, "DT-25 DT-27 WV-8", &fixture, .runs = 2)
{
	if (run)
		expect_right_is_needed(WV_ACCESS_REMOTE_WRITE & ~WV_ACCESS_LOCAL_WRITE,
				       WvRdmaWrite);
	else
		expect_right_is_needed(WV_ACCESS_REMOTE_READ, WvRdmaRead);
}

TEST(so_does_an_atomic, "DT-25 DT-27 WV-8", &fixture, .place = ANYWHERE | NEEDS_ATOMICS)
{
	expect_right_is_needed(WV_ACCESS_REMOTE_ATOMIC, WvFetchAdd);
}

TEST(a_key_works_only_in_its_own_domain_until_it_is_dropped, "DT-25 DT-35 WV-8", &fixture,
     .runs = 2)
{
	IWVProtectionDomain *other;
	WV_MEMORY_KEYS keys;

	EXPECT(IWVProtectionDomain_RegisterMemory(client.wv.pd, NULL, 8, 0, NULL, &keys),
	       WV_INVALID_PARAMETER);
	EXPECT(IWVProtectionDomain_RegisterMemory(client.wv.pd, &keys, 0, 0, NULL, &keys),
	       STATUS_INVALID_BUFFER_SIZE);
	OK(IWVDevice_AllocateProtectionDomain(client.wv.device, &other));
	EXPECT(IWVProtectionDomain_DeregisterMemory(other, client.wv.keys.Lkey, NULL),
	       WV_NOT_FOUND);
	if (run)
		OK(IWVProtectionDomain_DeregisterMemory(client.wv.pd, client.wv.keys.Lkey, NULL));
	else
		OK(IWVProtectionDomain_RegisterMemory(other, client.buffer, 8, 0, NULL,
						      &client.wv.keys));
	OK(wv_receive(&server, 1, 0, 8));
	OK(wv_send(&client, 2, 0, 8, 0));
	WV_RESULT(&client, WvSend, 2,
		  transport.flushes_bad_sends ? WvWcFlushed : WvWcLocalProtectionError);
	RELEASE(other);
}

TEST(a_send_that_is_too_long_fails_both_sides, "DT-25", &fixture)
{
	OK(wv_receive(&server, 1, 0, 8));
	OK(wv_send(&client, 2, 0, 9, transport.completes_on_transmit ? WV_SEND_SIGNALED : 0));
	/* Soft-RoCE calls it a fault of the operation. */
	WV_REFUSED(&client, WvSend, 2,
		   transport.blurs_length_errors ? WvWcRemoteOpError : WvWcRemoteInvalidRequest);
	WV_RESULT(&server, WvReceive, 1, WvWcLocalLengthError);
}

static HRESULT bind_window(IWVMemoryWindow *window, UINT32 local_key, NET32 *key)
{
	return IWVConnectQueuePair_BindMemoryWindow(
		server.wv.qp, window, 5, local_key, WV_ACCESS_REMOTE_READ | WV_ACCESS_REMOTE_WRITE,
		WV_SEND_SIGNALED, server.buffer + 100, 100, key);
}

TEST(a_window_opens_its_range_until_it_is_released, "DT-38 DT-41 OB-7 WV-10", &fixture, .runs = 2)
{
	IWVMemoryWindow *window;
	WV_MEMORY_KEYS plain;
	NET32 key = 0;

	OK(IWVProtectionDomain_AllocateMemoryWindow(server.wv.pd, &window));
	OK(IWVProtectionDomain_RegisterMemory(server.wv.pd, server.buffer, 200,
					      WV_ACCESS_LOCAL_WRITE, NULL, &plain));
	EXPECT(bind_window(window, plain.Lkey, &key), WV_ACCESS_VIOLATION);
	EXPECT(bind_window(window, ~plain.Lkey, &key), WV_NOT_FOUND);
	EXPECT(bind_window(NULL, server.wv.keys.Lkey, &key), WV_INVALID_PARAMETER);
	OK(bind_window(window, server.wv.keys.Lkey, &key));
	WV_RESULT(&server, WvBindWindow, 5, WvWcSuccess);
	EXPECT(bind_window(window, server.wv.keys.Lkey, &key), STATUS_INVALID_DEVICE_STATE);
	EXPECT(IWVProtectionDomain_DeregisterMemory(server.wv.pd, server.wv.keys.Lkey, NULL),
	       WV_DEVICE_BUSY);

	fill_pattern(server.buffer + 100, 100, 1);
	OK(read_with(100, 100, key));
	WV_RESULT(&client, WvRdmaRead, 1, WvWcSuccess);
	ck_assert(has_pattern(client.buffer, 100, 1));
	if (run)
		RELEASE(window);
	OK(read_with(100, run ? 100 : 101, key));
	WV_REFUSED(&client, WvRdmaRead, 1, WvWcRemoteAccessError);
	RELEASE(window);
}
