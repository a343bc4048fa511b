/* Programs that define functions with the names of rdma-core's. */
#ifndef WV_VERBS_SYMBOL_CLASH_H
#define WV_VERBS_SYMBOL_CLASH_H

/*
 * Makes sure that calls into rdma-core arrive there, and returns NULL. If they would not, it
 * returns a text with the name and the cure, and nothing of rdma-core may be called. Each way into
 * the transport that needs no open device starts with it, under the control lock.
 */
const char *verbs_settle_clashes(void);

#endif
