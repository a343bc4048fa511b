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
#define MAX_THREADS 64
#define BYTES_PER_ROUND (UINT64_C(2000) << 20)

enum {
	OPT_SIZE = UCHAR_MAX + 1,
	OPT_ITERATIONS,
	OPT_VERIFY,
	OPT_MALLOC,
	OPT_JSON,
	OPT_BIND,
	OPT_API,
	OPT_VERSION
};

/* The originals' -q is known to all network tools, so it is taken even where it has no effect. */
static const struct {
	struct option option;
	uint32_t group; /* that takes it; 0 for all tools */
	const char *help;
} known[] = {
	{ { "server", no_argument, NULL, 's' },
	  OPTIONS_ROLES,
	  "-s, --server        serve one client, then exit" },
	{ { "client", no_argument, NULL, 'c' },
	  OPTIONS_ROLES,
	  "-c, --client        connect; keeps trying for 5 s if the server is not up yet" },
	{ { "bind", required_argument, NULL, OPT_BIND },
	  OPTIONS_ROLES,
	  "    --bind HOST     connect from this local address" },
	{ { "api", required_argument, NULL, OPT_API },
	  OPTIONS_API,
	  "    --api v1|v2     the version of NetworkDirect at this end (default v2)" },
	{ { "poll", no_argument, NULL, 'p' },
	  OPTIONS_TRANSFERS,
	  "-p, --poll          poll for results (default)" },
	{ { "block", no_argument, NULL, 'b' },
	  OPTIONS_TRANSFERS,
	  "-b, --block         sleep until there are results" },
	{ { "sges", required_argument, NULL, 'n' },
	  OPTIONS_TRANSFERS,
	  "-n, --sges N        split each buffer into up to N SGEs (default 1)" },
	{ { "queue", required_argument, NULL, 'q' },
	  OPTIONS_TRANSFERS,
	  "-q, --queue N       the client's requests in flight (default 128)" },
	{ { "write", no_argument, NULL, 'w' },
	  OPTIONS_READ,
	  "-w, --write         measure Write (default)" },
	{ { "read", no_argument, NULL, 'r' }, OPTIONS_READ, "-r, --read          measure Read" },
	{ { "threads", required_argument, NULL, 't' },
	  OPTIONS_THREADS,
	  "-t, --threads N     up to 64 threads (default 1)" },
	{ { "size", required_argument, NULL, OPT_SIZE },
	  OPTIONS_SIZES,
	  "    --size LIST     up to 11 sizes up to 64m, as in 8,4k,1m (default 1,2,4,...,4m)" },
	{ { "iterations", required_argument, NULL, OPT_ITERATIONS },
	  OPTIONS_ITERATIONS,
	  "    --iterations N  how often for each size, as in 500, 10k or 1m" },
	{ { "verify", no_argument, NULL, OPT_VERIFY },
	  OPTIONS_TRANSFERS,
	  "    --verify        check every byte, at a cost in speed" },
	{ { "malloc", no_argument, NULL, OPT_MALLOC },
	  OPTIONS_TRANSFERS,
	  "    --malloc        take the buffer from malloc, which an shm peer cannot map" },
	{ { "json", no_argument, NULL, OPT_JSON },
	  0,
	  "    --json          print one JSON object at the end, instead of text" },
	{ { "logFile", required_argument, NULL, 'l' },
	  0,
	  "-l, --logFile FILE  write all output to FILE" },
	{ { "help", no_argument, NULL, 'h' }, 0, "-h, --help          print this" },
	{ { "version", no_argument, NULL, OPT_VERSION },
	  0,
	  "    --version       print the library's version" },
};

#define KNOWN_COUNT (sizeof(known) / sizeof(*known))

/* What getopt_long needs. Each letter works in either case. */
struct syntax {
	struct option words[KNOWN_COUNT + 1];
	char letters[4 * KNOWN_COUNT + 2];
};

static bool takes(const struct tool_info *tool, size_t index)
{
	return !known[index].group || (known[index].group & tool->groups);
}

static struct syntax syntax_of(const struct tool_info *tool)
{
	struct syntax syntax = { .letters = ":" };
	size_t count = 0;

	for (size_t i = 0; i < KNOWN_COUNT; i++) {
		const struct option *option = &known[i].option;
		const char *colon = option->has_arg ? ":" : "";
		const size_t used = strlen(syntax.letters);

		if (!takes(tool, i))
			continue;
		syntax.words[count++] = *option;
		if (option->val <= UCHAR_MAX)
			snprintf(syntax.letters + used, sizeof(syntax.letters) - used, "%c%s%c%s",
				 option->val, colon, toupper(option->val), colon);
	}
	return syntax;
}

static void print_help(const struct tool_info *tool)
{
	if (tool->groups & OPTIONS_ROLES)
		printf("usage: %s -s|-c [OPTION...] HOST[:PORT]\n%s\n\n"
		       "HOST is the server's name or address; write [IPv6]:PORT. The default port is %u.\n"
		       "A server that is given 0.0.0.0 or :: listens on every address of that family.\n"
		       "%s\n",
		       tool->name, tool->purpose, tool->port,
		       tool->groups & OPTIONS_TRANSFERS
			       ? "The client tells the server its --size, --iterations and --verify.\n"
			       : "");
	else
		printf("usage: %s [OPTION...]%s\n%s\n\n", tool->name,
		       tool->groups & OPTIONS_NO_ADDRESS	 ? ""
		       : tool->groups & OPTIONS_OPTIONAL_ADDRESS ? " [HOST]"
								 : " HOST",
		       tool->purpose);
	for (size_t i = 0; i < KNOWN_COUNT; i++) {
		if (takes(tool, i) &&
		    (known[i].option.val != 'q' || (tool->groups & OPTIONS_QUEUE)))
			printf("  %s\n", known[i].help);
	}
}

