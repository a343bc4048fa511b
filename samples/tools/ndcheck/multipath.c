/* The paths that ND_MULTIPATH would give a tcp connection, and what to set for a second one. */
#include "check.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>

/* C libraries older than glibc 2.32 lack IPPROTO_MPTCP. */
#define PROTOCOL_MPTCP 262

static void warn(const char *what, const char *fix)
{
	add_problem(false, plain_text("%s", what), fix);
}

/* This asks of the kernel what the library does before it uses such a socket. */
static bool check_kernel(void)
{
	const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, PROTOCOL_MPTCP);
	const bool is_disabled = fd < 0 && errno == ENOPROTOOPT;
	const int one = 1;
	const bool is_usable = fd >= 0 &&
			       !setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &one, sizeof(one)) &&
			       !setsockopt(fd, IPPROTO_TCP, TCP_KEEPCNT, &one, sizeof(one));

	if (fd >= 0)
		close(fd);
	if (is_disabled)
		warn("Multipath TCP is switched off, so tcp connections have one path",
		     "run sysctl net.mptcp.enabled=1");
	else if (!is_usable)
		warn("the kernel's Multipath TCP is missing or too old, so tcp connections have one path",
		     "run a newer kernel, such as Linux 6.12, built with CONFIG_MPTCP");
	return is_usable;
}

static bool has_flag(const json_t *endpoint, const char *flag)
{
	return json_is_true(json_object_get(endpoint, flag));
}

static void show_endpoints(const json_t *endpoints)
{
	const json_t *endpoint;
	size_t index;
	bool has_path = false;

	json_array_foreach(endpoints, index, endpoint) {
		const bool is_announced = has_flag(endpoint, "signal");
		char port[16] = "";

		if (number_of(endpoint, "port"))
			snprintf(port, sizeof(port), " port %d", number_of(endpoint, "port"));
		report_line("  endpoint %s%s%s%s%s", text_of(endpoint, "address"), port,
			    is_announced ? " signal" : "",
			    has_flag(endpoint, "subflow") ? " subflow" : "",
			    has_flag(endpoint, "backup") ? " backup" : "");
		has_path |= is_announced || has_flag(endpoint, "subflow");
		if (is_announced && !*port)
			add_problem(
				false,
				plain_text("endpoint %s has no port, so a path can join there only "
					   "while the program listens on that address too",
					   text_of(endpoint, "address")),
				"delete it, and run ip mptcp endpoint add ADDRESS port PORT signal, with a spare port");
	}
	if (!has_path)
		warn("this host announces no second address, so the connections that it accepts have one path",
		     "run ip mptcp endpoint add ADDRESS port PORT signal, with the address of another link and a spare port");
}

static void show_limits(const json_t *settings)
{
	const int subflows = number_of(settings, "subflows");
	const int accepted = number_of(settings, "add_addr_accepted");

	report_line("  limits: subflows %d, add_addr_accepted %d", subflows, accepted);
	if (!subflows || !accepted)
		warn(subflows ? "this host ignores the addresses that a peer announces"
			      : "this host allows no connection a second path",
		     "run ip mptcp limits set subflows 4 add_addr_accepted 4");
}

void show_multipath(const json_t *variables)
{
	const bool is_on = !means_off(text_of(variables, "ND_MULTIPATH"));
	const bool is_usable = is_on && check_kernel();
	json_t *settings = json_pack("{s:b}", "enabled", is_usable);

	report_line("\nMultipath TCP%s", is_usable ? ""
					 : is_on   ? ": not available"
						   : ": off, since ND_MULTIPATH is not on");
	if (is_usable && read_path_manager(settings)) {
		show_endpoints(json_object_get(settings, "endpoints"));
		show_limits(settings);
	} else if (is_usable) {
		warn("the settings of Multipath TCP cannot be read, so this report shows no paths",
		     "allow AF_NETLINK, or look at ip mptcp endpoint and ip mptcp limits");
	}
	report_field("multipath", settings);
}
