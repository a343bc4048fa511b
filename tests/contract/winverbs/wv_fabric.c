/* What only InfiniBand and RoCE have: QPs that are connected by hand, datagrams and multicast. */
#include "support/wv_node.h"

#define GRH_SIZE 40
#define QKEY 0x11223344
#define HOPS 64

struct datagram_node {
	struct node *node;
	IWVDatagramQueuePair *qp;
	IWVDatagramEndpoint *endpoint;
	IWVAddressHandle *path;
	ULONG_PTR path_key;
	NET32 qp_number;
};

static struct datagram_node sender = { .node = &client };
static struct datagram_node receiver = { .node = &server };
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
	fixture_close();
}

static WV_ADDRESS_VECTOR path_between(const struct node *from, const struct node *to)
{
	WV_PORT_ATTRIBUTES port;

	OK(IWVDevice_QueryPort(to->wv.device, to->wv.place.PortNumber, &port));

	WV_ADDRESS_VECTOR path = {
		.Route = { .Valid = true,
			   .HopLimit = HOPS,
			   .SGid = wv_gid(from),
			   .DGid = wv_gid(to) },
		.DLid = port.Lid,
		.PortNumber = from->wv.place.PortNumber,
	};
	if (port.Transport == WvPortTransportIb)
		path.Route = (WV_NETWORK_ROUTE){ 0 };
	return path;
}

static WV_QP_ATTRIBUTES attributes_towards(const struct node *from, const struct node *to)
{
	return (WV_QP_ATTRIBUTES){ .QpState = WvQpStateRtr,
				   .InitiatorDepth = 2,
				   .ResponderResources = 2,
				   .DestinationQpn = wv_query_qp(to).Qpn,
				   .SendPsn = htonl(from == &client ? 0x10203 : 0x40506),
				   .ReceivePsn = htonl(from == &client ? 0x40506 : 0x10203),
				   .AddressVector = path_between(from, to),
				   .PathMtu = 512,
				   .LocalAckTimeout = 19,
				   .RnrNakTimeout = 12,
				   .SequenceErrorRetryCount = 5,
				   .RnrRetryCount = 4 };
}

/* With no options at all. */
static void connect_by_hand(const struct node *from, const struct node *to)
{
	WV_QP_ATTRIBUTES attributes = attributes_towards(from, to);

	OK(IWVConnectQueuePair_Modify(from->wv.qp, &attributes, 0, NULL));
	EXPECT(wv_send(from, 1, 0, 8, 0), WV_INVALID_PARAMETER);
	attributes.QpState = WvQpStateRts;
	OK(IWVConnectQueuePair_Modify(from->wv.qp, &attributes, 0, NULL));
}

static IWVMemoryWindow *connect_and_bind_silently(void)
{
	IWVMemoryWindow *window;
	NET32 key;

	connect_by_hand(&client, &server);
	connect_by_hand(&server, &client);
	OK(IWVProtectionDomain_AllocateMemoryWindow(server.wv.pd, &window));
	OK(IWVConnectQueuePair_BindMemoryWindow(server.wv.qp, window, 1, server.wv.keys.Lkey,
						WV_ACCESS_REMOTE_READ, 0, server.buffer, 64, &key));
	return window;
}

static const struct fixture fixture = { wv_fixture_open, close_all };

TEST(closing_a_window_needs_no_right_of_a_hand_connected_peer, "WV-10", &fixture, .place = ON_ROCE)
{
	OK(IWVConnectQueuePair_Modify(client.wv.qp,
				      &(WV_QP_ATTRIBUTES){ .AccessFlags = WV_ACCESS_REMOTE_READ },
				      WV_QP_ATTR_ACCESS_FLAGS, NULL));

	IWVMemoryWindow *window = connect_and_bind_silently();
	RELEASE(window);
	WV_NO_RESULT(&server);
	fixture_exchange();
}

TEST(a_window_does_not_keep_a_released_qp_receiving, "OB-4", &fixture, .place = ON_ROCE)
{
	IWVMemoryWindow *window = connect_and_bind_silently();

	OK(wv_receive(&server, 2, 0, 8));
	RELEASE(server.wv.qp);
	memset(client.buffer, 1, 8);
	OK(wv_send(&client, 3, 0, 8, 0));
	WV_NO_RESULT(&server);
	ck_assert_uint_eq(server.buffer[0], 0);
	RELEASE(window);
}

