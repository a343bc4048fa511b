/* Reads the ND_* variables. This is also the one module that lists the transports. */
#ifndef WV_CONFIG_H
#define WV_CONFIG_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

#include <netdirect/ports.h>

/*
 * Reads the variables, unless a wv_config_freeze is in force. If one is invalid, this logs which,
 * and leaves the settings as they were.
 */
enum wv_cause wv_config_load(void);

/*
 * wv_config_freeze loads the settings, and freezes them until the matching wv_config_thaw. That
 * returns false if there was no wv_config_freeze to match.
 */
enum wv_cause wv_config_freeze(void);
bool wv_config_thaw(void);
bool wv_config_is_frozen(void);

/* Visits each port of the host's RDMA devices, whatever ND_TRANSPORT says. No lock may be held. */
void wv_visit_ports(netdirect_port_visitor *visit, void *context);

#endif
