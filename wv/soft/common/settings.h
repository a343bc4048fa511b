/* The software device's settings. wv/config.c reads them from the environment. */
#ifndef WV_SOFT_COMMON_SETTINGS_H
#define WV_SOFT_COMMON_SETTINGS_H

#include "compat/util/base.h"

enum soft_crc {
	CRC_AUTO,
	CRC_ON,
	CRC_OFF
};

struct soft_settings {
	bool uses_shm;
	bool uses_tcp;
	bool prefers_shm;
	bool shm_direct;
	bool multipath;
	enum soft_crc tcp_crc;
};

/* The settings are under the control lock. */
extern struct soft_settings soft_settings;

/* Reads ND_SHM_DIRECT itself, since netdirect_alloc may come before the first NdStartup. */
bool soft_shm_direct_is_off(void);

#endif
