/* WinVerbs: the provider, devices and their ports, and what all objects share. */
#include "support/wv_node.h"

#include <pthread.h>
#include <unistd.h>

TEST(each_provider_is_new_and_needs_no_startup, "WV-1 OV-11", NULL)
{
	IWVProvider *providers[2];
	void *out = &out;

	EXPECT(WvGetObject(&IID_IWVDevice, &out), E_NOINTERFACE);
	ck_assert_ptr_null(out);
	EXPECT(WvGetObject(&IID_IWVProvider, NULL), E_POINTER);
	for (int i = 0; i < 2; i++)
		OK(WvGetObject(&IID_IWVProvider, (void **)&providers[i]));
	ck_assert_ptr_ne(IWVProvider_GetFileHandle(providers[0]),
			 IWVProvider_GetFileHandle(providers[1]));
	for (int i = 0; i < 2; i++)
		ck_assert_uint_eq(IWVProvider_Release(providers[i]), 0);
	EXPECT(DllCanUnloadNow(), S_OK);

	setenv("ND_LOG", "off", true);
	setenv("ND_TRANSPORT", "pigeon", true);
	EXPECT(WvGetObject(&IID_IWVProvider, &out), WV_INVALID_PARAMETER);
}

TEST(the_device_list_counts_bytes_and_copies_what_fits, "WV-2 WV-3", &wv_fixture)
{
	IWVProvider *provider = client.wv.provider;
	WV_DEVICE_ATTRIBUTES attributes;
	NET64 guids[16] = { 0 };
	SIZE_T needed = 0;
	SIZE_T size = sizeof(NET64) - 1;
	int matches = 0;

	OK(IWVProvider_QueryDeviceList(provider, NULL, &needed));
	OK(IWVProvider_QueryDeviceList(provider, guids, &size));
	ck_assert(size == needed && !guids[0]);
	size = sizeof(guids);
	OK(IWVProvider_QueryDeviceList(provider, guids, &size));
	ck_assert(size == needed && !guids[size / sizeof(NET64)]);
	for (SIZE_T i = 0; i < size / sizeof(NET64); i++) {
		OK(IWVProvider_QueryDevice(provider, guids[i], &attributes));
		ck_assert_uint_eq(attributes.NodeGuid, guids[i]);
		matches += guids[i] == client.wv.place.DeviceGuid;
	}
	ck_assert_int_eq(matches, 1);

	/* ND has the same number, in host order. */
	node_close(&server);
	node_open(&server, client.address);
	ck_assert_uint_eq(be64toh(client.wv.place.DeviceGuid), server.info.AdapterId);
}

TEST(unknown_devices_and_addresses_are_refused, "WV-3", &wv_fixture)
{
	const union address stranger = address_of("198.51.100.7");
	WV_DEVICE_ATTRIBUTES attributes;
	WV_DEVICE_ADDRESS place;
	IWVDevice *device;

	EXPECT(IWVProvider_OpenDevice(client.wv.provider, 1, &device), STATUS_NO_SUCH_DEVICE);
	ck_assert_ptr_null(device);
	EXPECT(IWVProvider_QueryDevice(client.wv.provider, 1, &attributes), STATUS_NO_SUCH_DEVICE);
	EXPECT(IWVProvider_TranslateAddress(client.wv.provider, &stranger.any, &place),
	       WV_INVALID_ADDRESS);
	EXPECT(IWVProvider_TranslateAddress(client.wv.provider, NULL, &place), WV_INVALID_ADDRESS);
	ck_assert_uint_eq(client.wv.place.PortNumber, 1);
}

