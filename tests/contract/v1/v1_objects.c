/* ND v1: finding an adapter, its objects, and its overlapped requests. */
#include "support/v1_node.h"

TEST(the_class_factory_leads_to_an_adapter, "OB-11 OB-13 OB-14 OB-16", &v1_fixture)
{
	const union address stranger = address_of("198.51.100.7");
	IClassFactory *factory;
	INDProvider *provider;
	INDAdapter *adapter;
	SIZE_T size = 0;
	SIZE_T expected = 0;

	OK(DllGetClassObject(&IID_IUnknown, &IID_IClassFactory, (void **)&factory));
	EXPECT(IClassFactory_CreateInstance(factory, (IUnknown *)factory, &IID_INDProvider,
					    (void **)&provider),
	       CLASS_E_NOAGGREGATION);
	EXPECT(IClassFactory_CreateInstance(factory, NULL, &IID_INDAdapter, (void **)&provider),
	       E_NOINTERFACE);
	for (int i = 0; i < 2; i++) {
		RELEASE(provider);
		OK(IClassFactory_CreateInstance(factory, NULL, &IID_INDProvider,
						(void **)&provider));
	}
	EXPECT(INDProvider_QueryAddressList(provider, NULL, &size), ND_BUFFER_OVERFLOW);
	NdQueryAddressList(ND_QUERY_EXCLUDE_NDv2_ADDRESSES, NULL, &expected);
	ck_assert_uint_eq(size, expected);

	SOCKET_ADDRESS_LIST *list = malloc(size);
	OK(INDProvider_QueryAddressList(provider, list, &size));
	OK(INDProvider_OpenAdapter(provider, list->Address[0].lpSockaddr,
				   (SIZE_T)list->Address[0].iSockaddrLength, &adapter));
	free(list);
	RELEASE(adapter);
	EXPECT(INDProvider_OpenAdapter(provider, &stranger.any, sizeof(stranger), &adapter),
	       ND_INVALID_ADDRESS);
	EXPECT(INDProvider_OpenAdapter(provider, NULL, 0, &adapter), ND_INVALID_ADDRESS);
	RELEASE(provider);
	RELEASE(factory);
}

TEST(a_locked_server_cannot_be_unloaded, "OB-14", NULL)
{
	IClassFactory *factory;

	for (BOOL lock = TRUE; lock >= FALSE; lock--) {
		OK(DllGetClassObject(&IID_IUnknown, &IID_IClassFactory, (void **)&factory));
		OK(IClassFactory_LockServer(factory, lock));
		if (!lock)
			EXPECT(IClassFactory_LockServer(factory, FALSE), E_UNEXPECTED);
		RELEASE(factory);
		EXPECT(DllCanUnloadNow(), lock ? S_FALSE : S_OK);
	}
}

TEST(query_needs_version_1_and_control_is_refused, "OB-11 OB-17 OB-20 OB-26", &v1_fixture)
{
	ND_ADAPTER_INFO info = { .VendorId = 77 };
	SIZE_T size = sizeof(info) - 1;
	INDAdapter *adapter;

	OK(NdOpenAdapter(&IID_INDAdapter, &client.address.any, sizeof(client.address),
			 (void **)&adapter));
	EXPECT(INDAdapter_Query(adapter, 1, &info, &size), ND_BUFFER_OVERFLOW);
	ck_assert(size == sizeof(info) && info.VendorId == 77);
	EXPECT(INDAdapter_Query(adapter, 2, &info, &size), ND_NOT_SUPPORTED);
	OK(INDAdapter_Query(adapter, 1, &info, NULL));
	ck_assert(info.MaxCallerData == 56 && info.MaxCalleeData == 148);
	ck_assert_uint_eq(info.MaxInlineData, client.v1.inline_size);
	EXPECT(INDAdapter_Control(adapter, 1, NULL, 0, NULL, 0, &size, &client.ov),
	       ND_NOT_SUPPORTED);
	RELEASE(adapter);
}

TEST(each_object_has_its_own_interface_and_its_bases, "OB-1 OB-2", &v1_fixture)
{
	fixture_reach(LISTENING);

	const struct {
		void *object;
		const IID *iid;
		bool is_overlapped;
	} objects[] = {
		{ client.v1.adapter, &IID_INDAdapter, true },
		{ client.v1.cq, &IID_INDCompletionQueue, true },
		{ client.v1.connector, &IID_INDConnector, true },
		{ v1_listener, &IID_INDListen, true },
		{ client.v1.endpoint, &IID_INDEndpoint, false },
		{ client.v1.window, &IID_INDMemoryWindow, false },
	};

	for (int i = 0; i < COUNT_OF(objects); i++) {
		expect_interface(objects[i].object, objects[i].iid, true);
		expect_interface(objects[i].object, &IID_IUnknown, true);
		expect_interface(objects[i].object, &IID_INDOverlapped, objects[i].is_overlapped);
		expect_interface(objects[i].object, &IID_IND2Overlapped, false);
	}
}

