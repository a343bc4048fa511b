/*
 * The COM objects of WinVerbs: a thin API layer that checks arguments, calls the core, and turns
 * its causes into statuses.
 */
#ifndef WV_API_API_H
#define WV_API_API_H

#include "compat/com/method.h"
#include "wv/core/cm/endpoint.h"
#include "wv/core/objects/async_event.h"
#include "wv/core/objects/mr_table.h"
#include "wv/core/objects/query.h"
#include "wv/core/objects/srq.h"

#include <rdma/winverbs.h>

/* For the cause of a failed result, this table gives a WV_WC_STATUS and not an HRESULT. */
extern wv_status_table api_statuses;

/* This is the first member of every WinVerbs object. */
struct api_object {
	struct com_object com;
	struct api_object *parent; /* held: a PD, a device or a provider; a provider has none */
	struct ov_file *file;	   /* the provider's (OV-11) */
};

struct api_device {
	struct api_object base;
	struct wv_device *core;
	struct wv_monitor monitor;
};

struct api_pd {
	struct api_object base;
	struct wv_mr_table memory;
	/*
	 * `paths` is a tsearch tree of the PD's address handles, by key. A send keeps the lock for
	 * reading until its post has returned.
	 */
	struct rwlock ah_lock;
	void *paths;
};

struct api_cq {
	struct api_object base;
	struct wv_cq *core;
};

struct api_srq {
	struct api_object base;
	struct wv_srq *core;
};

struct api_window {
	struct api_object base;
	struct wv_window core;
};

struct api_qp {
	struct api_object base;
	struct wv_qp *core;
	DWORD flags;
	uint8_t unsignalled; /* the core's flags for a request without WV_SEND_SIGNALED */
	/* The QP holds these objects, since its Query hands them out. */
	struct api_cq *send_cq;
	struct api_cq *receive_cq;
	struct api_srq *srq;
};

struct api_endpoint {
	struct api_object base;
	struct wv_endpoint *core;
	_Atomic(struct api_qp *) qp; /* held, for its PD's registrations (OB-5) */
};

extern const struct com_class api_device_class;
extern const struct com_class api_cq_class;
extern const struct com_class api_srq_class;
extern const struct com_class api_pd_class;
extern const struct com_class api_window_class;
extern const struct com_class api_connect_qp_class;
extern const struct com_class api_datagram_qp_class;
extern const struct com_class api_connect_endpoint_class;
extern const struct com_class api_datagram_endpoint_class;

/* object.c */

/*
 * Makes a zeroed object that holds its parent, and clears *out. The caller completes the object and
 * passes it to com_object_publish.
 */
HRESULT api_object_create(const struct com_class *class, void *parent, void *out,
			  struct api_object **object);

/* Every class made by api_object_create calls this as the last step of its destroy. */
void api_object_destroy(struct com_object *com);

/* Returns the object behind an interface pointer, or NULL if it is of another class or parent. */
void *api_object_argument(void *argument, const struct com_class *class, const void *parent);

HRESULT api_call_begin(struct ov_call *call, const void *object, OVERLAPPED *overlapped);

/*
 * api_call_end ends a call that has offered its request to the core. api_call_finish ends a call
 * that has done its work itself.
 */
HRESULT api_call_end(struct ov_call *call, enum wv_cause cause);
HRESULT api_call_finish(struct ov_call *call, enum wv_cause cause);

HRESULT api_overlapped_result(const OVERLAPPED *overlapped, DWORD *bytes, BOOL wait);

/* WinVerbs passes addresses with no size, so the size follows from the family. */
enum wv_cause api_import_address(union wv_address *out, const SOCKADDR *address);
enum wv_cause api_locate(const union wv_address *local, WV_DEVICE_ADDRESS *out);
uint32_t api_access(DWORD flags);

/* NOLINTBEGIN(bugprone-macro-parentheses): `Interface` is a type */

