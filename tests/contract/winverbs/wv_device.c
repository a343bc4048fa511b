/* WinVerbs: the provider, devices and their ports, and what all objects share. */
#include "support/wv_node.h"

#include <pthread.h>
#include <unistd.h>

BARE_TEST(each_provider_is_new_and_needs_no_startup, "WV-1 OV-11")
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

WV_TEST(the_device_list_counts_bytes_and_copies_what_fits, "WV-2 WV-3")
{
	IWVProvider *provider = wv_client.provider;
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
		matches += guids[i] == wv_client.place.DeviceGuid;
	}
	ck_assert_int_eq(matches, 1);

	/* ND has the same number, in host order. */
	node_open(&client, wv_client.address);
	ck_assert_uint_eq(be64toh(wv_client.place.DeviceGuid), client.info.AdapterId);
}

WV_TEST(unknown_devices_and_addresses_are_refused, "WV-3")
{
	const union address stranger = address_of("198.51.100.7");
	WV_DEVICE_ATTRIBUTES attributes;
	WV_DEVICE_ADDRESS place;
	IWVDevice *device;

	EXPECT(IWVProvider_OpenDevice(wv_client.provider, 1, &device), STATUS_NO_SUCH_DEVICE);
	ck_assert_ptr_null(device);
	EXPECT(IWVProvider_QueryDevice(wv_client.provider, 1, &attributes), STATUS_NO_SUCH_DEVICE);
	EXPECT(IWVProvider_TranslateAddress(wv_client.provider, &stranger.any, &place),
	       WV_INVALID_ADDRESS);
	EXPECT(IWVProvider_TranslateAddress(wv_client.provider, NULL, &place), WV_INVALID_ADDRESS);
	ck_assert_uint_eq(wv_client.place.PortNumber, 1);
}

WV_TEST(ports_count_from_one_and_their_tables_can_be_searched, "WV-4 WV-5")
{
	IWVDevice *device = wv_client.device;
	WV_PORT_ATTRIBUTES port;
	WV_GID gid;
	DWORD index = 99;
	UINT16 pkey_index = 99;
	NET16 pkey;

	EXPECT(IWVDevice_QueryPort(device, 0, &port), STATUS_INVALID_PORT_HANDLE);
	EXPECT(IWVDevice_QueryGid(device, (UINT8)(wv_client.limits.PhysPortCount + 1), 0, &gid),
	       STATUS_INVALID_PORT_HANDLE);
	OK(IWVDevice_QueryPort(device, 1, &port));
	ck_assert_int_eq(port.State, WvPortActive);
	ck_assert(port.ActiveMtu >= 256 && port.ActiveMtu <= port.MaxMtu && port.MaxMtu <= 4096);
	ck_assert_int_eq(port.Transport == WvPortTransportIwarp,
			 wv_client.limits.DeviceType == WvDeviceIwarp);

	EXPECT(IWVDevice_QueryGid(device, 1, port.GidTableLength, &gid), WV_INVALID_PARAMETER_2);
	OK(IWVDevice_QueryGid(device, 1, 0, &gid));
	OK(IWVDevice_FindGid(device, 1, &gid, &index));
	ck_assert_uint_eq(index, 0);
	gid.Raw[3] ^= 1;
	EXPECT(IWVDevice_FindGid(device, 1, &gid, &index), WV_INVALID_ADDRESS);

	EXPECT(IWVDevice_QueryPkey(device, 1, port.PkeyTableLength, &pkey), WV_INVALID_PARAMETER_2);
	EXPECT(IWVDevice_FindPkey(device, 1, htons(0x1234), &pkey_index), WV_INVALID_ADDRESS);
	ck_assert_uint_ge(wv_client.limits.MaxPkeys, port.PkeyTableLength);
	OK(IWVDevice_FindPkey(device, 1, wv_client.place.Pkey, &pkey_index));
	OK(IWVDevice_QueryPkey(device, 1, pkey_index, &pkey));
	ck_assert_uint_eq(pkey, wv_client.place.Pkey);
}

/* WinOFED's librdmacm takes these steps for each QP. */
static void expect_in_tables(const struct wv_node *node)
{
	const WV_DEVICE_ADDRESS place = wv_query(node->endpoint).Device;
	WV_QP_ATTRIBUTES qp = wv_query_qp(node);
	WV_GID gid;
	UINT16 pkey_index;
	DWORD gid_index;

	ck_assert_uint_eq(place.Pkey, node->place.Pkey);
	OK(IWVDevice_FindPkey(node->device, place.PortNumber, place.Pkey, &pkey_index));
	ck_assert_uint_eq(pkey_index, qp.PkeyIndex);
	OK(IWVDevice_QueryGid(node->device, place.PortNumber, 0, &gid));
	OK(IWVDevice_FindGid(node->device, place.PortNumber, &gid, &gid_index));
	if (qp.AddressVector.Route.Valid)
		OK(IWVDevice_FindGid(node->device, place.PortNumber, &qp.AddressVector.Route.SGid,
				     &gid_index));
}

