#include "wv/core/objects/probe.h"

#include "compat/util/log.h"
#include "wv/core/common/settings.h"
#include "wv/core/loop/progress.h"
#include "wv/core/transport.h"

#include <stdio.h>

struct findings {
	bool has_usable;
	bool has_inaccessible;
	struct wv_probe_text trouble;
};

static void note_port(const struct netdirect_port *port, void *context)
{
	struct findings *findings = context;

	findings->has_usable |= !port->problem;
	if (!port->problem || findings->has_inaccessible ||
	    (*findings->trouble.text && port->is_accessible))
		return;
	findings->has_inaccessible = !port->is_accessible;
	snprintf(findings->trouble.text, sizeof(findings->trouble.text),
		 "RDMA device %s is not used: %s; %s", port->device, port->problem, port->fix);
}

struct wv_probe_text wv_probe_problem(void)
{
	struct findings findings = { 0 };

	assert_may_lock(RANK_CONTROL);
	wv_control_lock();
	const struct wv_transport *preferred = wv_settings.transports[0];
	wv_control_unlock();
	if (preferred->probe_ports)
		preferred->probe_ports(note_port, &findings);
	/* A spare port beside one that works is nobody's mistake. */
	if (findings.has_usable && !findings.has_inaccessible)
		*findings.trouble.text = '\0';
	return findings.trouble;
}

void wv_probe_warn_once(void)
{
	static atomic_bool has_looked;

	assert_may_lock(RANK_CONTROL);
	if (atomic_exchange(&has_looked, true))
		return;

	const struct wv_probe_text trouble = wv_probe_problem();
	if (*trouble.text)
		log_error("running in software, since %s", trouble.text);
}
