/*
 * The WinVerbs interfaces.
 *
 * C++ calls qp->Send(...). C calls IWVConnectQueuePair_Send(qp, ...) or qp->lpVtbl->Send(qp, ...)
 * on the same objects.
 */
#ifndef NETDIRECT_WINVERBS_H
#define NETDIRECT_WINVERBS_H

/* With the porting kit it brings in Winsock, as it does on Windows. */
#if __has_include(<ndkit/base.h>)
#include <windows.h>
#endif

#include <netdirect/wv.h>

/* ELF marks imports and exports alike, so EXPORT_WV_SYMBOLS makes no difference. */
#define WV_EXPORT NETDIRECT_API

NETDIRECT_BEGIN_C

/* Makes a new provider for IID_IWVProvider. It needs no startup call. */
WV_EXPORT HRESULT WvGetObject(REFIID riid, void **ppvObj);

NETDIRECT_END_C

#endif
