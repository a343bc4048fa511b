/* Copies with process_vm_readv, or failing that through a pipe, so that the kernel takes faults. */
#include "compat/util/checked_copy.h"

#include "compat/util/cancellation.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/*
 * Faults a page in with a futex call that reads a word, or atomically adds 0 to it. At worst, that
 * causes a spurious wake-up.
 */
static bool populate_page(uintptr_t page, bool for_writing)
{
	uint32_t unused = 0;

	if (for_writing)
		return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0L, page,
			       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0x7ff)) >= 0;
	return syscall(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, &unused, 0) >= 0 ||
	       errno == EAGAIN;
}

bool checked_populate(const void *start, size_t size, bool for_writing)
{
	const size_t page_size = (size_t)getpagesize();
	const uintptr_t end = (uintptr_t)start + size;
	const int advice = for_writing ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
	uintptr_t page = (uintptr_t)start - (uintptr_t)start % page_size;

	if (!madvise((void *)page, end - page, advice))
		return true;
	/* Linux before 5.14 lacks the advice, and then refuses it even for an empty range. */
	if (!madvise((void *)page, 0, advice))
		return false;
	while (page < end && populate_page(page, for_writing))
		page += page_size;
	return page >= end;
}

static bool pass_through_pipe(const int ends[2], uint8_t *to, const uint8_t *from, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t part = write(ends[1], from + done, size - done);

		if (part <= 0 || read(ends[0], to + done, (size_t)part) != part)
			return false;
		done += (size_t)part;
	}
	return true;
}

/*
 * Copies through a new pipe. A process that is out of descriptors must still be served, so there
 * this only checks the pages and then calls memcpy.
 */
static bool copy_part(uint8_t *to, const uint8_t *from, size_t size)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK)) {
		if (!checked_populate(from, size, false) || !checked_populate(to, size, true))
			return false;
		memcpy(to, from, size);
		return true;
	}

	const bool is_copied = pass_through_pipe(ends, to, from, size);
	close(ends[0]);
	close(ends[1]);
	return is_copied;
}

/*
 * This fallback is needed because some containers forbid process_vm_readv even within one process,
 * and because that call cannot read a dma-buf.
 */
static bool copy_through_pipe(uint8_t *to, const uint8_t *from, size_t head)
{
	if (head && !copy_part(to, from, head))
		return false;
	atomic_thread_fence(memory_order_release);
	return copy_part(to + head, from + head, 1);
}

bool checked_copy(void *to, const void *from, size_t size)
{
	if (!size)
		return true;

	/* The kernel orders its stores between two source iovecs, but not within one. */
	const size_t head = size - 1;
	const struct iovec target = { to, size };
	const struct iovec source[] = { { (void *)from, head }, { (uint8_t *)from + head, 1 } };
	/* getpid() would not work here once the process's first thread has exited. */
	const ssize_t copied = process_vm_readv(gettid(), &target, 1, source, 2, 0);

	return copied == (ssize_t)size || uncancelled(copy_through_pipe(to, from, head));
}
