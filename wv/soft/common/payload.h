/*
 * Copies to and from registered memory.
 *
 * The software device pins nothing, so the program may have unmapped a page that a region covers.
 * Work that the library does of its own accord runs under the control lock, and has the kernel
 * check each copy, which costs little in a thread that has just been woken. Only the program's own
 * calls copy directly: its posts, its polls, and the spin with which a wait begins.
 */
#ifndef WV_SOFT_COMMON_PAYLOAD_H
#define WV_SOFT_COMMON_PAYLOAD_H

#include "compat/debug/trace.h"
#include "compat/util/checked_copy.h"
#include "wv/core/loop/progress.h"

#include <string.h>

static inline bool payload_is_checked(void)
{
	return wv_holds_control();
}

/* Records for the log why a copy faulted, and returns false. */
static inline bool payload_explain_fault(void)
{
	return EXPLAINED(false, "the buffer was unmapped or protected while it was registered");
}

static inline bool payload_copy(uint8_t *to, const uint8_t *from, size_t size)
{
	if (unlikely(payload_is_checked()))
		return checked_copy(to, from, size) || payload_explain_fault();
	memcpy(to, from, size);
	return true;
}

/*
 * Keeps the bytes that are placed next from becoming visible before those of an earlier request
 * (DT-12). The fence is free on x86.
 */
static inline void payload_order(void)
{
	atomic_thread_fence(memory_order_release);
}

/* Copies incoming data, and stores the last byte last, since programs spin on it (DT-17). */
static inline bool payload_place(uint8_t *to, const uint8_t *from, size_t size)
{
	if (!size)
		return true;
	payload_order();
	if (unlikely(payload_is_checked()))
		return payload_copy(to, from, size);
	memcpy(to, from, size - 1);
	__atomic_store_n(&to[size - 1], from[size - 1], __ATOMIC_RELEASE);
	return true;
}

#endif
