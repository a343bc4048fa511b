/* Parses and checks the ND_* variables, and publishes them as the settings. */
#include "wv/config.h"

#include "compat/util/env.h"
#include "compat/util/log.h"
#include "wv/core/common/settings.h"
#include "wv/core/debug/faults.h"
#include "wv/core/debug/status.h"
#include "wv/core/loop/progress.h"
#include "wv/core/transport.h"
#include "wv/soft/common/settings.h"
#include "wv/soft/device.h"
#include "wv/verbs/verbs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_CONNECT_TIMEOUT_MS 60000
#define DEFAULT_DISCONNECT_TIMEOUT_MS 5000
#define DEFAULT_PEER_TIMEOUT_MS 30000
#define DEFAULT_RNR_TIMEOUT_MS 1000
#define MAX_TIMEOUT_MS INT32_MAX
#define DEFAULT_CONNECT_SPIN_US 200
#define MAX_CONNECT_SPIN_US 1000000
#define MAX_DSCP 63
#define DSCP_EF 46

/* InfiniBand's longest ACK timeout is 4.096 microseconds times 2 to the 31st. */
#define MAX_ACK_TIMEOUT_MS 8796093

/* The kernel probes an idle peer in whole seconds. */
#define MIN_PEER_TIMEOUT_MS 3000

/* This counts the wv_config_freeze calls not yet released. It changes under the lifecycle lock. */
static atomic_uint startups;

static bool report_invalid(const char *name, const char *expected)
{
	log_error("%s=\"%.100s\" is invalid: %s", name, env_get(name).text, expected);
	return false;
}

static bool read_log_level(void)
{
	static const char *const spellings[LOG_LEVEL_COUNT] = {
		[LOG_LEVEL_OFF] = "quiet silent",
		[LOG_LEVEL_ERROR] = "error errors err",
		[LOG_LEVEL_WARN] = "warn warning warnings",
		[LOG_LEVEL_INFO] = "info information",
		[LOG_LEVEL_DEBUG] = "debug trace verbose all",
	};
	const struct env_value value = env_get("ND_LOG");

	/* Errors are logged by default, so whoever switches the log on wants more than those. */
	if (env_is_on(value.text) || env_is_off(value.text)) {
		log_set_level(env_is_on(value.text) ? LOG_LEVEL_INFO : LOG_LEVEL_OFF);
		return true;
	}
	log_set_level(LOG_LEVEL_ERROR);
	for (enum log_level level = 0; level < LOG_LEVEL_COUNT; level++) {
		if (env_is_any(value.text, spellings[level])) {
			log_set_level(level);
			return true;
		}
	}
	return !*value.text || report_invalid("ND_LOG", "use off, error, warn, info or debug");
}

static bool read_log_file(void)
{
	const struct env_value value = env_get("ND_LOG_FILE");
	const bool is_stderr = !*value.text || env_is_any(value.text, "stderr");
	const int error = log_set_file(is_stderr ? NULL : value.text);

	return !error || report_invalid("ND_LOG_FILE", strerror(error));
}

static bool read_time(const char *name, enum time_unit unit, uint32_t least, uint32_t most,
		      uint32_t *time)
{
	const struct env_value value = env_get(name);
	char expected[80];
	uint32_t number;

	if (!*value.text)
		return true;
	if (env_to_time(value.text, unit, &number) && number >= least && number <= most) {
		*time = number;
		return true;
	}
	snprintf(expected, sizeof(expected), "use a whole number of %s from %u to %u",
		 unit == IN_MILLISECONDS ? "milliseconds" : "microseconds", least, most);
	return report_invalid(name, expected);
}

static bool read_timeout(const char *name, uint32_t least, uint32_t *milliseconds)
{
	return read_time(name, IN_MILLISECONDS, least, MAX_TIMEOUT_MS, milliseconds);
}

