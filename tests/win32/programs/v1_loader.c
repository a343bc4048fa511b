/* Finds the ND v1 provider through Winsock's catalogue and the class factory, as MS-MPI does. */
#include "catalogue.h"

#include <initguid.h>
#include <ndspi.h>

static INDProvider *create_provider(HMODULE module, const GUID *id)
{
	const LPFNGETCLASSOBJECT get_class_object =
		(LPFNGETCLASSOBJECT)GetProcAddress(module, "DllGetClassObject");
	IClassFactory *factory = NULL;
	INDProvider *provider = NULL;

	REQUIRE(get_class_object &&
		get_class_object(id, &IID_IClassFactory, (void **)&factory) == S_OK);
	REQUIRE(factory->lpVtbl->CreateInstance(factory, NULL, &IID_INDProvider,
						(void **)&provider) == S_OK);
	factory->lpVtbl->Release(factory);
	return provider;
}

static INDAdapter *open_loopback_adapter(INDProvider *provider)
{
	SOCKADDR_IN loopback = { .sin_family = AF_INET };
	INDAdapter *adapter = NULL;
	SIZE_T size = 0;

	REQUIRE(provider->lpVtbl->QueryAddressList(provider, NULL, &size) == ND_BUFFER_OVERFLOW);

	SOCKET_ADDRESS_LIST *list = HeapAlloc(GetProcessHeap(), 0, size);
	const SOCKET_ADDRESS *entry = list->Address;
	REQUIRE(provider->lpVtbl->QueryAddressList(provider, list, &size) == ND_SUCCESS);
	for (int i = 0; i < list->iAddressCount; i++, entry++) {
		const SIZE_T length = (SIZE_T)entry->iSockaddrLength;

		/* A provider lists an address once. */
		for (const SOCKET_ADDRESS *other = list->Address; other < entry; other++)
			REQUIRE(other->iSockaddrLength != entry->iSockaddrLength ||
				memcmp(other->lpSockaddr, entry->lpSockaddr, length) != 0);
		REQUIRE(provider->lpVtbl->OpenAdapter(provider, entry->lpSockaddr, length,
						      &adapter) == ND_SUCCESS);
		adapter->lpVtbl->Release(adapter);
	}
	REQUIRE(list->iAddressCount > 0);
	HeapFree(GetProcessHeap(), 0, list);

	/* Loopback opens whether or not it is listed. */
	loopback.sin_addr.S_un.S_addr = htonl(INADDR_LOOPBACK);
	REQUIRE(provider->lpVtbl->OpenAdapter(provider, (const SOCKADDR *)&loopback,
					      sizeof(loopback), &adapter) == ND_SUCCESS);
	return adapter;
}

/* Every call that does not fail queues a packet, even one that has finished already. */
static void await_packet(HANDLE port, HRESULT status, const OVERLAPPED *expected)
{
	OVERLAPPED *overlapped = NULL;
	ULONG_PTR key = 0;
	DWORD bytes = 0;

	REQUIRE(SUCCEEDED(status));
	REQUIRE(GetQueuedCompletionStatus(port, &bytes, &key, &overlapped, 30000));
	REQUIRE(overlapped == expected && (HRESULT)overlapped->Internal == ND_SUCCESS);
}

static void register_memory(INDAdapter *adapter)
{
	HANDLE port = CreateIoCompletionPort(adapter->lpVtbl->GetFileHandle(adapter), NULL, 0, 0);
	OVERLAPPED overlapped;
	ND_MR_HANDLE region = NULL;
	static char buffer[100];

	ZeroMemory(&overlapped, sizeof(overlapped));
	await_packet(port,
		     adapter->lpVtbl->RegisterMemory(adapter, buffer, sizeof(buffer), &overlapped,
						     &region),
		     &overlapped);
	await_packet(port, adapter->lpVtbl->DeregisterMemory(adapter, region, &overlapped),
		     &overlapped);
	REQUIRE(CloseHandle(port));
}

int __cdecl main(void)
{
	GUID id = find_in_catalogue(ND_VERSION_1);
	HMODULE module = load_provider(&id);
	const LPFNCANUNLOADNOW can_unload =
		(LPFNCANUNLOADNOW)GetProcAddress(module, "DllCanUnloadNow");
	INDProvider *provider = create_provider(module, &id);
	INDAdapter *adapter = open_loopback_adapter(provider);

	register_memory(adapter);
	REQUIRE(can_unload && can_unload() == S_FALSE);
	REQUIRE(adapter->lpVtbl->Release(adapter) == 0 && provider->lpVtbl->Release(provider) == 0);
	REQUIRE(can_unload() == S_OK && FreeLibrary(module));
	wprintf(L"%s\n", L"v1 adapter opened");
	return EXIT_SUCCESS;
}