TEST(ports_count_from_one_and_their_tables_can_be_searched, "WV-4 WV-5", &wv_fixture)
{
	IWVDevice *device = client.wv.device;
	WV_PORT_ATTRIBUTES port;
	WV_GID gid;
	DWORD index = 99;
	UINT16 pkey_index = 99;
	NET16 pkey;

	EXPECT(IWVDevice_QueryPort(device, 0, &port), STATUS_INVALID_PORT_HANDLE);
	EXPECT(IWVDevice_QueryGid(device, (UINT8)(client.wv.limits.PhysPortCount + 1), 0, &gid),
	       STATUS_INVALID_PORT_HANDLE);
	OK(IWVDevice_QueryPort(device, 1, &port));
	ck_assert_int_eq(port.State, WvPortActive);
	ck_assert(port.ActiveMtu >= 256 && port.ActiveMtu <= port.MaxMtu && port.MaxMtu <= 4096);
	ck_assert_int_eq(port.Transport == WvPortTransportIwarp,
			 client.wv.limits.DeviceType == WvDeviceIwarp);

	EXPECT(IWVDevice_QueryGid(device, 1, port.GidTableLength, &gid), WV_INVALID_PARAMETER_2);
	OK(IWVDevice_QueryGid(device, 1, 0, &gid));
	OK(IWVDevice_FindGid(device, 1, &gid, &index));
	ck_assert_uint_eq(index, 0);
	gid.Raw[3] ^= 1;
	EXPECT(IWVDevice_FindGid(device, 1, &gid, &index), WV_INVALID_ADDRESS);

	EXPECT(IWVDevice_QueryPkey(device, 1, port.PkeyTableLength, &pkey), WV_INVALID_PARAMETER_2);
	EXPECT(IWVDevice_FindPkey(device, 1, htons(0x1234), &pkey_index), WV_INVALID_ADDRESS);
	ck_assert_uint_ge(client.wv.limits.MaxPkeys, port.PkeyTableLength);
	OK(IWVDevice_FindPkey(device, 1, client.wv.place.Pkey, &pkey_index));
	OK(IWVDevice_QueryPkey(device, 1, pkey_index, &pkey));
	ck_assert_uint_eq(pkey, client.wv.place.Pkey);
}

/* WinOFED's librdmacm takes these steps for each QP. */
static void expect_in_tables(const struct node *node)
{
	const WV_DEVICE_ADDRESS place = wv_query(node->wv.endpoint).Device;
	WV_QP_ATTRIBUTES qp = wv_query_qp(node);
	WV_GID gid;
	UINT16 pkey_index;
	DWORD gid_index;

	ck_assert_uint_eq(place.Pkey, node->wv.place.Pkey);
	OK(IWVDevice_FindPkey(node->wv.device, place.PortNumber, place.Pkey, &pkey_index));
	ck_assert_uint_eq(pkey_index, qp.PkeyIndex);
	OK(IWVDevice_QueryGid(node->wv.device, place.PortNumber, 0, &gid));
	OK(IWVDevice_FindGid(node->wv.device, place.PortNumber, &gid, &gid_index));
	if (qp.AddressVector.Route.Valid)
		OK(IWVDevice_FindGid(node->wv.device, place.PortNumber,
				     &qp.AddressVector.Route.SGid, &gid_index));
}

TEST(the_pkey_and_gid_of_a_connection_are_in_its_ports_tables, "WV-3 WV-5 WV-21", &wv_fixture)
{
	fixture_reach(CONNECTED);
	expect_in_tables(&client);
	expect_in_tables(&server);
}

TEST(a_quiet_port_leaves_notify_pending, "WV-6 WV-7 OV-15 OV-18 OV-20 OV-21 OV-24", &wv_fixture)
{
	OVERLAPPED ov = { 0 };
	DWORD events;
	DWORD bytes = 99;

	EXPECT(IWVDevice_Notify(client.wv.device, 0, &ov, &events), STATUS_INVALID_PORT_HANDLE);
	WV_PENDS(IWVDevice_Notify(client.wv.device, 1, &ov, &events));
	ck_assert(FAILED(WV_IO_PENDING));
	/* A QP's failure is no event of the device. */
	OK(wv_move(&client, WvQpStateError));
	STAYS_PENDING(&ov);
	EXPECT(IWVDevice_GetOverlappedResult(client.wv.device, &ov, &bytes, FALSE), WV_PENDING);
	OK(IWVDevice_CancelOverlappedRequests(client.wv.device));
	EXPECT(IWVDevice_GetOverlappedResult(client.wv.device, &ov, &bytes, TRUE), WV_CANCELLED);
	ck_assert_uint_eq(bytes, 0);

	/* Its children keep it, but not its requests. */
	WV_PENDS(IWVDevice_Notify(client.wv.device, 1, &ov, &events));
	RELEASE(client.wv.device);
	EXPECT(status_of(&ov), WV_CANCELLED);
}

static void delete_device(void)
{
	execlp("rdma", "rdma", "link", "delete", "eventful0", NULL);
	_exit(EXIT_FAILURE);
}

