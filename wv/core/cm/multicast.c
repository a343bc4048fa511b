/* Joins and leaves multicast groups, and keeps the deadline of each join. */
#include "wv/core/cm/multicast.h"

#include "wv/core/cm/bind.h"
#include "wv/core/common/settings.h"
#include "wv/core/transport.h"

void wv_group_report(struct wv_group *group, enum wv_cause cause)
{
	const HRESULT status = group->endpoint->policy->statuses[cause];
	struct ov_request *request = group->request;

	assert_control_held();
	wv_timer_stop(&group->deadline);
	group->request = NULL;
	if (cause) {
		TAILQ_REMOVE(&group->endpoint->groups, group, entry);
		group->device->transport->datagrams->leave(group);
	}
	if (request)
		ov_request_complete(request, status);
}

static void deadline_passed(struct wv_timer *timer)
{
	wv_group_report(container_of(timer, struct wv_group, deadline), CAUSE_CONNECT_TIMEOUT);
}

static struct wv_group *find_group(const struct wv_endpoint *endpoint,
				   const union wv_address *address)
{
	struct wv_group *group;

	TAILQ_FOREACH(group, &endpoint->groups, entry) {
		if (wv_address_same_host(&group->address, address))
			break;
	}
	return group;
}

static enum wv_cause check_join(const struct wv_endpoint *endpoint, const union wv_address *address)
{
	if (endpoint->state == CM_REMOVED)
		return CAUSE_DEVICE_REMOVED;
	if (!endpoint->bound.any.sa_family)
		return CAUSE_OUT_OF_SEQUENCE;
	if (address->any.sa_family != endpoint->bound.any.sa_family ||
	    !wv_address_is_multicast(address))
		return CAUSE_INVALID_ADDRESS;
	return find_group(endpoint, address) ? CAUSE_ADDRESS_IN_USE : CAUSE_OK;
}

enum wv_cause wv_group_join(struct wv_endpoint *endpoint, const union wv_address *address,
			    struct ov_request *request)
{
	struct wv_group *group;

	wv_control_lock();
	struct wv_attempt attempt = { .local = endpoint->bound, .peer = *address };
	enum wv_cause cause = check_join(endpoint, address);
	if (!cause)
		cause = wv_endpoint_route(endpoint, &attempt);
	if (!cause)
		cause = attempt.device->transport->datagrams->join(&attempt, &group);
	if (!cause) {
		group->endpoint = endpoint;
		group->device = attempt.device;
		group->request = request;
		group->deadline.expired = deadline_passed;
		TAILQ_INSERT_TAIL(&endpoint->groups, group, entry);
		ov_request_start(request);
		wv_timer_start(&group->deadline, wv_settings.connect_timeout_ms);
	}
	wv_control_unlock();
	return cause;
}

enum wv_cause wv_group_leave(struct wv_endpoint *endpoint, const union wv_address *address)
{
	wv_control_lock();
	struct wv_group *group = find_group(endpoint, address);
	const enum wv_cause cause = group ? CAUSE_OK : CAUSE_NOT_FOUND;
	if (group)
		wv_group_report(group, CAUSE_CANCELLED);
	wv_control_unlock();
	return cause;
}

enum wv_cause wv_group_query(struct wv_endpoint *endpoint, const union wv_address *address,
			     struct wv_destination *found)
{
	wv_control_lock();
	const struct wv_group *group = find_group(endpoint, address);
	const bool has_joined = group && !group->request;
	if (has_joined)
		*found = group->found;
	wv_control_unlock();
	return has_joined ? CAUSE_OK : CAUSE_NOT_FOUND;
}

static void end_groups(struct wv_endpoint *endpoint, enum wv_cause cause, bool also_joined)
{
	struct wv_group *next;

	for (struct wv_group *group = TAILQ_FIRST(&endpoint->groups); group; group = next) {
		next = TAILQ_NEXT(group, entry);
		if (group->request || also_joined)
			wv_group_report(group, cause);
	}
}

void wv_groups_cancel(struct wv_endpoint *endpoint)
{
	assert_control_held();
	end_groups(endpoint, CAUSE_CANCELLED, false);
}

void wv_groups_leave(struct wv_endpoint *endpoint, enum wv_cause cause)
{
	assert_control_held();
	end_groups(endpoint, cause, true);
}
