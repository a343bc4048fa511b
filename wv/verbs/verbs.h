/*
 * The verbs transport. It runs over librdmacm and libibverbs, and adds nothing to their protocols.
 */
#ifndef WV_VERBS_VERBS_H
#define WV_VERBS_VERBS_H

#include "wv/core/transport.h"

extern const struct wv_transport wv_verbs_transport;

#endif