static bool read_rnr_timeout(uint32_t *milliseconds)
{
	const struct env_value value = env_get("ND_RNR_TIMEOUT_MS");

	if (env_is_any(value.text, "infinite infinity inf forever"))
		*milliseconds = WV_NO_TIMEOUT;
	else if (*value.text && !env_to_time(value.text, IN_MILLISECONDS, milliseconds))
		return report_invalid(
			"ND_RNR_TIMEOUT_MS",
			"use a whole number of milliseconds from 0 to 2147483647, or infinite");
	return true;
}

/* Parses "dscp" and a number, or the name of a standard code point such as af31. */
static bool parse_dscp(const char *text, uint32_t *dscp)
{
	const size_t prefix = strlen("dscp");
	char name[8];

	if (!strncasecmp(text, "dscp", prefix))
		return env_to_count(text + prefix + (strspn(text + prefix, "=:") == 1), dscp) &&
		       *dscp <= MAX_DSCP;
	for (*dscp = 0; *dscp <= MAX_DSCP; *dscp += 2) {
		const uint32_t class = *dscp / 8;
		const uint32_t drop = *dscp % 8 / 2;

		snprintf(name, sizeof(name), drop ? "af%u%u" : "cs%u", class, drop);
		if (env_is_any(text, *dscp == DSCP_EF ? "ef" : name))
			return !drop || (class >= 1 && class <= 4) || *dscp == DSCP_EF;
	}
	return false;
}

static bool parse_byte(const char *text, uint32_t *byte)
{
	char *end;

	if (strncasecmp(text, "0x", 2) != 0)
		return env_to_count(text, byte) && *byte <= UINT8_MAX;
	*byte = (uint32_t)MIN(strtoul(text, &end, 16), UINT32_MAX);
	return !*end && *byte <= UINT8_MAX;
}

static bool read_traffic_class(struct wv_settings *config)
{
	const struct env_value value = env_get("ND_TRAFFIC_CLASS");
	uint32_t number;

	if (!*value.text)
		return true;
	config->has_traffic_class = true;
	if (parse_dscp(value.text, &number))
		config->traffic_class = (uint8_t)(number << 2);
	else if (parse_byte(value.text, &number))
		config->traffic_class = (uint8_t)number;
	else
		return report_invalid(
			"ND_TRAFFIC_CLASS",
			"use a byte from 0 to 255, dscp=0 to dscp=63, or a name such as af31");
	return true;
}

static bool read_crc(enum soft_crc *crc)
{
	const struct env_value value = env_get("ND_TCP_CRC");

	*crc = env_is_on(value.text) ? CRC_ON : env_is_off(value.text) ? CRC_OFF : CRC_AUTO;
	return *crc != CRC_AUTO || !*value.text || env_is_any(value.text, "auto") ||
	       report_invalid("ND_TCP_CRC", "use auto, on or off");
}

static bool read_multipath(bool *is_on)
{
	const struct env_value value = env_get("ND_MULTIPATH");

	*is_on = env_is_on(value.text);
	return *is_on || !*value.text || env_is_off(value.text) ||
	       report_invalid("ND_MULTIPATH", "use on or off");
}

static bool read_direct(bool *is_on)
{
	const struct env_value value = env_get("ND_SHM_DIRECT");

	*is_on = !soft_shm_direct_is_off();
	return !*is_on || !*value.text || env_is_on(value.text) ||
	       report_invalid("ND_SHM_DIRECT", "use on or off");
}

static void add_transport(struct wv_settings *config, const struct wv_transport *transport)
{
	const struct wv_transport **slot = config->transports;

	while (*slot && *slot != transport)
		slot++;
	*slot = transport;
}

/* Adds the transports that one word of ND_TRANSPORT names. `auto` means verbs, shm, then tcp. */
static bool add_transports(struct wv_settings *config, struct soft_settings *soft, const char *name)
{
	const bool verbs = env_is_any(name, "auto") || env_is_any(name, "verbs");
	const bool shm = env_is_any(name, "auto") || env_is_any(name, "shm");
	const bool tcp = env_is_any(name, "auto") || env_is_any(name, "tcp");

	if (verbs)
		add_transport(config, &wv_verbs_transport);
	if (shm || tcp)
		add_transport(config, &wv_soft_transport);
	soft->prefers_shm |= shm && !soft->uses_tcp;
	soft->uses_shm |= shm;
	soft->uses_tcp |= tcp;
	config->names_software |= (shm || tcp) && !env_is_any(name, "auto");
	return verbs || shm || tcp;
}