/* The test before could not delete its own: librdmacm keeps it open until the process exits. */
static void open_eventful_device(void)
{
	shell("rdma link delete eventful0 2>/dev/null; ip link delete eventful 2>/dev/null; "
	      "ip link add eventful type dummy && ip link set eventful addrgenmode none up && "
	      "ip address add 10.80.0.1/24 dev eventful && "
	      "rdma link add eventful0 type $GUEST_DRIVER netdev eventful");
	library_start();
	node_open_as(&wv_ops, &client, address_of("10.80.0.1"));
}

static const struct fixture fixture = { open_eventful_device, fixture_close };

TEST(on_iwarp_only_the_state_of_a_port_has_events, "WV-6", &fixture, .place = ON_RNIC | NEEDS_GUEST)
{
	DWORD events = 0;

	WV_PENDS(IWVDevice_Notify(client.wv.device, 1, &client.ov, &events));
	shell("ip address add 10.80.0.2/24 dev eventful");
	STAYS_PENDING(&client.ov);
	shell("ip link set eventful down");
	AWAIT(&client.ov, WV_SUCCESS);
	ck_assert_uint_eq(events, WV_EVENT_STATE);
}

TEST(port_events_reach_all_waiters_or_are_kept, "WV-5 WV-6 WV-7", &fixture,
     .place = ON_ROCE | NEEDS_GUEST)
{
	struct node added = { .address = address_of("10.80.0.2") };
	WV_GID gid = wv_gid(&added);
	OVERLAPPED ovs[2] = { 0 };
	WV_PORT_ATTRIBUTES port;
	DWORD events[2] = { 0 };
	DWORD index;

	EXPECT(IWVDevice_FindGid(client.wv.device, 1, &gid, &index), WV_INVALID_ADDRESS);
	for (int i = 0; i < 2; i++)
		WV_PENDS(IWVDevice_Notify(client.wv.device, 1, &ovs[i], &events[i]));
	shell("ip address add 10.80.0.2/24 dev eventful");
	for (int i = 0; i < 2; i++) {
		AWAIT(&ovs[i], WV_SUCCESS);
		ck_assert_uint_eq(events[i], WV_EVENT_ADDRESS);
	}
	OK(IWVDevice_FindGid(client.wv.device, 1, &gid, &index));

	/* Another user of the device tells when both events have come. */
	node_open_as(&wv_ops, &server, client.address);
	shell("ip address delete 10.80.0.2/24 dev eventful && ip link set eventful down");
	for (DWORD seen = 0; seen != (WV_EVENT_STATE | WV_EVENT_ADDRESS); seen |= events[1])
		OK(IWVDevice_Notify(server.wv.device, 1, NULL, &events[1]));
	OK(IWVDevice_Notify(client.wv.device, 1, &ovs[0], &events[0]));
	ck_assert_uint_eq(events[0], WV_EVENT_STATE | WV_EVENT_ADDRESS);
	OK(IWVDevice_QueryPort(client.wv.device, 1, &port));
	ck_assert_int_eq(port.State, WvPortDown);
}

TEST(removal_ends_requests_and_a_wildcard_listener, "CM-31 CM-32 OB-10 WV-6", &fixture,
     .place = IN_GUEST)
{
	union address wildcard = address_of("0.0.0.0");
	IWVConnectEndpoint *queued = wv_make_endpoint(&client);
	OVERLAPPED ovs[2] = { 0 };
	IWVProtectionDomain *pd;
	DWORD events;

	OK(IWVConnectEndpoint_BindAddress(client.wv.endpoint, &wildcard.any));
	OK(IWVConnectEndpoint_Listen(client.wv.endpoint, 0));
	WV_PENDS(IWVConnectEndpoint_GetRequest(client.wv.endpoint, queued, &ovs[0]));
	WV_PENDS(IWVCompletionQueue_Notify(client.wv.cq, WvCqError, &ovs[1]));

	const pid_t deleter = spawn(delete_device);
	for (int i = 0; i < COUNT_OF(ovs); i++)
		AWAIT(&ovs[i], WV_DEVICE_REMOVED);
	EXPECT(IWVDevice_Notify(client.wv.device, 1, NULL, &events), WV_DEVICE_REMOVED);
	EXPECT(IWVDevice_AllocateProtectionDomain(client.wv.device, &pd), WV_DEVICE_REMOVED);
	EXPECT(wv_move(&client, WvQpStateReset), WV_DEVICE_REMOVED);
	wv_query(client.wv.endpoint);
	OK(IWVProtectionDomain_DeregisterMemory(client.wv.pd, client.wv.keys.Lkey, NULL));
	RELEASE(queued);
	node_close(&client);
	expect_clean_exit(deleter);
}

