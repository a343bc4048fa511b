#include "wv/core/objects/probe.h"

#include "compat/util/log.h"
#include "wv/config.h"
#include "wv/core/loop/progress.h"
#include "wv/core/transport.h"

#include <stdio.h>

struct findings {
	bool has_usable;
	bool has_inaccessible;
	struct wv_survey_text trouble;
};

void wv_survey(netdirect_port_visitor *visit, void *context)
{
	assert_may_lock(RANK_CONTROL);
	wv_verbs_transport.survey(visit, context);
}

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

struct wv_survey_text wv_survey_trouble(void)
{
	struct findings findings = { 0 };

	assert_may_lock(RANK_CONTROL);
	wv_control_lock();
	const bool wants_devices = !wv_config.transports[0]->emulated;
	wv_control_unlock();
	if (wants_devices)
		wv_survey(note_port, &findings);
	/* A spare port beside one that works is nobody's mistake. */
	if (findings.has_usable && !findings.has_inaccessible)
		*findings.trouble.text = '\0';
	return findings.trouble;
}

void wv_survey_complain(void)
{
	static atomic_bool has_looked;

	assert_may_lock(RANK_CONTROL);
	if (atomic_exchange(&has_looked, true))
		return;

	const struct wv_survey_text trouble = wv_survey_trouble();
	if (*trouble.text)
		log_error("running in software, since %s", trouble.text);
}