/* Defines IUnknown's and IWVOverlapped's methods. `cancel` may be api_cancel_nothing. */
#define API_DEFINE_OVERLAPPED(prefix, Interface, cancel) \
	COM_DEFINE_IUNKNOWN(prefix, Interface) \
	static HRESULT prefix##_CancelOverlappedRequests(Interface *iface) \
	{ \
		return COM_VOID_METHOD(iface, cancel((struct com_object *)iface)); \
	} \
	static HRESULT prefix##_GetOverlappedResult(Interface *iface, OVERLAPPED *overlapped, \
						    DWORD *bytes, BOOL wait) \
	{ \
		(void)iface; \
		return api_overlapped_result(overlapped, bytes, wait); \
	}

/* Defines all methods of IWVQueuePair but PostSend. */
#define API_DEFINE_QUEUE_PAIR(prefix, Interface) \
	API_DEFINE_OVERLAPPED(prefix, Interface, api_cancel_nothing) \
	static HRESULT prefix##_Query(Interface *iface, WV_QP_ATTRIBUTES *attributes) \
	{ \
		return COM_METHOD(iface, api_qp_query((struct api_qp *)iface, attributes)); \
	} \
	static HRESULT prefix##_Modify(Interface *iface, WV_QP_ATTRIBUTES *attributes, \
				       DWORD options, OVERLAPPED *overlapped) \
	{ \
		return COM_METHOD(iface, api_qp_modify((struct api_qp *)iface, attributes, \
						       options, overlapped)); \
	} \
	static HRESULT prefix##_PostReceive(Interface *iface, UINT64 id, WV_SGE *sges, \
					    SIZE_T count) \
	{ \
		return COM_POST(iface, api_qp_receive((struct api_qp *)iface, id, sges, count)); \
	}

/* Defines IWVEndpoint's methods, and GetRequest. */
#define API_DEFINE_ENDPOINT(prefix, Interface) \
	API_DEFINE_OVERLAPPED(prefix, Interface, api_endpoint_cancel) \
	static HRESULT prefix##_Modify(Interface *iface, DWORD option, const void *value, \
				       SIZE_T size) \
	{ \
		return COM_METHOD(iface, api_endpoint_modify((struct api_endpoint *)iface, option, \
							     value, size)); \
	} \
	static HRESULT prefix##_BindAddress(Interface *iface, SOCKADDR *address) \
	{ \
		return COM_METHOD(iface, \
				  api_endpoint_bind((struct api_endpoint *)iface, address)); \
	} \
	static HRESULT prefix##_Listen(Interface *iface, SIZE_T backlog) \
	{ \
		return COM_METHOD( \
			iface, \
			api_statuses[wv_listener_listen(((struct api_endpoint *)iface)->core, \
							saturate_u32(backlog))]); \
	} \
	static HRESULT prefix##_Reject(Interface *iface, const void *data, SIZE_T size) \
	{ \
		return COM_METHOD(iface, \
				  api_endpoint_reject((struct api_endpoint *)iface, data, size)); \
	} \
	static HRESULT prefix##_GetRequest(Interface *iface, Interface *taker, \
					   OVERLAPPED *overlapped) \
	{ \
		return COM_METHOD(iface, api_endpoint_get_request((struct api_endpoint *)iface, \
								  taker, overlapped)); \
	}

/* NOLINTEND(bugprone-macro-parentheses) */

#define API_QUEUE_PAIR_SLOTS(prefix) \
	COM_OVERLAPPED_SLOTS(prefix), .Query = prefix##_Query, .Modify = prefix##_Modify, \
				      .PostReceive = prefix##_PostReceive, \
				      .PostSend = prefix##_PostSend

#define API_ENDPOINT_SLOTS(prefix) \
	COM_OVERLAPPED_SLOTS(prefix), .Modify = prefix##_Modify, \
				      .BindAddress = prefix##_BindAddress, \
				      .Listen = prefix##_Listen, .Reject = prefix##_Reject, \
				      .GetRequest = prefix##_GetRequest

/* This is the `cancel` of an object whose requests complete within their calls. */
static inline void api_cancel_nothing(struct com_object *com)
{
	(void)com;
}

/* qp.c: what connected and datagram QPs share */

HRESULT api_qp_create(const struct com_class *class, struct api_pd *pd,
		      const WV_QP_CREATE *attributes, void *out);