TEST(a_device_with_no_address_can_be_opened, "WV-2 WV-3", &fixture, .place = IN_GUEST)
{
	const NET64 guid = client.wv.place.DeviceGuid;

	node_close(&client);
	shell("ip address flush dev eventful");
	OK(WvGetObject(&IID_IWVProvider, (void **)&client.wv.provider));
	OK(IWVProvider_OpenDevice(client.wv.provider, guid, &client.wv.device));
	client.wv.cq = wv_make_cq(&client, 1);
}

TEST(each_object_has_its_own_interface_and_its_bases, "OB-1 OB-2", &wv_fixture,
     .place = ANYWHERE | NEEDS_SRQ)
{
	IWVSharedReceiveQueue *srq;
	IWVMemoryWindow *window;
	IWVDatagramEndpoint *datagrams;

	OK(IWVProtectionDomain_CreateSharedReceiveQueue(client.wv.pd, 1, 1, 0, &srq));
	OK(IWVProtectionDomain_AllocateMemoryWindow(client.wv.pd, &window));
	OK(IWVProvider_CreateDatagramEndpoint(client.wv.provider, &datagrams));

	const IID *const plain = &IID_IUnknown;
	const IID *const overlapped = &IID_IWVOverlapped;
	const struct {
		void *object;
		const IID *iid;
		const IID *base;
	} objects[] = {
		{ client.wv.provider, &IID_IWVProvider, plain },
		{ window, &IID_IWVMemoryWindow, plain },
		{ client.wv.device, &IID_IWVDevice, overlapped },
		{ client.wv.pd, &IID_IWVProtectionDomain, overlapped },
		{ client.wv.cq, &IID_IWVCompletionQueue, overlapped },
		{ srq, &IID_IWVSharedReceiveQueue, overlapped },
		{ client.wv.qp, &IID_IWVConnectQueuePair, &IID_IWVQueuePair },
		{ client.wv.endpoint, &IID_IWVConnectEndpoint, &IID_IWVEndpoint },
		{ datagrams, &IID_IWVDatagramEndpoint, &IID_IWVEndpoint },
	};

	for (int i = 0; i < COUNT_OF(objects); i++) {
		expect_interface(objects[i].object, objects[i].iid, true);
		expect_interface(objects[i].object, objects[i].base, true);
		expect_interface(objects[i].object, overlapped, objects[i].base != plain);
		expect_interface(objects[i].object, &IID_IWVDatagramQueuePair, false);
	}
	RELEASE(srq);
	RELEASE(window);
	RELEASE(datagrams);
}

TEST(a_qp_hands_out_parents_that_the_application_let_go, "OB-1 OB-4 WV-17", &wv_fixture)
{
	IWVProtectionDomain *pd = client.wv.pd;
	IWVCompletionQueue *cq = client.wv.cq;

	ck_assert_uint_eq(IWVProtectionDomain_Release(pd), 0);
	ck_assert_uint_eq(IWVCompletionQueue_Release(cq), 0);

	const WV_QP_ATTRIBUTES attributes = wv_query_qp(&client);
	ck_assert(attributes.pPd == pd && attributes.pSendCq == cq && attributes.pReceiveCq == cq);
	ck_assert_ptr_null(attributes.pSharedReceiveQueue);
	ck_assert_uint_eq(IWVProtectionDomain_AddRef(pd), 1);
	ck_assert_uint_eq(IWVCompletionQueue_AddRef(cq), 1);
	fixture_reach(CONNECTED);
	fixture_exchange();
}

static void *notify_and_block(void *status)
{
	*(_Atomic HRESULT *)status = IWVCompletionQueue_Notify(client.wv.cq, WvCqError, NULL);
	return NULL;
}

