/* References, QueryInterface, and the arguments of the Create methods. */
#include "support/objects.h"
#include "support/node.h"

static void expect_interfaces(void *object, const IID *own, bool is_overlapped)
{
	const IID *const offered[] = { &IID_IUnknown, own, &IID_IND2Overlapped };
	IUnknown *unknown = object;
	void *out;

	for (int i = 0; i < COUNT_OF(offered); i++)
		expect_interface(object, offered[i], i < 2 || is_overlapped);
	expect_interface(object, &IID_INDAdapter, false);
	EXPECT(IUnknown_QueryInterface(unknown, NULL, &out), E_NOINTERFACE);
	EXPECT(IUnknown_QueryInterface(unknown, own, NULL), E_POINTER);
}

TEST(every_object_counts_and_answers_for_its_interfaces, "OB-1 OB-2", &v2_fixture)
{
	fixture_reach(CONNECTED);
	expect_interfaces(client.adapter, &IID_IND2Adapter, false);
	expect_interfaces(client.qp, &IID_IND2QueuePair, false);
	expect_interfaces(client.cq, &IID_IND2CompletionQueue, true);
	expect_interfaces(client.region, &IID_IND2MemoryRegion, true);
	expect_interfaces(client.connector, &IID_IND2Connector, true);
	expect_interfaces(listener, &IID_IND2Listener, true);
}

static HRESULT create(int kind, const IID *iid, HANDLE file, void **out)
{
	IUnknown *cq = (IUnknown *)client.cq;

	switch (kind) {
	case 0:
		return IND2Adapter_CreateCompletionQueue(client.adapter, iid, file, 1, 7, 0, out);
	case 1:
		return IND2Adapter_CreateMemoryRegion(client.adapter, iid, file, out);
	case 2:
		return IND2Adapter_CreateConnector(client.adapter, iid, file, out);
	case 3:
		return IND2Adapter_CreateListener(client.adapter, iid, file, out);
	case 4:
		return IND2Adapter_CreateQueuePair(client.adapter, iid, cq, cq, NULL, 0, 0, 0, 0, 0,
						   out);
	default:
		return NdOpenAdapter(iid, &client.address.any, sizeof(client.address), out);
	}
}

TEST(creation_checks_its_iid_and_its_file, "OB-3 OB-20", &v2_fixture, .runs = 6)
{
	HANDLE event = CreateEvent(NULL, FALSE, FALSE, NULL);
	void *out = &out;

	EXPECT(create(run, &IID_IND2Provider, client.file, &out), E_NOINTERFACE);
	ck_assert_ptr_null(out);
	EXPECT(create(run, &IID_IUnknown, client.file, NULL), E_POINTER);
	if (run < 4) {
		EXPECT(create(run, &IID_IUnknown, NULL, &out), ND_INVALID_HANDLE);
		EXPECT(create(run, &IID_IUnknown, event, &out), ND_INVALID_HANDLE);
	}
	OK(create(run, &IID_IUnknown, client.file, &out));
	ck_assert_uint_eq(IUnknown_Release((IUnknown *)out), 0);
	CloseHandle(event);
}

TEST(sizes_above_the_limits_name_their_argument, "DT-1 DT-18", &v2_fixture)
{
	const ND2_ADAPTER_INFO *info = &client.info;
	const ULONG most[] = { info->MaxReceiveQueueDepth, info->MaxInitiatorQueueDepth,
			       info->MaxReceiveSge, info->MaxInitiatorSge,
			       info->MaxInlineDataSize };
	const ULONG depths[] = { 0, too_much_for(info->MaxCompletionQueueDepth), UINT32_MAX };
	void *out;

	for (int i = 0; i < COUNT_OF(most); i++) {
		ULONG asked[] = { 1, 1, 1, 1, 1 };

		asked[i] = too_much_for(most[i]);
		EXPECT(IND2Adapter_CreateQueuePair(client.adapter, &IID_IND2QueuePair,
						   (IUnknown *)client.cq, (IUnknown *)client.cq,
						   NULL, asked[0], asked[1], asked[2], asked[3],
						   asked[4], &out),
		       ND_INVALID_PARAMETER_5 + i);
	}
	for (int i = 0; i < COUNT_OF(depths); i++)
		EXPECT(IND2Adapter_CreateCompletionQueue(client.adapter, &IID_IND2CompletionQueue,
							 client.file, depths[i], 0, 0, &out),
		       ND_INVALID_PARAMETER_3);
}

static HRESULT create_qp_on(void *receive_cq, void *initiator_cq)
{
	void *out;

	return IND2Adapter_CreateQueuePair(client.adapter, &IID_IND2QueuePair, receive_cq,
					   initiator_cq, NULL, 1, 1, 1, 1, 0, &out);
}

