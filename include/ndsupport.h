/**
 * @defgroup adapters Opening an adapter
 *
 * The functions that find local addresses and open their NetworkDirect adapters.
 *
 * Include `<ndsupport.h>`, call NdStartup(), and give a local address to NdOpenAdapter().
 * NdResolveAddress() finds the local address that leads to a peer. Any thread may call these
 * functions, and none is overlapped.
 */
#ifndef NETDIRECT_NDSUPPORT_H
#define NETDIRECT_NDSUPPORT_H

#include <ndspi.h>

NETDIRECT_BEGIN_C

#define ND_HELPER_API

/** NdQueryAddressList() lists only the addresses of RDMA devices. */
#define ND_QUERY_EXCLUDE_EMULATOR_ADDRESSES 0x00000001
/** NdQueryAddressList() leaves out the list for ND v1. */
#define ND_QUERY_EXCLUDE_NDv1_ADDRESSES 0x00000002
/** NdQueryAddressList() leaves out the list for ND v2. */
#define ND_QUERY_EXCLUDE_NDv2_ADDRESSES 0x00000004

/**
 * Starts the use of NetworkDirect.
 *
 * Call it before any other Nd function. It needs no RDMA device. Calls are counted, and the first
 * reads the environment variables of netdirect(7).
 *
 * @retval ND_SUCCESS The other functions can be called.
 * @retval ND_INVALID_PARAMETER A variable has an invalid value. One line of the log names it.
 * @see NdCleanup(), NdOpenAdapter()
 */
NETDIRECT_API HRESULT NdStartup(void);

/**
 * Undoes one NdStartup().
 *
 * Open adapters keep working. With ND_LOG=warn, the last call logs the objects that are still
 * alive.
 *
 * @retval ND_SUCCESS One call is undone.
 * @retval ND_DEVICE_NOT_READY No NdStartup() is left to undo.
 */
NETDIRECT_API HRESULT NdCleanup(void);

/**
 * Does nothing, since the provider is part of the library.
 *
 * @par On Windows
 * It unloads the providers that are not in use.
 */
NETDIRECT_API void NdFlushProviders(void);

/**
 * Lists the local addresses that a program should use.
 *
 * The list has the addresses for ND v2, and then the same ones for ND v1. If an RDMA device serves
 * any address, only RDMA addresses are listed, unless ND_TRANSPORT names shm or tcp. Loopback is
 * listed only if nothing else is. An address that is not listed can still be opened.
 *
 * @param flags 0, or any of ND_QUERY_EXCLUDE_NDv1_ADDRESSES and ND_QUERY_EXCLUDE_NDv2_ADDRESSES,
 *     which each leave out one half; ND_QUERY_EXCLUDE_EMULATOR_ADDRESSES, which leaves only RDMA
 *     addresses; and NETDIRECT_QUERY_ALL_ADDRESSES of `<netdirect.h>`, which adds those that are
 *     not listed.
 * @param pAddressList The buffer that receives the list and its addresses, or NULL to ask for the
 *     size.
 * @param pcbAddressList The size of the buffer in bytes. Receives the size of the list, which is 0
 *     for an empty one.
 * @retval ND_SUCCESS The list is stored.
 * @retval ND_BUFFER_OVERFLOW The buffer is too short, and is left untouched.
 * @retval ND_INVALID_PARAMETER `pcbAddressList` is NULL.
 * @retval ND_DEVICE_NOT_READY NdStartup() has not been called.
 * @see NdOpenAdapter(), ndcat(1)
 */
NETDIRECT_API HRESULT NdQueryAddressList(DWORD flags, SOCKET_ADDRESS_LIST *pAddressList,
					 SIZE_T *pcbAddressList);

/**
 * Gives the local address from which this host reaches a remote one.
 *
 * It asks the routing table, and sends nothing.
 *
 * @param pRemoteAddress The peer's IPv4 or IPv6 address.
 * @param cbRemoteAddress Its size in bytes.
 * @param pLocalAddress The buffer that receives the local address, with port 0.
 * @param pcbLocalAddress The size of the buffer in bytes. Receives the size of the address.
 * @retval ND_SUCCESS The address is stored, and can be given to NdOpenAdapter().
 * @retval ND_BUFFER_OVERFLOW The buffer is NULL or too short, and is left untouched.
 * @retval ND_NETWORK_UNREACHABLE No route leads to the peer.
 * @retval ND_INVALID_ADDRESS The remote address is malformed, or no adapter serves the local one.
 * @retval ND_INVALID_PARAMETER `pcbLocalAddress` is NULL.
 * @retval ND_DEVICE_NOT_READY NdStartup() has not been called.
 */
