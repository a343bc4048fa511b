/* Reading the ND_* variables. This is also the one module that lists the transports. */
#ifndef WV_CONFIG_H
#define WV_CONFIG_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

#include <netdirect/ports.h>

/*
 * Reads the variables, unless somebody keeps them as they are. If one makes no sense, logs which
 * and leaves the settings as they were.
 */
enum wv_cause wv_config_load(void);

/* Loads them, and keeps them until the matching wv_config_release. That is false if none does. */
enum wv_cause wv_config_keep(void);
bool wv_config_release(void);
bool wv_config_is_kept(void);

/* Visits each RDMA port of the host, whatever ND_TRANSPORT says. No lock may be held. */
void wv_visit_ports(netdirect_port_visitor *visit, void *context);

#endif
