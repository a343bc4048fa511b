/*
 * Closing without losing what was sent (DT-14). Once a socket is closed, the kernel answers the
 * peer's next byte with a reset, and drops all that is not yet acknowledged. So a socket stays open
 * until nothing is, and the process waits for that as it exits; each for the disconnect deadline.
 */
#ifndef WV_SOFT_TCP_LINGER_H
#define WV_SOFT_TCP_LINGER_H

#include "wv/soft/tcp/buffer.h"

#include <stdatomic.h>

struct tcp_linger;

/* Both need the control lock. */

/*
 * From now on, exit waits for the socket, and until its close also for the flag to clear. NULL if
 * memory ran out.
 */
struct tcp_linger *tcp_linger_create(int socket, const atomic_bool *owes_answer);

/* Takes over the socket, and the bytes that have yet to go into it. Never waits. */
void tcp_linger_close(struct tcp_linger *linger, struct tcp_buffer *unsent);

#endif
