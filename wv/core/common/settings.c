/* Holds the core's settings, which are zero until wv/config.c has read them. */
#include "wv/core/common/settings.h"

struct wv_settings wv_settings;
