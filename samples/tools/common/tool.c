#include "tool.h"

#include <ctype.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define EXIT_SIGNAL_BASE 128
#define MAX_LINE 1024

atomic_int tool_signal;

static const char *tool_name;
static void (*failure_handler)(const char *message, HRESULT status);
static sigset_t stop_signals;
static OVERLAPPED overlapped;
static HRESULT hinted_status;
static char hint[MAX_LINE / 4];

/* A thread, because a signal handler may not call SetEvent. The second Ctrl-C does not wait. */
static void *watch_signals(void *unused)
{
	int number = 0;

	(void)unused;
	sigwait(&stop_signals, &number);
	tool_signal = number;
	SetEvent(overlapped.hEvent);
	sigwait(&stop_signals, &number);
	_exit(EXIT_SIGNAL_BASE + number);
}

/* To the library, a variable that is blank is unset. */
static bool is_set(const char *name)
{
	const char *value = getenv(name);

	return value && value[strspn(value, " \t\r\n")];
}

void tool_start(const char *name)
{
	pthread_t watcher;

	tool_name = name;
	/* The library's errors then appear once, as the cause in the tool's own line. */
	if (!is_set("ND_LOG_FILE") && !is_set("ND_LOG"))
		setenv("ND_LOG", "off", true);

	sigemptyset(&stop_signals);
	sigaddset(&stop_signals, SIGINT);
	sigaddset(&stop_signals, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &stop_signals, NULL);
	overlapped.hEvent = CreateEvent(NULL, FALSE, FALSE, NULL);
	if (!overlapped.hEvent || pthread_create(&watcher, NULL, watch_signals, NULL))
		tool_fail(ND_INSUFFICIENT_RESOURCES, "cannot start");
	pthread_detach(watcher);
}

void tool_on_failure(void (*handler)(const char *message, HRESULT status))
{
	failure_handler = handler;
}

char *tool_make_plain(char *text)
{
	for (char *c = text; *c; c++) {
		if (!isprint((unsigned char)*c))
			*c = '?';
	}
	return text;
}

static _Noreturn void leave(int exit_code, HRESULT status, const char *what, const char *cause)
{
	const char *name = netdirect_status_name(status);
	void (*handler)(const char *, HRESULT) = failure_handler;
	char number[sizeof("0x12345678")];
	char line[2 * MAX_LINE + 64];

	snprintf(number, sizeof(number), "0x%08X", (unsigned int)status);
	snprintf(line, sizeof(line), "%s: %s%s%s%s", what, name ? name : number, *cause ? " (" : "",
		 cause, *cause ? ")" : "");
	fprintf(stderr, "%s: %s\n", tool_name, tool_make_plain(line));

	failure_handler = NULL;
	if (handler)
		handler(line, status);
	exit(exit_code);
}

static const char *usual_cause(HRESULT status)
{
	switch (status) {
	case ND_SHARING_VIOLATION:
	case ND_ADDRESS_ALREADY_EXISTS:
		return "the port is in use";
	case ND_CONNECTION_REFUSED:
		return "nothing listens there, or the peer refused";
	case ND_CONNECTION_ABORTED:
		return "the peer gave up";
	case ND_CANCELED:
		return "the peer disconnected or died";
	case ND_TIMEOUT:
	case ND_IO_TIMEOUT:
	case ND_HOST_UNREACHABLE:
		return "the peer does not answer";
	case ND_NETWORK_UNREACHABLE:
		return "there is no route";
	default:
		return "";
	}
}

void tool_hint(HRESULT status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(hint, sizeof(hint), format, arguments);
	va_end(arguments);
	hinted_status = status;
}

void tool_fail(HRESULT status, const char *format, ...)
{
	char what[MAX_LINE];
	char logged[MAX_LINE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(what, sizeof(what), format, arguments);
	va_end(arguments);
	netdirect_last_logged_error(logged, sizeof(logged));
	/* That line comes with an adapter that works. */
	if (strstr(logged, "running in software") == logged)
		*logged = '\0';
	if (*hint && status == hinted_status) {
		const size_t used = strlen(logged);

		snprintf(logged + used, sizeof(logged) - used, "%s%s", used ? "; " : "", hint);
	}
	leave(EXIT_FAILURE, status, what, *logged ? logged : usual_cause(status));
}

void tool_fail_usage(const char *format, ...)
{
	char what[MAX_LINE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(what, sizeof(what), format, arguments);
	va_end(arguments);
	leave(EXIT_USAGE, ND_INVALID_PARAMETER, what, "see --help");
}

void tool_fail_interrupted(void)
{
	leave(EXIT_SIGNAL_BASE + tool_signal, ND_CANCELED, "interrupted", "");
}

void tool_check(HRESULT status, const char *action)
{
	if (status != ND_SUCCESS)
		tool_fail(status, "cannot %s", action);
}

void *tool_alloc(size_t size)
{
	void *memory = calloc(1, size ? size : 1);

	if (!memory)
		tool_fail(ND_NO_MEMORY, "cannot allocate %zu bytes", size);
	return memory;
}

OVERLAPPED *tool_overlapped(void)
{
	return &overlapped;
}

HRESULT tool_wait(void *object, HRESULT status)
{
	/* The APIs differ in GetOverlappedResult, but agree on this slot and on Internal. */
	IND2Overlapped *owner = object;

	while (status == ND_PENDING || status == WV_IO_PENDING) {
		if (tool_signal) {
			IND2Overlapped_CancelOverlappedRequests(owner);
			tool_fail_interrupted();
		}
		WaitForSingleObject(overlapped.hEvent, INFINITE);
		status = (HRESULT)__atomic_load_n(&overlapped.Internal, __ATOMIC_ACQUIRE);
	}
	return status;
}

void tool_sleep(DWORD milliseconds)
{
	if (!tool_signal)
		WaitForSingleObject(overlapped.hEvent, milliseconds);
	if (tool_signal)
		tool_fail_interrupted();
}

uint64_t tool_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
