/* The command line of the tools. */
#ifndef SAMPLES_OPTIONS_H
#define SAMPLES_OPTIONS_H

#include "address.h"
#include "schedule.h"

#define OPTIONS_MAX_SGES 32

enum option_group {
	OPTIONS_ROLES = 1 << 0,
	OPTIONS_TRANSFERS = 1 << 1,
	OPTIONS_NETWORK = OPTIONS_ROLES | OPTIONS_TRANSFERS,
	OPTIONS_SIZES = 1 << 2,
	OPTIONS_ITERATIONS = 1 << 3,
	OPTIONS_SCHEDULE = OPTIONS_SIZES | OPTIONS_ITERATIONS,
	OPTIONS_QUEUE = 1 << 4,
	OPTIONS_READ = 1 << 5,
	OPTIONS_THREADS = 1 << 6,
	OPTIONS_OPTIONAL_ADDRESS = 1 << 7,
	OPTIONS_API = 1 << 8,
	OPTIONS_NO_ADDRESS = 1 << 9,
};

/* What sets one tool apart. */
struct tool_info {
	const char *name;
	const char *purpose;
	uint32_t groups;
	uint16_t port;
	uint32_t iteration_cap;
	uint64_t bytes_per_round;  /* 0 for the usual 2,000 MiB */
	const char *refuses_empty; /* why it cannot take a size of 0, or NULL if it can */
};

struct options {
	const struct tool_info *tool;
	bool is_server;
	bool blocks; /* on Notify, instead of polling */
	bool json;
	bool reads;
	bool uses_v1;
	bool uses_malloc;
	uint32_t threads;
	uint32_t sges;
	uint32_t queue_depth;
	union address address; /* the server's, or for a local tool the adapter's */
	union address source;  /* the client's; zero or a wildcard if the route decides */
	struct schedule schedule;
};

/* Starts the tool. Exits on --help, on --version and on a mistake. */
struct options options_parse(const struct tool_info *tool, int argc, char **argv);

/* For a network tool, after report_open: the address whose adapter it uses, or a server's wildcard.
 */
union address options_local_address(const struct options *options);

#endif