/* Where a QP can be reset, it connects a second time. */
static void connect_by_hand_and_check(bool is_uc)
{
	for (int round = 0; round < 1 + test_has(NEEDS_RESET); round++) {
		for (int i = 0; i < 2; i++) {
			struct node *node = i ? &server : &client;
			WV_QP_CREATE attr = wv_qp_init_attr(node);

			attr.QpType = is_uc ? WvQpTypeUc : WvQpTypeRc;
			if (!round)
				wv_replace_qp(node, attr);
			else
				OK(wv_move(node, WvQpStateReset));
			OK(wv_move(node, WvQpStateInit));
		}
		connect_by_hand(&client, &server);
		connect_by_hand(&server, &client);
		fixture_exchange();
	}

	const WV_QP_ATTRIBUTES given = attributes_towards(&client, &server);
	const WV_QP_ATTRIBUTES found = wv_query_qp(&client);
	ck_assert(found.QpState == WvQpStateRts && found.PathMtu == 512);
	ck_assert_uint_eq(found.DestinationQpn, given.DestinationQpn);
	ck_assert_mem_eq(&found.AddressVector.Route, &given.AddressVector.Route,
			 sizeof(WV_NETWORK_ROUTE));
	EXPECT(wv_connect(&client, &listener_address),
	       is_uc ? WV_NOT_SUPPORTED : STATUS_INVALID_DEVICE_STATE);

	WV_SGE sge = wv_sge(&client, 0, 2000);
	fill_pattern(server.buffer, 2000, 1);
	EXPECT(IWVConnectQueuePair_Read(client.wv.qp, 1, &sge, 1, WV_SEND_SIGNALED,
					wv_remote(&server, 0), server.wv.keys.Rkey),
	       is_uc ? WV_NOT_SUPPORTED : WV_SUCCESS);
	if (is_uc)
		return;
	WV_RESULT(&client, WvRdmaRead, 1, WvWcSuccess);
	ck_assert(has_pattern(client.buffer, 2000, 1));
	ck_assert(found.LocalAckTimeout == 19 && found.RnrNakTimeout == 12 &&
		  found.SequenceErrorRetryCount == 5 && found.RnrRetryCount == 4);
}

TEST(qps_connect_by_hand_and_again_after_a_reset, "WV-4 WV-15 WV-16 WV-17 WV-19", &fixture,
     .place = ON_ROCE)
{
	connect_by_hand_and_check(false);
}

TEST(so_do_uc_qps, "WV-15 WV-19", &fixture, .place = ON_ROCE | NEEDS_UC)
{
	connect_by_hand_and_check(true);
}

TEST(a_bad_move_changes_nothing_and_alternate_paths_go_to_the_device, "WV-9 WV-16 WV-23", &fixture,
     .place = ON_ROCE)
{
	const WV_QP_ATTRIBUTES good = attributes_towards(&client, &server);
	WV_QP_ATTRIBUTES attributes = good;

	attributes.PathMtu = 3;
	EXPECT(IWVConnectQueuePair_Modify(client.wv.qp, &attributes, 0, NULL),
	       WV_INVALID_PARAMETER);
	attributes = good;
	attributes.AddressVector.Route.Valid = true;
	attributes.AddressVector.Route.SGid.Raw[0] = 0x20;
	EXPECT(IWVConnectQueuePair_Modify(client.wv.qp, &attributes, 0, NULL), WV_INVALID_ADDRESS);
	connect_by_hand(&client, &server);
	connect_by_hand(&server, &client);

	attributes = (WV_QP_ATTRIBUTES){ .AlternateAddressVector = good.AddressVector,
					 .AlternateLocalAckTimeout = 17,
					 .ApmState = WvApmRearm };
	const bool migrates = client.wv.limits.CapabilityFlags & WV_DEVICE_PATH_MIGRATION;
	EXPECT(IWVConnectQueuePair_Modify(client.wv.qp, &attributes, WV_QP_ATTR_ALTERNATE_AV, NULL),
	       migrates ? WV_SUCCESS : WV_NOT_SUPPORTED);
	OK(IWVConnectQueuePair_Modify(client.wv.qp, &attributes, WV_QP_ATTR_PATH_MIG_STATE, NULL));
	attributes = wv_query_qp(&client);
	ck_assert(attributes.QpState == WvQpStateRts && attributes.ApmState != WvApmMigrated);
	ck_assert_uint_eq(attributes.AlternateLocalAckTimeout, migrates ? 17 : 0);
	fixture_exchange();
}