NETDIRECT_API HRESULT NdResolveAddress(const struct sockaddr *pRemoteAddress,
				       SIZE_T cbRemoteAddress, struct sockaddr *pLocalAddress,
				       SIZE_T *pcbLocalAddress);

/**
 * Tells whether an adapter serves a local address.
 *
 * @param pAddress An IPv4 or IPv6 address of this host. Its port and scope are ignored.
 * @param cbAddress Its size in bytes.
 * @retval ND_SUCCESS NdOpenAdapter() takes the address.
 * @retval ND_INVALID_ADDRESS The address is not one of this host, or no transport serves it. The
 *     log says which.
 * @retval ND_INVALID_PARAMETER_2 `cbAddress` is too small for the address.
 * @retval ND_DEVICE_NOT_READY NdStartup() has not been called.
 */
NETDIRECT_API HRESULT NdCheckAddress(const struct sockaddr *pAddress, SIZE_T cbAddress);

/**
 * Opens the adapter that serves a local address.
 *
 * An address of an RDMA device opens that device. Any other local address, all of 127.0.0.0/8
 * included, opens the software adapter, which uses shared memory and TCP.
 *
 * Each open adapter is a protection domain of its own. Close it with its Release method; what was
 * created from it keeps working.
 *
 * @param iid IID_IND2Adapter for an IND2Adapter, or IID_INDAdapter for what NdOpenV1Adapter()
 *     gives.
 * @param pAddress An IPv4 or IPv6 address of this host. Its port and scope are ignored.
 * @param cbAddress Its size in bytes.
 * @param ppIAdapter Receives the adapter, or NULL after a failure.
 * @retval ND_SUCCESS The adapter is open.
 * @retval ND_INVALID_ADDRESS The address is not one of this host, or no transport serves it. The
 *     log says which.
 * @retval ND_INVALID_PARAMETER_2 `cbAddress` is too small for the address.
 * @retval ND_DEVICE_NOT_READY NdStartup() has not been called.
 * @retval ND_NO_MEMORY Memory ran out.
 * @retval ND_INSUFFICIENT_RESOURCES Descriptors or RLIMIT_MEMLOCK ran out.
 * @retval E_POINTER `ppIAdapter` is NULL.
 * @retval E_NOINTERFACE `iid` is not an adapter's.
 * @par On Windows
 * Only an address that an installed provider serves can be opened.
 * @see NdResolveAddress(), ndcheck(1)
 */
NETDIRECT_API HRESULT NdOpenAdapter(REFIID iid, const struct sockaddr *pAddress, SIZE_T cbAddress,
				    void **ppIAdapter);

/**
 * Opens the ND v1 adapter that serves a local address.
 *
 * It is NdOpenAdapter() with IID_INDAdapter, and gives an INDAdapter.
 *
 * @param pAddress An IPv4 or IPv6 address of this host. Its port and scope are ignored.
 * @param cbAddress Its size in bytes.
 * @param ppIAdapter Receives the adapter, or NULL after a failure.
 * @retval ND_SUCCESS The adapter is open.
 * @retval ND_INVALID_ADDRESS The address is not one of this host, or no transport serves it. The
 *     log says which.
 * @retval ND_INVALID_PARAMETER_2 `cbAddress` is too small for the address.
 * @retval ND_DEVICE_NOT_READY NdStartup() has not been called.
 * @retval ND_NO_MEMORY Memory ran out.
 * @retval ND_INSUFFICIENT_RESOURCES Descriptors or RLIMIT_MEMLOCK ran out.
 * @retval E_POINTER `ppIAdapter` is NULL.
 */
NETDIRECT_API HRESULT NdOpenV1Adapter(const struct sockaddr *pAddress, SIZE_T cbAddress,
				      INDAdapter **ppIAdapter);

NETDIRECT_END_C

#endif
