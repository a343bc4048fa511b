/* Picks the most important problem among the RDMA ports that the preferred transport reports. */
#include "wv/core/objects/probe.h"

#include "compat/util/log.h"
#include "wv/core/common/settings.h"
#include "wv/core/loop/progress.h"
#include "wv/core/transport.h"

#include <stdio.h>

struct findings {
	bool has_usable;
	bool has_inaccessible;
	struct wv_probe_text problem;
};

static void note_port(const struct netdirect_port *port, void *context)
{
	struct findings *findings = context;

	findings->has_usable |= !port->problem;
	if (!port->problem || findings->has_inaccessible ||
	    (*findings->problem.text && port->is_accessible))
		return;
	findings->has_inaccessible = !port->is_accessible;
	snprintf(findings->problem.text, sizeof(findings->problem.text),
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
	/* An unusable port is not worth a warning if another works, unless access is denied. */
	if (findings.has_usable && !findings.has_inaccessible)
		*findings.problem.text = '\0';
	return findings.problem;
}

void wv_probe_warn_once(void)
{
	static atomic_bool has_looked;

	assert_may_lock(RANK_CONTROL);
	if (atomic_exchange(&has_looked, true))
		return;

	const struct wv_probe_text problem = wv_probe_problem();
	if (*problem.text)
		log_error("running in software, since %s", problem.text);
}
