/*
 * What a transport gives the core. Nothing above this table knows which transport is below.
 *
 * A transport's device, PD, CQ and QP begin with the core's struct; the core allocates them
 * zeroed, at the sizes given here. Operations never call back into an endpoint: they return a
 * cause, and what happens later is reported from the progress thread. Those marked optional
 * may be NULL.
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

/* What a device that has datagrams adds. A lookup is a connect with no QP. */
struct wv_datagram_ops {
	/* With no lock held. */
	enum wv_cause (*create_path)(struct wv_pd *pd, const WV_ADDRESS_VECTOR *vector,
				     void **path);
	void (*destroy_path)(void *path);

	/* Under the control lock. */
	enum wv_cause (*attach)(struct wv_qp *qp, const WV_GID *gid, NET16 lid);
	enum wv_cause (*detach)(struct wv_qp *qp, const WV_GID *gid, NET16 lid);
	enum wv_cause (*open_port)(struct wv_device *device, const union wv_address *local,
				   struct wv_port **out);
	/* Of `answer`, the path does not count. */
	enum wv_cause (*answer)(struct wv_connection *connection,
				const struct wv_destination *answer,
				const struct wv_conn_param *param);
	/* Starts joining attempt->peer. */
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

	/* Optional, with no lock held: the ports of all devices, also of those that are unusable.
	 */
	void (*probe_ports)(netdirect_port_visitor *visit, void *context);

	/* Devices, under the control lock. */

	/* As ND_TRANSPORT would list what its connections may use. */
	const char *(*name)(void);
	/* Finds the device for a local address. Returns NULL, or why there is none. */
	const char *(*locate)(const union wv_address *local, struct wv_location *found);
	size_t (*list_devices)(uint64_t *ids, size_t capacity);
	/* Optional: whether a listed device can serve connections, which may be slow to find out.
	 */
	bool (*is_usable)(uint64_t id);
	/* Fills in the limits. `local` is one of its addresses, or NULL if it has none. */
	enum wv_cause (*open_device)(struct wv_device *device, const union wv_address *local);
	void (*close_device)(struct wv_device *device); /* optional */

	/* Their attributes, with no lock held. Ports and indexes are in range. */

	/* Adds what the limits do not say. */
	enum wv_cause (*query_device)(struct wv_device *device, WV_DEVICE_ATTRIBUTES *attributes);
	enum wv_cause (*query_port)(struct wv_device *device, uint8_t port,
				    WV_PORT_ATTRIBUTES *attributes);
	enum wv_cause (*query_gid)(struct wv_device *device, uint8_t port, uint32_t index,
				   WV_GID *gid);
	enum wv_cause (*query_pkey)(struct wv_device *device, uint8_t port, uint16_t index,
				    NET16 *pkey);

	/* Resources, with no lock held. */

	enum wv_cause (*init_pd)(struct wv_pd *pd);
	void (*destroy_pd)(struct wv_pd *pd);
	/* Fills in the keys. A dma-buf that the device cannot import is CAUSE_NOT_SUPPORTED. */
	enum wv_cause (*register_region)(struct wv_region *region);
	/* Once this returns, the memory is not touched again. */
	void (*deregister_region)(struct wv_region *region);
	/* Fills in the key, the handle, and is_ordered. */
	enum wv_cause (*open_window)(struct wv_binding *binding);
	/* Frees what is left, also after a failed open. Once this returns, the key does not work.
	 */
	void (*close_window)(struct wv_binding *binding);

	/* These six are optional. Growing to less than the device has already does nothing. */
	enum wv_cause (*init_cq)(struct wv_cq *cq, struct wv_affinity affinity);
	enum wv_cause (*grow_cq)(struct wv_cq *cq, uint32_t depth); /* under poll_lock */
	void (*destroy_cq)(struct wv_cq *cq);
	enum wv_cause (*init_srq)(struct wv_srq *srq);
	enum wv_cause (*grow_srq)(struct wv_srq *srq, uint32_t depth);
	void (*destroy_srq)(struct wv_srq *srq);

	/* From now on, the SRQ's waiters must complete with nobody polling. */
	void (*arm_srq)(struct wv_srq *srq);
	/* Either hands each receive to the device, under the SRQ's lock... */
	enum wv_cause (*issue_shared)(struct wv_shared_receive *receive);
	/* ...or draws them itself, and is told here when a starving queue has one again. */
	void (*feed_srq)(struct wv_srq *srq);

	enum wv_cause (*init_qp)(struct wv_qp *qp);
	/* Once this returns, the QP yields no more results. */
	void (*destroy_qp)(struct wv_qp *qp);

	/* Results, under the CQ's poll_lock. Requests go down through wv_queue.issue. */

	/*
	 * Completes what is finished: all of it, or at least enough to fill the reader, if any.
	 * What a reader has no room for from the start goes to the CQ.
	 */
	void (*poll_cq)(struct wv_cq *cq, struct wv_poll_ctx *poll_ctx);
	/* From now on, results that the CQ's waiters want must arrive with nobody polling. */
	void (*arm_cq)(struct wv_cq *cq);

	/* Completes what is finished, then calls wv_qp_fail. The control lock may be held. */
	void (*flush_qp)(struct wv_qp *qp);
	/* Starts the same under the QP's lock, and does not wait. */
	void (*fail_qp)(struct wv_qp *qp);

	/* A QP's states, under the control lock. */

	/* Makes a legal move to Init, Rtr or Rts. */
	enum wv_cause (*move_qp)(struct wv_qp *qp, WV_QP_STATE from,
				 const WV_QP_ATTRIBUTES *attributes, uint32_t options);
	/* Makes a QP that is flushed, and has no connection, as new. */
	enum wv_cause (*reset_qp)(struct wv_qp *qp);
	/* Adds its number and path, and lets the core learn of a failure that nobody has polled. */
	enum wv_cause (*query_qp)(struct wv_qp *qp, WV_QP_ATTRIBUTES *attributes);

	/* Connections, under the control lock. */

	/* Claims the address and its port, which is not 0. */
	enum wv_cause (*open_port)(struct wv_device *device, const union wv_address *local,
				   struct wv_port **out);
	enum wv_cause (*listen)(struct wv_port *port);
	void (*close_port)(struct wv_port *port);

	/* Starts an attempt. Leaves the QP reusable, and on failure leaves nothing behind. */
	enum wv_cause (*connect)(const struct wv_attempt *attempt, struct wv_connection **out);
	/* Whether a request's sender has given up, which a transport may not have reported. */
	bool (*is_abandoned)(struct wv_connection *connection);
	/* Replies to a request. The QP can receive from here on. */
	enum wv_cause (*accept)(struct wv_connection *connection, struct wv_qp *qp,
				const struct wv_conn_param *param);
	/* Answers a reply with the ready message. Of `agreed`, only the limits count. */
	enum wv_cause (*establish)(struct wv_connection *connection,
				   const struct wv_conn_param *agreed);
	/* On either side, once established: the QP's sends may go. */
	void (*start)(struct wv_connection *connection);
	void (*reject)(struct wv_connection *connection, const struct wv_conn_param *param);
	/* Asks the peer to close, behind the sends that are posted (DT-14). */
	void (*disconnect)(struct wv_connection *connection);
	/* Frees it, never waiting. The peer sees its handshake abandoned, or a disconnect. */
	void (*close)(struct wv_connection *connection);
};

#endif
