/* Finds the provider through Winsock's catalogue, as libfabric does, and uses it from C. */
#include <winsock2.h>

#include <initguid.h>
#include <ndspi.h>
#include <stdio.h>
#include <ws2spi.h>

#define REQUIRE(condition) require(condition, #condition)

static volatile LONG callbacks;
static DWORD callback_status;

static void require(BOOL holds, __in const char *what)
{
	if (!holds) {
		fprintf(stderr, "not true: %s (error %lu)\n", what, GetLastError());
		exit(EXIT_FAILURE);
	}
}

static BOOL is_provider(const WSAPROTOCOL_INFOW *entry)
{
	const DWORD services = XP1_GUARANTEED_DELIVERY | XP1_GUARANTEED_ORDER |
			       XP1_MESSAGE_ORIENTED | XP1_CONNECT_DATA;

	return (entry->dwServiceFlags1 & services) == services && entry->iVersion == NDVER &&
	       entry->iAddressFamily == AF_INET && entry->iSocketType == -1 &&
	       entry->iProtocol == 0 && entry->iProtocolMaxOffset == 0;
}

static GUID find_in_catalogue(void)
{
	DWORD size = 0;
	int error = 0;
	int index = 0;

	REQUIRE(WSCEnumProtocols(NULL, NULL, &size, &error) == SOCKET_ERROR && error == WSAENOBUFS);

	WSAPROTOCOL_INFOW *entries = HeapAlloc(GetProcessHeap(), 0, size);
	const int count = WSCEnumProtocols(NULL, entries, &size, &error);
	while (index < count && !is_provider(&entries[index]))
		index++;
	REQUIRE(index < count);

	const GUID id = entries[index].ProviderId;
	HeapFree(GetProcessHeap(), 0, entries);
	return id;
}

static HMODULE load_provider(GUID *id)
{
	BY_HANDLE_FILE_INFORMATION identity;
	WCHAR stored[4 * MAX_PATH];
	WCHAR path[4 * MAX_PATH];
	int length = 0;
	int error = 0;

	REQUIRE(WSCGetProviderPath(id, NULL, &length, &error) == SOCKET_ERROR &&
		error == WSAEFAULT);
	REQUIRE(length <= (int)_countof(stored) &&
		WSCGetProviderPath(id, stored, &length, &error) == 0);
	REQUIRE(ExpandEnvironmentStringsW(stored, path, _countof(path)) == (DWORD)length);
	REQUIRE(!(GetFileAttributesW(path) & FILE_ATTRIBUTE_DIRECTORY));

	HANDLE file = CreateFileW(path, GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING,
				  FILE_ATTRIBUTE_NORMAL, NULL);
	REQUIRE(GetFileInformationByHandle(file, &identity) && CloseHandle(file));
	printf("provider %S\n", path);
	return LoadLibraryW(path);
}

static void CALLBACK on_completion(DWORD status, DWORD bytes, LPOVERLAPPED overlapped)
{
	UNREFERENCED_PARAMETER(bytes);
	UNREFERENCED_PARAMETER(overlapped);
	callback_status = status;
	InterlockedIncrement(&callbacks);
	WakeByAddressAll((void *)&callbacks);
}

static void cancel_a_request(IND2Adapter *adapter)
{
	IND2CompletionQueue *queue = NULL;
	OVERLAPPED overlapped;
	HANDLE file = NULL;
	LONG none = 0;

	ZeroMemory(&overlapped, sizeof(overlapped));
	REQUIRE(adapter->lpVtbl->CreateOverlappedFile(adapter, &file) == ND_SUCCESS);
	REQUIRE(BindIoCompletionCallback(file, on_completion, 0));
	REQUIRE(adapter->lpVtbl->CreateCompletionQueue(adapter, &IID_IND2CompletionQueue, file, 1,
						       0, 0, (void **)&queue) == ND_SUCCESS);
	REQUIRE(queue->lpVtbl->Notify(queue, ND_CQ_NOTIFY_ANY, &overlapped) == ND_PENDING);
	REQUIRE(queue->lpVtbl->Release(queue) == 0);
	while (!InterlockedCompareExchange(&callbacks, 0, 0))
		WaitOnAddress(&callbacks, &none, sizeof(none), INFINITE);
	REQUIRE((HRESULT)callback_status == ND_CANCELED && CloseHandle(file));
}

int __cdecl main(void)
{
	GUID id = find_in_catalogue();
	HMODULE module = load_provider(&id);
	const LPFNGETCLASSOBJECT get_class_object =
		(LPFNGETCLASSOBJECT)GetProcAddress(module, "DllGetClassObject");
	const LPFNCANUNLOADNOW can_unload =
		(LPFNCANUNLOADNOW)GetProcAddress(module, "DllCanUnloadNow");
	IND2Provider *provider = NULL;
	IND2Adapter *adapter = NULL;
	UINT64 adapter_id = 0;
	SOCKADDR_IN address;

	ZeroMemory(&address, sizeof(address));
	address.sin_family = AF_INET;
	address.sin_addr.S_un.S_addr = htonl(INADDR_LOOPBACK);

	REQUIRE(get_class_object && can_unload);
	REQUIRE(get_class_object(&id, &IID_IND2Provider, (void **)&provider) == S_OK);
	REQUIRE(provider->lpVtbl->ResolveAddress(provider, (SOCKADDR *)&address, sizeof(address),
						 &adapter_id) == ND_SUCCESS);
	REQUIRE(provider->lpVtbl->OpenAdapter(provider, &IID_IND2Adapter, adapter_id,
					      (void **)&adapter) == ND_SUCCESS);
	cancel_a_request(adapter);
	REQUIRE(can_unload() == S_FALSE);
	REQUIRE(adapter->lpVtbl->Release(adapter) == 0 && provider->lpVtbl->Release(provider) == 0);
	REQUIRE(can_unload() == S_OK && FreeLibrary(module));
	wprintf(L"%s\n", L"adapter opened");
	return EXIT_SUCCESS;
}
