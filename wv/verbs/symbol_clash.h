/* Keeps rdma-core reachable in a program that defines ibv_ or rdma_ functions of its own. */
#ifndef WV_VERBS_SYMBOL_CLASH_H
#define WV_VERBS_SYMBOL_CLASH_H

/*
 * Makes sure that calls into rdma-core arrive there, and returns NULL. If they would not, it
 * returns a message with the clashing name and the remedy, and nothing of rdma-core may be called.
 * Each entry point of the transport that needs no open device calls this first, under the control
 * lock.
 */
const char *verbs_resolve_clashes(void);

#endif