struct unit {
	const char *name; /* NULL ends a table */
	uint32_t factor;
};

#define KIB (UINT32_C(1) << 10)
#define MIB (UINT32_C(1) << 20)

/* People count in thousands, but measure memory in powers of two. */
static const struct unit count_units[] = {
	{ "", 1 },     { "k", 1000 }, { "m", 1000000 }, { "g", 1000000000 },
	{ "ki", KIB }, { "mi", MIB }, { NULL, 0 },
};
static const struct unit size_units[] = {
	{ "", 1 },    { "b", 1 },    { "k", KIB },  { "kb", KIB },  { "ki", KIB }, { "kib", KIB },
	{ "m", MIB }, { "mb", MIB }, { "mi", MIB }, { "mib", MIB }, { NULL, 0 },
};

static char *copy_of(const char *text)
{
	return memcpy(tool_alloc(strlen(text) + 1), text, strlen(text) + 1);
}

/* Reads a whole number and its unit, as in 64, 4k or 4 KiB. It changes the text. */
static bool parse_amount(char *text, const struct unit *units, uint32_t most, uint32_t *amount)
{
	text = text_trim(text);

	char *name = text + strspn(text, "0123456789 ");
	while (units->name && strcasecmp(name, units->name) != 0)
		units++;
	*name = '\0';
	if (!units->name || !number_parse(text, 0, most / units->factor, amount))
		return false;
	*amount *= units->factor;
	return true;
}

static uint32_t parse_count(const char *option, const char *text, uint32_t most)
{
	char *copy = copy_of(text);
	uint32_t count;
	const bool is_valid = parse_amount(copy, count_units, most, &count) && count;

	free(copy);
	if (!is_valid)
		tool_fail_usage("%s takes a number from 1 to %u, not '%s'", option, most, text);
	return count;
}

static bool parse_uses_v1(const char *text)
{
	char *copy = copy_of(text);
	const char *name = text_trim(copy);
	uint32_t version;
	const bool is_valid =
		number_parse(name + (tolower((unsigned char)*name) == 'v'), 1, 2, &version);

	free(copy);
	if (!is_valid)
		tool_fail_usage("--api takes v1 or v2, not '%s'", text);
	return version == 1;
}

static void add_sizes(struct schedule *schedule, const char *list)
{
	char *copy = copy_of(list);
	bool valid = true;

	for (char *rest = copy; rest && valid;) {
		valid = schedule->size_count < SCHEDULE_MAX_SIZES &&
			parse_amount(strsep(&rest, ","), size_units, SCHEDULE_MAX_SIZE,
				     &schedule->sizes[schedule->size_count++]);
	}
	free(copy);
	if (!valid)
		tool_fail_usage("--size takes up to %u sizes from 0 to 64m, not '%s'",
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
	case 'r':
	case 'w':
		options->reads = code == 'r';
		break;
	case 't':
		options->threads = parse_count("-t", value, MAX_THREADS);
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
	case OPT_MALLOC:
		options->uses_malloc = true;
		break;
	case OPT_JSON:
		options->json = true;
		break;
	case OPT_API:
		options->uses_v1 = parse_uses_v1(value);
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
	struct options options = {
		.tool = tool,
		.threads = 1,
		.sges = 1,
		.queue_depth = DEFAULT_QUEUE_DEPTH,
		.schedule.iteration_cap = tool->iteration_cap,
		.schedule.bytes_per_round =
			tool->bytes_per_round ? tool->bytes_per_round : BYTES_PER_ROUND,
	};
	const struct syntax syntax = syntax_of(tool);
	bool is_client = false;
	int code;

	tool_start(tool->name);
	while ((code = getopt_long(argc, argv, syntax.letters, syntax.words, NULL)) >= 0) {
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

	if (tool->refuses_empty && schedule_has_empty_round(&options.schedule))
		tool_fail_usage("--size cannot be 0, since %s", tool->refuses_empty);
	if (optind == argc && (tool->groups & (OPTIONS_OPTIONAL_ADDRESS | OPTIONS_NO_ADDRESS)))
		return options;
	if (tool->groups & OPTIONS_NO_ADDRESS)
		tool_fail_usage("it takes no address");
	if ((tool->groups & OPTIONS_ROLES) && options.is_server == is_client)
		tool_fail_usage("give either -s or -c");
	if (optind != argc - 1)
		tool_fail_usage("give one address");
	if (options.is_server && options.source.any.sa_family)
		tool_fail_usage("--bind is for the client");
	options.address = address_parse(argv[optind], tool->port);
	/* As with sockets, a client that connects to the wildcard means this host. */
	if (is_client && address_is_wildcard(&options.address))
		address_make_loopback(&options.address);
	if (!options.is_server && address_is_wildcard(&options.address))
		tool_fail(ND_INVALID_ADDRESS, "'%s' names no adapter; give an interface's address",
			  argv[optind]);
	if (is_client && !address_port(&options.address))
		tool_fail(ND_INVALID_ADDRESS, "cannot connect to port 0");
	return options;
}

union address options_local_address(const struct options *options)
{
	union address local = options->is_server ? options->address : options->source;
	const in_port_t port = local.v4.sin_port;
	SIZE_T size = sizeof(local);

	if (options->is_server || (local.any.sa_family && !address_is_wildcard(&local)))
		return local;

	const HRESULT status = NdResolveAddress(&options->address.any, sizeof(options->address),
						&local.any, &size);
	if (status != ND_SUCCESS)
		tool_fail(status, "cannot reach %s", address_format(&options->address).text);
	local.v4.sin_port = port;
	return local;
}
