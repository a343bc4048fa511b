/*
 * What ND_LOG=warn says of calls that are refused. A thread remembers which method it is in, and
 * the reason that the layers below have left for it. With less logging, none of this runs.
 */
#ifndef COMPAT_DEBUG_TRACE_H
#define COMPAT_DEBUG_TRACE_H

#include "compat/util/cancellation.h"
#include "compat/util/log.h"

#include <netdirect/types.h>

static inline bool diagnosis_is_on(void)
{
	return log_enabled(LOG_LEVEL_WARN);
}

/* Around a method. The second logs a failure, and returns its argument. */
void diagnosis_begin(const char *method);
HRESULT diagnosis_end(HRESULT status);

/* For an entry point that is no method, and so has no guard to hold pthread_cancel off. */
#define DIAGNOSED(function, call) uncancelled((diagnosis_begin(function), diagnosis_end(call)))

/* NULL outside a method. */
const char *diagnosis_method(void);

/* The failure that the method is about to return is no mistake, or has had its line. */
void diagnosis_excuse(void);

void diagnosis_set_reason(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));
#define diagnosis_explain(...) (diagnosis_is_on() ? diagnosis_set_reason(__VA_ARGS__) : (void)0)

/* The value, with the reason for it left behind. */
#define EXPLAINED(value, ...) (diagnosis_explain(__VA_ARGS__), value)

/* Forgets the reason, which stays readable until the next one is set. */
const char *diagnosis_take_reason(const char *otherwise);

/* As the current method's API spells it. */
const char *diagnosis_status_name(HRESULT status);

/* For an overlapped request of that method. Logs a failure or a timeout. */
void diagnosis_completed(const char *method, HRESULT status);

#endif
