/* What only InfiniBand and RoCE have: QPs that are connected by hand, datagrams and multicast. */
#include "support/wv_node.h"

#define GRH_SIZE 40
#define QKEY 0x11223344
#define HOPS 64

struct datagram_node {
	struct wv_node *node;
	IWVDatagramQueuePair *qp;
	IWVDatagramEndpoint *endpoint;
	IWVAddressHandle *path;
	ULONG_PTR path_key;
	NET32 qp_number;
};

static struct datagram_node sender = { .node = &wv_client };
static struct datagram_node receiver = { .node = &wv_server };
static IWVDatagramEndpoint *lookup_listener;

static void close_all(void)
{
	for (int i = 0; i < 2; i++) {
		struct datagram_node *side = i ? &sender : &receiver;

		RELEASE(side->path);
		RELEASE(side->endpoint);
		RELEASE(side->qp);
	}
	RELEASE(lookup_listener);
	wv_fixture_close();
}

#define FABRIC_TEST(name, rules, runs) \
	TEST_WITH(name, rules, ON_ROCE, runs, wv_fixture_open, close_all)
#define DATAGRAM_TEST(name, rules, runs) \
	TEST_WITH(name, rules, ON_ROCE | NEEDS_DATAGRAMS, runs, wv_fixture_open, close_all)

static WV_ADDRESS_VECTOR path_between(const struct wv_node *from, const struct wv_node *to)
{
	WV_PORT_ATTRIBUTES port;

	OK(IWVDevice_QueryPort(to->device, to->place.PortNumber, &port));

	WV_ADDRESS_VECTOR path = {
		.Route = { .Valid = true,
			   .HopLimit = HOPS,
			   .SGid = wv_gid(from),
			   .DGid = wv_gid(to) },
		.DLid = port.Lid,
		.PortNumber = from->place.PortNumber,
	};
	if (port.Transport == WvPortTransportIb)
		path.Route = (WV_NETWORK_ROUTE){ 0 };
	return path;
}

static WV_QP_ATTRIBUTES attributes_towards(const struct wv_node *from, const struct wv_node *to)
{
	return (WV_QP_ATTRIBUTES){ .QpState = WvQpStateRtr,
				   .InitiatorDepth = 2,
				   .ResponderResources = 2,
				   .DestinationQpn = wv_query_qp(to).Qpn,
				   .SendPsn = htonl(from == &wv_client ? 0x10203 : 0x40506),
				   .ReceivePsn = htonl(from == &wv_client ? 0x40506 : 0x10203),
				   .AddressVector = path_between(from, to),
				   .PathMtu = 512,
				   .LocalAckTimeout = 19,
				   .RnrNakTimeout = 12,
				   .SequenceErrorRetryCount = 5,
				   .RnrRetryCount = 4 };
}

/* With no options at all. */
static void connect_by_hand(const struct wv_node *from, const struct wv_node *to)
{
	WV_QP_ATTRIBUTES attributes = attributes_towards(from, to);

	OK(IWVConnectQueuePair_Modify(from->qp, &attributes, 0, NULL));
	EXPECT(wv_send(from, 1, 0, 8, 0), WV_INVALID_PARAMETER);
	attributes.QpState = WvQpStateRts;
	OK(IWVConnectQueuePair_Modify(from->qp, &attributes, 0, NULL));
}

static IWVMemoryWindow *connect_and_bind_silently(void)
{
	IWVMemoryWindow *window;
	NET32 key;

	connect_by_hand(&wv_client, &wv_server);
	connect_by_hand(&wv_server, &wv_client);
	OK(IWVProtectionDomain_AllocateMemoryWindow(wv_server.pd, &window));
	OK(IWVConnectQueuePair_BindMemoryWindow(wv_server.qp, window, 1, wv_server.keys.Lkey,
						WV_ACCESS_REMOTE_READ, 0, wv_server.buffer, 64,
						&key));
	return window;
}

FABRIC_TEST(closing_a_window_needs_no_right_of_a_hand_connected_peer, "WV-15", 1)
{
	OK(IWVConnectQueuePair_Modify(wv_client.qp,
				      &(WV_QP_ATTRIBUTES){ .AccessFlags = WV_ACCESS_REMOTE_READ },
				      WV_QP_ATTR_ACCESS_FLAGS, NULL));

	IWVMemoryWindow *window = connect_and_bind_silently();
	RELEASE(window);
	WV_NO_RESULT(&wv_server);
	wv_exchange();
}

