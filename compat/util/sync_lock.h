/* The private interface between sync_lock.c (the lock) and sync.c (the wait queues). */
#ifndef COMPAT_UTIL_SYNC_LOCK_H
#define COMPAT_UTIL_SYNC_LOCK_H

/* Releases the lock as sync_unlock does, but sends no wake-ups. */
void sync_lock_release(void);

/* Empties the wait queues in a forked child, which has none of the sleeping threads. */
void sync_forget_sleepers(void);

#endif
