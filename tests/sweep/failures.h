/* Makes one of the library's allocations, system calls or verbs fail. */
#ifndef TESTS_SWEEP_FAILURES_H
#define TESTS_SWEEP_FAILURES_H

#include <stdatomic.h>

/* The call that fails, counted from 1 from now on. 0 is none. */
void fail_call(int number);
void stop_failing(void);

/* Its name, or NULL if there have not been that many. */
const char *failed_call(void);

extern atomic_int accept_calls;

#endif
