/* Two processes, one on each processor. The client prints the figure. */
#ifndef TESTS_BENCH_PAIR_H
#define TESTS_BENCH_PAIR_H

#include "samples/tools/common/address.h"

/* Runs both to their ends, and returns an exit status. */
int pair_run(void (*server)(void), void (*client)(void));

/* The server tells the client where it is, or that it has got somewhere. */
void pair_tell(const union address *address);
union address pair_hear(void);

/* Prints the microseconds that each of `count` things took since then. */
void pair_report(uint64_t started_ns, uint64_t count);

#endif
