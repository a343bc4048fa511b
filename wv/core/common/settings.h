/* Declares the settings that the core uses. wv/config.c reads them from the environment. */
#ifndef WV_CORE_COMMON_SETTINGS_H
#define WV_CORE_COMMON_SETTINGS_H

#include "compat/util/base.h"

#define WV_TRANSPORT_COUNT 2
#define WV_NO_TIMEOUT UINT32_MAX

struct wv_transport;

struct wv_settings {
	/* The transports are in order of preference, and end at the first NULL. */
	const struct wv_transport *transports[WV_TRANSPORT_COUNT + 1];
	bool names_software; /* ND_TRANSPORT asks for the software device, and not just auto */
	uint32_t connect_timeout_ms;
	uint32_t disconnect_timeout_ms;
	uint32_t peer_timeout_ms;
	uint32_t rnr_timeout_ms; /* or WV_NO_TIMEOUT */
	uint32_t connect_spin_us;
	uint32_t ack_timeout_ms; /* 0 leaves it to the kernel */
	bool has_traffic_class;
	uint8_t traffic_class;
};

/* The control lock covers the settings. */
extern struct wv_settings wv_settings;

#endif
