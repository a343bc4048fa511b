/** @file
 * What libnetdirect offers beyond the Windows interfaces, for ND v2, ND v1 and WinVerbs alike.
 */
#ifndef NETDIRECT_H
#define NETDIRECT_H

#include <ndsupport.h>
#include <netdirect/connection.h>
#include <netdirect/counters.h>
#include <netdirect/ports.h>

NETDIRECT_BEGIN_C

/** With this flag, NdQueryAddressList gives every address that can be opened, loopback included. */
#define NETDIRECT_QUERY_ALL_ADDRESSES 0x80000000

/**
 * Gives the version of the library in use.
 *
 * @return A static text with three numbers: major, minor and patch, joined by dots.
 */
NETDIRECT_API const char *netdirect_version(void);

/**
 * Gives the name of a status, such as "ND_TIMEOUT".
 *
 * A status that ND and WinVerbs share has its ND name.
 *
 * @param status Any status of the three APIs.
 * @return A static text, or NULL if the headers do not define the status.
 */
NETDIRECT_API const char *netdirect_status_name(HRESULT status);

/**
 * Says in a few words what a status means.
 *
 * @param status Any status of the three APIs.
 * @return A static text, or NULL if the headers do not define the status.
 */
NETDIRECT_API const char *netdirect_status_meaning(HRESULT status);

/**
 * Gives a file descriptor with which epoll can wait for an event or a completion port.
 *
 * The descriptor is readable while the event is signalled, or the port has a packet. Take the
 * signal or the packet with a timeout of 0. Never read, write or close the descriptor: it closes
 * with the handle.
 *
 * @param handle An event or a completion port.
 * @return The descriptor, or -1 with errno set, which is EBADF for any other handle.
 */
NETDIRECT_API int netdirect_handle_descriptor(HANDLE handle);

/**
 * Names the transports that an adapter may use for its connections.
 *
 * @param adapter An IND2Adapter, an INDAdapter or an IWVDevice.
 * @return "verbs"; or "shm", "tcp" or both in a comma list, the preferred first; or NULL for any
 *         other object.
 */
NETDIRECT_API const char *netdirect_adapter_transport(IUnknown *adapter);

/**
 * Calls a function for each RDMA port of the host, also for those that cannot be used.
 *
 * @param visit The function, which runs in the calling thread.
 * @param context Passed to the function as it is.
 */
NETDIRECT_API void netdirect_visit_ports(netdirect_port_visitor *visit, void *context);

/** The most private data that netdirect_connect_peer() carries, each way. */
#define NETDIRECT_PEER_DATA_SIZE 48

/**
 * Connects two peers that both make this call, in either order or at once.
 *
 * Each side names its own address and port, and the other's. The call takes the place of Bind,
 * Listen, Connect, Accept and CompleteConnect. Once it has succeeded the queue pair can send, and
 * the connector gives the peer's private data and the agreed read limits. Post receives before it.
 *
 * A process may use one local port for all its peers, but not one that a listener has. The port may
 * stay in use until the last connector that named it is released.
 *
 * The call is overlapped, in the manner of the connector's own Connect, and has the statuses of
 * that API: those below are ND v2's. After a timeout or a cancel it can be made again with the same
 * connector, local address and queue pair, unless an iWARP device has spent the queue pair.
 *
 * @param connector An IND2Connector, an INDConnector or an IWVConnectEndpoint. It needs no Bind.
 * @param qp An IND2QueuePair, an INDEndpoint or an IWVConnectQueuePair, of the connector's API.
 * @param local This side's address and port. The queue pair's adapter must have the address.
 * @param peer What the other side passes as `local`.
 * @param address_size The size of each of the two addresses.
 * @param inbound_reads The most Reads that the peer may have outstanding here.
 * @param outbound_reads The most Reads that this side wants to have outstanding.
 * @param data Private data for the peer, which gets it padded with zeros. It may be NULL.
 * @param data_size Its size, which is at most NETDIRECT_PEER_DATA_SIZE.
 * @param overlapped The request's OVERLAPPED.
 * @retval ND_PENDING The request is under way, and completes through `overlapped`.
 * @retval ND_SUCCESS The connection is established.
 * @retval ND_IO_TIMEOUT The peer did not make its call within ND_CONNECT_TIMEOUT_MS. ND v1 and
 *         WinVerbs give ND_TIMEOUT and WV_TIMEOUT, which are success codes.
 * @retval ND_CANCELED CancelOverlappedRequests or Release ended the call.
 * @retval ND_CONNECTION_REFUSED An ordinary listener has the peer's port.
 * @retval ND_CONNECTION_ABORTED The handshake broke off after it had begun to use the queue pair.
 *         Make a new connector and a new queue pair.
 * @retval ND_NETWORK_UNREACHABLE There is no route to the peer.
 * @retval ND_HOST_UNREACHABLE The peer's host does not answer.
 * @retval ND_INVALID_PARAMETER_1 `connector` is any other object, or was inherited through fork.
 * @retval ND_INVALID_PARAMETER_2 `qp` is not a queue pair for this connector.
 * @retval ND_INVALID_ADDRESS An address is malformed, a wildcard or has port 0; the two are equal
 * or of different families; or the adapter lacks `local`.
 * @retval ND_INVALID_BUFFER_SIZE There is too much private data.
 * @retval ND_SHARING_VIOLATION Something else has the local port.
 * @retval STATUS_ADDRESS_ALREADY_ASSOCIATED The connector is bound to another address.
 * @retval ND_CONNECTION_ACTIVE The connector or the queue pair is in an attempt or a connection.
 * @retval ND_INVALID_DEVICE_STATE The connector is closed, or the queue pair has been used.
 * @retval ND_DEVICE_REMOVED The device is gone.
 */
