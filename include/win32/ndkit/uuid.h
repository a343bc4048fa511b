/*
 * __uuidof and IID_PPV_ARGS, for C++. Each header of interfaces includes this one as it ends, so
 * each part has a guard of its own.
 */
#ifdef __cplusplus
#pragma GCC system_header

#include <netdirect/com.h>

/* clang-format off */
extern "C++" {
#ifndef NDKIT_UUID_H
#define NDKIT_UUID_H
#include <type_traits>

/* A program's own types have an IID only where the compiler knows __declspec(uuid). */
template <class T> struct netdirect_iid {
#ifdef __is_identifier
#if !__is_identifier(__uuidof)
	static const GUID &get() { return __uuidof(T); }
#endif
#endif
};

template <class T> using netdirect_interface = typename std::remove_cv<
	typename std::remove_pointer<typename std::decay<T>::type>::type>::type;

#define NETDIRECT_HAS_IID(name) \
	template <> struct netdirect_iid<name> { static const GUID &get() { return IID_##name; } };
#define __uuidof(what) (netdirect_iid<netdirect_interface<__typeof__(what)>>::get())

/* <wrl/client.h> adds the form for a ComPtr. */
template <class T> inline void **IID_PPV_ARGS_Helper(T **output)
{
	return reinterpret_cast<void **>(output);
}
#define IID_PPV_ARGS(output) __uuidof(*(output)), IID_PPV_ARGS_Helper(output)

NETDIRECT_HAS_IID(IUnknown)
NETDIRECT_HAS_IID(IClassFactory)
#endif

#if defined(NETDIRECT_ND1_H) && !defined(NDKIT_UUID_ND1)
#define NDKIT_UUID_ND1
NETDIRECT_HAS_IID(INDOverlapped)
NETDIRECT_HAS_IID(INDCompletionQueue)
NETDIRECT_HAS_IID(INDMemoryWindow)
NETDIRECT_HAS_IID(INDEndpoint)
NETDIRECT_HAS_IID(INDConnector)
NETDIRECT_HAS_IID(INDListen)
NETDIRECT_HAS_IID(INDAdapter)
NETDIRECT_HAS_IID(INDProvider)
#endif

#if defined(NETDIRECT_ND2_H) && !defined(NDKIT_UUID_ND2)
#define NDKIT_UUID_ND2
NETDIRECT_HAS_IID(IND2Overlapped)
NETDIRECT_HAS_IID(IND2CompletionQueue)
NETDIRECT_HAS_IID(IND2SharedReceiveQueue)
NETDIRECT_HAS_IID(IND2MemoryWindow)
NETDIRECT_HAS_IID(IND2MemoryRegion)
NETDIRECT_HAS_IID(IND2QueuePair)
NETDIRECT_HAS_IID(IND2Connector)
NETDIRECT_HAS_IID(IND2Listener)
NETDIRECT_HAS_IID(IND2Adapter)
NETDIRECT_HAS_IID(IND2Provider)
#endif

#if defined(NETDIRECT_WV_H) && !defined(NDKIT_UUID_WV)
#define NDKIT_UUID_WV
NETDIRECT_HAS_IID(IWVOverlapped)
NETDIRECT_HAS_IID(IWVCompletionQueue)
NETDIRECT_HAS_IID(IWVMemoryWindow)
NETDIRECT_HAS_IID(IWVAddressHandle)
NETDIRECT_HAS_IID(IWVSharedReceiveQueue)
NETDIRECT_HAS_IID(IWVQueuePair)
NETDIRECT_HAS_IID(IWVConnectQueuePair)
NETDIRECT_HAS_IID(IWVDatagramQueuePair)
NETDIRECT_HAS_IID(IWVProtectionDomain)
NETDIRECT_HAS_IID(IWVEndpoint)
NETDIRECT_HAS_IID(IWVConnectEndpoint)
NETDIRECT_HAS_IID(IWVDatagramEndpoint)
NETDIRECT_HAS_IID(IWVDevice)
NETDIRECT_HAS_IID(IWVProvider)
#endif
}
/* clang-format on */
#endif
