// A program with its own copy of Microsoft's ndspi.h, which this imitates: the guard comes first,
// and the interfaces carry old annotations.
#define _NDSPI_H_
// clang-format off
#include <winsock2.h>
#include <unknwn.h>

#include <pshpack1.h>
struct Packed {
	UINT64 base;
	UINT32 token;
};
#include <poppack.h>

#undef INTERFACE
#define INTERFACE IND2Provider
DEFINE_GUID(IID_IND2Provider,
	0x49eae6c1, 0x76c4, 0x46d0, 0x80, 0x03, 0x5c, 0x2e, 0xaa, 0x2c, 0x9a, 0x8e);

DECLARE_INTERFACE_(IND2Provider, IUnknown)
{
	IFACEMETHOD(QueryInterface)(THIS_ REFIID iid, __deref_out LPVOID *object) PURE;
	IFACEMETHOD_(ULONG, AddRef)(THIS) PURE;
	IFACEMETHOD_(ULONG, Release)(THIS) PURE;
	STDMETHOD(QueryAddressList)(THIS_
		__out_bcount_part_opt(*size, *size) SOCKET_ADDRESS_LIST *list,
		__inout ULONG *size) PURE;
	STDMETHOD(ResolveAddress)(THIS_ __in_bcount(size) const struct sockaddr *address,
		__in ULONG size, __out UINT64 *id) PURE;
};

#include <functional>
#include <sstream>
#include <tuple>
// clang-format on

C_ASSERT(sizeof(Packed) == 12);

int wmain()
{
	IND2Provider *provider = nullptr;
	ULONG size = 0;

	if (FAILED(DllGetClassObject(IID_IUnknown, IID_IND2Provider,
				     reinterpret_cast<void **>(&provider))))
		return EXIT_FAILURE;
	provider->QueryAddressList(nullptr, &size);
	return provider->Release() == 0 && size > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
