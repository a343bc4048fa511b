/*
 * The COM objects of WinVerbs: a thin API layer that checks arguments, calls the core, and turns
 * its causes into statuses.
 */
#ifndef WV_API_API_H
#define WV_API_API_H

#include "compat/com/method.h"
#include "wv/core/objects/async_event.h"
#include "wv/core/objects/mr_table.h"
#include "wv/core/objects/srq.h"

#include <netdirect/wv_types.h>
#include <rdma/winverbs.h>

struct ov_file;
struct wv_endpoint;
struct wv_p2p_args;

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
	 * `ahs` is a tsearch tree of the PD's address handles, by key. A send keeps the lock for
	 * reading until its post has returned.
	 */
	struct rwlock ah_lock;
	void *ahs;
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
 * api_call_end ends a call that has offered its request to the core. api_call_end_inline ends a
 * call that has done its work itself.
 */
HRESULT api_call_end(struct ov_call *call, enum wv_cause cause);
HRESULT api_call_end_inline(struct ov_call *call, enum wv_cause cause);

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

/* NOLINTEND(bugprone-macro-parentheses) */

/* This is the `cancel` of an object whose requests complete within their calls. */
static inline void api_cancel_nothing(struct com_object *com)
{
	(void)com;
}

/* Each function below is in the file of the object that it concerns. */

HRESULT api_device_open(struct api_object *provider, NET64 guid, IWVDevice **out);
HRESULT api_pd_create(struct api_device *device, IWVProtectionDomain **out);
uint32_t api_region_access(DWORD flags);
HRESULT api_cq_create(struct api_device *device, SIZE_T *depth, IWVCompletionQueue **out);
HRESULT api_srq_create(struct api_pd *pd, struct wv_srq_attr attr, IWVSharedReceiveQueue **out);
HRESULT api_connect_peer(struct api_endpoint *endpoint, struct api_qp *qp,
			 const struct wv_p2p_args *args, OVERLAPPED *overlapped);
HRESULT api_ah_create(struct api_pd *pd, const WV_ADDRESS_VECTOR *vector, IWVAddressHandle **out,
		      ULONG_PTR *key);

#endif
