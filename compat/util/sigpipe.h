/* Keeping SIGPIPE from the program, around a write that has no MSG_NOSIGNAL. */
#ifndef COMPAT_UTIL_SIGPIPE_H
#define COMPAT_UTIL_SIGPIPE_H

#include "compat/util/base.h"

/*
 * Call sigpipe_block before a write that may raise SIGPIPE. It returns false if the signal was
 * blocked already. Otherwise call sigpipe_drop after the write, which preserves errno.
 */
bool sigpipe_block(void);
void sigpipe_drop(void);

#endif