TEST(calls_notify_even_at_once_and_with_no_overlapped_block, "OV-8 OV-11 OV-14 OV-16 OV-17",
     &wv_fixture)
{
	HANDLE port =
		CreateIoCompletionPort(IWVProvider_GetFileHandle(client.wv.provider), NULL, 0, 0);
	_Atomic HRESULT blocked = WV_PENDING;
	OVERLAPPED ov = { .Internal = 77 };
	WV_MEMORY_KEYS keys;
	pthread_t thread;

	EXPECT(IWVProtectionDomain_DeregisterMemory(client.wv.pd, ~client.wv.keys.Lkey, &ov),
	       WV_NOT_FOUND);
	EXPECT(IWVConnectEndpoint_Accept(client.wv.endpoint, client.wv.qp, &client.wv.param, &ov),
	       WV_NOT_SUPPORTED);
	ck_assert(ov.Internal == 77 && !next_packet(port, 0));
	OK(IWVProtectionDomain_RegisterMemory(client.wv.pd, &keys, 8, 0, &ov, &keys));
	ck_assert(status_of(&ov) == WV_SUCCESS && next_packet(port, 0) == &ov);

	OK(IWVProtectionDomain_DeregisterMemory(client.wv.pd, keys.Lkey, NULL));
	ck_assert(!pthread_create(&thread, NULL, notify_and_block, &blocked));
	sleep_ms(QUIET_MS);
	EXPECT(blocked, WV_PENDING);
	EVENTUALLY(!IWVCompletionQueue_CancelOverlappedRequests(client.wv.cq) &&
		   blocked == WV_CANCELLED)
		;
	pthread_join(thread, NULL);
	ck_assert_ptr_null(next_packet(port, 0));
	CloseHandle(port);
}

TEST(null_arguments_get_a_status, "OV-17", &wv_fixture)
{
	const struct node *node = &client;
	IWVCompletionQueue *cq;
	IWVConnectQueuePair *qp;
	IWVAddressHandle *path;
	const HRESULT statuses[] = {
		IWVProvider_QueryDeviceList(node->wv.provider, NULL, NULL),
		IWVProvider_QueryDevice(node->wv.provider, node->wv.place.DeviceGuid, NULL),
		IWVProvider_TranslateAddress(node->wv.provider, &node->address.any, NULL),
		IWVDevice_Query(node->wv.device, NULL),
		IWVDevice_QueryPort(node->wv.device, 1, NULL),
		IWVDevice_QueryGid(node->wv.device, 1, 0, NULL),
		IWVDevice_FindGid(node->wv.device, 1, NULL, NULL),
		IWVDevice_QueryPkey(node->wv.device, 1, 0, NULL),
		IWVDevice_FindPkey(node->wv.device, 1, 0, NULL),
		IWVDevice_Notify(node->wv.device, 1, NULL, NULL),
		IWVDevice_CreateCompletionQueue(node->wv.device, NULL, &cq),
		IWVProtectionDomain_CreateConnectQueuePair(node->wv.pd, NULL, &qp),
		IWVProtectionDomain_RegisterMemory(node->wv.pd, node->buffer, 8, 0, NULL, NULL),
		IWVProtectionDomain_CreateAddressHandle(node->wv.pd, NULL, &path, NULL),
		IWVCompletionQueue_Resize(node->wv.cq, NULL),
		IWVCompletionQueue_Peek(node->wv.cq, NULL),
		IWVConnectQueuePair_Query(node->wv.qp, NULL),
		IWVConnectQueuePair_Modify(node->wv.qp, NULL, 0, NULL),
		IWVConnectQueuePair_PostReceive(node->wv.qp, 0, NULL, 1),
		IWVConnectQueuePair_PostSend(node->wv.qp, NULL, NULL),
		IWVConnectEndpoint_Connect(node->wv.endpoint, node->wv.qp, &node->address.any, NULL,
					   NULL),
		IWVConnectEndpoint_GetRequest(node->wv.endpoint, NULL, NULL),
		IWVConnectEndpoint_Query(node->wv.endpoint, NULL),
	};

	for (int i = 0; i < COUNT_OF(statuses); i++)
		ck_assert_msg(statuses[i] == WV_INVALID_PARAMETER, "call %d gave 0x%08X", i,
			      (unsigned int)statuses[i]);
	EXPECT(IWVDevice_AllocateProtectionDomain(node->wv.device, NULL), E_POINTER);
	ck_assert_uint_eq(IWVCompletionQueue_Poll(node->wv.cq, NULL, 1), 0);
	fixture_reach(CONNECTED);
	fixture_exchange();
}
