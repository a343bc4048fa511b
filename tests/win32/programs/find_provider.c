/* Starts and shuts down as libfabric does: from Winsock's catalogue to the class factory, in C. */
#include "catalogue.h"

#include <initguid.h>
#include <ndspi.h>

static volatile LONG callbacks;
static DWORD callback_status;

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
	GUID id = find_in_catalogue(NDVER);
	HMODULE module = load_provider(&id);
	const LPFNGETCLASSOBJECT get_class_object =
		(LPFNGETCLASSOBJECT)GetProcAddress(module, "DllGetClassObject");
	const LPFNCANUNLOADNOW can_unload =
		(LPFNCANUNLOADNOW)GetProcAddress(module, "DllCanUnloadNow");
	IClassFactory *factory = NULL;
	IND2Provider *provider = NULL;
	IND2Adapter *adapter = NULL;
	UINT64 adapter_id = 0;
	SOCKADDR_IN address;

	ZeroMemory(&address, sizeof(address));
	address.sin_family = AF_INET;
	address.sin_addr.S_un.S_addr = htonl(INADDR_LOOPBACK);

	REQUIRE(get_class_object && can_unload);
	REQUIRE(get_class_object(&id, &IID_IClassFactory, (void **)&factory) == S_OK);
	REQUIRE(factory->lpVtbl->CreateInstance(factory, NULL, &IID_IND2Provider,
						(void **)&provider) == S_OK);
	REQUIRE(provider->lpVtbl->ResolveAddress(provider, (SOCKADDR *)&address, sizeof(address),
						 &adapter_id) == ND_SUCCESS);
	REQUIRE(provider->lpVtbl->OpenAdapter(provider, &IID_IND2Adapter, adapter_id,
					      (void **)&adapter) == ND_SUCCESS);
	cancel_a_request(adapter);
	REQUIRE(provider->lpVtbl->Release(provider) == 1 && factory->lpVtbl->Release(factory) == 0);
	REQUIRE(can_unload() == S_FALSE);
	REQUIRE(adapter->lpVtbl->Release(adapter) == 0);
	REQUIRE(can_unload() == S_OK && FreeLibrary(module));
	wprintf(L"%s\n", L"adapter opened");
	return EXIT_SUCCESS;
}
