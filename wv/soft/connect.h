/* The software device's transport entry for connecting, which runs under the control lock. */
#ifndef WV_SOFT_CONNECT_H
#define WV_SOFT_CONNECT_H

#include "wv/soft/common/listen.h"

enum wv_cause soft_connect(const struct wv_attempt *attempt, struct wv_connection **out);

#endif