static void open_qp(struct datagram_node *side, UINT32 qkey)
{
	WV_QP_CREATE attr = wv_qp_init_attr(side->node);
	WV_QP_ATTRIBUTES attributes = { .Qkey = htonl(qkey),
					.AddressVector.PortNumber =
						side->node->wv.place.PortNumber };

	attr.QpType = WvQpTypeUd;
	OK(IWVProtectionDomain_CreateDatagramQueuePair(side->node->wv.pd, &attr, &side->qp));
	while (attributes.QpState++ < WvQpStateRts)
		OK(IWVDatagramQueuePair_Modify(side->qp, &attributes, 0, NULL));
	OK(IWVDatagramQueuePair_Query(side->qp, &attributes));
	ck_assert(attributes.QpType == WvQpTypeUd && attributes.Qkey == htonl(qkey));
	side->qp_number = attributes.Qpn;
}

static void aim(WV_ADDRESS_VECTOR path)
{
	RELEASE(sender.path);
	OK(IWVProtectionDomain_CreateAddressHandle(client.wv.pd, &path, &sender.path,
						   &sender.path_key));
}

static void post_receive(UINT64 id)
{
	WV_SGE sge = wv_sge(&server, 0, 8192);

	OK(IWVDatagramQueuePair_PostReceive(receiver.qp, id, &sge, 1));
}

static HRESULT send_to(NET32 qp_number, NET32 qkey, UINT32 size)
{
	WV_SGE sge = wv_sge(&client, 0, size);

	fill_pattern(client.buffer, size, size);

	const HRESULT status = IWVDatagramQueuePair_Send(sender.qp, 1, sender.path_key, &sge,
							 WV_SEND_SIGNALED, qp_number, qkey);
	if (status == WV_SUCCESS)
		WV_RESULT(&client, WvSend, 1, WvWcSuccess);
	return status;
}

static WV_COMPLETION expect_datagram(UINT64 id, UINT32 size)
{
	const WV_COMPLETION result = WV_RESULT(&server, WvReceive, id, WvWcSuccess);

	ck_assert_uint_eq(result.Length, GRH_SIZE + size);
	ck_assert_uint_eq(result.SourceQpn, sender.qp_number);
	ck_assert(has_pattern(server.buffer + GRH_SIZE, size, size));
	return result;
}

TEST(a_datagram_needs_a_receive_the_qkey_and_one_mtu, "WV-9 WV-25 WV-26", &fixture,
     .place = ON_ROCE | NEEDS_DATAGRAMS)
{
	WV_PORT_ATTRIBUTES port;

	OK(IWVDevice_QueryPort(client.wv.device, client.wv.place.PortNumber, &port));
	open_qp(&sender, QKEY);
	open_qp(&receiver, QKEY);
	expect_interface(sender.qp, &IID_IWVQueuePair, true);
	aim(path_between(&client, &server));
	expect_interface(sender.path, &IID_IWVAddressHandle, true);
	OK(send_to(receiver.qp_number, htonl(QKEY), 8));
	WV_NO_RESULT(&server);
	post_receive(1);
	OK(send_to(receiver.qp_number, htonl(QKEY + 1), 9));
	EXPECT(send_to(receiver.qp_number, htonl(QKEY), port.ActiveMtu + 1), WV_BUFFER_OVERFLOW);
	OK(send_to(receiver.qp_number, htonl(QKEY), port.ActiveMtu));
	ck_assert_uint_eq(expect_datagram(1, port.ActiveMtu).Flags,
			  port.Transport == WvPortTransportIb ? 0 : WV_WC_GRH_VALID);

	RELEASE(sender.path);
	EXPECT(send_to(receiver.qp_number, htonl(QKEY), 8), WV_INVALID_HANDLE);
}

TEST(datagrams_are_gathered_chained_and_flushed, "DT-29 WV-18 WV-19 WV-25", &fixture,
     .place = ON_ROCE | NEEDS_DATAGRAMS)
{
	open_qp(&sender, QKEY);
	open_qp(&receiver, QKEY);
	aim(path_between(&client, &server));

	WV_SGE sges[] = { wv_sge(&client, 0, 30), wv_sge(&client, 30, 20) };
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

	fill_pattern(client.buffer, 50, 50);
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
	WV_RESULT(&server, WvReceive, 3, WvWcFlushed);
	WV_NO_RESULT(&client);
}

