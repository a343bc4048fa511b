/* What every tool needs: its name, the clock, waiting, and ending with one clear line. */
#ifndef SAMPLES_TOOL_H
#define SAMPLES_TOOL_H

#include <netdirect.h>
#include <rdma/winverbs.h>
#include <stdatomic.h>
#include <stdbool.h>

#define EXIT_USAGE 2

/* The signal that asks the tool to stop, or 0. */
extern atomic_int tool_signal;

/* Call before any thread starts. From here on Ctrl-C sets tool_signal, and ends tool_wait. */
void tool_start(const char *name);

/* Runs before a failure ends the tool, with the failure's line and status. */
void tool_on_failure(void (*handler)(const char *message, HRESULT status));

/* A later failure with that status adds the text to its cause. */
void tool_hint(HRESULT status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints "NAME: MESSAGE: STATUS (CAUSE)" and exits. */
_Noreturn void tool_fail(HRESULT status, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
_Noreturn void tool_fail_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void tool_fail_interrupted(void);

/* Fails with "cannot ACTION" unless the status is ND_SUCCESS. */
void tool_check(HRESULT status, const char *action);

/* Puts ? for all but printable ASCII, so that it cannot break a line or drive the terminal. */
char *tool_make_plain(char *text);

/* Zeroed memory. Never NULL. */
void *tool_alloc(size_t size);

/* The OVERLAPPED for the next request. It serves one request at a time. */
OVERLAPPED *tool_overlapped(void);

/*
 * Turns the status of an overlapped call, on an object of any of the three APIs, into its final
 * one. Ctrl-C cancels it, and fails.
 */
HRESULT tool_wait(void *object, HRESULT status);

/* Ctrl-C ends it, and fails. */
void tool_sleep(DWORD milliseconds);

uint64_t tool_now_ns(void);

#endif
