/* Makes one of the library's allocations, system calls or verbs fail. */
#ifndef TESTS_SWEEP_FAILURES_H
#define TESTS_SWEEP_FAILURES_H

#include <stdatomic.h>
#include <stdbool.h>

/* The call that fails, counted from 1 from now on. 0 is none. */
void fail_call(int number);
void stop_failing(void);

/* Its name, or NULL if there have not been that many. */
const char *failed_call(void);

/* Whether that call was one that only the setting up of shm needs. */
bool failed_call_sets_up_shm(void);

extern atomic_int accept_calls;

#endif
