/** @file
 * What netdirect_visit_ports() tells of each RDMA port. Include `<netdirect.h>`.
 */
#ifndef NETDIRECT_PORTS_H
#define NETDIRECT_PORTS_H

#include <netdirect/types.h>

/**
 * One port of an RDMA device.
 *
 * The texts last until the visitor returns. One that comes from the kernel is empty if the kernel
 * does not give it. The fields from `protocol` on are zero or empty, unless the port has an address
 * and can be used. Later releases may add fields at the end.
 */
struct netdirect_port {
	const char *device; /**< The device's name, such as "mlx5_0". */
	UINT32 number;	    /**< The port's number on its device, from 1. */
	BOOL is_accessible; /**< Whether the device can be opened, even if the port has a problem.
			     */
	UINT64 adapter_id;  /**< The device's adapter ID, or 0 if it is not accessible. */

	const char *state;	    /**< The port's state, in the kernel's words. */
	const char *link_layer;	    /**< The link layer, in the kernel's words. */
	const char *rate;	    /**< The link's rate, in the kernel's words. */
	const char *interface_name; /**< The port's network interface. */

	const char *problem; /**< What keeps the port from use, or NULL if nothing does. */
	const char *fix;     /**< What to do about the problem, or NULL if there is none. */

	const char *protocol; /**< "InfiniBand", "RoCE" or "iWARP". */
	/** The GID type of its connections: "IB", "RoCE v1" or "RoCE v2". iWARP has none. */
	const char *gid_type;
	UINT32 mtu;	      /**< The active MTU, in bytes. */
	UINT32 traffic_class; /**< The traffic class of the connections that this process starts. */
	BOOL is_software;     /**< Whether the device is Soft-RoCE or siw. */
};

/**
 * Is called by netdirect_visit_ports() for each port.
 *
 * @param port The port, which is valid until the function returns.
 * @param context What the program passed to netdirect_visit_ports().
 */
typedef void netdirect_port_visitor(const struct netdirect_port *port, void *context);

#endif