static bool read_transports(struct wv_settings *config, struct soft_settings *soft)
{
	struct env_value value = env_get("ND_TRANSPORT");

	if (!*value.text)
		return add_transports(config, soft, "auto");
	for (char *rest = value.text; rest;) {
		if (!add_transports(config, soft, env_split(&rest, ",")))
			return report_invalid("ND_TRANSPORT",
					      "use auto, verbs, shm, tcp, or a comma list of them");
	}
	return true;
}

static bool read_faults(void)
{
	const char *problem =
		injection_configure(env_get("ND_FAULT").text, wv_faults, INJECT_COUNT);

	return !problem || report_invalid("ND_FAULT", problem);
}

static enum wv_cause read_settings(void)
{
	struct wv_settings config = {
		.connect_timeout_ms = DEFAULT_CONNECT_TIMEOUT_MS,
		.disconnect_timeout_ms = DEFAULT_DISCONNECT_TIMEOUT_MS,
		.peer_timeout_ms = DEFAULT_PEER_TIMEOUT_MS,
		.rnr_timeout_ms = DEFAULT_RNR_TIMEOUT_MS,
		.connect_spin_us = DEFAULT_CONNECT_SPIN_US,
	};
	struct soft_settings soft = { 0 };

	trace_set_describer(wv_describe_status);
	if (!read_log_level() || !read_log_file() || !read_transports(&config, &soft) ||
	    !read_timeout("ND_CONNECT_TIMEOUT_MS", 1, &config.connect_timeout_ms) ||
	    !read_timeout("ND_DISCONNECT_TIMEOUT_MS", 1, &config.disconnect_timeout_ms) ||
	    !read_timeout("ND_PEER_TIMEOUT_MS", MIN_PEER_TIMEOUT_MS, &config.peer_timeout_ms) ||
	    !read_time("ND_ACK_TIMEOUT_MS", IN_MILLISECONDS, 1, MAX_ACK_TIMEOUT_MS,
		       &config.ack_timeout_ms) ||
	    !read_traffic_class(&config) || !read_rnr_timeout(&config.rnr_timeout_ms) ||
	    !read_time("ND_CONNECT_SPIN_US", IN_MICROSECONDS, 0, MAX_CONNECT_SPIN_US,
		       &config.connect_spin_us) ||
	    !read_crc(&soft.tcp_crc) || !read_multipath(&soft.multipath) ||
	    !read_direct(&soft.shm_direct) || !read_faults())
		return CAUSE_INVALID_PARAMETER;

	wv_control_lock();
	wv_settings = config;
	soft_settings = soft;
	wv_control_unlock();
	return CAUSE_OK;
}

static enum wv_cause load_settings(uint32_t more_startups)
{
	wv_lifecycle_lock();
	const enum wv_cause cause = startups ? CAUSE_OK : read_settings();
	if (!cause)
		startups += more_startups;
	wv_lifecycle_unlock();
	return cause;
}

enum wv_cause wv_config_load(void)
{
	return load_settings(0);
}

enum wv_cause wv_config_freeze(void)
{
	return load_settings(1);
}

bool wv_config_thaw(void)
{
	wv_lifecycle_lock();
	const bool was_frozen = startups;
	if (was_frozen)
		startups--;
	wv_lifecycle_unlock();
	return was_frozen;
}

bool wv_config_is_frozen(void)
{
	return startups;
}

void wv_visit_ports(netdirect_port_visitor *visit, void *context)
{
	assert_may_lock(RANK_CONTROL);
	wv_verbs_transport.probe_ports(visit, context);
}
