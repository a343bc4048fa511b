/* The table of each transport's differences. */
#include "transport.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define DEVICE \
	.name = "verbs", .is_device = true, .is_slow = true, .reorders_requests = true, \
	.no_route_status = ND_HOST_UNREACHABLE

#define IWARP .runs_over_tcp = true, .drops_retry_counts = true

/* An RNIC is a device that speaks iWARP. */
#define RNIC \
	DEVICE, IWARP, .keeps_requests = true, .attempt_spends_qp = true, \
		       .lacks_ready_message = true, .raises_zero_limits = true, \
		       .grants_asked_reads = true, .completes_on_transmit = true, \
		       .lacks_rnr_wait = true, .flush_disconnects = true, \
		       .may_ignore_solicited = true

static const struct transport transports[] = {
	[KIND_SHM] = { .name = "shm" },
	[KIND_TCP] = { .name = "tcp",
		       IWARP,
		       .cannot_name_begun_read = true,
		       .no_route_status = ND_NETWORK_UNREACHABLE },
	[KIND_RXE] = { DEVICE, .lacks_error_events = true, .blurs_length_errors = true },
	[KIND_SIW] = { RNIC, .lacks_srq_growth = true, .bad_receive_status = ND_INTERNAL_ERROR },
	[KIND_ROCE_CARD] = { DEVICE, .is_card = true },
	[KIND_IWARP_CARD] = { RNIC, .is_card = true },
	[KIND_IRDMA_IWARP] = { RNIC, .is_card = true, .hides_request_limits = true },
};

struct transport transport;

void transport_select(enum transport_kind kind)
{
	struct utsname system;

	transport = transports[kind];
	transport.kind = kind;
	if (!transport.bad_receive_status)
		transport.bad_receive_status = ND_ACCESS_VIOLATION;
	/* Soft-RoCE gives the reason in Linux 6.1, and no longer in 6.12. */
	transport.flushes_bad_sends =
		kind == KIND_RXE && !uname(&system) && strverscmp(system.release, "6.2") > 0;
}

/* On a device, the runner selects again once it has found out which kind that is. */
__attribute__((constructor)) void transport_select_by_environment(void)
{
	const char *address = getenv("ND_TEST_ADDRESS");
	const char *name = getenv("ND_TRANSPORT");

	if (address && *address)
		transport_select(KIND_RXE);
	else
		transport_select(name && !strcmp(name, "tcp") ? KIND_TCP : KIND_SHM);
}
