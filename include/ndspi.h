/*
 * The NetworkDirect interfaces, versions 2 and 1.
 *
 * C++ calls qp->Send(...). C calls IND2QueuePair_Send(qp, ...) or qp->lpVtbl->Send(qp, ...) on the
 * same objects.
 */
/* The guard is that of Microsoft's header, so that a program's own copy can stand in for this. */
#ifndef _NDSPI_H_
#define _NDSPI_H_
#define NETDIRECT_NDSPI_H

/* With the porting kit it brings in Winsock, as it does on Windows. */
#if __has_include(<ndkit/base.h>)
#include <windows.h>
#endif

#include <netdirect/nd1.h>
#include <netdirect/nd2.h>

#endif