FABRIC_TEST(a_window_does_not_keep_a_released_qp_receiving, "OB-4", 1)
{
	IWVMemoryWindow *window = connect_and_bind_silently();

	OK(wv_receive(&wv_server, 2, 0, 8));
	RELEASE(wv_server.qp);
	memset(wv_client.buffer, 1, 8);
	OK(wv_send(&wv_client, 3, 0, 8, 0));
	WV_NO_RESULT(&wv_server);
	ck_assert_uint_eq(wv_server.buffer[0], 0);
	RELEASE(window);
}

/* Where a QP can be reset, it connects a second time. */
static void connect_by_hand_and_check(bool is_uc)
{
	for (int round = 0; round < 1 + test_has(NEEDS_RESET); round++) {
		for (int i = 0; i < 2; i++) {
			struct wv_node *node = i ? &wv_server : &wv_client;
			WV_QP_CREATE shape = wv_qp_shape(node);

			shape.QpType = is_uc ? WvQpTypeUc : WvQpTypeRc;
			if (!round)
				wv_replace_qp(node, shape);
			else
				OK(wv_move(node, WvQpStateReset));
			OK(wv_move(node, WvQpStateInit));
		}
		connect_by_hand(&wv_client, &wv_server);
		connect_by_hand(&wv_server, &wv_client);
		wv_exchange();
	}

	const WV_QP_ATTRIBUTES given = attributes_towards(&wv_client, &wv_server);
	const WV_QP_ATTRIBUTES found = wv_query_qp(&wv_client);
	ck_assert(found.QpState == WvQpStateRts && found.PathMtu == 512);
	ck_assert_uint_eq(found.DestinationQpn, given.DestinationQpn);
	ck_assert_mem_eq(&found.AddressVector.Route, &given.AddressVector.Route,
			 sizeof(WV_NETWORK_ROUTE));
	EXPECT(wv_connect(&wv_client, &listener_address),
	       is_uc ? WV_NOT_SUPPORTED : STATUS_INVALID_DEVICE_STATE);

	WV_SGE sge = wv_sge(&wv_client, 0, 2000);
	fill_pattern(wv_server.buffer, 2000, 1);
	EXPECT(IWVConnectQueuePair_Read(wv_client.qp, 1, &sge, 1, WV_SEND_SIGNALED,
					wv_remote(&wv_server, 0), wv_server.keys.Rkey),
	       is_uc ? WV_NOT_SUPPORTED : WV_SUCCESS);
	if (is_uc)
		return;
	WV_RESULT(&wv_client, WvRdmaRead, 1, WvWcSuccess);
	ck_assert(has_pattern(wv_client.buffer, 2000, 1));
	ck_assert(found.LocalAckTimeout == 19 && found.RnrNakTimeout == 12 &&
		  found.SequenceErrorRetryCount == 5 && found.RnrRetryCount == 4);
}

FABRIC_TEST(qps_connect_by_hand_and_again_after_a_reset, "WV-4 WV-15 WV-16 WV-17 WV-19", 1)
{
	connect_by_hand_and_check(false);
}

TEST_WITH(so_do_uc_qps, "WV-15 WV-19", ON_ROCE | NEEDS_UC, 1, wv_fixture_open, close_all)
{
	connect_by_hand_and_check(true);
}

FABRIC_TEST(a_bad_move_changes_nothing_and_alternate_paths_go_to_the_device, "WV-9 WV-16 WV-23", 1)
{
	const WV_QP_ATTRIBUTES good = attributes_towards(&wv_client, &wv_server);
	WV_QP_ATTRIBUTES attributes = good;

	attributes.PathMtu = 3;
	EXPECT(IWVConnectQueuePair_Modify(wv_client.qp, &attributes, 0, NULL),
	       WV_INVALID_PARAMETER);
	attributes = good;
	attributes.AddressVector.Route.Valid = true;
	attributes.AddressVector.Route.SGid.Raw[0] = 0x20;
	EXPECT(IWVConnectQueuePair_Modify(wv_client.qp, &attributes, 0, NULL), WV_INVALID_ADDRESS);
	connect_by_hand(&wv_client, &wv_server);
	connect_by_hand(&wv_server, &wv_client);

	attributes = (WV_QP_ATTRIBUTES){ .AlternateAddressVector = good.AddressVector,
					 .AlternateLocalAckTimeout = 17,
					 .ApmState = WvApmRearm };
	const bool migrates = wv_client.limits.CapabilityFlags & WV_DEVICE_PATH_MIGRATION;
	EXPECT(IWVConnectQueuePair_Modify(wv_client.qp, &attributes, WV_QP_ATTR_ALTERNATE_AV, NULL),
	       migrates ? WV_SUCCESS : WV_NOT_SUPPORTED);
	OK(IWVConnectQueuePair_Modify(wv_client.qp, &attributes, WV_QP_ATTR_PATH_MIG_STATE, NULL));
	attributes = wv_query_qp(&wv_client);
	ck_assert(attributes.QpState == WvQpStateRts && attributes.ApmState != WvApmMigrated);
	ck_assert_uint_eq(attributes.AlternateLocalAckTimeout, migrates ? 17 : 0);
	wv_exchange();
}

