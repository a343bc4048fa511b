// A small helper library, such as most projects carry. It finds the provider in Winsock's
// catalogue. ndport leaves it out, since libnetdirect has these functions.
#include <winsock2.h>

#include <ndsupport.h>
#include <vector>
#include <ws2spi.h>

static IND2Provider *provider;

static HRESULT LoadProvider(GUID id)
{
	WCHAR stored[4 * MAX_PATH];
	WCHAR path[_countof(stored)];
	INT length = _countof(stored);
	INT error;

	if (WSCGetProviderPath(&id, stored, &length, &error) != 0 ||
	    !ExpandEnvironmentStringsW(stored, path, _countof(path)))
		return ND_UNSUCCESSFUL;

	HMODULE library = LoadLibraryW(path);
	const auto getObject =
		reinterpret_cast<LPFNGETCLASSOBJECT>(GetProcAddress(library, "DllGetClassObject"));
	return getObject ? getObject(id, IID_IND2Provider, reinterpret_cast<void **>(&provider))
			 : ND_UNSUCCESSFUL;
}

EXTERN_C HRESULT ND_HELPER_API NdStartup(VOID)
{
	DWORD size = 0;
	INT error;

	WSCEnumProtocols(nullptr, nullptr, &size, &error);

	std::vector<WSAPROTOCOL_INFOW> entries(size / sizeof(WSAPROTOCOL_INFOW));
	WSCEnumProtocols(nullptr, entries.data(), &size, &error);
	for (const WSAPROTOCOL_INFOW &entry : entries) {
		if ((entry.dwProviderFlags & PFL_NETWORKDIRECT_PROVIDER) &&
		    entry.iVersion == ND_VERSION_2)
			return LoadProvider(entry.ProviderId);
	}
	return ND_NOT_SUPPORTED;
}

EXTERN_C HRESULT ND_HELPER_API NdCleanup(VOID)
{
	if (provider)
		provider->Release();
	provider = nullptr;
	return ND_SUCCESS;
}

EXTERN_C HRESULT ND_HELPER_API NdOpenAdapter(_In_ REFIID iid,
					     _In_bytecount_(cbAddress)
						     const struct sockaddr *pAddress,
					     _In_ SIZE_T cbAddress, _Deref_out_ VOID **ppIAdapter)
{
	UINT64 id;
	const HRESULT status =
		provider->ResolveAddress(pAddress, static_cast<ULONG>(cbAddress), &id);

	return FAILED(status) ? status : provider->OpenAdapter(iid, id, ppIAdapter);
}
