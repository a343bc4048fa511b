/* Address handles for datagrams, and a QP's multicast groups. */
#ifndef WV_CORE_OBJECTS_AH_H
#define WV_CORE_OBJECTS_AH_H

#include "wv/core/objects/mr.h"
#include "wv/core/objects/qp.h"

enum wv_cause wv_ah_create(struct wv_pd *pd, const WV_ADDRESS_VECTOR *vector, void **ah);
void wv_ah_destroy(struct wv_pd *pd, void *ah);

/* Attaches a datagram QP to a multicast group, or detaches it (WV-31). */
enum wv_cause wv_qp_set_attached(struct wv_qp *qp, const WV_GID *gid, NET16 lid, bool attached);

#endif
