/*
 * Tracing of refused calls, for ND_LOG=warn. Each thread records the method that it is in, and the
 * reason that lower layers give for a failure. At lower log levels nothing is traced.
 */
#ifndef COMPAT_DEBUG_TRACE_H
#define COMPAT_DEBUG_TRACE_H

#include "compat/util/cancellation.h"
#include "compat/util/log.h"

#include <netdirect/types.h>

static inline bool trace_is_on(void)
{
	return log_enabled(LOG_LEVEL_WARN);
}

/* This names a call of the program's, with static strings. */
struct trace_call {
	const char *interface; /* NULL for a function that is not a method */
	const char *function;
};

struct trace_name {
	char text[80];
};

/* Returns a name such as NdOpenAdapter or IND2Connector::Connect. */
struct trace_name trace_name(struct trace_call call);

struct trace_status {
	const char *name;
	const char *meaning;
};

/* The layer that defines the statuses supplies their texts, before any call is traced. */
void trace_set_describer(struct trace_status (*describe)(HRESULT status, struct trace_call call));

/* These two bracket a call. trace_end logs a failure, and returns its argument. */
void trace_begin(struct trace_call call);
HRESULT trace_end(HRESULT status);

/* This does for an exported function what COM_METHOD does for a method. */
#define TRACED(work) \
	uncancelled((trace_begin((struct trace_call){ NULL, __func__ }), trace_end(work)))

/* Returns the call that this thread is tracing, whose `function` is NULL if there is none. */
struct trace_call trace_current(void);

/* Keeps the current method's failure out of the log, as it is expected or logged already. */
void trace_suppress(void);

void trace_set_reason(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));
#define trace_explain(...) (trace_is_on() ? trace_set_reason(__VA_ARGS__) : (void)0)

/* Yields `value`, and records the reason for it if tracing is on. */
#define EXPLAINED(value, ...) (trace_explain(__VA_ARGS__), value)

/*
 * Returns and clears the recorded reason, or returns `otherwise` if there is none. The text stays
 * valid until the next reason is set.
 */
const char *trace_take_reason(const char *otherwise);

/* Logs the completion of the call's overlapped request, if it failed or timed out. */
void trace_completed(struct trace_call call, HRESULT status);

#endif
