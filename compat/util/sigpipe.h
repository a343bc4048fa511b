/* Keeping SIGPIPE from the program, around a write that has no MSG_NOSIGNAL. */
#ifndef COMPAT_UTIL_SIGPIPE_H
#define COMPAT_UTIL_SIGPIPE_H

#include "compat/util/base.h"

/* Around a write that may raise SIGPIPE. Call the second if the first says so; it keeps errno. */
bool sigpipe_block(void);
void sigpipe_drop(void);

#endif
