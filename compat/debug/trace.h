/*
 * What ND_LOG=warn says of calls that are refused. A thread remembers which method it is in, and
 * the reason that the layers below have left for it. With less logging, none of this runs.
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

/* Around a method. The second logs a failure, and returns its argument. */
void trace_begin(const char *method);
HRESULT trace_end(HRESULT status);

/* For an entry point that is no method, and so has no guard to hold pthread_cancel off. */
#define TRACED(function, call) uncancelled((trace_begin(function), trace_end(call)))

/* NULL outside a method. */
const char *trace_method(void);

/* The failure that the method is about to return is no mistake, or has had its line. */
void trace_suppress(void);

void trace_set_reason(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));
#define trace_explain(...) (trace_is_on() ? trace_set_reason(__VA_ARGS__) : (void)0)

/* The value, with the reason for it left behind. */
#define EXPLAINED(value, ...) (trace_explain(__VA_ARGS__), value)

/* Forgets the reason, which stays readable until the next one is set. */
const char *trace_take_reason(const char *otherwise);

/* As the current method's API spells it. */
const char *trace_status_name(HRESULT status);

/* For an overlapped request of that method. Logs a failure or a timeout. */
void trace_completed(const char *method, HRESULT status);

#endif
