/* ND_MULTIPATH between two hosts that have two paths to each other. */
#include "support/network.h"
#include "support/traffic.h"

#include <stdio.h>

#define WITH_TWO_PATHS (IN_TCP_NAMESPACE | WITH_MULTIPATH)

static void open_two_paths(void)
{
	capture_log("info");
	setenv("ND_MULTIPATH", "on", true);
	/* With this timeout the keepalive probes an idle path every second. */
	setenv("ND_PEER_TIMEOUT_MS", "6000", true);
	network_open();
	add_second_path();
}

static const struct fixture two_paths = { open_two_paths, network_close };

static struct netdirect_connection info_of(const struct node *node)
{
	struct netdirect_connection info;

	OK(netdirect_connection_info((IUnknown *)node->connector, &info, sizeof(info)));
	return info;
}

static void await_paths(uint32_t count)
{
	REPEAT_UNTIL(info_of(&client).paths == count)
		traffic_round();
}

static char command[128];

static void run_command(void)
{
	at_router(command);
}

/* The router either drops a path's packets without a word, or takes the client's link down. */
static uint64_t set_path(int path, bool is_silent, bool is_up)
{
	if (is_silent)
		snprintf(command, sizeof(command),
			 "for end in %d %d; do ip rule %s priority 1 iif v$end blackhole; done",
			 2 * path, 2 * path + 1, is_up ? "delete" : "add");
	else
		snprintf(command, sizeof(command), "ip link set v%d %s", 2 * path,
			 is_up ? "up" : "down");
	return traffic_across(run_command);
}

/* Returns the longest stall. */
static uint64_t cut_and_restore(int path, bool is_silent)
{
	const uint64_t changes = info_of(&client).path_changes;
	const uint64_t stall = set_path(path, is_silent, false);

	await_paths(1);
	set_path(path, is_silent, true);
	await_paths(2);
	ck_assert_uint_ge(info_of(&client).path_changes, changes + 2);
	return stall;
}

/* Each path is cut in both ways. tests/bench/multipath reads the line that this prints. */
TEST(a_connection_outlives_each_of_its_paths, "DT-7", &two_paths, .place = WITH_TWO_PATHS,
     .runs = 2)
{
	const int first = run;
	const bool is_silent = run;

	traffic_open();
	await_paths(2);
	ck_assert_uint_ge(info_of(&client).path_changes, 1);
	/* The paths do not depend on the listener. */
	RELEASE(listener);

	const uint64_t stalls[] = { cut_and_restore(first, is_silent),
				    cut_and_restore(!first, is_silent) };
	printf("stalls in ms, %s: %d %d\n", is_silent ? "packets dropped" : "link down",
	       (int)stalls[0], (int)stalls[1]);
	fflush(stdout);
	traffic_close();
	ck_assert_int_eq(log_count("over Multipath TCP"), 2);
}

TEST(a_connection_goes_on_after_its_first_path_is_closed, "DT-7", &two_paths,
     .place = WITH_TWO_PATHS)
{
	traffic_open();
	await_paths(2);
	/* The router answers with resets in the server's place. */
	at_router("ip address add 10.77.1.1/32 dev lo");
	await_paths(1);

	/* The watchdog must not take the closed path for the whole connection. */
	for (const uint64_t until = now_ms() + 1000; now_ms() < until;)
		traffic_round();
	traffic_close();
}

static void expect_end_after(const char *trouble, bool is_busy, const char *reason)
{
	OVERLAPPED ended = { 0 };

	library_set("ND_PEER_TIMEOUT_MS", "3000");
	fixture_reach(CONNECTED);
	PENDS(IND2Connector_NotifyDisconnect(client.connector, &ended));
	REPEAT_UNTIL(info_of(&client).paths == 2)
		fixture_exchange();
	at_router(trouble);

	const uint64_t began = now_ms();
	if (is_busy)
		OK(node_send(&client, 0, 0, 8, 0));
	AWAIT(&ended, ND_SUCCESS);
	node_await_disconnect(&server);
	/* This is half the default timeout, and a quarter of the kernel's own wait for a new path.
	 */
	ck_assert_uint_lt(now_ms() - began, 15000);
	ck_assert_int_gt(log_count(reason), 0);
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	if (is_busy)
		SENT(&client, 0, ND_CANCELED);
}

