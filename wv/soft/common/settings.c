/* Stores the software device's settings. */
#include "wv/soft/common/settings.h"

#include "compat/util/env.h"

struct soft_settings soft_settings;

bool soft_shm_direct_is_off(void)
{
	return env_is_off(env_get("ND_SHM_DIRECT").text);
}
