/* Assertions about statuses, requests and the log, and a test's dealings with the system. */
#ifndef TESTS_SUPPORT_EXPECT_H
#define TESTS_SUPPORT_EXPECT_H

#include "test.h"

#include <sys/types.h>

/* How long a test watches for something that must not happen. */
#define QUIET_MS 100

#define HERE __FILE__, __LINE__

#define EXPECT(call, status) expect_status(HERE, #call, call, status)
#define OK(call) EXPECT(call, ND_SUCCESS)
#define PENDS(call) EXPECT(call, ND_PENDING)

/* This is the result of a Send, Write or Read whose local token or range is bad. */
#define BAD_TOKEN_STATUS (transport.flushes_bad_sends ? ND_CANCELED : ND_ACCESS_VIOLATION)

/* The request completes, sooner or later, with that status. */
#define AWAIT(overlapped, status) EXPECT(await_status(overlapped), status)
#define COMPLETES(call, overlapped, status) (PENDS(call), AWAIT(overlapped, status))
#define STAYS_PENDING(overlapped) (sleep_ms(QUIET_MS), PENDS(status_of(overlapped)))

/* The latest error has the part in it. */
#define EXPECT_LOGGED(part) expect_logged(HERE, part)

/* Waits until it holds. */
#define EVENTUALLY(condition) \
	for (const uint64_t until = now_ms() + PATIENCE_MS; !(condition); nap_before(until)) \
	expect_in_time(HERE, #condition, until)

/* The same with no nap, for a body that works towards it. */
#define REPEAT_UNTIL(condition) \
	for (const uint64_t until = now_ms() + PATIENCE_MS; !(condition); \
	     expect_in_time(HERE, #condition, until))

void expect_status(const char *file, int line, const char *what, HRESULT actual, HRESULT expected);
void expect_logged(const char *file, int line, const char *part);
void expect_in_time(const char *file, int line, const char *what, uint64_t until);

/* Sends the log, at that level, where log_count finds it. Before the library is started. */
void capture_log(const char *level);

/* How often the part has been logged. */
int log_count(const char *part);

/* Runs a shell command, which must succeed. */
void shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Runs `body` in a child process that dies with this one. */
pid_t spawn(void (*body)(void));
void expect_clean_exit(pid_t child);
void stop_child(pid_t child);
void kill_and_reap(pid_t child);

/* As a container's filter would: for this thread, and those that it starts. */
void forbid_kernel_copies(void);

/* Makes a process that is root an ordinary user. */
void drop_privileges(void);

#endif
