/* ndcheck: what would serve each address and why, what stands in the way, and whether it works. */
#include "check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const struct tool_info tool = {
	.name = "ndcheck",
	.purpose = "Checks addresses, RDMA devices, limits and variables, and tests each adapter.",
	.groups = OPTIONS_NO_ADDRESS,
};

static json_t *problems;
static bool is_anything_broken;

json_t *plain_text(const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return json_string(tool_make_plain(text));
}

void add_problem(bool is_broken, json_t *what, const char *fix)
{
	is_anything_broken |= is_broken;
	json_array_append_new(problems, json_pack("{s:b, s:o, s:s}", "broken", is_broken, "problem",
						  what, "fix", fix));
}

static void show_problems(void)
{
	const json_t *problem;
	size_t index;

	report_line("\n%s", json_array_size(problems) ? "Problems" : "No problems.");
	json_array_foreach(problems, index, problem) {
		report_line("  %s: %s",
			    json_is_true(json_object_get(problem, "broken")) ? "BROKEN" : "warning",
			    text_of(problem, "problem"));
		report_line("    fix: %s", text_of(problem, "fix"));
	}
	report_field("problems", problems);
}

int main(int argc, char **argv)
{
	json_t *variables = read_variables();
	const struct options options = options_parse(&tool, argc, argv);

	report_open(&options);
	problems = json_array();

	json_t *ports = survey_ports();
	json_t *addresses = show_addresses(ports);
	show_ports(ports, addresses);
	show_multipath(variables);
	show_settings(variables, ports);
	test_adapters(addresses);
	show_problems();
	json_decref(addresses);
	json_decref(ports);
	json_decref(variables);

	if (!is_anything_broken) {
		report_close(NULL, ND_SUCCESS);
		return EXIT_SUCCESS;
	}
	report_close("something is broken", ND_UNSUCCESSFUL);
	return EXIT_FAILURE;
}
