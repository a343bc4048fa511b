/*
 * A copy that its process cannot resume once its permission is gone.
 *
 * A process may be stopped within a copy for any time, and the owner of the memory cannot wait that
 * long. So the copy is a restartable sequence (see rseq(2)): whenever its thread has lost the
 * processor, the kernel sends it back to the start, where it checks its permission again.
 */
#ifndef WV_SOFT_SHM_RESTARTABLE_H
#define WV_SOFT_SHM_RESTARTABLE_H

#include "compat/util/base.h"

#include <stdatomic.h>

/*
 * Returns true on x86-64 and arm64, if glibc (2.35 or later) has registered its threads for rseq.
 */
bool restartable_is_available(void);

/*
 * Copies `size` bytes, at least one, if `permit` holds `expected`. The last byte is stored after
 * all the others, exactly once, and only by a copy that returns true.
 */
bool restartable_copy(void *to, const void *from, size_t size, const atomic_uint *permit,
		      uint32_t expected);

#endif
