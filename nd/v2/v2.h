/*
 * The COM objects of ND v2: a thin API layer that checks arguments, calls the core, and turns its
 * causes into statuses.
 */
#ifndef ND_V2_V2_H
#define ND_V2_V2_H

#include "compat/com/method.h"
#include "nd/common/nd.h"
#include "wv/core/cm/endpoint.h"
#include "wv/core/objects/dmabuf.h"
#include "wv/core/objects/srq.h"

/* This is the first member of an adapter, and of every object that is made from one. */
struct nd2_object {
	struct com_object com;
	struct wv_pd *pd;     /* referenced; it identifies the adapter (OB-4, OB-16) */
	struct ov_file *file; /* referenced; NULL if the object takes no overlapped requests */
};

struct nd2_adapter {
	struct nd2_object base;
	struct com_object *provider; /* held and counted (OB-1); NULL after NdOpenAdapter */
};

struct nd2_cq {
	struct nd2_object base;
	struct wv_cq *core;
};

struct nd2_qp {
	struct nd2_object base;
	struct wv_qp *core;
};

struct nd2_srq {
	struct nd2_object base;
	struct wv_srq *core;
};

struct nd2_window {
	struct nd2_object base;
	struct wv_window core;
};

/* This struct serves both connectors and listeners. */
struct nd2_endpoint {
	struct nd2_object base;
	struct wv_endpoint *core;
};

extern const struct com_class nd2_adapter_class;
extern const struct com_class nd2_cq_class;
extern const struct com_class nd2_srq_class;
extern const struct com_class nd2_window_class;
extern const struct com_class nd2_qp_class;
extern const struct com_class nd2_connector_class;
extern const struct com_class nd2_listener_class;

/* object.c */

/* These arguments are common to all Create methods. */
struct nd2_create_args {
	struct wv_pd *pd;
	const IID *iid;
	HANDLE file; /* only for classes that derive from IND2Overlapped */
	void **out;
};

/*
 * Makes a zeroed object with references to the PD and the file. The caller completes the object and
 * passes it to com_object_publish.
 */
HRESULT nd2_object_create(const struct com_class *class, const struct nd2_create_args *create,
			  struct nd2_object **object);

/* Every class made by nd2_object_create calls this as the last step of its destroy. */
void nd2_object_destroy(struct com_object *com);

/*
 * Returns the object behind an interface pointer, or NULL if it is of another class or adapter
 * (OB-8).
 */
void *nd2_object_argument(IUnknown *argument, const struct com_class *class,
			  const struct wv_pd *pd);

/*
 * Returns the status of an overlapped call. If the core refused the request (`cause` is not 0), the
 * request is discarded.
 */
HRESULT nd2_request_status(struct ov_request *request, enum wv_cause cause);

/* Defines IUnknown's methods and prefix_GetOverlappedResult. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `Interface` is a type */
#define ND2_DEFINE_OVERLAPPED(prefix, Interface) \
	COM_DEFINE_IUNKNOWN(prefix, Interface) \
	static HRESULT prefix##_GetOverlappedResult(Interface *iface, OVERLAPPED *overlapped, \
						    BOOL wait) \
	{ \
		(void)iface; \
		return ov_result(overlapped, wait); \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

/* nd.h asserts that these flags have the same values as the core's. */
static inline uint8_t nd2_request_flags(ULONG flags)
{
	return (uint8_t)(flags & (ND_CORE_FLAGS | ND_OP_FLAG_INLINE));
}

/* The SGE list needs no conversion: qp.c asserts that ND2_SGE has the layout of wv_sge. */
static inline struct wv_work nd2_work(enum wv_opcode opcode, void *context, const ND2_SGE *sges,
				      ULONG count, ULONG flags)
{
	return (struct wv_work){
		.context = context,
		.sges = (const struct wv_sge *)sges,
		.sge_count = count,
		.opcode = (uint8_t)opcode,
		.flags = nd2_request_flags(flags),
	};
}

/* endpoint.c: what connectors and listeners share */

HRESULT nd2_endpoint_create(const struct com_class *class, const struct nd2_create_args *create);
void nd2_endpoint_destroy(struct com_object *com);
HRESULT nd2_endpoint_bind(struct nd2_endpoint *endpoint, const struct sockaddr *address, ULONG size,
			  enum wv_cause (*bind)(struct wv_endpoint *, const union wv_address *));

/* Each function below is in the file of the object that it concerns. */

HRESULT nd2_connect_peer(const struct nd2_endpoint *connector, IUnknown *argument,
			 struct wv_p2p_args *args, OVERLAPPED *overlapped);
HRESULT nd2_provider_create(REFIID iid, void **out);
HRESULT nd2_adapter_open(REFIID iid, uint64_t device_id, void **out);
HRESULT nd2_cq_create(const struct nd2_create_args *create, ULONG depth,
		      struct wv_affinity affinity);
HRESULT nd2_region_create(const struct nd2_create_args *create);

/* Registers a range of a file as Register does a buffer. `iface` must be of nd2_region_class. */
HRESULT nd2_region_register_file(IUnknown *iface, const struct wv_file_range *range, ULONG flags,
				 struct wv_keys *keys);
extern const struct com_class nd2_region_class;
HRESULT nd2_window_create(const struct nd2_create_args *create);
HRESULT nd2_srq_create(const struct nd2_create_args *create, struct wv_srq_attr attr);

/* `srq` points to the argument of CreateQueuePairWithSrq, and is NULL for CreateQueuePair. */
HRESULT nd2_qp_create(const struct nd2_create_args *create, IUnknown *receive_cq,
		      IUnknown *initiator_cq, IUnknown *const *srq, struct wv_qp_init_attr attr);

/*
 * Implements IND2QueuePair::Bind, and fills in range.region itself. `region` and `window` are its
 * arguments 2 and 3.
 */
HRESULT nd2_region_bind(IUnknown *region, IUnknown *window, struct wv_qp *qp,
			struct wv_window_range range, struct wv_work work);
HRESULT nd2_notify_affinity(USHORT *group, KAFFINITY *affinity);

#endif
