/* What netdirect_visit_ports tells of each port. Include <netdirect.h>. */
#ifndef NETDIRECT_PORTS_H
#define NETDIRECT_PORTS_H

#include <netdirect/types.h>

/* Later releases may add fields at the end. The texts last until the visitor returns. */
struct netdirect_port {
	const char *device; /* such as "mlx5_0" */
	UINT32 number;
	BOOL is_accessible; /* it can be opened, even if it has a problem */
	UINT64 adapter_id;  /* 0 unless it is accessible */

	/* As the kernel gives them; empty if it does not. */
	const char *state;
	const char *link_layer;
	const char *rate;
	const char *interface_name;

	/* Both NULL if the port can be used. */
	const char *problem;
	const char *fix;

	/* Zero or empty, unless the port has an address and can be used. */
	const char *protocol; /* "InfiniBand", "RoCE" or "iWARP" */
	const char *gid_type; /* of its connections: "IB", "RoCE v1" or "RoCE v2"; iWARP has none */
	UINT32 mtu;	      /* the active one, in bytes */
	UINT32 traffic_class; /* of the connections that this process starts */
	BOOL is_software;     /* Soft-RoCE or siw */
};

typedef void netdirect_port_visitor(const struct netdirect_port *port, void *context);

#endif
