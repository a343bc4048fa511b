#include "wv/core/common/settings.h"

struct wv_settings wv_settings;
