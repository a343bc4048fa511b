// Windows code with narrow TCHARs, typed interfaces, old annotations and the C runtime's headers.
#define _MBCS
#include <tchar.h>

#include <coguid.h>
#include <conio.h>
#include <ifdef.h>
#include <io.h>
#include <ndsupport.h>
#include <sstream>
#include <tuple>
#include <winternl.h>
#include <wrl/client.h>

using Microsoft::WRL::ComPtr;

static bool HasInterfaces(__in const SOCKADDR_IN &address)
{
	ComPtr<IND2Adapter> adapter;
	ComPtr<IUnknown> unknown;
	ComPtr<IND2Listener> other;
	IND2Adapter *plain = nullptr;

	return NdOpenAdapter(__uuidof(IND2Adapter), reinterpret_cast<const SOCKADDR *>(&address),
			     sizeof(address), &adapter) == ND_SUCCESS &&
	       adapter.As(&unknown) == S_OK && adapter.As(&other) == E_NOINTERFACE &&
	       unknown->QueryInterface(IID_PPV_ARGS(&adapter)) == S_OK &&
	       unknown->QueryInterface(IID_PPV_ARGS(&plain)) == S_OK && plain->Release() == 2 &&
	       __uuidof(plain) == IID_IND2Adapter &&
	       !InlineIsEqualGUID(__uuidof(*plain), GUID_NULL);
}

int _tmain(int argc, _TCHAR *argv[])
{
	const SOCKET probe = socket(AF_INET, SOCK_DGRAM, 0);
	SOCKADDR_IN address = {};
	SOCKADDR *const any = reinterpret_cast<SOCKADDR *>(&address);
	int size = sizeof(address) + 1;
	TCHAR text[8] = _T("");

	address.sin_family = AF_INET;
	InetPton(AF_INET, _T("127.0.0.1"), &address.sin_addr);
	if (argc != 2 || NdStartup() != ND_SUCCESS || !HasInterfaces(address) ||
	    NdCleanup() != ND_SUCCESS)
		return 1;
	if (bind(probe, any, sizeof(address)) != 0 || getsockname(probe, any, &size) != 0)
		return 2;

	const int file = _open(argv[1], _O_RDONLY | _O_BINARY);
	if (_read(file, text, 3) != 3 || _close(file) != 0)
		return 3;
	_tprintf(_T("%s %d %d"), text, size, _kbhit());
	_tprintf(_T(" %c"), _getch());
	_tprintf(_T(" %d\n"), _kbhit());
	return 0;
}
