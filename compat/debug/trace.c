/* Keeps each thread's current method and failure reason, and logs them when a call fails. */
#include "compat/debug/trace.h"

#include "include/win32/ndkit/errors.h"
#include "include/win32/ntstatus.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local struct {
	struct trace_call call;
	bool is_suppressed;
	bool has_reason;
	char reason[200];
} current;

static struct trace_status (*_Atomic describe_status)(HRESULT status, struct trace_call call);

void trace_set_describer(struct trace_status (*describe)(HRESULT status, struct trace_call call))
{
	describe_status = describe;
}

struct trace_name trace_name(struct trace_call call)
{
	struct trace_name name;

	if (call.interface && call.function)
		snprintf(name.text, sizeof(name.text), "%s::%s", call.interface,
			 strchr(call.function, '_') + 1);
	else
		snprintf(name.text, sizeof(name.text), "%s",
			 call.interface ? call.interface : call.function);
	return name;
}

static void log_status(struct trace_call call, const char *verb, HRESULT status)
{
	const struct trace_status described = describe_status(status, call);

	log_write(LOG_LEVEL_WARN, "%s %s with %s: %s", trace_name(call).text, verb, described.name,
		  current.has_reason ? current.reason : described.meaning);
}

void trace_begin(struct trace_call call)
{
	current.call = call;
	current.is_suppressed = false;
	current.has_reason = false;
}

HRESULT trace_end(HRESULT status)
{
	if (FAILED(status) && status != HRESULT_FROM_WIN32(ERROR_IO_PENDING) &&
	    !current.is_suppressed && trace_is_on())
		log_status(current.call, "failed", status);
	trace_begin((struct trace_call){ 0 });
	return status;
}

struct trace_call trace_current(void)
{
	return current.call;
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

void trace_completed(struct trace_call call, HRESULT status)
{
	if ((FAILED(status) || status == STATUS_TIMEOUT) && trace_is_on())
		log_status(call, "completed", status);
}
