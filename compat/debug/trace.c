/* Keeps each thread's current method and failure reason, and logs them when a call fails. */
#include "compat/debug/trace.h"

#include "compat/debug/status.h"

#include <rdma/wvstatus.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local struct {
	const char *method;
	bool is_suppressed;
	bool has_reason;
	char reason[200];
} current;

static const char *status_name_for(const char *method, HRESULT status)
{
	const bool is_winverbs =
		method && (!strncmp(method, "IWV", 3) || !strncmp(method, "Wv", 2));
	const char *name = status_name(status, is_winverbs);

	return name ? name : "an unknown status";
}

static void log_status(const char *method, const char *verb, HRESULT status)
{
	log_write(LOG_LEVEL_WARN, "%s %s with %s: %s", method, verb,
		  status_name_for(method, status),
		  current.has_reason ? current.reason : status_meaning(status));
}

void trace_begin(const char *method)
{
	current.method = method;
	current.is_suppressed = false;
	current.has_reason = false;
}

HRESULT trace_end(HRESULT status)
{
	if (FAILED(status) && status != WV_IO_PENDING && !current.is_suppressed && trace_is_on())
		log_status(current.method, "failed", status);
	trace_begin(NULL);
	return status;
}

const char *trace_method(void)
{
	return current.method;
}

void trace_suppress(void)
{
	current.is_suppressed = true;
}

void trace_set_reason(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(current.reason, sizeof(current.reason), format, arguments);
	va_end(arguments);
	current.has_reason = true;
}

const char *trace_take_reason(const char *otherwise)
{
	const char *reason = current.has_reason ? current.reason : otherwise;

	current.has_reason = false;
	return reason;
}

const char *trace_status_name(HRESULT status)
{
	return status_name_for(current.method, status);
}

void trace_completed(const char *method, HRESULT status)
{
	if ((FAILED(status) || status == WV_TIMEOUT) && trace_is_on())
		log_status(method, "completed", status);
}
