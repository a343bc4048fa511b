#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#define DEFAULT_QUEUE_DEPTH 128

enum {
	OPT_SIZE = UCHAR_MAX + 1,
	OPT_ITERATIONS,
	OPT_VERIFY,
	OPT_JSON,
	OPT_BIND,
	OPT_VERSION
};

static const struct option long_options[] = {
	{ "server", no_argument, NULL, 's' },
	{ "client", no_argument, NULL, 'c' },
	{ "block", no_argument, NULL, 'b' },
	{ "poll", no_argument, NULL, 'p' },
	{ "sges", required_argument, NULL, 'n' },
	{ "queue", required_argument, NULL, 'q' },
	{ "logFile", required_argument, NULL, 'l' },
	{ "help", no_argument, NULL, 'h' },
	{ "size", required_argument, NULL, OPT_SIZE },
	{ "iterations", required_argument, NULL, OPT_ITERATIONS },
	{ "verify", no_argument, NULL, OPT_VERIFY },
	{ "json", no_argument, NULL, OPT_JSON },
	{ "bind", required_argument, NULL, OPT_BIND },
	{ "version", no_argument, NULL, OPT_VERSION },
	{ 0 },
};

static void print_help(const struct tool_info *tool)
{
	printf("usage: %s -s|-c [OPTION...] HOST[:PORT]\n"
	       "%s\n\n"
	       "HOST is the server's name or address; write [IPv6]:PORT. The default port is %u.\n\n"
	       "  -s, --server        serve one client, then exit\n"
	       "  -c, --client        connect; keeps trying for 5 s if the server is not up yet\n"
	       "  -p, --poll          spin while waiting (default)\n"
	       "  -b, --block         sleep while waiting\n"
	       "  -n, --sges N        split each buffer into up to N elements (default 1)\n"
	       "  -q, --queue N       sends in flight, for ndping's client (default %u)\n"
	       "  -l, --logFile FILE  write all output to FILE\n"
	       "      --json          print one JSON object at the end, instead of a table\n"
	       "  -h, --help          print this\n"
	       "      --version       print the library's version\n\n"
	       "For the client, which tells the server:\n"
	       "      --size LIST     up to %u sizes from 1 to 64m, such as 8,4k,1m\n"
	       "                      (default: 1 byte, doubling up to 4m)\n"
	       "      --iterations N  messages of each size (default: %u, fewer if large)\n"
	       "      --verify        check every byte, at a cost in speed\n"
	       "      --bind HOST     connect from this local address\n",
	       tool->name, tool->purpose, tool->port, DEFAULT_QUEUE_DEPTH, SCHEDULE_MAX_SIZES,
	       tool->iteration_cap);
}

static uint32_t parse_count(const char *option, const char *text, uint32_t most)
{
	uint32_t count;

	if (!number_parse(text, 1, most, &count))
		tool_fail_usage("%s takes a number from 1 to %u, not '%s'", option, most, text);
	return count;
}

/* A number and an optional unit, all of them binary: 64, 4k, 4 KiB, 1MB. */
static bool parse_size(char *text, uint32_t *size)
{
	static const char *const units[] = { "", "b", "b", "k", "kb", "kib", "m", "mb", "mib" };
	char *unit = text + strspn(text, "0123456789 ");

	for (uint32_t i = 0; i < sizeof(units) / sizeof(*units); i++) {
		const uint32_t shift = 10 * (i / 3);

		if (strcasecmp(unit, units[i]) != 0)
			continue;
		*unit = '\0';
		if (!number_parse(text, 1, SCHEDULE_MAX_SIZE >> shift, size))
			return false;
		*size <<= shift;
		return true;
	}
	return false;
}

static void add_sizes(struct schedule *schedule, const char *list)
{
	char *copy = memcpy(tool_alloc(strlen(list) + 1), list, strlen(list) + 1);
	bool valid = true;

	for (char *rest = copy; rest && valid;) {
		valid = schedule->size_count < SCHEDULE_MAX_SIZES &&
			parse_size(text_trim(strsep(&rest, ",")),
				   &schedule->sizes[schedule->size_count++]);
	}
	free(copy);
	if (!valid)
		tool_fail_usage("--size takes up to %u sizes from 1 to 64m, not '%s'",
				SCHEDULE_MAX_SIZES, list);
}

static void redirect_output(const char *path)
{
	const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0 || dup2(fd, STDOUT_FILENO) < 0 || dup2(fd, STDERR_FILENO) < 0)
		tool_fail(ND_INVALID_PARAMETER, "cannot write to '%s' (%s)", path, strerror(errno));
	close(fd);
}

static _Noreturn void refuse_option(int code, const char *word)
{
	if (code == ':')
		tool_fail_usage("'%s' needs a value", word);
	if (optopt > 0 && optopt <= UCHAR_MAX && strncmp(word, "--", 2) != 0)
		tool_fail_usage("unknown option '-%c'", optopt);
	tool_fail_usage("unknown option '%s'", word);
}

/* Returns whether it was one of the options that set a value. */
static bool set_option(struct options *options, int code, const char *value)
{
	switch (code) {
	case 'b':
	case 'p':
		options->blocks = code == 'b';
		break;
	case 'n':
		options->sges = parse_count("-n", value, OPTIONS_MAX_SGES);
		break;
	case 'q':
		options->queue_depth = parse_count("-q", value, INT32_MAX);
		break;
	case 'l':
		redirect_output(value);
		break;
	case OPT_SIZE:
		add_sizes(&options->schedule, value);
		break;
	case OPT_ITERATIONS:
		options->schedule.iterations = parse_count("--iterations", value, INT32_MAX);
		break;
	case OPT_VERIFY:
		options->schedule.verify = true;
		break;
	case OPT_JSON:
		options->json = true;
		break;
	case OPT_BIND:
		options->source = address_parse(value, 0);
		break;
	default:
		return false;
	}
	return true;
}

struct options options_parse(const struct tool_info *tool, int argc, char **argv)
{
	struct options options = { .tool = tool, .sges = 1, .queue_depth = DEFAULT_QUEUE_DEPTH };
	bool is_client = false;
	int code;

	tool_start(tool->name);
	while ((code = getopt_long(argc, argv, ":sScCbBpPn:N:q:Q:l:hH", long_options, NULL)) >= 0) {
		code = code <= UCHAR_MAX ? tolower(code) : code;
		if (code == 'h' || code == OPT_VERSION) {
			if (code == 'h')
				print_help(tool);
			else
				printf("%s (libnetdirect) %s\n", tool->name, netdirect_version());
			exit(EXIT_SUCCESS);
		}
		options.is_server |= code == 's';
		is_client |= code == 'c';
		if (code != 's' && code != 'c' && !set_option(&options, code, optarg))
			refuse_option(code, argv[optind - 1]);
	}

	if (options.is_server == is_client)
		tool_fail_usage("give either -s or -c");
	if (optind != argc - 1)
		tool_fail_usage("give one address, the server's");
	if (options.is_server && options.source.any.sa_family)
		tool_fail_usage("--bind is for the client");
	options.address = address_parse(argv[optind], tool->port);
	if (is_client && !address_port(&options.address))
		tool_fail(ND_INVALID_ADDRESS, "cannot connect to port 0");
	return options;
}
