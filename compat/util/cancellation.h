/*
 * Keeps pthread_cancel out of the library. No call of the three APIs, and no wait for an event or a
 * completion port, is a cancellation point.
 *
 * Each mutex disables cancellation while it is held, and so does each method that is not on the
 * data path. Posts and polls take only spin locks, and skip that cost. So any code that they can
 * reach must put `uncancelled` around a possible cancellation point, such as `send`, `close` or a
 * sleep.
 */
#ifndef COMPAT_UTIL_CANCELLATION_H
#define COMPAT_UTIL_CANCELLATION_H

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These disable and restore cancellation. Calls may nest, and they preserve errno. */
void cancellation_disable(void);
void cancellation_restore(void);

static inline void cancellation_end_scope(const int *scope)
{
	(void)scope;
	cancellation_restore();
}

/* Evaluates the expression, which may be void, with cancellation disabled, and yields its value. */
#define uncancelled(expression) \
	__extension__({ \
		__attribute__((cleanup(cancellation_end_scope), unused)) const int scope = \
			(cancellation_disable(), 0); \
		expression; \
	})

/*
 * Raw system calls are not cancellation points. Using them saves each short message and each poll
 * the atomic operations of disabling cancellation and of libc's wrapper.
 */
static inline ssize_t send_uncancelled(int socket, const void *bytes, size_t size)
{
	return syscall(SYS_sendto, (long)socket, bytes, size, (long)MSG_NOSIGNAL, NULL, 0L);
}

static inline ssize_t recv_uncancelled(int socket, void *bytes, size_t size)
{
	return syscall(SYS_recvfrom, (long)socket, bytes, size, 0L, NULL, NULL);
}

#endif
