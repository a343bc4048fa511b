/*
 * Closes sockets without losing what was sent (DT-14). Once a socket is closed, the kernel answers
 * the peer's next byte with a reset, and drops all that is not yet acknowledged. So a socket stays
 * open until all its data is acknowledged, and `exit` waits for that too. The disconnect timeout
 * limits both waits.
 */
#ifndef WV_SOFT_TCP_LINGER_H
#define WV_SOFT_TCP_LINGER_H

#include "wv/soft/tcp/buffer.h"

#include <stdatomic.h>

struct tcp_linger;

/* Both functions need the control lock. */

/*
 * Makes `exit` wait for the socket's data to be acknowledged and, until tcp_linger_close, for
 * *owes_answer to clear. Returns NULL if memory ran out.
 */
struct tcp_linger *tcp_linger_create(int socket, const atomic_bool *owes_answer);

/* Takes over the socket, and the bytes that have yet to go into it. Never waits. */
void tcp_linger_close(struct tcp_linger *linger, struct tcp_buffer *unsent);

#endif