static void open_qp(struct datagram_node *side, UINT32 qkey)
{
	WV_QP_CREATE shape = wv_qp_shape(side->node);
	WV_QP_ATTRIBUTES attributes = { .Qkey = htonl(qkey),
					.AddressVector.PortNumber = side->node->place.PortNumber };

	shape.QpType = WvQpTypeUd;
	OK(IWVProtectionDomain_CreateDatagramQueuePair(side->node->pd, &shape, &side->qp));
	while (attributes.QpState++ < WvQpStateRts)
		OK(IWVDatagramQueuePair_Modify(side->qp, &attributes, 0, NULL));
	OK(IWVDatagramQueuePair_Query(side->qp, &attributes));
	ck_assert(attributes.QpType == WvQpTypeUd && attributes.Qkey == htonl(qkey));
	side->qp_number = attributes.Qpn;
}

static void aim(WV_ADDRESS_VECTOR path)
{
	RELEASE(sender.path);
	OK(IWVProtectionDomain_CreateAddressHandle(wv_client.pd, &path, &sender.path,
						   &sender.path_key));
}

static void post_receive(UINT64 id)
{
	WV_SGE sge = wv_sge(&wv_server, 0, 8192);

	OK(IWVDatagramQueuePair_PostReceive(receiver.qp, id, &sge, 1));
}

static HRESULT send_to(NET32 qp_number, NET32 qkey, UINT32 size)
{
	WV_SGE sge = wv_sge(&wv_client, 0, size);

	fill_pattern(wv_client.buffer, size, size);

	const HRESULT status = IWVDatagramQueuePair_Send(sender.qp, 1, sender.path_key, &sge,
							 WV_SEND_SIGNALED, qp_number, qkey);
	if (status == WV_SUCCESS)
		WV_RESULT(&wv_client, WvSend, 1, WvWcSuccess);
	return status;
}

static WV_COMPLETION expect_datagram(UINT64 id, UINT32 size)
{
	const WV_COMPLETION result = WV_RESULT(&wv_server, WvReceive, id, WvWcSuccess);

	ck_assert_uint_eq(result.Length, GRH_SIZE + size);
	ck_assert_uint_eq(result.SourceQpn, sender.qp_number);
	ck_assert(has_pattern(wv_server.buffer + GRH_SIZE, size, size));
	return result;
}

DATAGRAM_TEST(a_datagram_needs_a_receive_the_qkey_and_one_mtu, "WV-9 WV-25 WV-26", 1)
{
	WV_PORT_ATTRIBUTES port;

	OK(IWVDevice_QueryPort(wv_client.device, wv_client.place.PortNumber, &port));
	open_qp(&sender, QKEY);
	open_qp(&receiver, QKEY);
	expect_interface(sender.qp, &IID_IWVQueuePair, true);
	aim(path_between(&wv_client, &wv_server));
	expect_interface(sender.path, &IID_IWVAddressHandle, true);
	OK(send_to(receiver.qp_number, htonl(QKEY), 8));
	WV_NO_RESULT(&wv_server);
	post_receive(1);
	OK(send_to(receiver.qp_number, htonl(QKEY + 1), 9));
	EXPECT(send_to(receiver.qp_number, htonl(QKEY), port.ActiveMtu + 1), WV_BUFFER_OVERFLOW);
	OK(send_to(receiver.qp_number, htonl(QKEY), port.ActiveMtu));
	ck_assert_uint_eq(expect_datagram(1, port.ActiveMtu).Flags,
			  port.Transport == WvPortTransportIb ? 0 : WV_WC_GRH_VALID);

	RELEASE(sender.path);
	EXPECT(send_to(receiver.qp_number, htonl(QKEY), 8), WV_INVALID_HANDLE);
}

