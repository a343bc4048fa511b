/* The command line of the network tools. */
#ifndef SAMPLES_OPTIONS_H
#define SAMPLES_OPTIONS_H

#include "address.h"
#include "schedule.h"

#define OPTIONS_MAX_SGES 32

/* What sets one tool apart. */
struct tool_info {
	const char *name;
	const char *purpose;
	uint16_t port;
	uint32_t iteration_cap;
};

struct options {
	const struct tool_info *tool;
	bool is_server;
	bool blocks; /* on Notify, instead of polling */
	bool json;
	uint32_t sges;
	uint32_t queue_depth;
	union address address; /* the server's */
	union address source;  /* the client's; zero if the route decides */
	struct schedule schedule;
};

/* Starts the tool. Exits on --help, on --version and on a mistake. */
struct options options_parse(const struct tool_info *tool, int argc, char **argv);

#endif
