/* Finding and opening NetworkDirect adapters. */
#ifndef NETDIRECT_NDSUPPORT_H
#define NETDIRECT_NDSUPPORT_H

#include <ndspi.h>

NETDIRECT_BEGIN_C

#define ND_HELPER_API

/* Flags of NdQueryAddressList. The emulator's addresses are those that no RDMA device serves. */
#define ND_QUERY_EXCLUDE_EMULATOR_ADDRESSES 0x00000001
#define ND_QUERY_EXCLUDE_NDv1_ADDRESSES 0x00000002
#define ND_QUERY_EXCLUDE_NDv2_ADDRESSES 0x00000004

/* Call before the other functions. Calls are counted; the first reads the ND_* variables. */
NETDIRECT_API HRESULT NdStartup(void);

/* Undoes one NdStartup. Open adapters keep working. */
NETDIRECT_API HRESULT NdCleanup(void);

/* Unloads unused providers on Windows. Here the provider is built in, so nothing changes. */
NETDIRECT_API void NdFlushProviders(void);

/*
 * Lists the local addresses to use: those of v2, and then the same for v1. Where an RDMA device
 * serves any address, only RDMA addresses are listed, unless ND_TRANSPORT names shm or tcp.
 * Loopback is listed only if nothing else is. An address that is not listed can still be opened.
 * ND_BUFFER_OVERFLOW gives the size needed.
 */
NETDIRECT_API HRESULT NdQueryAddressList(DWORD flags, SOCKET_ADDRESS_LIST *pAddressList,
					 SIZE_T *pcbAddressList);

/* Gives the local address, with port 0, from which this host reaches a remote one. */
NETDIRECT_API HRESULT NdResolveAddress(const struct sockaddr *pRemoteAddress,
				       SIZE_T cbRemoteAddress, struct sockaddr *pLocalAddress,
				       SIZE_T *pcbLocalAddress);

/* Succeeds if an adapter can be opened on the local address. */
NETDIRECT_API HRESULT NdCheckAddress(const struct sockaddr *pAddress, SIZE_T cbAddress);

/* Opens the adapter that serves a local address. iid is normally IID_IND2Adapter. */
NETDIRECT_API HRESULT NdOpenAdapter(REFIID iid, const struct sockaddr *pAddress, SIZE_T cbAddress,
				    void **ppIAdapter);

/* Opens an ND v1 adapter. NdOpenAdapter with IID_INDAdapter does the same. */
NETDIRECT_API HRESULT NdOpenV1Adapter(const struct sockaddr *pAddress, SIZE_T cbAddress,
				      INDAdapter **ppIAdapter);

NETDIRECT_END_C

#endif
