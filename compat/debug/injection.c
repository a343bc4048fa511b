/* Parses the rules of ND_FAULT, and matches each occasion of a fault against them. */
#include "compat/debug/injection.h"

#include "compat/util/log.h"
#include "compat/util/sync.h"

#include <inttypes.h>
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
	char text[MAX_TEXT];
	size_t length;
};

struct injection injection_fail_alloc = { .name = "fail-alloc" };
atomic_bool injection_has_rules;

/* The sync lock covers the rules in force. */
static struct plan plan;

static bool read_occasion(struct span text, uint64_t *occasion)
{
	uint32_t number = 0;
	const bool is_good = span_to_count(text, &number) && number;

	*occasion = number;
	return is_good;
}

static bool read_occasions(struct span text, struct rule *rule)
{
	struct span before;

	rule->last = UINT64_MAX;
	if (span_is_word(text, "all"))
		return true;
	if (text.length && *text.start == '/')
		return read_occasion(span_trim(text.start + 1, text.length - 1), &rule->step);
	if (!span_split(&text, '-', &before))
		return read_occasion(before, &rule->first) && read_occasion(before, &rule->last);
	return read_occasion(before, &rule->first) &&
	       (!text.length || (read_occasion(text, &rule->last) && rule->last >= rule->first));
}

static bool read_amount(struct span text, const char *unit, uint32_t *amount)
{
	return *unit ? span_to_time(text, IN_MILLISECONDS, amount) : span_to_count(text, amount);
}

static const char *read_rule(struct span text, struct injection *others, size_t count,
			     struct rule *rule)
{
	struct span amount;
	struct span name;
	const bool has_occasions = span_split(&text, '@', &amount);
	const bool has_amount = span_split(&amount, '=', &name);

	*rule = (struct rule){ .first = 1, .last = 1, .step = 1 };
	if (span_is_word(name, injection_fail_alloc.name))
		rule->fault = &injection_fail_alloc;
	for (size_t i = 0; i < count; i++) {
		if (span_is_word(name, others[i].name))
			rule->fault = &others[i];
	}

	if (!rule->fault)
		return "name faults such as lose-request@2, delay-reply=500, refuse or break=100";
	if (!rule->fault->unit && has_amount)
		return "that fault takes no amount; to choose its occasion, use @ and not =";
	if (rule->fault->unit && !read_amount(amount, rule->fault->unit, &rule->amount))
		return "that fault needs an amount from 0 to 2147483647, as in delay-reply=500";
	if (has_occasions && !read_occasions(text, rule))
		return "after @ use N, N-M, N-, /N or all, counting from 1";
	return NULL;
}

static const char *read_plan(struct span text, struct injection *others, size_t count,
			     struct plan *read)
{
	const char *problem = NULL;
	struct span rule;

	if (text.length > MAX_TEXT)
		return "use at most 1024 characters";
	memcpy(read->text, text.start, text.length);
	read->length = text.length;
	if (span_is_off(text))
		return NULL;
	while (text.length && !problem) {
		if (read->count == MAX_RULES)
			return "use at most 32 rules";
		span_split(&text, ',', &rule);
		problem = read_rule(rule, others, count, &read->rules[read->count++]);
	}
	return problem;
}

const char *injection_configure(struct span text, struct injection *others, size_t count)
{
	struct plan read = { 0 };
	const char *problem = read_plan(text, others, count, &read);

	if (problem)
		return problem;
	sync_lock();
	if (read.length != plan.length || memcmp(read.text, plan.text, read.length) != 0) {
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
	bool strikes = false;

	sync_lock();
	const uint64_t occasion = ++fault->occasions;
	for (const struct rule *rule = plan.rules; !strikes && rule != plan.rules + plan.count;
	     rule++) {
		strikes = rule->fault == fault && occasion >= rule->first &&
			  occasion <= rule->last && occasion % rule->step == 0;
		if (strikes && amount)
			*amount = rule->amount;
	}
	sync_unlock();
	if (strikes)
		log_warn("ND_FAULT injects %s@%" PRIu64, fault->name, occasion);
	return strikes;
}