WV_TEST(the_pkey_and_gid_of_a_connection_are_in_its_ports_tables, "WV-3 WV-5 WV-21")
{
	wv_reach(CONNECTED);
	expect_in_tables(&wv_client);
	expect_in_tables(&wv_server);
}

WV_TEST(a_quiet_port_leaves_notify_pending, "WV-6 WV-7 OV-15 OV-18 OV-20 OV-21 OV-24")
{
	OVERLAPPED ov = { 0 };
	DWORD events;
	DWORD bytes = 99;

	EXPECT(IWVDevice_Notify(wv_client.device, 0, &ov, &events), STATUS_INVALID_PORT_HANDLE);
	WV_PENDS(IWVDevice_Notify(wv_client.device, 1, &ov, &events));
	ck_assert(FAILED(WV_IO_PENDING));
	/* A QP's failure is no event of the device. */
	OK(wv_move(&wv_client, WvQpStateError));
	STAYS_PENDING(&ov);
	EXPECT(IWVDevice_GetOverlappedResult(wv_client.device, &ov, &bytes, FALSE), WV_PENDING);
	OK(IWVDevice_CancelOverlappedRequests(wv_client.device));
	EXPECT(IWVDevice_GetOverlappedResult(wv_client.device, &ov, &bytes, TRUE), WV_CANCELLED);
	ck_assert_uint_eq(bytes, 0);

	/* Its children keep it, but not its requests. */
	WV_PENDS(IWVDevice_Notify(wv_client.device, 1, &ov, &events));
	RELEASE(wv_client.device);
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
	wv_node_open(&wv_client, address_of("10.80.0.1"));
}

#define EVENT_TEST(name, rules) \
	TEST_WITH(name, rules, IN_GUEST, 1, open_eventful_device, wv_fixture_close)

TEST_WITH(on_iwarp_only_the_state_of_a_port_has_events, "WV-6", ON_RNIC | NEEDS_GUEST, 1,
	  open_eventful_device, wv_fixture_close)
{
	DWORD events = 0;

	WV_PENDS(IWVDevice_Notify(wv_client.device, 1, &wv_client.ov, &events));
	shell("ip address add 10.80.0.2/24 dev eventful");
	STAYS_PENDING(&wv_client.ov);
	shell("ip link set eventful down");
	AWAIT(&wv_client.ov, WV_SUCCESS);
	ck_assert_uint_eq(events, WV_EVENT_STATE);
}

TEST_WITH(port_events_reach_all_waiters_or_are_kept, "WV-5 WV-6 WV-7", ON_ROCE | NEEDS_GUEST, 1,
	  open_eventful_device, wv_fixture_close)
{
	struct wv_node added = { .address = address_of("10.80.0.2") };
	WV_GID gid = wv_gid(&added);
	OVERLAPPED ovs[2] = { 0 };
	WV_PORT_ATTRIBUTES port;
	DWORD events[2] = { 0 };
	DWORD index;

	EXPECT(IWVDevice_FindGid(wv_client.device, 1, &gid, &index), WV_INVALID_ADDRESS);
	for (int i = 0; i < 2; i++)
		WV_PENDS(IWVDevice_Notify(wv_client.device, 1, &ovs[i], &events[i]));
	shell("ip address add 10.80.0.2/24 dev eventful");
	for (int i = 0; i < 2; i++) {
		AWAIT(&ovs[i], WV_SUCCESS);
		ck_assert_uint_eq(events[i], WV_EVENT_ADDRESS);
	}
	OK(IWVDevice_FindGid(wv_client.device, 1, &gid, &index));

	/* Another user of the device tells when both events have come. */
	wv_node_open(&wv_server, wv_client.address);
	shell("ip address delete 10.80.0.2/24 dev eventful && ip link set eventful down");
	for (DWORD seen = 0; seen != (WV_EVENT_STATE | WV_EVENT_ADDRESS); seen |= events[1])
		OK(IWVDevice_Notify(wv_server.device, 1, NULL, &events[1]));
	OK(IWVDevice_Notify(wv_client.device, 1, &ovs[0], &events[0]));
	ck_assert_uint_eq(events[0], WV_EVENT_STATE | WV_EVENT_ADDRESS);
	OK(IWVDevice_QueryPort(wv_client.device, 1, &port));
	ck_assert_int_eq(port.State, WvPortDown);
}