void api_qp_destroy(struct com_object *com);
HRESULT api_qp_query(struct api_qp *qp, WV_QP_ATTRIBUTES *attributes);
HRESULT api_qp_modify(struct api_qp *qp, const WV_QP_ATTRIBUTES *attributes, DWORD options,
		      OVERLAPPED *overlapped);
HRESULT api_qp_receive(const struct api_qp *qp, UINT64 id, const WV_SGE *sges, SIZE_T count);

/* Posts a chain of requests. If `post` refuses one, it stops, and *request is that one (WV-18). */
HRESULT api_qp_post_chain(struct api_qp *qp, WV_SEND_REQUEST **request,
			  HRESULT (*post)(struct api_qp *qp, const WV_SEND_REQUEST *request));

#define API_ORDERING_FLAGS (WV_SEND_SIGNALED | WV_SEND_FENCE)
#define API_SEND_FLAGS (API_ORDERING_FLAGS | WV_SEND_IMMEDIATE | WV_SEND_SOLICITED | WV_SEND_INLINE)

/* The SGE list needs no conversion: qp.c asserts that WV_SGE has the layout of wv_sge. */
static hot_inline struct wv_work api_work(enum wv_opcode opcode, UINT64 id, const WV_SGE *sges,
					  SIZE_T count)
{
	return (struct wv_work){ .context = (void *)(uintptr_t)id,
				 .sges = (const struct wv_sge *)sges,
				 .sge_count = saturate_u32(count),
				 .opcode = (uint8_t)opcode };
}

static hot_inline uint8_t api_request_flags(const struct api_qp *qp, DWORD flags)
{
	return (uint8_t)((flags & WV_SEND_SIGNALED ? 0 : qp->unsignalled & REQUEST_SILENT) |
			 (flags & WV_SEND_FENCE ? REQUEST_FENCE : 0) |
			 (flags & WV_SEND_SOLICITED ? REQUEST_SOLICIT : 0) |
			 (flags & WV_SEND_INLINE ? REQUEST_INLINE : 0) |
			 (flags & WV_SEND_IMMEDIATE ? REQUEST_IMMEDIATE : 0));
}

/* endpoint.c: what connect and datagram endpoints share */

#define API_MAX_DATA sizeof(((WV_CONNECT_PARAM *)0)->Data)

HRESULT api_endpoint_create(const struct com_class *class, struct api_object *provider, void *out);
void api_endpoint_destroy(struct com_object *com);
void api_endpoint_cancel(struct com_object *com);
void api_endpoint_shut(struct com_object *com);
HRESULT api_endpoint_modify(struct api_endpoint *endpoint, DWORD option, const void *value,
			    SIZE_T size);
HRESULT api_endpoint_bind(struct api_endpoint *endpoint, const SOCKADDR *address);
HRESULT api_endpoint_reject(struct api_endpoint *endpoint, const void *data, SIZE_T size);
HRESULT api_endpoint_get_request(struct api_endpoint *listener, void *taker,
				 OVERLAPPED *overlapped);

/* Fills in the fields that WV_CONNECT_ATTRIBUTES and WV_DATAGRAM_ATTRIBUTES share. */
void api_endpoint_describe(const struct wv_endpoint_info *info, WV_SOCKADDR *local,
			   WV_SOCKADDR *peer, WV_DEVICE_ADDRESS *device);

/* Each function below is in the file of the object that it concerns. */

HRESULT api_device_open(struct api_object *provider, NET64 guid, IWVDevice **out);
HRESULT api_pd_create(struct api_device *device, IWVProtectionDomain **out);
uint32_t api_region_access(DWORD flags);
HRESULT api_cq_create(struct api_device *device, SIZE_T *depth, IWVCompletionQueue **out);
HRESULT api_srq_create(struct api_pd *pd, struct wv_srq_attr attr, IWVSharedReceiveQueue **out);
HRESULT api_ah_create(struct api_pd *pd, const WV_ADDRESS_VECTOR *vector, IWVAddressHandle **out,
		      ULONG_PTR *key);

#endif
