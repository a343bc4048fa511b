/* What libnetdirect offers beyond the Windows interfaces. */
#ifndef NETDIRECT_H
#define NETDIRECT_H

#include <ndsupport.h>
#include <netdirect/counters.h>
#include <netdirect/ports.h>

NETDIRECT_BEGIN_C

/* With this flag, NdQueryAddressList gives every address that can be opened, loopback included. */
#define NETDIRECT_QUERY_ALL_ADDRESSES 0x80000000

/* The version of the library in use, such as "0.1.0". */
NETDIRECT_API const char *netdirect_version(void);

/*
 * The name of a status, such as "ND_TIMEOUT", or NULL if the headers do not define it. One that
 * ND and WinVerbs share has its ND name.
 */
NETDIRECT_API const char *netdirect_status_name(HRESULT status);

/* What a status means, in a few words, or NULL likewise. */
NETDIRECT_API const char *netdirect_status_meaning(HRESULT status);

/*
 * A descriptor that is readable while an event is signalled, or a completion port has a packet.
 * Take the signal or the packet with a timeout of 0; never read, write or close the descriptor.
 * It closes with the handle. Returns -1 with errno, which is EBADF for any other handle.
 */
NETDIRECT_API int netdirect_handle_descriptor(HANDLE handle);

/*
 * What an ND adapter or a WinVerbs device may use for its connections: "verbs", or "shm", "tcp" or
 * both in a comma list, the preferred first. NULL for any other object.
 */
NETDIRECT_API const char *netdirect_adapter_transport(IUnknown *adapter);

/* Shows the visitor each RDMA port of the host, also those that cannot be used. */
NETDIRECT_API void netdirect_visit_ports(netdirect_port_visitor *visit, void *context);

/*
 * The transport of a connector's current or last connection: "verbs", "shm" or "tcp". NULL if it
 * never tried one, or is neither an ND connector nor a WinVerbs connect endpoint.
 */
NETDIRECT_API const char *netdirect_connection_transport(IUnknown *connector);

/*
 * A counter of the queue pair of a connector's current or last connection, which tells how its data
 * has travelled. It is 0 if there is no such queue pair or counter.
 */
NETDIRECT_API UINT64 netdirect_connection_counter(IUnknown *connector,
						  enum netdirect_counter counter);

/*
 * Copies the process's latest error-level log message, even if logging is off, and returns its
 * full length as snprintf does. The message is empty if there has been none.
 */
NETDIRECT_API size_t netdirect_last_logged_error(char *buffer, size_t size);

#define NETDIRECT_DIRECT_SIZE 65536

/*
 * Zeroed memory, or NULL. From NETDIRECT_DIRECT_SIZE bytes up, a forked child does not inherit it,
 * and an shm peer can map it if its token opens all of it for both reading and writing.
 * netdirect_free ignores NULL, and takes effect once no region covers the memory.
 */
NETDIRECT_API void *netdirect_alloc(size_t size);
NETDIRECT_API void netdirect_free(void *memory);

struct netdirect_registration {
	/*
	 * Requests, windows and peers name the memory by this address, which the library chooses.
	 * The processor may be unable to read it.
	 */
	void *address;
	UINT32 local_token;  /* in WinVerbs, the Lkey */
	UINT32 remote_token; /* in WinVerbs, the Rkey */
	ND_MR_HANDLE handle; /* for ND v1 */
};

/*
 * Registers a range of a dma-buf, such as a GPU exports, or of a memfd. The owner is an
 * IND2MemoryRegion with the flags of its Register, an IWVProtectionDomain with those of its
 * RegisterMemory, or an INDAdapter, which takes none. The call is complete when it returns, and the
 * descriptor may then be closed. The API's own method deregisters the memory.
 */
NETDIRECT_API HRESULT netdirect_register_dmabuf(IUnknown *owner, int descriptor, UINT64 offset,
						SIZE_T size, ULONG flags,
						struct netdirect_registration *registration);

NETDIRECT_END_C

#endif
