/**
 * @defgroup com COM
 *
 * The part of COM that the three APIs need, with one layout in C and in C++.
 *
 * It comes with `<ndspi.h>` and with `<rdma/winverbs.h>`. There is no registry, and nothing to
 * initialise. C passes an interface ID by address, as in `&IID_IND2Adapter`, and C++ by reference.
 */
#ifndef NETDIRECT_COM_H
#define NETDIRECT_COM_H

#include <netdirect/types.h>
#include <string.h>

#define S_OK ((HRESULT)0x00000000)
#define S_FALSE ((HRESULT)0x00000001)
#define E_NOTIMPL ((HRESULT)0x80004001)
#define E_NOINTERFACE ((HRESULT)0x80004002)
#define E_POINTER ((HRESULT)0x80004003)
#define E_FAIL ((HRESULT)0x80004005)
#define E_UNEXPECTED ((HRESULT)0x8000FFFF)
#define E_OUTOFMEMORY ((HRESULT)0x8007000E)
#define E_INVALIDARG ((HRESULT)0x80070057)
#define CLASS_E_NOAGGREGATION ((HRESULT)0x80040110)
#define CLASS_E_CLASSNOTAVAILABLE ((HRESULT)0x80040111)

typedef struct _GUID {
	ULONG Data1;
	USHORT Data2;
	USHORT Data3;
	UINT8 Data4[8];
} GUID, IID, CLSID;

/* Each file gets its own copy, so there is nothing to initialise or link. */
#define DEFINE_GUID(name, data1, data2, data3, ...) \
	static const GUID name __attribute__((unused)) = { data1, data2, data3, { __VA_ARGS__ } }

#ifdef __cplusplus
typedef const GUID &REFGUID, &REFIID, &REFCLSID;

extern "C++" {
inline bool operator==(REFGUID a, REFGUID b)
{
	return memcmp(&a, &b, sizeof(GUID)) == 0;
}

inline bool operator!=(REFGUID a, REFGUID b)
{
	return !(a == b);
}
}
#define IsEqualGUID(a, b) ((a) == (b))
#else
typedef const GUID *REFGUID, *REFIID, *REFCLSID;
#define IsEqualGUID(a, b) (memcmp(a, b, sizeof(GUID)) == 0)
#endif
#define IsEqualIID IsEqualGUID

/* clang-format off */
#if defined(__cplusplus) && !defined(CINTERFACE)
/* No interface has a virtual destructor: it would take slots of the table. */
#define DECLARE_INTERFACE(name) struct name
#define DECLARE_INTERFACE_(name, base) struct name : public base
#define STDMETHOD_(type, method) virtual type method
#define THIS void
#define THIS_
#define PURE = 0
#define NETDIRECT_INHERITED(...)
#define NETDIRECT_CALL0(This, method) (This)->method()
#define NETDIRECT_CALL(This, method, ...) (This)->method(__VA_ARGS__)
#else
#define DECLARE_INTERFACE(name) \
	typedef struct name name; \
	typedef struct name##Vtbl name##Vtbl; \
	struct name { const name##Vtbl *lpVtbl; }; \
	struct name##Vtbl
#define DECLARE_INTERFACE_(name, base) DECLARE_INTERFACE(name)
#define STDMETHOD_(type, method) type (*(method))
#define THIS INTERFACE *This
#define THIS_ THIS,
#define PURE
#define NETDIRECT_INHERITED(...) __VA_ARGS__
#define NETDIRECT_CALL0(This, method) (This)->lpVtbl->method(This)
#define NETDIRECT_CALL(This, method, ...) (This)->lpVtbl->method(This, __VA_ARGS__)
#endif
#define STDMETHOD(method) STDMETHOD_(HRESULT, method)

#define INTERFACE IUnknown
/**
 * The base of every object, which counts its references.
 *
 * A new object has one reference. An object keeps working until all that depend on it are gone, so
 * any order of release is legal.
 */
DECLARE_INTERFACE(IUnknown)
{
	/**
	 * Gives the object as one of its interfaces, with one more reference.
	 *
	 * @param riid The ID of the object's own interface, or of one of its bases.
	 * @param ppvObj Receives the object, which is the same pointer for each interface, or NULL
	 *     after a failure.
	 * @retval S_OK The pointer is stored.
	 * @retval E_NOINTERFACE The object has no such interface.
	 * @retval E_POINTER `ppvObj` is NULL.
	 */
	STDMETHOD(QueryInterface)(THIS_ REFIID riid, void **ppvObj) PURE;

	/**
	 * Adds a reference.
	 *
	 * @return The new count of the program's references.
	 */
	STDMETHOD_(ULONG, AddRef)(THIS) PURE;

	/**
	 * Drops a reference.
	 *
	 * The last Release cancels the object's pending overlapped requests before it returns.
	 *
	 * @return The new count of the program's references, which is 0 after the last Release,
	 *     whatever is pending.
	 */
	STDMETHOD_(ULONG, Release)(THIS) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IUnknown,
	0x00000000, 0x0000, 0x0000, 0xc0, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x46);

/* C repeats these slots in each derived table. */
#define NETDIRECT_IUNKNOWN_METHODS NETDIRECT_INHERITED( \
	STDMETHOD(QueryInterface)(THIS_ REFIID riid, void **ppvObj); \
	STDMETHOD_(ULONG, AddRef)(THIS); \
	STDMETHOD_(ULONG, Release)(THIS);)

