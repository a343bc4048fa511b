#ifndef TESTS_PROCESS_OWN_VERBS_H
#define TESTS_PROCESS_OWN_VERBS_H

#include <stdint.h>

/* Unlike rdma-core's, it gives the devices' GUIDs. */
const uint64_t *ibv_get_device_list(int *count);

void own_verbs_trap(void);

#endif