DATAGRAM_TEST(datagrams_are_gathered_chained_and_flushed, "DT-29 WV-18 WV-19 WV-25", 1)
{
	open_qp(&sender, QKEY);
	open_qp(&receiver, QKEY);
	aim(path_between(&wv_client, &wv_server));

	WV_SGE sges[] = { wv_sge(&wv_client, 0, 30), wv_sge(&wv_client, 30, 20) };
	WV_SEND_DATAGRAM message = { 1,	       sender.path_key,	   sges,       2, WV_SEND_IMMEDIATE,
				     htonl(7), receiver.qp_number, htonl(QKEY) };
	WV_SEND_REQUEST chain[2] = {
		{ .pNext = &chain[1],
		  .pSgl = sges,
		  .nSge = 2,
		  .Wr.Datagram = { sender.path_key, receiver.qp_number, htonl(QKEY) } },
		{ .Opcode = WvRdmaWrite },
	};
	WV_SEND_REQUEST *failed;

	fill_pattern(wv_client.buffer, 50, 50);
	for (UINT64 id = 1; id <= 3; id++)
		post_receive(id);
	OK(IWVDatagramQueuePair_SendMessage(sender.qp, &message));
	const WV_COMPLETION result = expect_datagram(1, 50);
	ck_assert((result.Flags & WV_WC_IMMEDIATE) && result.ImmediateData == htonl(7));
	EXPECT(IWVDatagramQueuePair_PostSend(sender.qp, chain, &failed), WV_INVALID_PARAMETER);
	ck_assert_ptr_eq(failed, &chain[1]);
	expect_datagram(2, 50);

	WV_QP_ATTRIBUTES error = { .QpState = WvQpStateError };
	OK(IWVDatagramQueuePair_Modify(sender.qp, &error, 0, NULL));
	OK(IWVDatagramQueuePair_Modify(receiver.qp, &error, 0, NULL));
	WV_RESULT(&wv_server, WvReceive, 3, WvWcFlushed);
	WV_NO_RESULT(&wv_client);
}

static IWVDatagramEndpoint *make_endpoint(const struct wv_node *node, union address *local)
{
	IWVDatagramEndpoint *endpoint;

	OK(IWVProvider_CreateDatagramEndpoint(node->provider, &endpoint));
	if (local)
		OK(IWVDatagramEndpoint_BindAddress(endpoint, &local->any));
	return endpoint;
}

static WV_DATAGRAM_ATTRIBUTES query(IWVDatagramEndpoint *endpoint, const union address *peer)
{
	WV_DATAGRAM_ATTRIBUTES attributes = { .PeerAddress.Sin6 = peer->v6 };

	OK(IWVDatagramEndpoint_Query(endpoint, &attributes));
	return attributes;
}

static void listen_for_lookups(void)
{
	lookup_listener = make_endpoint(&wv_server, &listener_address);
	OK(IWVDatagramEndpoint_Listen(lookup_listener, 0));
	listener_address.v4.sin_port =
		query(lookup_listener, &listener_address).LocalAddress.Sin.sin_port;
}

static void look_up(void)
{
	WV_PENDS(IWVDatagramEndpoint_Lookup(sender.endpoint, &listener_address.any, "who", 4,
					    &wv_client.ov));
}

static void take_lookup(void)
{
	RELEASE(receiver.endpoint);
	receiver.endpoint = make_endpoint(&wv_server, NULL);
	OK(IWVDatagramEndpoint_GetRequest(lookup_listener, receiver.endpoint, NULL));

	const WV_DATAGRAM_ATTRIBUTES request = query(receiver.endpoint, &listener_address);
	ck_assert(request.Param.DataLength == 56 &&
		  !strcmp((const char *)request.Param.Data, "who"));
	ck_assert_uint_eq(request.Device.DeviceGuid, wv_server.place.DeviceGuid);
}

