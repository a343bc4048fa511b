/* The name and the meaning of every status that the public headers define. */
#ifndef COMPAT_DEBUG_STATUS_H
#define COMPAT_DEBUG_STATUS_H

#include "compat/util/base.h"

#include <netdirect/types.h>

/*
 * Both return NULL for a status that no header defines. Many statuses have one name in ND and
 * another in WinVerbs, and the flag picks between them.
 */
const char *status_name(HRESULT status, bool as_in_winverbs);
const char *status_meaning(HRESULT status);

/* Returns the name of a failed result's status, which in WinVerbs is a WV_WC_STATUS. */
const char *status_result_name(HRESULT status);

#endif
