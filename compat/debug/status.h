/* Every status that the headers define, in words. */
#ifndef COMPAT_DEBUG_STATUS_H
#define COMPAT_DEBUG_STATUS_H

#include "compat/util/base.h"

#include <netdirect/types.h>

/* NULL if no header defines it. Many have two names, of which the flag picks one. */
const char *status_name(HRESULT status, bool as_in_winverbs);
const char *status_meaning(HRESULT status);

/* Of a failed result, which in WinVerbs is a WV_WC_STATUS. */
const char *status_result_name(HRESULT status);

#endif
