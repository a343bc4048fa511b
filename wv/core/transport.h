/*
 * The table of operations that a transport gives the core. Nothing above this table knows which
 * transport is below.
 *
 * A transport's device, PD, CQ, SRQ and QP begin with the core's struct; the core allocates them
 * zeroed, at the sizes given here. Operations never call back into an endpoint: they return a
 * cause, and what happens later is reported from the progress thread. Those marked optional may be
 * NULL.
 */
#ifndef WV_CORE_TRANSPORT_H
#define WV_CORE_TRANSPORT_H

#include "wv/core/cm/connection.h"
#include "wv/core/objects/cq.h"
#include "wv/core/objects/device.h"
#include "wv/core/objects/mr.h"
#include "wv/core/objects/mw.h"
#include "wv/core/objects/srq.h"

#include <netdirect/ports.h>

struct wv_group;

/*
 * A transport with UD QPs adds these operations. A lookup of a peer's QP is a connect with no QP.
 */
struct wv_datagram_ops {
	/* These two create and destroy an address handle, and run with no lock held. */
	enum wv_cause (*create_ah)(struct wv_pd *pd, const WV_ADDRESS_VECTOR *vector, void **ah);
	void (*destroy_ah)(void *ah);

	/* The rest run under the control lock. */
	enum wv_cause (*attach)(struct wv_qp *qp, const WV_GID *gid, NET16 lid);
	enum wv_cause (*detach)(struct wv_qp *qp, const WV_GID *gid, NET16 lid);
	enum wv_cause (*bind_port)(struct wv_device *device, const union wv_address *local,
				   struct wv_bound_port **out);
	/*
	 * Replies to a lookup with the QP number and Q_Key of `answer`, whose `vector` is ignored.
	 */
	enum wv_cause (*answer)(struct wv_connection *connection,
				const struct wv_destination *answer,
				const struct wv_conn_param *param);
	/* Starts joining the multicast group whose address is attempt->peer. */
	enum wv_cause (*join)(const struct wv_attempt *attempt, struct wv_group **out);
	void (*leave)(struct wv_group *group);
};

struct wv_transport {
	bool emulated;
	size_t device_size;
	size_t pd_size;
	size_t cq_size;
	size_t srq_size;
	size_t qp_size;
	const struct wv_datagram_ops *datagrams; /* optional */

	/*
	 * Visits the ports of all devices, also of unusable ones. It is optional, and runs with no
	 * lock held.
	 */
	void (*probe_ports)(netdirect_port_visitor *visit, void *context);

	/* These operations on devices run under the control lock. */

	/* Names what the transport's connections may use, in the syntax of ND_TRANSPORT. */
	const char *(*name)(void);
	/* Finds the device for a local address. Returns NULL, or why there is none. */
	const char *(*locate)(const union wv_address *local, struct wv_location *found);
	size_t (*list_devices)(uint64_t *ids, size_t capacity);
	/*
	 * Returns whether a listed device can serve connections, which may be slow to find out. It
	 * is optional.
	 */
	bool (*is_usable)(uint64_t id);
	/* Fills in device->limits. `local` is an address of the device, or NULL if it has none. */
	enum wv_cause (*open_device)(struct wv_device *device, const union wv_address *local);
	void (*close_device)(struct wv_device *device); /* optional */

	/* These queries run with no lock held. The core has checked port numbers and indexes. */

	/* Adds the attributes that the core cannot derive from device->limits. */
	enum wv_cause (*query_device)(struct wv_device *device, WV_DEVICE_ATTRIBUTES *attributes);
	enum wv_cause (*query_port)(struct wv_device *device, uint8_t port,
				    WV_PORT_ATTRIBUTES *attributes);
	enum wv_cause (*query_gid)(struct wv_device *device, uint8_t port, uint32_t index,
				   WV_GID *gid);
	enum wv_cause (*query_pkey)(struct wv_device *device, uint8_t port, uint16_t index,
				    NET16 *pkey);

	/* These operations on resources run with no lock held. */

