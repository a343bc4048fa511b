/* Between the two halves of sync.h: the lock with its fork handlers, and the sleepers. */
#ifndef COMPAT_UTIL_SYNC_LOCK_H
#define COMPAT_UTIL_SYNC_LOCK_H

/* Like sync_unlock, but it sends no wake-ups. */
void sync_lock_release(void);

/* For a forked child, which has none of their threads. */
void sync_forget_sleepers(void);

#endif
