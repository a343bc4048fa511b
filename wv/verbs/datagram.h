/* Address handles and multicast groups. */
#ifndef WV_VERBS_DATAGRAM_H
#define WV_VERBS_DATAGRAM_H

#include "wv/core/transport.h"

#include <rdma/rdma_cma.h>

struct verbs_qp;

extern const struct wv_datagram_ops verbs_datagram_ops;

void verbs_detach_all(struct verbs_qp *qp);
struct wv_destination verbs_export_destination(struct wv_device *device,
					       const struct rdma_ud_param *cm_param);

#endif
