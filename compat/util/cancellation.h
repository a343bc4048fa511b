/*
 * No call of the three APIs, and no wait for an event or a port, is a cancellation point.
 *
 * Each mutex holds pthread_cancel off, and so does each method that is not on the data path. Posts
 * and polls take only spin locks and pay nothing. So whatever they can reach must put `uncancelled`
 * around a call that may be a cancellation point, such as `send`, `close` or a sleep.
 */
#ifndef COMPAT_UTIL_CANCELLATION_H
#define COMPAT_UTIL_CANCELLATION_H

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* They nest, and keep errno. */
void cancellation_hold(void);
void cancellation_release(void);

static inline void cancellation_end_scope(const int *scope)
{
	(void)scope;
	cancellation_release();
}

/* The value of the expression, which may be void. */
#define uncancelled(expression) \
	__extension__({ \
		__attribute__((cleanup(cancellation_end_scope), unused)) const int scope = \
			(cancellation_hold(), 0); \
		expression; \
	})

/*
 * The bare system calls are no cancellation points. That spares each short message, and each poll,
 * the atomic operations of holding cancellation off and of libc's wrapper.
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