static IWVDatagramEndpoint *make_endpoint(const struct node *node, union address *local)
{
	IWVDatagramEndpoint *endpoint;

	OK(IWVProvider_CreateDatagramEndpoint(node->wv.provider, &endpoint));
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
	lookup_listener = make_endpoint(&server, &listener_address);
	OK(IWVDatagramEndpoint_Listen(lookup_listener, 0));
	listener_address.v4.sin_port =
		query(lookup_listener, &listener_address).LocalAddress.Sin.sin_port;
}

static void look_up(void)
{
	WV_PENDS(IWVDatagramEndpoint_Lookup(sender.endpoint, &listener_address.any, "who", 4,
					    &client.ov));
}

static void take_lookup(void)
{
	RELEASE(receiver.endpoint);
	receiver.endpoint = make_endpoint(&server, NULL);
	OK(IWVDatagramEndpoint_GetRequest(lookup_listener, receiver.endpoint, NULL));

	const WV_DATAGRAM_ATTRIBUTES request = query(receiver.endpoint, &listener_address);
	ck_assert(request.Param.DataLength == 56 &&
		  !strcmp((const char *)request.Param.Data, "who"));
	ck_assert_uint_eq(request.Device.DeviceGuid, server.wv.place.DeviceGuid);
}

TEST(a_lookup_finds_where_to_send, "WV-27 WV-28 WV-29", &fixture,
     .place = ON_ROCE | NEEDS_DATAGRAMS, .runs = 2)
{
	const UINT32 qkey = run ? QKEY : WV_CM_UDP_QKEY;
	WV_DATAGRAM_PARAM answer = { .DataLength = 56, .Qkey = run ? htonl(qkey) : 0 };

	/* Connections have a port space of their own. */
	fixture_reach(LISTENING);
	listen_for_lookups();
	open_qp(&sender, qkey);
	open_qp(&receiver, qkey);
	sender.endpoint = make_endpoint(&client, &client.address);
	answer.Qpn = receiver.qp_number;
	for (UINT64 round = 1; round <= 2; round++) {
		look_up();
		take_lookup();
		fill_pattern(answer.Data, 56, (uint32_t)round);
		OK(IWVDatagramEndpoint_Accept(receiver.endpoint, &answer, NULL));
		EXPECT(IWVDatagramEndpoint_Accept(receiver.endpoint, &answer, NULL),
		       WV_NOT_SUPPORTED);
		AWAIT(&client.ov, WV_SUCCESS);

		const WV_DATAGRAM_PARAM found = query(sender.endpoint, &listener_address).Param;
		ck_assert(found.Qpn == receiver.qp_number && found.Qkey == htonl(qkey));
		ck_assert(has_pattern(found.Data, 56, (uint32_t)round));
		aim(found.AddressVector);
		post_receive(round);
		OK(send_to(found.Qpn, found.Qkey, 100));
		expect_datagram(round, 100);
	}
}

TEST(a_lookup_has_one_outcome_and_can_be_repeated, "WV-27 WV-28", &fixture,
     .place = ON_ROCE | NEEDS_DATAGRAMS)
{
	HANDLE port =
		CreateIoCompletionPort(IWVProvider_GetFileHandle(client.wv.provider), NULL, 0, 0);
	WV_DATAGRAM_PARAM answer = { .Qpn = htonl(77) };

	sender.endpoint = make_endpoint(&client, &client.address);
	listen_for_lookups();
	RELEASE(lookup_listener);
	look_up();
	AWAIT(&client.ov, WV_CONNECTION_REFUSED);

	listen_for_lookups();
	look_up();
	EXPECT(IWVDatagramEndpoint_Lookup(sender.endpoint, &listener_address.any, NULL, 0, NULL),
	       WV_NOT_SUPPORTED);
	take_lookup();
	OK(IWVDatagramEndpoint_Reject(receiver.endpoint, "no", 3));
	AWAIT(&client.ov, WV_CONNECTION_REFUSED);
	ck_assert_str_eq((char *)query(sender.endpoint, &listener_address).Param.Data, "no");

	/* An answer that comes too late is no second outcome. */
	for (int cancels = 0; cancels < 2; cancels++) {
		library_set("ND_CONNECT_TIMEOUT_MS", cancels ? "60000" : "1500");
		look_up();
		take_lookup();
		if (cancels)
			OK(IWVDatagramEndpoint_CancelOverlappedRequests(sender.endpoint));
		AWAIT(&client.ov, cancels ? WV_CANCELLED : WV_TIMEOUT);
		OK(IWVDatagramEndpoint_Accept(receiver.endpoint, &answer, NULL));
	}

	look_up();
	STAYS_PENDING(&client.ov);
	take_lookup();
	answer.Qpn = htonl(78);
	OK(IWVDatagramEndpoint_Accept(receiver.endpoint, &answer, NULL));
	AWAIT(&client.ov, WV_SUCCESS);
	ck_assert_uint_eq(query(sender.endpoint, &listener_address).Param.Qpn, htonl(78));
	for (int lookups = 0; lookups < 5; lookups++)
		ck_assert_ptr_eq(next_packet(port, PATIENCE_MS), &client.ov);
	ck_assert_ptr_null(next_packet(port, QUIET_MS));
	CloseHandle(port);
}

