/*
 * The software device's link between processes of one user on one host. Its handshake is in cm.c,
 * and needs the control lock.
 */
#ifndef WV_SOFT_SHM_SHM_H
#define WV_SOFT_SHM_SHM_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

struct soft_listener;
struct wv_attempt;
struct wv_connection;

/*
 * A listener takes no more sockets while this many requests wait for its application, since each
 * holds a mapping, and a process can have only vm.max_map_count of those.
 */
#define SHM_MAX_WAITING 4096

/* Takes over an accepted socket. */
void shm_on_accept(struct soft_listener *listener, int socket);

/*
 * Connects to a listener on this host. If this fails, no request has been sent, and
 * `found_no_listener` tells whether the listener was absent, or has just closed the socket.
 */
enum wv_cause shm_connect(const struct wv_attempt *attempt, struct wv_connection **out,
			  bool *found_no_listener);

#endif
