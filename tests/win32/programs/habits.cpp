// What Windows C++ programs do that breaks a naive set of headers. tests/win32/run reads the
// output.
// clang-format off
#include <ntstatus.h>
#define WIN32_NO_STATUS
#include <string>
#include <WinSock2.h>
#include <WS2tcpip.h>
#include <tchar.h>
#include <ndsupport.h>
#include <wrl/client.h>
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <functional>
#include <iostream>
#include <limits>
#include <tuple>
// clang-format on

using namespace std;
using Microsoft::WRL::ComPtr;

DECLARE_HANDLE(HTICKET);
C_ASSERT(sizeof(LONG) == 4 && sizeof(unsigned __int64) == 8 && sizeof(IN_ADDR) == 4);

class __declspec(novtable) Logger
{
public:
	// A member may have a name that the kit redefines.
	void printf(_In_z_ const char *text) const
	{
		std::printf("member %s\n", text);
	}
};

struct Operation : OVERLAPPED {
	static const ULONG Limit = 3;
	LIST_ENTRY link;
};

struct __declspec(align(64)) Entry {
	int number;
	LIST_ENTRY link;
};

_Analysis_noreturn_ static LPCWSTR Describe(_In_ HRESULT status)
{
	switch (status) {
	case STATUS_BUFFER_OVERFLOW:
		__fallthrough;
	case STATUS_DATA_OVERRUN:
		return L"too long";
	case STATUS_ADDRESS_ALREADY_ASSOCIATED:
	case STATUS_BAD_NETWORK_NAME:
	case STATUS_CONNECTION_DISCONNECTED:
	case STATUS_CONNECTION_REFUSED:
	case STATUS_DATA_ERROR:
	case HRESULT_FROM_WIN32(ERROR_INVALID_HANDLE):
		return L"no peer";
	default:
		return L"other";
	}
}

struct Counter {
	volatile long value;
};

__callback static DWORD CALLBACK Count(_Inout_ LPVOID counter)
{
	return static_cast<DWORD>(::InterlockedIncrement(&static_cast<Counter *>(counter)->value));
}

static void UseIntegers()
{
	const SIZE_T large = 5000000000;
	Counter wide = { MAXLONG };
	volatile unsigned narrow = 1;
	volatile LONGLONG total = 0;
	HANDLE thread = ::CreateThread(nullptr, 0, Count, &wide, 0, nullptr);

	::WaitForSingleObject(thread, INFINITE);
	::CloseHandle(thread);
	::InterlockedCompareExchange(&narrow, 8, 1);
	::InterlockedExchangeAdd64(&total, ::InterlockedDecrement(&narrow));
	printf("interlocked %I64d %u %" PRId64 "\n", wide.value, narrow, total);
	printf("limits %Iu %Iu %d %d\n", min(large, Operation::Limit), max(1, large), min(1, 2),
	       std::max(1, numeric_limits<int>::max()));
}

static void UseStrings(_In_ LPCWSTR argument)
{
	WCHAR copy[16];
	char text[16];
	Entry entry = { 5, {} };
	LIST_ENTRY *const link = &entry.link;

	wcscpy_s(copy, argument);
	sprintf_s(text, "%s%lu", "n", ULONG(2));
	strncat_s(text, "abc", 1);
	wprintf(L"strings %s %S %Iu %s\n", copy, text, wcslen(copy), Describe(ND_DATA_OVERRUN));
	_snprintf_s(text, _TRUNCATE, "%s", to_string(0.5).c_str());
	cout << "record " << CONTAINING_RECORD(link, Entry, link)->number << ' ' << text << endl;
	Logger().printf("kept");
}

static ULONG References(IUnknown *object)
{
	object->AddRef();
	return object->Release();
}

static void UseComPtr()
{
	SOCKADDR_IN address = {};
	INT size = sizeof(address);
	ComPtr<IND2Adapter> adapter;

	::WSAStringToAddress(L"127.0.0.1", AF_INET, nullptr, reinterpret_cast<SOCKADDR *>(&address),
			     &size);
	if (FAILED(NdStartup()) ||
	    FAILED(NdOpenAdapter(IID_IND2Adapter, reinterpret_cast<SOCKADDR *>(&address),
				 sizeof(address), &adapter)))
		return;

	ComPtr<IUnknown> base = adapter;
	printf("references %lu", References(adapter.Get()));
	ComPtr<IUnknown> moved = std::move(base);
	printf(" %lu", References(adapter.Get()));
	adapter.AsIID(IID_IUnknown, &moved);
	printf(" %lu %d", References(adapter.Get()), moved == adapter);
	moved = nullptr;
	printf(" %lu\n", adapter.Reset());
	NdCleanup();
}

int __cdecl _tmain(int argc, TCHAR *argv[])
{
	if (argc != 3 || argv[argc] || !_tfreopen(argv[2], _T("w"), stdout))
		return EXIT_FAILURE;
	UseIntegers();
	UseStrings(argv[1]);
	UseComPtr();
	_fcloseall();
	_tprintf(_T("end\n"));
	return 42;
}
