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

/* These two bracket a method. trace_end logs a failure, and returns its argument. */
void trace_begin(const char *method);
HRESULT trace_end(HRESULT status);

/*
 * Traces an entry point that is not a COM method. Having no guard, it also needs pthread_cancel
 * disabled here.
 */
#define TRACED(function, call) uncancelled((trace_begin(function), trace_end(call)))

/* Returns the name of the method that this thread is tracing, or NULL if there is none. */
const char *trace_method(void);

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

/* Returns the name of the status as the current method's API spells it. */
const char *trace_status_name(HRESULT status);

/* Logs the completion of an overlapped request of `method`, if it failed or timed out. */
void trace_completed(const char *method, HRESULT status);

#endif
