NdOpenAdapter(3) "libnetdirect"

# NAME

NdOpenAdapter, NdOpenV1Adapter - open the adapter of a local address

# SYNOPSIS

```
#include <ndsupport.h>

HRESULT NdOpenAdapter(REFIID iid, const struct sockaddr *address,
                      SIZE_T size, void **adapter);
HRESULT NdOpenV1Adapter(const struct sockaddr *address, SIZE_T size,
                        INDAdapter **adapter);
```

# DESCRIPTION

_address_ is an IPv4 or IPv6 address of this host, and its port is ignored. An
address of an RDMA device opens that device, and any other the software adapter.

_iid_ is IID\_IND2Adapter, or IID\_INDAdapter for what *NdOpenV1Adapter* gives.
Each adapter is a protection domain of its own. Release it through its Release
method; what was made from it keeps working.

Any thread may call them.

# RETURN VALUE

After a failure the adapter is NULL.

*ND_SUCCESS*
	It is open.

*ND_INVALID_ADDRESS*
	It is not an address of this host, or no transport serves it. The log says
	which.

*ND_INVALID_PARAMETER_2*
	_size_ is too small for the address.

*E_NOINTERFACE*, *E_POINTER*
	_iid_ is not an adapter's, or _adapter_ is NULL.

*ND_NO_MEMORY*, *ND_INSUFFICIENT_RESOURCES*
	Memory, descriptors or RLIMIT\_MEMLOCK ran out.

*ND_DEVICE_NOT_READY*
	*NdStartup*(3) has not been called.

# SEE ALSO

*ndcheck*(1), *NdResolveAddress*(3), *netdirect*(7)
