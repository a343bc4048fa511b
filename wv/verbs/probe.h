/* Describes the ports of all devices, also of unusable ones. */
#ifndef WV_VERBS_PROBE_H
#define WV_VERBS_PROBE_H

#include "compat/util/base.h"

#include <netdirect/ports.h>

void verbs_probe_ports(netdirect_port_visitor *visit, void *context);

#endif