NETDIRECT_API HRESULT netdirect_connect_peer(IUnknown *connector, IUnknown *qp,
					     const struct sockaddr *local,
					     const struct sockaddr *peer, ULONG address_size,
					     ULONG inbound_reads, ULONG outbound_reads,
					     const void *data, ULONG data_size,
					     OVERLAPPED *overlapped);

/**
 * Names the transport of a connector's current or last attempt or connection.
 *
 * @param connector An IND2Connector, an INDConnector or an IWVConnectEndpoint.
 * @return "verbs", "shm" or "tcp"; or NULL if it has made no attempt, or is any other object.
 */
NETDIRECT_API const char *netdirect_connection_transport(IUnknown *connector);

/**
 * Describes a connector's connection: its transport, device, addresses, paths and traffic.
 *
 * It works from when the connection is established, and after its end until the connector's next
 * attempt. It is not overlapped, and sends nothing.
 *
 * @param connector An IND2Connector, an INDConnector or an IWVConnectEndpoint.
 * @param info Receives the description. A call that fails leaves it alone.
 * @param size `sizeof(*info)`, which lets a program and a library of different releases agree.
 * @retval ND_SUCCESS `info` is filled in.
 * @retval ND_CONNECTION_INVALID The connector has no connection to describe.
 * @retval ND_INVALID_PARAMETER_1 `connector` is any other object, or was inherited through fork.
 * @retval ND_INVALID_PARAMETER_2 `info` is NULL.
 * @retval ND_INVALID_BUFFER_SIZE `size` is less than the struct has had in any release.
 */
NETDIRECT_API HRESULT netdirect_connection_info(IUnknown *connector,
						struct netdirect_connection *info, SIZE_T size);

/**
 * Reads a counter that tells which way a connection's data has travelled on `shm` or `tcp`.
 *
 * @param connector An IND2Connector, an INDConnector or an IWVConnectEndpoint.
 * @param counter The counter to read.
 * @return Its value for the queue pair of the current or last connection, or 0 if there is no such
 *         queue pair or counter.
 */
NETDIRECT_API UINT64 netdirect_connection_counter(IUnknown *connector,
						  enum netdirect_counter counter);

/**
 * Copies the process's latest error-level log message, even if logging is off.
 *
 * @param buffer Receives the message, which is empty if there has been none.
 * @param size The size of the buffer. A longer message is cut, and still ends with a zero.
 * @return The message's full length, as snprintf returns it.
 */
NETDIRECT_API size_t netdirect_last_logged_error(char *buffer, size_t size);

/** From this size up, a block of netdirect_alloc() can be mapped by an `shm` peer. */
#define NETDIRECT_DIRECT_SIZE 65536

/**
 * Allocates zeroed memory that suits registration.
 *
 * From NETDIRECT_DIRECT_SIZE bytes up, a forked child does not inherit the block, and an `shm` peer
 * can map it if its token opens all of it for both reading and writing.
 *
 * @param size The number of bytes.
 * @return The block, or NULL if there is no memory.
 */
NETDIRECT_API void *netdirect_alloc(size_t size);

/**
 * Frees a block of netdirect_alloc(), as soon as no region covers it.
 *
 * @param memory The block, or NULL.
 */
NETDIRECT_API void netdirect_free(void *memory);

/** What netdirect_register_dmabuf() has registered. */
struct netdirect_registration {
	/**
	 * The address by which requests, windows and peers name the memory. The library chooses
	 * it, and the processor may be unable to read it.
	 */
	void *address;
	UINT32 local_token;  /**< The token for this side's SGEs; in WinVerbs, the Lkey. */
	UINT32 remote_token; /**< The token for a peer's Reads and Writes; in WinVerbs, the Rkey. */
	ND_MR_HANDLE handle; /**< The handle for ND v1's SGEs. */
};

/**
 * Registers a range of a dma-buf, such as a GPU exports, or of a memfd.
 *
 * The call is complete when it returns, and the descriptor may then be closed. The API's own method
 * deregisters the memory.
 *
 * @param owner An IND2MemoryRegion, an INDAdapter or an IWVProtectionDomain.
 * @param descriptor The dma-buf or memfd.
 * @param offset Where the range starts in the file.
 * @param size The length of the range, in bytes.
 * @param flags Those of the region's Register, or of the protection domain's RegisterMemory. An
 *              INDAdapter takes none.
 * @param registration Receives the address and the tokens.
 * @return ND_SUCCESS; ND_INVALID_PARAMETER_1 if `owner` is any other object; ND_INVALID_PARAMETER_6
 *         if `registration` is NULL; ND_NOT_SUPPORTED if the device cannot use such a file; or a
 *         status of the API's own method for registering.
 */
NETDIRECT_API HRESULT netdirect_register_dmabuf(IUnknown *owner, int descriptor, UINT64 offset,
						SIZE_T size, ULONG flags,
						struct netdirect_registration *registration);

NETDIRECT_END_C

#endif