EVENT_TEST(removal_ends_requests_and_a_wildcard_listener, "CM-31 CM-32 OB-10 WV-6")
{
	union address wildcard = address_of("0.0.0.0");
	IWVConnectEndpoint *queued = wv_make_endpoint(&wv_client);
	OVERLAPPED ovs[2] = { 0 };
	IWVProtectionDomain *pd;
	DWORD events;

	OK(IWVConnectEndpoint_BindAddress(wv_client.endpoint, &wildcard.any));
	OK(IWVConnectEndpoint_Listen(wv_client.endpoint, 0));
	WV_PENDS(IWVConnectEndpoint_GetRequest(wv_client.endpoint, queued, &ovs[0]));
	WV_PENDS(IWVCompletionQueue_Notify(wv_client.cq, WvCqError, &ovs[1]));

	const pid_t deleter = spawn(delete_device);
	for (int i = 0; i < COUNT_OF(ovs); i++)
		AWAIT(&ovs[i], WV_DEVICE_REMOVED);
	EXPECT(IWVDevice_Notify(wv_client.device, 1, NULL, &events), WV_DEVICE_REMOVED);
	EXPECT(IWVDevice_AllocateProtectionDomain(wv_client.device, &pd), WV_DEVICE_REMOVED);
	EXPECT(wv_move(&wv_client, WvQpStateReset), WV_DEVICE_REMOVED);
	wv_query(wv_client.endpoint);
	OK(IWVProtectionDomain_DeregisterMemory(wv_client.pd, wv_client.keys.Lkey, NULL));
	RELEASE(queued);
	wv_node_close(&wv_client);
	expect_clean_exit(deleter);
}

EVENT_TEST(a_device_with_no_address_can_be_opened, "WV-2 WV-3")
{
	const NET64 guid = wv_client.place.DeviceGuid;

	wv_node_close(&wv_client);
	shell("ip address flush dev eventful");
	OK(WvGetObject(&IID_IWVProvider, (void **)&wv_client.provider));
	OK(IWVProvider_OpenDevice(wv_client.provider, guid, &wv_client.device));
	wv_client.cq = wv_make_cq(&wv_client, 1);
}