TEST(with_both_paths_cut_the_peer_times_out, "CM-38", &two_paths, .place = WITH_TWO_PATHS,
     .runs = 2)
{
	expect_end_after("for end in 0 1 2 3; do ip rule add priority 1 iif v$end blackhole; done",
			 run, "timed out");
}

TEST(a_reset_of_both_paths_is_a_disconnect, "CM-38", &two_paths, .place = WITH_TWO_PATHS)
{
	expect_end_after("for net in 1 3; do ip address add 10.77.$net.1/32 dev lo; done", false,
			 "reset by peer");
}

TEST(an_idle_peer_is_not_silent, "CM-38", &two_paths, .place = WITH_TWO_PATHS)
{
	library_set("ND_PEER_TIMEOUT_MS", "3000");
	traffic_open();
	await_paths(2);
	at_router("for end in 0 1; do ip rule add priority 1 iif v$end blackhole; done");
	sleep_ms(4000);
	ck_assert(info_of(&client).is_connected && info_of(&server).is_connected);
	EVENTUALLY(info_of(&client).paths == 1 && info_of(&server).paths == 1)
		;
	traffic_round();
	traffic_close();
}

static void expect_plain_connection(int warnings)
{
	traffic_open();
	traffic_round();
	ck_assert_uint_eq(info_of(&client).paths, 1);
	ck_assert_uint_eq(info_of(&client).path_changes, 0);
	traffic_close();
	ck_assert_int_eq(log_count("is plain TCP"), warnings);
	ck_assert_int_eq(log_count("over Multipath TCP"), 0);
}

TEST(a_listener_without_multipath_gives_a_plain_connection, "", &network_fixture,
     .place = WITH_TWO_PATHS)
{
	add_second_path();
	capture_log("info");
	library_set("ND_MULTIPATH", "on");
	/* Both ends are in this process, and so both warn. */
	expect_plain_connection(2);
}

TEST(so_does_a_client_whose_kernel_has_it_switched_off, "", &two_paths, .place = WITH_TWO_PATHS)
{
	shell("echo 0 >/proc/sys/net/mptcp/enabled");
	expect_plain_connection(2);
	ck_assert_int_eq(log_count("net.mptcp.enabled is 0"), 1);
}

TEST(multipath_is_off_unless_it_is_asked_for, "", NULL, .place = WITH_TWO_PATHS)
{
	unsetenv("ND_MULTIPATH");
	capture_log("info");
	network_open();
	add_second_path();
	expect_plain_connection(0);
	shell("[ \"$(nstat -asz MPTcpExtMPCapableSYNTX | awk '/SYNTX/ { print $2 }')\" = 0 ]");
	network_close();
}

static void expect_report(const char *condition)
{
	shell(TOOL_FOLDER "/ndcheck --json | jq -e '%s' >/dev/null", condition);
}

TEST(ndcheck_shows_the_paths_and_what_to_set, "", NULL, .place = WITH_TWO_PATHS)
{
	shell("ip link set lo up");
	unsetenv("ND_MULTIPATH");
	expect_report(".multipath == { enabled: false }");
	setenv("ND_MULTIPATH", "on", true);
	shell("ip mptcp limits set subflows 2 add_addr_accepted 0");
	expect_report("[.problems[].fix] | any(test(\"endpoint add\")) and "
		      "any(test(\"add_addr_accepted\"))");
	shell("ip mptcp limits set subflows 3 add_addr_accepted 4 && "
	      "ip mptcp endpoint add 127.0.0.2 port 4000 signal");
	expect_report("all(.problems[]; .fix | test(\"mptcp\") | not) and "
		      ".multipath.subflows == 3 and .multipath.add_addr_accepted == 4");
	shell(TOOL_FOLDER "/ndcheck | grep -x '  endpoint 127.0.0.2 port 4000 signal' >/dev/null");
	shell("ip mptcp endpoint add 127.0.0.3 signal");
	expect_report("any(.problems[]; .problem | test(\"127.0.0.3 has no port\"))");
	shell("echo 0 >/proc/sys/net/mptcp/enabled");
	expect_report("any(.problems[]; .fix | test(\"mptcp.enabled=1\"))");
}
