/* The ND_* environment variables. */
#ifndef WV_CONFIG_H
#define WV_CONFIG_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

#define WV_TRANSPORT_COUNT 2
#define WV_NO_TIMEOUT UINT32_MAX

struct wv_transport;

enum wv_crc {
	CRC_AUTO,
	CRC_ON,
	CRC_OFF
};

struct wv_config {
	/* In order of preference, ending at the first NULL. */
	const struct wv_transport *transports[WV_TRANSPORT_COUNT + 1];
	/* The software device's links */
	bool uses_shm;
	bool uses_tcp;
	bool prefers_shm;
	bool names_link; /* ND_TRANSPORT says shm or tcp, rather than leaving them to auto */
	bool shm_direct;
	enum wv_crc tcp_crc;
	uint32_t connect_timeout_ms;
	uint32_t disconnect_timeout_ms;
	uint32_t peer_timeout_ms;
	uint32_t rnr_timeout_ms; /* or WV_NO_TIMEOUT */
	uint32_t connect_spin_us;
	uint32_t ack_timeout_ms; /* 0 leaves it to the kernel */
	bool has_traffic_class;
	uint8_t traffic_class;
};

/* Under the control lock. */
extern struct wv_config wv_config;

/*
 * Reads the variables, unless somebody keeps them as they are. If one makes no sense, logs which
 * and leaves wv_config as it was.
 */
enum wv_cause wv_config_load(void);

/* Loads them, and keeps them until the matching wv_config_release. That is false if none does. */
enum wv_cause wv_config_keep(void);
bool wv_config_release(void);
bool wv_config_is_kept(void);

/* Reads the variable itself, since netdirect_alloc may come before the first NdStartup. */
bool wv_config_shm_direct_is_off(void);

#endif