	enum wv_cause (*init_pd)(struct wv_pd *pd);
	void (*destroy_pd)(struct wv_pd *pd);
	/*
	 * Fills in the region's keys. Returns CAUSE_NOT_SUPPORTED for a dma-buf that the device
	 * cannot import.
	 */
	enum wv_cause (*register_region)(struct wv_region *region);
	/* Once this returns, the device does not touch the region's memory again. */
	void (*deregister_region)(struct wv_region *region);
	/* Fills in the binding's `key`, `handle` and `is_ordered`. */
	enum wv_cause (*open_window)(struct wv_binding *binding);
	/*
	 * Frees what open_window made, even if that failed. Once this returns, the binding's key no
	 * longer works.
	 */
	void (*close_window)(struct wv_binding *binding);

	/* These six are optional. A grow does nothing if the device's queue is deep enough. */
	enum wv_cause (*init_cq)(struct wv_cq *cq, struct wv_affinity affinity);
	enum wv_cause (*grow_cq)(struct wv_cq *cq, uint32_t depth); /* under poll_lock */
	void (*destroy_cq)(struct wv_cq *cq);
	enum wv_cause (*init_srq)(struct wv_srq *srq);
	enum wv_cause (*grow_srq)(struct wv_srq *srq, uint32_t depth);
	void (*destroy_srq)(struct wv_srq *srq);

	/* After this call, the SRQ's Notify requests must complete even if nobody polls. */
	void (*arm_srq)(struct wv_srq *srq);
	/*
	 * Posts a receive to the device's own SRQ, under the SRQ's lock. A transport has either
	 * this operation or feed_srq.
	 */
	enum wv_cause (*issue_shared)(struct wv_shared_receive *receive);
	/*
	 * Tells a transport that takes receives with wv_srq_take_receive that one has been posted
	 * while a QP waits for an SRQ receive (RNR).
	 */
	void (*feed_srq)(struct wv_srq *srq);

	enum wv_cause (*init_qp)(struct wv_qp *qp);
	/* Once this returns, the QP yields no more results. */
	void (*destroy_qp)(struct wv_qp *qp);

	/* These two run under the CQ's poll_lock. Posting goes through wv_queue.issue instead. */

	/*
	 * Completes the finished requests: all of them, or at least enough to fill `poll_ctx`,
	 * which may be NULL. If `poll_ctx` has no room from the start, the results go to the CQ's
	 * ring.
	 */
	void (*poll_cq)(struct wv_cq *cq, struct wv_poll_ctx *poll_ctx);
	/* After this call, results that a Notify waits for must arrive even if nobody polls. */
	void (*arm_cq)(struct wv_cq *cq);

	/* Completes the finished requests, then calls wv_qp_fail. The control lock may be held. */
	void (*flush_qp)(struct wv_qp *qp);
	/* Starts what flush_qp does, but runs under the QP's lock and does not wait. */
	void (*fail_qp)(struct wv_qp *qp);

	/* These operations on a QP's state run under the control lock. */

	/* Moves the QP to Init, RTR or RTS. The core has checked that the transition is legal. */
	enum wv_cause (*modify_qp)(struct wv_qp *qp, WV_QP_STATE from,
				   const WV_QP_ATTRIBUTES *attributes, uint32_t options);
	/* Returns a QP to the Reset state. The QP has been flushed, and has no connection. */
	enum wv_cause (*reset_qp)(struct wv_qp *qp);
	/*
	 * Adds the QP's number and address vector to `attributes`, and tells the core of a failure
	 * that nobody has polled yet.
	 */
	enum wv_cause (*query_qp)(struct wv_qp *qp, WV_QP_ATTRIBUTES *attributes);

	/* These operations on connections run under the control lock. */

	/* Claims the local address and its TCP or rdma_cm port, which is not 0. */
	enum wv_cause (*bind_port)(struct wv_device *device, const union wv_address *local,
				   struct wv_bound_port **out);
	enum wv_cause (*listen)(struct wv_bound_port *port);
	void (*unbind_port)(struct wv_bound_port *port);

	/*
	 * Starts a connection attempt. The QP stays reusable, and a failure leaves nothing behind.
	 * The rest is done through the connection's own operations.
	 */
	enum wv_cause (*connect)(const struct wv_attempt *attempt, struct wv_connection **out);
};

#endif
