/*
 * No call of the three APIs, and no wait for an event or a port, is a cancellation point.
 *
 * Each mutex holds pthread_cancel off, and so does each method that is not on the data path. Posts
 * and polls take only spin locks and pay nothing. So whatever they can reach must put `uncancelled`
 * around a call that may be a cancellation point, such as `send`, `close` or a sleep.
 */
#ifndef COMPAT_CANCELLATION_H
#define COMPAT_CANCELLATION_H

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

#endif
