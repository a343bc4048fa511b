/* What a QP has done since it was created or reset. */
#ifndef WV_CORE_OBJECTS_TRAFFIC_H
#define WV_CORE_OBJECTS_TRAFFIC_H

#include <netdirect/connection.h>

struct wv_qp;

struct netdirect_traffic wv_qp_traffic(struct wv_qp *qp);

/* The remaining functions need the QP's lock. */

/* Counts a message that has found no receive, once however often it looks. */
void wv_qp_count_receive_wait(struct wv_qp *qp);

/* Starts all counts from 0. Both queues must be empty. */
void wv_qp_clear_traffic(struct wv_qp *qp);

#endif
