/* What connect and datagram endpoints share. */
#ifndef WV_API_ENDPOINT_H
#define WV_API_ENDPOINT_H

#include "wv/api/api.h"
#include "wv/core/cm/listener.h"

#include <netdirect/wv_types.h>

struct wv_endpoint_info;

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

/* Defines IWVEndpoint's methods, and GetRequest. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `Interface` is a type */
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

#define API_ENDPOINT_SLOTS(prefix) \
	COM_OVERLAPPED_SLOTS(prefix), .Modify = prefix##_Modify, \
				      .BindAddress = prefix##_BindAddress, \
				      .Listen = prefix##_Listen, .Reject = prefix##_Reject, \
				      .GetRequest = prefix##_GetRequest

#endif
