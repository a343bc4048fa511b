/* What connected and datagram QPs share. */
#ifndef WV_API_QP_H
#define WV_API_QP_H

#include "wv/api/api.h"

#include <netdirect/wv_types.h>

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

/* Defines all methods of IWVQueuePair but PostSend. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `Interface` is a type */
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
/* NOLINTEND(bugprone-macro-parentheses) */

#define API_QUEUE_PAIR_SLOTS(prefix) \
	COM_OVERLAPPED_SLOTS(prefix), .Query = prefix##_Query, .Modify = prefix##_Modify, \
				      .PostReceive = prefix##_PostReceive, \
				      .PostSend = prefix##_PostSend

#endif