TEST(a_null_wrong_or_foreign_object_names_its_argument, "OB-8 CM-15", &v2_fixture)
{
	void *const not_cqs[] = { NULL, client.qp, server.cq };
	void *const not_qps[] = { NULL, server.cq, client.qp };
	void *const not_connectors[] = { NULL, server.qp, client.connector };

	fixture_reach(REQUEST_HELD);
	for (int i = 0; i < 3; i++) {
		struct node wrong = server;

		EXPECT(create_qp_on(not_cqs[i], client.cq), ND_INVALID_PARAMETER_2);
		EXPECT(create_qp_on(client.cq, not_cqs[i]), ND_INVALID_PARAMETER_3);
		wrong.qp = not_qps[i];
		wrong.is_bound = true;
		EXPECT(node_accept(&wrong, NULL, 0), ND_INVALID_PARAMETER_1);
		EXPECT(node_connect(&wrong, &listener_address, NULL, 0), ND_INVALID_PARAMETER_1);
		EXPECT(IND2Listener_GetConnectionRequest(listener, not_connectors[i], &wrong.ov),
		       ND_INVALID_PARAMETER_1);
	}
	ck_assert_ptr_null(netdirect_connection_transport((IUnknown *)listener));
	fixture_reach(CONNECTED);
}

TEST(any_order_of_release_is_legal, "OB-1 OB-4 OB-6", &v2_fixture, .runs = 24)
{
	void *objects[] = { client.adapter, client.cq, client.qp, client.connector };

	OK(node_receive(&client, 1, 0, 8));
	fixture_reach(CONNECTED);
	PENDS(IND2Connector_NotifyDisconnect(client.connector, &client.ov));
	for (int left = 4, choice = run; left; choice /= left--) {
		ck_assert_uint_eq(IUnknown_Release((IUnknown *)objects[choice % left]), 0);
		objects[choice % left] = objects[left - 1];
	}
	EXPECT(status_of(&client.ov), ND_CANCELED);
	client.adapter = NULL;
	client.cq = NULL;
	client.qp = NULL;
	client.connector = NULL;
}

TEST(the_connector_holds_its_qp, "OB-4 OB-5 CM-24", &v2_fixture)
{
	OK(node_receive(&client, 1, 0, 8));
	OK(node_receive(&client, 2, 0, 8));
	fixture_reach(REQUEST_HELD);
	RELEASE(client.qp);
	RELEASE(client.adapter);
	fixture_reach(CONNECTED);
	OK(node_send(&server, 3, 0, 8, 0));
	RECEIVED(&client, 1, ND_SUCCESS);
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	RECEIVED(&client, 2, ND_CANCELED);
}

TEST(query_follows_the_size_protocol, "OB-11 OB-17 OB-18 OB-19", &v2_fixture)
{
	ND2_ADAPTER_INFO info = { .InfoVersion = 7 };
	ULONG size = 0;

	EXPECT(IND2Adapter_Query(client.adapter, NULL, &size), ND_BUFFER_OVERFLOW);
	ck_assert_uint_eq(size, sizeof(info));
	EXPECT(IND2Adapter_Query(client.adapter, &info, NULL), ND_INVALID_PARAMETER);
	EXPECT(IND2Adapter_Query(client.adapter, &info, &size), ND_NOT_SUPPORTED);
	info.InfoVersion = 1;
	size--;
	EXPECT(IND2Adapter_Query(client.adapter, &info, &size), ND_BUFFER_OVERFLOW);
	ck_assert_uint_eq(info.MaxCallerData, 0);
	size = 1000;
	OK(IND2Adapter_Query(client.adapter, &info, &size));
	ck_assert_uint_eq(size, sizeof(info));

	ck_assert_uint_le(info.MaxReadSge, info.MaxInitiatorSge);
	ck_assert_uint_le(info.InlineRequestThreshold, info.MaxInlineDataSize);
	ck_assert(info.MaxInboundReadLimit <= 255 && info.MaxOutboundReadLimit <= 255);
	ck_assert(info.AdapterFlags & ND_ADAPTER_FLAG_LOOPBACK_CONNECTIONS_SUPPORTED);
}

TEST(notifications_have_an_affinity, "OB-20", &v2_fixture)
{
	KAFFINITY mask = 0;
	USHORT group = 9;

	EXPECT(IND2CompletionQueue_GetNotifyAffinity(client.cq, NULL, &mask), ND_INVALID_PARAMETER);
	EXPECT(IND2CompletionQueue_GetNotifyAffinity(client.cq, &group, NULL),
	       ND_INVALID_PARAMETER);
	OK(IND2CompletionQueue_GetNotifyAffinity(client.cq, &group, &mask));
	ck_assert(group == 0 && mask != 0);
}

TEST(a_second_life_leaves_no_more_descriptors_than_the_first, "", &v2_fixture)
{
	int descriptors[2];

	for (int life = 0; life < 2; life++) {
		fixture_reach(CONNECTED);
		fixture_exchange();
		fixture_close();
		descriptors[life] = count_entries("/proc/self/fd");
		fixture_open();
	}
	ck_assert_int_eq(descriptors[1], descriptors[0]);
}