DATAGRAM_TEST(a_lookup_finds_where_to_send, "WV-27 WV-28 WV-29", 2)
{
	const UINT32 qkey = run ? QKEY : WV_CM_UDP_QKEY;
	WV_DATAGRAM_PARAM answer = { .DataLength = 56, .Qkey = run ? htonl(qkey) : 0 };

	/* Connections have a port space of their own. */
	wv_reach(LISTENING);
	listen_for_lookups();
	open_qp(&sender, qkey);
	open_qp(&receiver, qkey);
	sender.endpoint = make_endpoint(&wv_client, &wv_client.address);
	answer.Qpn = receiver.qp_number;
	for (UINT64 round = 1; round <= 2; round++) {
		look_up();
		take_lookup();
		fill_pattern(answer.Data, 56, (uint32_t)round);
		OK(IWVDatagramEndpoint_Accept(receiver.endpoint, &answer, NULL));
		EXPECT(IWVDatagramEndpoint_Accept(receiver.endpoint, &answer, NULL),
		       WV_NOT_SUPPORTED);
		AWAIT(&wv_client.ov, WV_SUCCESS);

		const WV_DATAGRAM_PARAM found = query(sender.endpoint, &listener_address).Param;
		ck_assert(found.Qpn == receiver.qp_number && found.Qkey == htonl(qkey));
		ck_assert(has_pattern(found.Data, 56, (uint32_t)round));
		aim(found.AddressVector);
		post_receive(round);
		OK(send_to(found.Qpn, found.Qkey, 100));
		expect_datagram(round, 100);
	}
}

DATAGRAM_TEST(a_lookup_has_one_outcome_and_can_be_repeated, "WV-27 WV-28", 1)
{
	HANDLE port =
		CreateIoCompletionPort(IWVProvider_GetFileHandle(wv_client.provider), NULL, 0, 0);
	WV_DATAGRAM_PARAM answer = { .Qpn = htonl(77) };

	sender.endpoint = make_endpoint(&wv_client, &wv_client.address);
	listen_for_lookups();
	RELEASE(lookup_listener);
	look_up();
	AWAIT(&wv_client.ov, WV_CONNECTION_REFUSED);

	listen_for_lookups();
	look_up();
	EXPECT(IWVDatagramEndpoint_Lookup(sender.endpoint, &listener_address.any, NULL, 0, NULL),
	       WV_NOT_SUPPORTED);
	take_lookup();
	OK(IWVDatagramEndpoint_Reject(receiver.endpoint, "no", 3));
	AWAIT(&wv_client.ov, WV_CONNECTION_REFUSED);
	ck_assert_str_eq((char *)query(sender.endpoint, &listener_address).Param.Data, "no");

	/* An answer that comes too late is no second outcome. */
	for (int cancels = 0; cancels < 2; cancels++) {
		library_set("ND_CONNECT_TIMEOUT_MS", cancels ? "60000" : "1500");
		look_up();
		take_lookup();
		if (cancels)
			OK(IWVDatagramEndpoint_CancelOverlappedRequests(sender.endpoint));
		AWAIT(&wv_client.ov, cancels ? WV_CANCELLED : WV_TIMEOUT);
		OK(IWVDatagramEndpoint_Accept(receiver.endpoint, &answer, NULL));
	}

	look_up();
	STAYS_PENDING(&wv_client.ov);
	take_lookup();
	answer.Qpn = htonl(78);
	OK(IWVDatagramEndpoint_Accept(receiver.endpoint, &answer, NULL));
	AWAIT(&wv_client.ov, WV_SUCCESS);
	ck_assert_uint_eq(query(sender.endpoint, &listener_address).Param.Qpn, htonl(78));
	for (int lookups = 0; lookups < 5; lookups++)
		ck_assert_ptr_eq(next_packet(port, PATIENCE_MS), &wv_client.ov);
	ck_assert_ptr_null(next_packet(port, QUIET_MS));
	CloseHandle(port);
}

