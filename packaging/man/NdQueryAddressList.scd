NdQueryAddressList(3) "libnetdirect"

# NAME

NdQueryAddressList, NdResolveAddress, NdCheckAddress - find the local addresses that have an adapter

# SYNOPSIS

```
#include <ndsupport.h>

HRESULT NdQueryAddressList(DWORD flags, SOCKET_ADDRESS_LIST *list,
                           SIZE_T *size);
HRESULT NdResolveAddress(const struct sockaddr *remote, SIZE_T remote_size,
                         struct sockaddr *local, SIZE_T *size);
HRESULT NdCheckAddress(const struct sockaddr *local, SIZE_T local_size);
```

# DESCRIPTION

*NdQueryAddressList* lists the addresses to use: those of ND v2, and
then the same for v1. The _flags_ ND\_QUERY\_EXCLUDE\_NDv1\_ADDRESSES and
ND\_QUERY\_EXCLUDE\_NDv2\_ADDRESSES each leave one set out.
ND\_QUERY\_EXCLUDE\_EMULATOR\_ADDRESSES leaves only those of RDMA devices.

Where an RDMA device serves any address, only RDMA addresses are listed, unless
ND\_TRANSPORT names shm or tcp. Loopback is listed only if nothing else is. An
address that is not listed can still be opened, and the flag
NETDIRECT\_QUERY\_ALL\_ADDRESSES of <netdirect.h> includes it.

*NdResolveAddress* gives the local address, with port 0, from which this host
reaches _remote_. It sends nothing.

*NdCheckAddress* succeeds if an adapter serves _local_.

_size_ points to the buffer's size in bytes, and gets the size that is needed.
Any thread may call them.

# RETURN VALUE

*ND_SUCCESS*
	It succeeded.

*ND_BUFFER_OVERFLOW*
	The buffer is NULL or too small.

*ND_INVALID_ADDRESS*
	The address is malformed, or no adapter serves the local one.

*ND_NETWORK_UNREACHABLE*
	No route leads to _remote_.

*ND_INVALID_PARAMETER*, *ND_INVALID_PARAMETER_2*
	_size_ is NULL, or _local_size_ is too small.

*ND_DEVICE_NOT_READY*
	*NdStartup*(3) has not been called.

# SEE ALSO

*ndcat*(1), *NdOpenAdapter*(3), *netdirect*(7)
