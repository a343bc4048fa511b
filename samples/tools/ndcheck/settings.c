/* The process's limits, and its ND_* variables. */
#include "check.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define AMPLE_MEMLOCK (UINT64_C(1) << 30)
#define AMPLE_DESCRIPTORS 1024

json_t *read_variables(void)
{
	json_t *variables = json_object();

	for (char **setting = environ; *setting; setting++) {
		const char *value = strchr(*setting, '=');

		if (!value || strncmp(*setting, "ND_", strlen("ND_")) != 0)
			continue;

		json_t *name = plain_text("%.*s", (int)(value - *setting), *setting);
		json_object_set_new(variables, json_string_value(name),
				    plain_text("%s", value + 1));
		json_decref(name);
	}
	return variables;
}

static bool is_known(const char *name)
{
	static const char *const names[] = {
		"ND_TRANSPORT",
		"ND_CONNECT_TIMEOUT_MS",
		"ND_DISCONNECT_TIMEOUT_MS",
		"ND_PEER_TIMEOUT_MS",
		"ND_RNR_TIMEOUT_MS",
		"ND_ACK_TIMEOUT_MS",
		"ND_TRAFFIC_CLASS",
		"ND_CONNECT_SPIN_US",
		"ND_SHM_DIRECT",
		"ND_TCP_CRC",
		"ND_MULTIPATH",
		"ND_LOG",
		"ND_LOG_FILE",
		"ND_FAULT",
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		if (!strcmp(name, names[i]))
			return true;
	}
	return false;
}

bool means_off(const char *value)
{
	static const char *const offs[] = { "off", "0",	      "false",	  "no",
					    "n",   "disable", "disabled", "none" };
	char word[16];

	if (sscanf(value, "%15s", word) != 1)
		return true;
	for (size_t i = 0; i < sizeof(offs) / sizeof(*offs); i++) {
		if (!strcasecmp(word, offs[i]))
			return true;
	}
	return false;
}

static void show_variables(json_t *variables)
{
	const json_t *value;
	const char *name;

	report_line("\nVariables%s", json_object_size(variables) ? "" : ": none");
	json_object_foreach(variables, name, value) {
		report_line("  %s=%s", name, json_string_value(value));
		if (!is_known(name))
			add_problem(false, plain_text("the library has no variable %s", name),
				    "compare its spelling with netdirect(7)");
		else if (!strcmp(name, "ND_FAULT") && !means_off(json_string_value(value)))
			add_problem(false, plain_text("ND_FAULT makes calls fail on purpose"),
				    "unset it, unless you are testing your program");
	}
	report_field("variables", json_incref(variables));
}

/* In JSON, no limit is null. */
static uint64_t show_limit(int resource, const char *key, const char *label)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit((__rlimit_resource_t)resource, &limit);
	if (limit.rlim_cur == RLIM_INFINITY)
		report_line("  %s: unlimited", label);
	else
		report_line("  %s: %" PRIu64, label, (uint64_t)limit.rlim_cur);
	report_field(key, limit.rlim_cur == RLIM_INFINITY
				  ? json_null()
				  : json_integer((json_int_t)limit.rlim_cur));
	return limit.rlim_cur;
}

/* A file that is needed and closed is a problem of its port already. */
static void show_device_files(void)
{
	json_t *files = json_array();
	glob_t found = { 0 };

	glob("/dev/infiniband/{rdma_cm,uverbs*}", GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const bool is_usable = !access(found.gl_pathv[i], R_OK | W_OK);
		json_t *file = json_pack("{s:o, s:b}", "path", plain_text("%s", found.gl_pathv[i]),
					 "usable", is_usable);

		report_line("  %s: %s", text_of(file, "path"),
			    is_usable ? "can be opened" : "no permission");
		json_array_append_new(files, file);
	}
	globfree(&found);
	report_field("device_files", files);
}

void show_settings(json_t *variables, const json_t *ports)
{
	report_line("\nLimits");

	const uint64_t memlock = show_limit(RLIMIT_MEMLOCK, "memlock_limit",
					    "bytes of locked memory (RLIMIT_MEMLOCK)");
	if (memlock < AMPLE_MEMLOCK && json_array_size(ports))
		add_problem(
			false,
			plain_text("RLIMIT_MEMLOCK lets a process register only %" PRIu64
				   " KiB with an RDMA device",
				   memlock >> 10),
			"run ulimit -l unlimited, after allowing it with memlock in limits.conf or systemd's LimitMEMLOCK");
	show_device_files();

	const uint64_t descriptors =
		show_limit(RLIMIT_NOFILE, "descriptor_limit", "descriptors (RLIMIT_NOFILE)");
	if (descriptors < AMPLE_DESCRIPTORS)
		add_problem(false,
			    plain_text("a process may have only %" PRIu64
				       " descriptors, and each shm or tcp connection takes one",
				       descriptors),
			    "raise ulimit -n");
	show_variables(variables);
}
