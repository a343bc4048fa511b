/*
 * The COM objects of ND v1: a thin API layer that checks arguments, calls the core, and turns its
 * causes into statuses.
 */
#ifndef ND_V1_V1_H
#define ND_V1_V1_H

#include "compat/com/method.h"
#include "nd/common/nd.h"
#include "wv/core/cm/endpoint.h"
#include "wv/core/objects/mr_table.h"

struct nd1_adapter {
	struct com_object com;
	struct com_object *provider; /* held and counted (OB-1); NULL after NdOpenV1Adapter */
	union wv_address address;    /* the source of all its connections (OB-16) */
	HANDLE file_handle;
	struct ov_file *file; /* referenced */
	struct wv_mr_table memory;
};

/* This is the first member of every object that is made from an adapter. */
struct nd1_object {
	struct com_object com;
	struct nd1_adapter *adapter; /* held */
};

struct nd1_cq {
	struct nd1_object base;
	struct wv_cq *core;
};

struct nd1_window {
	struct nd1_object base;
	struct wv_window core;
};

/* A v1 endpoint is a QP. The core's endpoints are something else: connectors and listeners. */
struct nd1_endpoint {
	struct nd1_object base;
	struct wv_qp *core;
	uint32_t inbound_reads; /* IRD and ORD for its Connect or Accept (CM-60) */
	uint32_t outbound_reads;
};

/* This struct serves both connectors and listeners. */
struct nd1_connector {
	struct nd1_object base;
	struct wv_endpoint *core;
};

extern const struct com_class nd1_adapter_class;
extern const struct com_class nd1_cq_class;
extern const struct com_class nd1_endpoint_class;
extern const struct com_class nd1_connector_class;

/* object.c */

/*
 * Makes a zeroed object that holds its adapter, and clears *out. The caller completes the object
 * and passes it to com_object_publish.
 */
HRESULT nd1_object_create(const struct com_class *class, struct nd1_adapter *adapter, void *out,
			  struct nd1_object **object);

/* Every class made by nd1_object_create calls this as the last step of its destroy. */
void nd1_object_destroy(struct com_object *com);

/* Returns the object behind an interface pointer, or NULL if it is of another class or adapter. */
void *nd1_object_argument(void *argument, const struct com_class *class,
			  const struct nd1_adapter *adapter);

HRESULT nd1_call_begin(struct ov_call *call, const struct nd1_adapter *adapter,
		       OVERLAPPED *overlapped);
HRESULT nd1_overlapped_result(const OVERLAPPED *overlapped, SIZE_T *bytes, BOOL wait);

/* Defines IUnknown's methods and prefix_GetOverlappedResult. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `Interface` is a type */
#define ND1_DEFINE_OVERLAPPED(prefix, Interface) \
	COM_DEFINE_IUNKNOWN(prefix, Interface) \
	static HRESULT prefix##_GetOverlappedResult(Interface *iface, OVERLAPPED *overlapped, \
						    SIZE_T *bytes, BOOL wait) \
	{ \
		(void)iface; \
		return nd1_overlapped_result(overlapped, bytes, wait); \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * An ND_MR_HANDLE carries its region's local key and is not a pointer, so a stale or wild handle is
 * merely a bad token.
 */
static inline ND_MR_HANDLE nd1_handle_of(uint32_t local_key)
{
	return (ND_MR_HANDLE)(UINT64_C(1) << 32 | local_key);
}

static inline uint32_t nd1_key_of(ND_MR_HANDLE handle)
{
	return (uint32_t)(uintptr_t)handle;
}

/* Every v1 endpoint gets this inline size. A larger one would only lengthen a card's WQEs. */
static inline uint32_t nd1_inline_size(const struct wv_limits *limits)
{
	return MIN(limits->advertised.inline_size, 128);
}

/* Each function below is in the file of the object that it concerns. */

HRESULT nd1_provider_create(REFIID iid, void **out);
HRESULT nd1_adapter_open(const union wv_address *local, void **out);
HRESULT nd1_cq_create(struct nd1_adapter *adapter, SIZE_T depth, INDCompletionQueue **out);
HRESULT nd1_window_create(struct nd1_adapter *adapter, ND_RESULT *invalidation,
			  INDMemoryWindow **out);
HRESULT nd1_connector_create(struct nd1_adapter *adapter, INDConnector **out);
HRESULT nd1_connect_peer(const struct nd1_connector *connector, IUnknown *argument,
			 struct wv_p2p_args *args, OVERLAPPED *overlapped);

/* *port is the TCP or rdma_cm port, in network order. If it is 0, it receives the one chosen. */
HRESULT nd1_listener_create(struct nd1_adapter *adapter, SIZE_T backlog, USHORT *port,
			    INDListen **out);

/* This function sets attr.inline_size itself. */
HRESULT nd1_endpoint_create(struct nd1_adapter *adapter, struct wv_qp_init_attr attr,
			    INDEndpoint **out);

#endif
