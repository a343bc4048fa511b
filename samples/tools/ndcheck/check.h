/* ndcheck's parts. Each prints its section, or adds it to the JSON. */
#ifndef SAMPLES_NDCHECK_CHECK_H
#define SAMPLES_NDCHECK_CHECK_H

#include "common/report.h"

/* Whatever its bytes, it stays text. */
json_t *plain_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

static inline const char *text_of(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

static inline int number_of(const json_t *object, const char *key)
{
	return (int)json_integer_value(json_object_get(object, key));
}

/* Takes over `what`. Only what is broken makes the tool fail. */
void add_problem(bool is_broken, json_t *what, const char *fix);

/* network.c. The lists are the caller's. */
json_t *survey_ports(void);
void show_ports(json_t *ports, const json_t *addresses);
json_t *show_addresses(const json_t *ports);

/* fabric.c. Both take a port's entry. */
void add_fabric_settings(json_t *entry, const struct netdirect_port *port);
void show_fabric_settings(const json_t *entry);

/* settings.c. Starting the tool sets a variable, so they are read before that. */
json_t *read_variables(void);
void show_settings(json_t *variables, const json_t *ports);

/* Returns whether a variable's value is blank, or a word for off. */
bool means_off(const char *value);

/* multipath.c */
void show_multipath(const json_t *variables);

/* path_manager.c. Adds the limits and the endpoints, and returns whether it could read them. */
bool read_path_manager(json_t *settings);

/* self_test.c */
void test_adapters(const json_t *addresses);

#endif