/* In the guest alone, since a real network would carry the group's traffic. */
TEST_WITH(a_group_delivers_to_the_qps_that_are_attached, "WV-29 WV-30 WV-31",
	  ON_ROCE | NEEDS_GUEST | NEEDS_MULTICAST, 1, wv_fixture_open, close_all)
{
	const union address group = address_of("239.77.0.1");
	WV_DATAGRAM_ATTRIBUTES unjoined = { .PeerAddress.Sin = group.v4 };

	for (int i = 0; i < 2; i++) {
		struct datagram_node *side = i ? &sender : &receiver;

		open_qp(side, WV_CM_UDP_QKEY);
		side->endpoint = make_endpoint(side->node, &side->node->address);
		EXPECT(IWVDatagramEndpoint_LeaveMulticast(side->endpoint, &group.any, NULL),
		       WV_NOT_FOUND);
		OK(IWVDatagramEndpoint_JoinMulticast(side->endpoint, &group.any, NULL));
	}
	EXPECT(IWVDatagramEndpoint_JoinMulticast(sender.endpoint, &group.any, NULL),
	       WV_ADDRESS_ALREADY_EXISTS);
	EXPECT(IWVDatagramEndpoint_JoinMulticast(sender.endpoint, &wv_server.address.any, NULL),
	       WV_INVALID_ADDRESS);

	WV_DATAGRAM_PARAM found = query(sender.endpoint, &group).Param;
	WV_GID *gid = &found.AddressVector.Route.DGid;
	const NET16 lid = found.AddressVector.DLid;

	ck_assert(found.Qpn == htonl(0xffffff) && found.Qkey == htonl(WV_CM_UDP_QKEY));
	aim(found.AddressVector);
	post_receive(1);
	post_receive(2);
	OK(send_to(found.Qpn, found.Qkey, 10));
	WV_NO_RESULT(&wv_server);
	OK(IWVDatagramQueuePair_AttachMulticast(receiver.qp, gid, lid, NULL));
	OK(send_to(found.Qpn, found.Qkey, 11));
	expect_datagram(1, 11);

	EXPECT(IWVDatagramQueuePair_DetachMulticast(receiver.qp, gid, lid ^ 1, NULL), WV_NOT_FOUND);
	OK(IWVDatagramQueuePair_DetachMulticast(receiver.qp, gid, lid, NULL));
	OK(send_to(found.Qpn, found.Qkey, 12));
	WV_NO_RESULT(&wv_server);
	OK(IWVDatagramEndpoint_LeaveMulticast(sender.endpoint, &group.any, NULL));
	EXPECT(IWVDatagramEndpoint_Query(sender.endpoint, &unjoined), WV_NOT_FOUND);

	/* Releasing detaches the one, and makes the other leave. */
	OK(IWVDatagramQueuePair_AttachMulticast(receiver.qp, gid, lid, NULL));
	shell("ip maddress show dev v1 | grep -q 239.77.0.1");
	RELEASE(receiver.qp);
	RELEASE(receiver.endpoint);
	shell("! ip maddress show dev v1 | grep -q 239.77.0.1");
	shell("! rdma resource show qp link rxe1/1 | grep -q 'type UD'");
}

TEST_WITH(a_device_without_them_says_so,
	  "WV-9 WV-15 WV-16 WV-25 WV-26 WV-27 WV-28 WV-29 WV-30 WV-31", ON_SOFTWARE | ON_RNIC, 1,
	  wv_fixture_open, close_all)
{
	const union address group = address_of("239.77.0.1");
	union address wildcard = address_of("0.0.0.0");
	WV_ADDRESS_VECTOR path = { .PortNumber = 1 };
	WV_QP_CREATE shape = wv_qp_shape(&wv_client);
	IWVConnectQueuePair *unreliable;

	ck_assert_int_eq(wv_client.limits.DeviceType, WvDeviceIwarp);
	ck_assert(!wv_client.limits.MaxAh && !wv_client.limits.MaxMulticast);
	ck_assert(!(wv_client.limits.CapabilityFlags & WV_DEVICE_PATH_MIGRATION));
	EXPECT(wv_move(&wv_client, WvQpStateRtr), WV_NOT_SUPPORTED);
	shape.QpType = WvQpTypeUc;
	EXPECT(IWVProtectionDomain_CreateConnectQueuePair(wv_client.pd, &shape, &unreliable),
	       WV_NOT_SUPPORTED);
	shape.QpType = WvQpTypeUd;
	EXPECT(IWVProtectionDomain_CreateDatagramQueuePair(wv_client.pd, &shape, &sender.qp),
	       WV_NOT_SUPPORTED);
	EXPECT(IWVProtectionDomain_CreateAddressHandle(wv_client.pd, &path, &sender.path,
						       &sender.path_key),
	       WV_NOT_SUPPORTED);

	sender.endpoint = make_endpoint(&wv_client, NULL);
	EXPECT(IWVDatagramEndpoint_BindAddress(sender.endpoint, &wv_client.address.any),
	       WV_NOT_SUPPORTED);
	EXPECT(IWVDatagramEndpoint_BindAddress(sender.endpoint, &wildcard.any), WV_NOT_SUPPORTED);
	EXPECT(IWVDatagramEndpoint_Lookup(sender.endpoint, &wv_server.address.any, NULL, 0, NULL),
	       WV_NOT_SUPPORTED);
	EXPECT(IWVDatagramEndpoint_JoinMulticast(sender.endpoint, &group.any, NULL),
	       WV_NOT_SUPPORTED);
	EXPECT(IWVDatagramEndpoint_LeaveMulticast(sender.endpoint, &group.any, NULL), WV_NOT_FOUND);
	wv_reach(CONNECTED);
	wv_exchange();
}
