/*
 * The NetworkDirect interfaces, versions 2 and 1.
 *
 * C++ calls qp->Send(...). C calls IND2QueuePair_Send(qp, ...) or qp->lpVtbl->Send(qp, ...) on the
 * same objects.
 */
#ifndef NETDIRECT_NDSPI_H
#define NETDIRECT_NDSPI_H

#include <netdirect/nd1.h>
#include <netdirect/nd2.h>

#endif
