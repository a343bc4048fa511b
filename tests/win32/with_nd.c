/* Win32's calls on ND's own requests and regions. */
#include "kit.h"

#include <ndsupport.h>

static SOCKADDR_IN address = { .sin_family = AF_INET };
static IND2Adapter *adapter;
static IND2MemoryRegion *region;
static HANDLE file;

static void open_region(void)
{
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	ck_assert_int_eq(NdStartup(), ND_SUCCESS);
	ck_assert_int_eq(NdOpenAdapter(&IID_IND2Adapter, (const SOCKADDR *)&address,
				       sizeof(address), (void **)&adapter),
			 ND_SUCCESS);
	ck_assert_int_eq(IND2Adapter_CreateOverlappedFile(adapter, &file), ND_SUCCESS);
	ck_assert_int_eq(IND2Adapter_CreateMemoryRegion(adapter, &IID_IND2MemoryRegion, file,
							(void **)&region),
			 ND_SUCCESS);
}

static void close_region(void)
{
	IND2MemoryRegion_Release(region);
	CloseHandle(file);
	IND2Adapter_Release(adapter);
	NdCleanup();
}

static const struct fixture with_region = { open_region, close_region };

/* In ND v1 a call that succeeds at once returns that success, and notifies as well. */
TEST(a_file_can_skip_the_packets_of_calls_that_succeed_at_once, "", &with_region)
{
	INDAdapter *v1;
	ND_MR_HANDLE memory;
	OVERLAPPED request = { 0 };
	OVERLAPPED_ENTRY entry;
	DWORD count = 0;

	ck_assert_int_eq(NdOpenV1Adapter((SOCKADDR *)&address, sizeof(address), &v1), ND_SUCCESS);

	HANDLE port = CreateIoCompletionPort(INDAdapter_GetFileHandle(v1), NULL, 0, 0);
	ck_assert_int_eq(INDAdapter_RegisterMemory(v1, &count, 1, &request, &memory), ND_SUCCESS);
	ck_assert(GetQueuedCompletionStatusEx(port, &entry, 1, &count, 0, FALSE));
	ck_assert(SetFileCompletionNotificationModes(INDAdapter_GetFileHandle(v1),
						     FILE_SKIP_COMPLETION_PORT_ON_SUCCESS));
	ck_assert_int_eq(INDAdapter_DeregisterMemory(v1, memory, &request), ND_SUCCESS);
	expect_error(!GetQueuedCompletionStatusEx(port, &entry, 1, &count, 0, FALSE), WAIT_TIMEOUT);
	INDAdapter_Release(v1);
}

TEST(a_request_that_pends_has_its_packet_and_its_win32_error, "", &with_region)
{
	HANDLE port = CreateIoCompletionPort(file, NULL, 0, 0);
	IND2CompletionQueue *cq;
	OVERLAPPED request = { 0 };
	OVERLAPPED_ENTRY entry;
	DWORD count;

	ck_assert(SetFileCompletionNotificationModes(file, FILE_SKIP_COMPLETION_PORT_ON_SUCCESS));
	ck_assert_int_eq(IND2Adapter_CreateCompletionQueue(adapter, &IID_IND2CompletionQueue, file,
							   1, 0, 0, (void **)&cq),
			 ND_SUCCESS);
	ck_assert_int_eq(IND2CompletionQueue_Notify(cq, ND_CQ_NOTIFY_ANY, &request), ND_PENDING);
	expect_error(!GetOverlappedResult(file, &request, &count, FALSE), ERROR_IO_INCOMPLETE);
	expect_error(!CancelIoEx(file, &request), ERROR_NOT_SUPPORTED);
	IND2CompletionQueue_CancelOverlappedRequests(cq);
	expect_error(!GetOverlappedResult(file, &request, &count, TRUE), ERROR_OPERATION_ABORTED);
	ck_assert(GetQueuedCompletionStatusEx(port, &entry, 1, &count, 0, FALSE));
	ck_assert_int_eq((HRESULT)entry.Internal, ND_CANCELED);
	IND2CompletionQueue_Release(cq);
}

TEST(a_view_stays_mapped_while_it_is_registered, "", &with_region)
{
	HANDLE mapping =
		CreateFileMapping(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, 100, NULL);
	char *view = MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0);
	OVERLAPPED request = { 0 };

	ck_assert_int_eq(IND2MemoryRegion_Register(region, view, 100, ND_MR_FLAG_ALLOW_LOCAL_WRITE,
						   &request),
			 ND_PENDING);
	ck_assert(GetOverlappedResult(file, &request, &(DWORD){ 0 }, TRUE));
	ck_assert(UnmapViewOfFile(view) && CloseHandle(mapping));
	ck_assert_int_eq(count_mappings("netdirect-mapping"), 1);
	ck_assert_int_eq(IND2MemoryRegion_Deregister(region, &request), ND_PENDING);
	ck_assert(GetOverlappedResult(file, &request, &(DWORD){ 0 }, TRUE));
	ck_assert_int_eq(count_mappings("netdirect-mapping"), 0);
}
