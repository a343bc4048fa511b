/* What each of many connections costs to make and to end, for the rows of bystanders.c. */
#ifndef TESTS_BENCH_CONNECTIONS_H
#define TESTS_BENCH_CONNECTIONS_H

/* Each starts a server in another process. Until connections_gather, a batch has 500. */
void connections_prepare_shm(void);
void connections_prepare_tcp(void);

/* From now on a batch has 19,000. */
void connections_gather(void);

/* Each makes and ends batches, and gives one step's nanoseconds for each connection. */
double connections_cost_of_connecting(void);
double connections_cost_of_disconnecting(void);
double connections_cost_of_releasing(void);

#endif
