/* The variables do what they say, however people spell their values. */
#include "support/node.h"

static const struct {
	const char *text;
	bool is_on;
} switches[] = {
	{ "on", true },	     { "1", true },	{ " True", true },    { "YES\n", true },
	{ "enabled", true }, { "off", false },	{ "0", false },	      { "false ", false },
	{ "\tNo", false },   { "none", false }, { "Disable", false },
};

TEST(direct_access_follows_its_switch, "OB-30", NULL, .place = ON_SHM | NOT_EMULATED,
     .runs = COUNT_OF(switches))
{
	setenv("ND_SHM_DIRECT", switches[run].text, true);
	library_start();

	void *block = netdirect_alloc(NETDIRECT_DIRECT_SIZE);
	ck_assert_int_eq(count_mappings("netdirect-heap"), switches[run].is_on);
	netdirect_free(block);
}

TEST(the_crc_follows_its_switch, "OB-30", &unstarted_fixture, .place = ON_TCP,
     .runs = COUNT_OF(switches))
{
	capture_log("info");
	setenv("ND_TCP_CRC", switches[run].text, true);
	fixture_open();
	fixture_reach(CONNECTED);
	EVENTUALLY(log_count(switches[run].is_on ? "with CRC" : "without CRC") == 2)
		;
}

static const char *const level_marks[] = { "] error: ", "] warn: ", "] info: ", "] debug: " };

static const struct {
	const char *text;
	int levels; /* how many of level_marks appear */
} log_values[] = {
	{ "0", 0 },	  { "No", 0 },	      { "none", 0 }, { "quiet", 0 }, { "ERR", 1 },
	{ "warning", 2 }, { " WARNING ", 2 }, { "1", 3 },    { "true", 3 },  { "trace", 4 },
};

/* A connection over tcp has lines at info and at debug. */
TEST(the_log_takes_the_usual_names_of_its_levels, "OB-30", &unstarted_fixture, .place = ON_TCP,
     .runs = COUNT_OF(log_values))
{
	const union address stranger = address_of("198.51.100.7");
	void *adapter;

	capture_log(log_values[run].text);
	fixture_open();
	EXPECT(NdOpenAdapter(&IID_IND2Adapter, &stranger.any, sizeof(stranger), &adapter),
	       ND_INVALID_ADDRESS);
	EXPECT(node_send(&client, 1, 0, 8, 0), ND_CONNECTION_INVALID);
	fixture_reach(CONNECTED);
	fixture_exchange();
	for (int i = 0; i < COUNT_OF(level_marks); i++)
		ck_assert_int_eq(log_count(level_marks[i]) > 0, i < log_values[run].levels);
}

/* Each pair has a value at the variable's limit and one just past it, which pins the unit down. */
static const char *const limits[][3] = {
	{ "ND_PEER_TIMEOUT_MS", "3s", "2 s" },
	{ "ND_PEER_TIMEOUT_MS", "3000 MS", "2999ms" },
	{ "ND_CONNECT_TIMEOUT_MS", "1000us", "1500us" },
	{ "ND_CONNECT_TIMEOUT_MS", "35791min", "35792min" },
	{ "ND_DISCONNECT_TIMEOUT_MS", "2147483sec", "2147484sec" },
	{ "ND_RNR_TIMEOUT_MS", "2147483s", "2147484s" },
	{ "ND_RNR_TIMEOUT_MS", " Forever", "s" },
	{ "ND_ACK_TIMEOUT_MS", "8796s", "8797s" },
	{ "ND_ACK_TIMEOUT_MS", "1000us", "0" },
	{ "ND_TRAFFIC_CLASS", "255", "256" },
	{ "ND_TRAFFIC_CLASS", "0XfF", "0x100" },
	{ "ND_TRAFFIC_CLASS", "DSCP 63", "dscp=64" },
	{ "ND_TRAFFIC_CLASS", "af43", "af51" },
	{ "ND_TRAFFIC_CLASS", "cs7", "cs8" },
	{ "ND_TRAFFIC_CLASS", "0", "0x" },
	{ "ND_CONNECT_SPIN_US", "1s", "1001ms" },
	{ "ND_CONNECT_SPIN_US", "1000000us", "5m" },
	{ "ND_FAULT", "delay-reply=2147483s", "delay-reply=2147484s" },
	{ "ND_FAULT", "break=2147483k", "break=2147484k" },
	{ "ND_FAULT", "refuse@1000-1k", "refuse@1001-1K" },
	{ "ND_FAULT", "refuse@2147m", "refuse@3g" },
	{ "ND_FAULT", "0", "1" },
};

TEST(times_and_counts_may_have_units, "OB-30", NULL)
{
	setenv("ND_LOG", "off", true);
	for (int i = 0; i < COUNT_OF(limits); i++) {
		setenv(limits[i][0], limits[i][1], true);
		ck_assert_msg(!NdStartup() && !NdCleanup(), "%s is refused", limits[i][1]);
		setenv(limits[i][0], limits[i][2], true);
		ck_assert_msg(NdStartup() == ND_INVALID_PARAMETER, "%s is taken", limits[i][2]);
		EXPECT_LOGGED(limits[i][0]);
		unsetenv(limits[i][0]);
	}
}