WV_TEST_AT(each_object_has_its_own_interface_and_its_bases, "OB-1 OB-2", ANYWHERE | NEEDS_SRQ, 1)
{
	IWVSharedReceiveQueue *srq;
	IWVMemoryWindow *window;
	IWVDatagramEndpoint *datagrams;

	OK(IWVProtectionDomain_CreateSharedReceiveQueue(wv_client.pd, 1, 1, 0, &srq));
	OK(IWVProtectionDomain_AllocateMemoryWindow(wv_client.pd, &window));
	OK(IWVProvider_CreateDatagramEndpoint(wv_client.provider, &datagrams));

	const IID *const plain = &IID_IUnknown;
	const IID *const overlapped = &IID_IWVOverlapped;
	const struct {
		void *object;
		const IID *iid;
		const IID *base;
	} objects[] = {
		{ wv_client.provider, &IID_IWVProvider, plain },
		{ window, &IID_IWVMemoryWindow, plain },
		{ wv_client.device, &IID_IWVDevice, overlapped },
		{ wv_client.pd, &IID_IWVProtectionDomain, overlapped },
		{ wv_client.cq, &IID_IWVCompletionQueue, overlapped },
		{ srq, &IID_IWVSharedReceiveQueue, overlapped },
		{ wv_client.qp, &IID_IWVConnectQueuePair, &IID_IWVQueuePair },
		{ wv_client.endpoint, &IID_IWVConnectEndpoint, &IID_IWVEndpoint },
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

WV_TEST(a_qp_hands_out_parents_that_the_application_let_go, "OB-1 OB-4 WV-17")
{
	IWVProtectionDomain *pd = wv_client.pd;
	IWVCompletionQueue *cq = wv_client.cq;

	ck_assert_uint_eq(IWVProtectionDomain_Release(pd), 0);
	ck_assert_uint_eq(IWVCompletionQueue_Release(cq), 0);

	const WV_QP_ATTRIBUTES attributes = wv_query_qp(&wv_client);
	ck_assert(attributes.pPd == pd && attributes.pSendCq == cq && attributes.pReceiveCq == cq);
	ck_assert_ptr_null(attributes.pSharedReceiveQueue);
	ck_assert_uint_eq(IWVProtectionDomain_AddRef(pd), 1);
	ck_assert_uint_eq(IWVCompletionQueue_AddRef(cq), 1);
	wv_reach(CONNECTED);
	wv_exchange();
}

static void *notify_and_block(void *status)
{
	*(_Atomic HRESULT *)status = IWVCompletionQueue_Notify(wv_client.cq, WvCqError, NULL);
	return NULL;
}

WV_TEST(calls_notify_even_at_once_and_with_no_overlapped_block, "OV-8 OV-11 OV-14 OV-16 OV-17")
{
	HANDLE port =
		CreateIoCompletionPort(IWVProvider_GetFileHandle(wv_client.provider), NULL, 0, 0);
	_Atomic HRESULT blocked = WV_PENDING;
	OVERLAPPED ov = { .Internal = 77 };
	WV_MEMORY_KEYS keys;
	pthread_t thread;

	EXPECT(IWVProtectionDomain_DeregisterMemory(wv_client.pd, ~wv_client.keys.Lkey, &ov),
	       WV_NOT_FOUND);
	EXPECT(IWVConnectEndpoint_Accept(wv_client.endpoint, wv_client.qp, &wv_client.param, &ov),
	       WV_NOT_SUPPORTED);
	ck_assert(ov.Internal == 77 && !next_packet(port, 0));
	OK(IWVProtectionDomain_RegisterMemory(wv_client.pd, &keys, 8, 0, &ov, &keys));
	ck_assert(status_of(&ov) == WV_SUCCESS && next_packet(port, 0) == &ov);

	OK(IWVProtectionDomain_DeregisterMemory(wv_client.pd, keys.Lkey, NULL));
	ck_assert(!pthread_create(&thread, NULL, notify_and_block, &blocked));
	sleep_ms(QUIET_MS);
	EXPECT(blocked, WV_PENDING);
	EVENTUALLY(!IWVCompletionQueue_CancelOverlappedRequests(wv_client.cq) &&
		   blocked == WV_CANCELLED)
		;
	pthread_join(thread, NULL);
	ck_assert_ptr_null(next_packet(port, 0));
	CloseHandle(port);
}

WV_TEST(null_arguments_get_a_status, "OV-17")
{
	const struct wv_node *node = &wv_client;
	IWVCompletionQueue *cq;
	IWVConnectQueuePair *qp;
	IWVAddressHandle *path;
	const HRESULT statuses[] = {
		IWVProvider_QueryDeviceList(node->provider, NULL, NULL),
		IWVProvider_QueryDevice(node->provider, node->place.DeviceGuid, NULL),
		IWVProvider_TranslateAddress(node->provider, &node->address.any, NULL),
		IWVDevice_Query(node->device, NULL),
		IWVDevice_QueryPort(node->device, 1, NULL),
		IWVDevice_QueryGid(node->device, 1, 0, NULL),
		IWVDevice_FindGid(node->device, 1, NULL, NULL),
		IWVDevice_QueryPkey(node->device, 1, 0, NULL),
		IWVDevice_FindPkey(node->device, 1, 0, NULL),
		IWVDevice_Notify(node->device, 1, NULL, NULL),
		IWVDevice_CreateCompletionQueue(node->device, NULL, &cq),
		IWVProtectionDomain_CreateConnectQueuePair(node->pd, NULL, &qp),
		IWVProtectionDomain_RegisterMemory(node->pd, node->buffer, 8, 0, NULL, NULL),
		IWVProtectionDomain_CreateAddressHandle(node->pd, NULL, &path, NULL),
		IWVCompletionQueue_Resize(node->cq, NULL),
		IWVCompletionQueue_Peek(node->cq, NULL),
		IWVConnectQueuePair_Query(node->qp, NULL),
		IWVConnectQueuePair_Modify(node->qp, NULL, 0, NULL),
		IWVConnectQueuePair_PostReceive(node->qp, 0, NULL, 1),
		IWVConnectQueuePair_PostSend(node->qp, NULL, NULL),
		IWVConnectEndpoint_Connect(node->endpoint, node->qp, &node->address.any, NULL,
					   NULL),
		IWVConnectEndpoint_GetRequest(node->endpoint, NULL, NULL),
		IWVConnectEndpoint_Query(node->endpoint, NULL),
	};

	for (int i = 0; i < COUNT_OF(statuses); i++)
		ck_assert_msg(statuses[i] == WV_INVALID_PARAMETER, "call %d gave 0x%08X", i,
			      (unsigned int)statuses[i]);
	EXPECT(IWVDevice_AllocateProtectionDomain(node->device, NULL), E_POINTER);
	ck_assert_uint_eq(IWVCompletionQueue_Poll(node->cq, NULL, 1), 0);
	wv_reach(CONNECTED);
	wv_exchange();
}