#define INTERFACE IClassFactory
/**
 * Creates NetworkDirect providers, for programs that load a provider themselves.
 *
 * DllGetClassObject() creates it.
 */
DECLARE_INTERFACE_(IClassFactory, IUnknown)
{
	NETDIRECT_IUNKNOWN_METHODS

	/**
	 * Creates a provider.
	 *
	 * @param pUnkOuter Must be NULL.
	 * @param riid IID_IND2Provider for an IND2Provider; IID_INDProvider or IID_IUnknown for an
	 *     INDProvider.
	 * @param ppvObject Receives the provider.
	 * @retval S_OK The provider is created.
	 * @retval CLASS_E_NOAGGREGATION `pUnkOuter` is not NULL.
	 * @retval E_NOINTERFACE The ID is none of those.
	 * @retval E_POINTER `ppvObject` is NULL.
	 */
	STDMETHOD(CreateInstance)(THIS_ IUnknown *pUnkOuter, REFIID riid, void **ppvObject) PURE;

	/**
	 * Adds or drops a lock that keeps DllCanUnloadNow() from giving S_OK.
	 *
	 * @param fLock TRUE to add a lock, or FALSE to drop one.
	 * @retval S_OK The count of locks has changed.
	 * @retval E_UNEXPECTED There is no lock to drop.
	 */
	STDMETHOD(LockServer)(THIS_ BOOL fLock) PURE;
};
#undef INTERFACE
DEFINE_GUID(IID_IClassFactory,
	0x00000001, 0x0000, 0x0000, 0xc0, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x46);
/* clang-format on */

#define IUnknown_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IUnknown_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IUnknown_Release(This) NETDIRECT_CALL0(This, Release)

#define IClassFactory_QueryInterface(This, ...) NETDIRECT_CALL(This, QueryInterface, __VA_ARGS__)
#define IClassFactory_AddRef(This) NETDIRECT_CALL0(This, AddRef)
#define IClassFactory_Release(This) NETDIRECT_CALL0(This, Release)
#define IClassFactory_CreateInstance(This, ...) NETDIRECT_CALL(This, CreateInstance, __VA_ARGS__)
#define IClassFactory_LockServer(This, ...) NETDIRECT_CALL(This, LockServer, __VA_ARGS__)

NETDIRECT_BEGIN_C

/**
 * Creates a NetworkDirect provider, or a class factory for providers.
 *
 * It needs no NdStartup().
 *
 * @param rclsid Ignored, since the interface ID says which object is meant.
 * @param riid IID_IND2Provider or IID_IUnknown for an IND2Provider, IID_INDProvider for an
 *     INDProvider, or IID_IClassFactory for an IClassFactory.
 * @param ppv Receives the object, or NULL after a failure.
 * @retval S_OK The object is created.
 * @retval E_NOINTERFACE The ID is none of those.
 * @retval E_POINTER `ppv` is NULL.
 * @retval ND_INVALID_PARAMETER An environment variable has an invalid value. One line of the log
 *     names it.
 */
NETDIRECT_API HRESULT DllGetClassObject(REFCLSID rclsid, REFIID riid, void **ppv);

/**
 * Tells whether the library is no longer in use.
 *
 * @retval S_OK No object is alive, and IClassFactory::LockServer() holds no lock.
 * @retval S_FALSE The library is in use.
 */
NETDIRECT_API HRESULT DllCanUnloadNow(void);

NETDIRECT_END_C

#endif
