/* The name and the meaning of every status that the public headers define. */
#ifndef WV_CORE_DEBUG_STATUS_H
#define WV_CORE_DEBUG_STATUS_H

#include "compat/debug/trace.h"

/* Both return NULL for a status that no header defines. The name is ND's, if ND has the status. */
const char *wv_status_name(HRESULT status);
const char *wv_status_meaning(HRESULT status);

/* Describes any status, under the name that the API of `call` has for it. */
struct trace_status wv_describe_status(HRESULT status, struct trace_call call);

/* Returns the name of a failed result's status, which in WinVerbs is a WV_WC_STATUS. */
const char *wv_result_status_name(HRESULT status);

#endif
