/* Parses the rules of ND_FAULT, and matches each occasion of a fault against them. */
#include "compat/debug/injection.h"

#include "compat/util/log.h"
#include "compat/util/sync.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_RULES 32
#define MAX_TEXT 1024

struct rule {
	struct injection *fault;
	uint32_t amount;
	uint64_t first;
	uint64_t last;
	uint64_t step;
};

struct plan {
	struct rule rules[MAX_RULES];
	size_t count;
	char text[MAX_TEXT + 1];
};

struct injection injection_fail_alloc = { .name = "fail-alloc" };
atomic_bool injection_has_rules;

/* The sync lock covers the rules in force. */
static struct plan plan;

static bool read_occasion(const char *text, uint64_t *occasion)
{
	uint32_t number = 0;
	const bool is_good = env_to_count(text, &number) && number;

	*occasion = number;
	return is_good;
}

static bool read_occasions(char *text, struct rule *rule)
{
	const char *first = env_split(&text, "-");

	rule->last = UINT64_MAX;
	if (!text && env_is_any(first, "all"))
		return true;
	if (!text && *first == '/')
		return read_occasion(first + 1, &rule->step);
	if (!text)
		return read_occasion(first, &rule->first) && read_occasion(first, &rule->last);
	return read_occasion(first, &rule->first) &&
	       (!*text || (read_occasion(text, &rule->last) && rule->last >= rule->first));
}

static bool read_amount(const char *text, const char *unit, uint32_t *amount)
{
	return *unit ? env_to_time(text, IN_MILLISECONDS, amount) : env_to_count(text, amount);
}

static const char *read_rule(char *text, struct injection *others, size_t count, struct rule *rule)
{
	char *occasions = text;
	char *amount = env_split(&occasions, "@");
	const char *name = env_split(&amount, "=");

	*rule = (struct rule){ .first = 1, .last = 1, .step = 1 };
	if (env_is_any(name, injection_fail_alloc.name))
		rule->fault = &injection_fail_alloc;
	for (size_t i = 0; i < count; i++) {
		if (env_is_any(name, others[i].name))
			rule->fault = &others[i];
	}
	if (!rule->fault)
		return "name faults such as lose-request@2, delay-reply=500, refuse or break=100";
	if (!rule->fault->unit && amount)
		return "that fault takes no amount; to choose its occasion, use @ and not =";
	if (rule->fault->unit && !(amount && read_amount(amount, rule->fault->unit, &rule->amount)))
		return "that fault needs an amount from 0 to 2147483647, as in delay-reply=500";
	if (occasions && !read_occasions(occasions, rule))
		return "after @ use N, N-M, N-, /N or all, counting from 1";
	return NULL;
}

static const char *read_plan(const char *text, struct injection *others, size_t count,
			     struct plan *read)
{
	char copy[MAX_TEXT + 1];
	const char *problem = NULL;

	if (snprintf(copy, sizeof(copy), "%s", text) > MAX_TEXT)
		return "use at most 1024 characters";
	memcpy(read->text, copy, strlen(copy));
	if (env_is_off(text))
		return NULL;
	for (char *rest = copy; rest && *rest && !problem;) {
		if (read->count == MAX_RULES)
			return "use at most 32 rules";
		problem = read_rule(env_split(&rest, ","), others, count,
				    &read->rules[read->count++]);
	}
	return problem;
}

const char *injection_configure(const char *text, struct injection *others, size_t count)
{
	struct plan read = { 0 };
	const char *problem = read_plan(text, others, count, &read);

	if (problem)
		return problem;
	sync_lock();
	if (strcmp(read.text, plan.text) != 0) {
		plan = read;
		for (size_t i = 0; i < plan.count; i++)
			plan.rules[i].fault->occasions = 0;
		injection_has_rules = plan.count;
	}
	sync_unlock();
	return NULL;
}

bool injection_count_occasion(struct injection *fault, uint32_t *amount)
{
	bool fires = false;

	sync_lock();
	const uint64_t occasion = ++fault->occasions;
	for (const struct rule *rule = plan.rules; !fires && rule != plan.rules + plan.count;
	     rule++) {
		fires = rule->fault == fault && occasion >= rule->first && occasion <= rule->last &&
			occasion % rule->step == 0;
		if (fires && amount)
			*amount = rule->amount;
	}
	sync_unlock();
	if (fires)
		log_warn("ND_FAULT injects %s@%" PRIu64, fault->name, occasion);
	return fires;
}