/* In the guest alone, since a real network would carry the group's traffic. */
TEST(a_group_delivers_to_the_qps_that_are_attached, "WV-29 WV-30 WV-31", &fixture,
     .place = ON_ROCE | NEEDS_GUEST | NEEDS_MULTICAST)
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
	EXPECT(IWVDatagramEndpoint_JoinMulticast(sender.endpoint, &server.address.any, NULL),
	       WV_INVALID_ADDRESS);

	WV_DATAGRAM_PARAM found = query(sender.endpoint, &group).Param;
	WV_GID *gid = &found.AddressVector.Route.DGid;
	const NET16 lid = found.AddressVector.DLid;

	ck_assert(found.Qpn == htonl(0xffffff) && found.Qkey == htonl(WV_CM_UDP_QKEY));
	aim(found.AddressVector);
	post_receive(1);
	post_receive(2);
	OK(send_to(found.Qpn, found.Qkey, 10));
	WV_NO_RESULT(&server);
	OK(IWVDatagramQueuePair_AttachMulticast(receiver.qp, gid, lid, NULL));
	OK(send_to(found.Qpn, found.Qkey, 11));
	expect_datagram(1, 11);

	EXPECT(IWVDatagramQueuePair_DetachMulticast(receiver.qp, gid, lid ^ 1, NULL), WV_NOT_FOUND);
	OK(IWVDatagramQueuePair_DetachMulticast(receiver.qp, gid, lid, NULL));
	OK(send_to(found.Qpn, found.Qkey, 12));
	WV_NO_RESULT(&server);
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

TEST(a_device_without_them_says_so, "", &fixture, .place = ON_SOFTWARE | ON_RNIC)
{
	const union address group = address_of("239.77.0.1");
	union address wildcard = address_of("0.0.0.0");
	WV_ADDRESS_VECTOR path = { .PortNumber = 1 };
	WV_QP_CREATE attr = wv_qp_init_attr(&client);
	IWVConnectQueuePair *unreliable;

	ck_assert_int_eq(client.wv.limits.DeviceType, WvDeviceIwarp);
	ck_assert(!client.wv.limits.MaxAh && !client.wv.limits.MaxMulticast);
	ck_assert(!(client.wv.limits.CapabilityFlags & WV_DEVICE_PATH_MIGRATION));
	EXPECT(wv_move(&client, WvQpStateRtr), WV_NOT_SUPPORTED);
	attr.QpType = WvQpTypeUc;
	EXPECT(IWVProtectionDomain_CreateConnectQueuePair(client.wv.pd, &attr, &unreliable),
	       WV_NOT_SUPPORTED);
	attr.QpType = WvQpTypeUd;
	EXPECT(IWVProtectionDomain_CreateDatagramQueuePair(client.wv.pd, &attr, &sender.qp),
	       WV_NOT_SUPPORTED);
	EXPECT(IWVProtectionDomain_CreateAddressHandle(client.wv.pd, &path, &sender.path,
						       &sender.path_key),
	       WV_NOT_SUPPORTED);

	sender.endpoint = make_endpoint(&client, NULL);
	EXPECT(IWVDatagramEndpoint_BindAddress(sender.endpoint, &client.address.any),
	       WV_NOT_SUPPORTED);
	EXPECT(IWVDatagramEndpoint_BindAddress(sender.endpoint, &wildcard.any), WV_NOT_SUPPORTED);
	EXPECT(IWVDatagramEndpoint_Lookup(sender.endpoint, &server.address.any, NULL, 0, NULL),
	       WV_NOT_SUPPORTED);
	EXPECT(IWVDatagramEndpoint_JoinMulticast(sender.endpoint, &group.any, NULL),
	       WV_NOT_SUPPORTED);
	EXPECT(IWVDatagramEndpoint_LeaveMulticast(sender.endpoint, &group.any, NULL), WV_NOT_FOUND);
	fixture_reach(CONNECTED);
	fixture_exchange();
}