TEST(objects_work_on_after_their_adapter_is_released, "OB-1 OB-4 OB-6 OB-7", &v1_fixture)
{
	fixture_reach(LISTENING);
	ck_assert_uint_eq(INDAdapter_Release(client.v1.adapter), 0);
	client.v1.adapter = NULL;
	fixture_reach(CONNECTED);
	fixture_exchange();
}

static HRESULT create_endpoint(INDCompletionQueue *cqs[2], const SIZE_T sizes[4])
{
	RELEASE(client.v1.endpoint);
	return INDConnector_CreateEndpoint(client.v1.connector, cqs[0], cqs[1], sizes[0], sizes[1],
					   sizes[2], sizes[3], SIZE_MAX, SIZE_MAX, NULL,
					   &client.v1.endpoint);
}

TEST(the_maxima_can_be_had_and_no_more, "DT-1 DT-18 DT-24 OB-18", &v1_fixture)
{
	const ND_ADAPTER_INFO *info = &client.v1.info;
	SIZE_T sizes[] = { info->MaxInboundRequests, info->MaxOutboundRequests, info->MaxInboundSge,
			   info->MaxOutboundSge };
	INDCompletionQueue *cq;

	EXPECT(INDAdapter_CreateCompletionQueue(client.v1.adapter, 0, &cq), ND_INVALID_PARAMETER);
	EXPECT(INDAdapter_CreateCompletionQueue(client.v1.adapter, (SIZE_T)1 << 32 | 8, &cq),
	       ND_INVALID_PARAMETER);
	OK(INDAdapter_CreateCompletionQueue(client.v1.adapter, info->MaxCqEntries, &cq));
	EXPECT(INDCompletionQueue_Resize(cq, 10),
	       test_has(NEEDS_CQ_RESIZE) ? ND_SUCCESS : ND_NOT_SUPPORTED);
	EXPECT(create_endpoint((INDCompletionQueue *[]){ server.v1.cq, cq }, sizes),
	       ND_INVALID_PARAMETER_1);
	EXPECT(create_endpoint((INDCompletionQueue *[]){ cq, NULL }, sizes),
	       ND_INVALID_PARAMETER_2);
	for (int i = 0; i < COUNT_OF(sizes); i++) {
		const SIZE_T most = sizes[i];

		sizes[i] = too_much_for(most);
		EXPECT(create_endpoint((INDCompletionQueue *[]){ cq, cq }, sizes),
		       ND_INVALID_PARAMETER_3 + i);
		sizes[i] = most;
	}
	OK(create_endpoint((INDCompletionQueue *[]){ cq, cq }, sizes));
	RELEASE(cq);
}

TEST(a_call_that_succeeds_at_once_still_notifies, "OV-8 OV-11 OV-14 OV-15 OV-16 OV-18 OV-20",
     &v1_fixture)
{
	HANDLE file = INDAdapter_GetFileHandle(client.v1.adapter);
	HANDLE port = CreateIoCompletionPort(file, NULL, 0, 0);
	OVERLAPPED ov = { .hEvent = CreateEventA(NULL, TRUE, FALSE, NULL) };
	SIZE_T bytes = SIZE_MAX;
	ND_MR_HANDLE memory;

	ck_assert(port && file != INDAdapter_GetFileHandle(server.v1.adapter));
	EXPECT(INDAdapter_RegisterMemory(client.v1.adapter, &bytes, 0, &ov, &memory),
	       ND_INVALID_BUFFER_SIZE);
	EXPECT(INDAdapter_RegisterMemory(client.v1.adapter, &bytes, 8, NULL, &memory),
	       ND_INVALID_PARAMETER);
	ck_assert_ptr_null(next_packet(port, 0));

	OK(INDAdapter_RegisterMemory(client.v1.adapter, &bytes, 8, &ov, &memory));
	ck_assert_uint_eq(WaitForSingleObject(ov.hEvent, 0), WAIT_OBJECT_0);
	ck_assert_ptr_eq(next_packet(port, 0), &ov);
	OK(INDCompletionQueue_GetOverlappedResult(client.v1.cq, &ov, &bytes, FALSE));
	ck_assert_uint_eq(bytes, 0);
	OK(INDAdapter_DeregisterMemory(client.v1.adapter, memory, &ov));
	ck_assert_ptr_eq(next_packet(port, 0), &ov);
	EXPECT(INDAdapter_DeregisterMemory(client.v1.adapter, memory, &ov), ND_INVALID_PARAMETER);

	/* Its other objects report to the same file. */
	PENDS(INDCompletionQueue_Notify(client.v1.cq, ND_CQ_NOTIFY_ANY, &ov));
	PENDS(INDAdapter_GetOverlappedResult(client.v1.adapter, &ov, &bytes, FALSE));
	OK(INDCompletionQueue_CancelOverlappedRequests(client.v1.cq));
	ck_assert(next_packet(port, 0) == &ov && status_of(&ov) == ND_CANCELED);
	fixture_reach(CONNECTED);
	for (int call = 0; call < 2; call++)
		ck_assert_ptr_eq(next_packet(port, PATIENCE_MS), &client.ov);
	ck_assert_ptr_null(next_packet(port, 0));
	CloseHandle(ov.hEvent);
	CloseHandle(port);
}
