/*
 * Cross-memory attach (CMA): copies that the kernel makes between the two processes.
 *
 * The kernel knows the peer only by its process ID, which another process may take at any moment
 * after the peer's death. So each copy begins with one byte of the peer's guard page, which lies at
 * a random address where processes have nothing else. In any other process that byte faults, and
 * the kernel stops there, before it has touched anything.
 */
#include "wv/soft/shm/cma.h"

#include "compat/util/clock.h"
#include "compat/util/log.h"
#include "compat/util/random.h"
#include "compat/util/sync.h"
#include "wv/soft/common/listen.h"
#include "wv/soft/shm/ring.h"
#include "wv/soft/shm/socket.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

/* Once its socket has shown the peer to be alive, that is not checked again for this long. */
#define SEEN_FOR_NS (10 * NS_PER_MS)

_Static_assert(sizeof(struct shm_remote_iovec) == sizeof(struct iovec), "the kernel reads them");

/* Linux puts programs, heaps and stacks into the upper half of the address space, or very low. */
static void *random_unused_address(void)
{
	const uint64_t quarter = UINT64_C(1) << (62 - __builtin_clzll((uintptr_t)&errno));
	const uint64_t address = quarter + ((uint64_t)random_u32() << 32 | random_u32()) % quarter;

	return (void *)(uintptr_t)(address - address % (uint64_t)getpagesize());
}

/*
 * Returns this process's guard page, or NULL if there is no memory. A forked child does not inherit
 * the page, and makes its own.
 */
static void *own_guard(void)
{
	static void *page;
	static uint32_t fork_depth;

	assert_control_held();
	if (page && fork_depth == sync_fork_depth())
		return page;
	fork_depth = sync_fork_depth();
	page = mmap(random_unused_address(), 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		    -1, 0);
	if (page == MAP_FAILED)
		page = NULL;
	else
		madvise(page, 1, MADV_DONTFORK);
	return page;
}

void shm_enable_kernel_copies(struct shm_link *link)
{
	assert_control_held();
	link->guard = (uintptr_t)own_guard();
	store_once(link->own_status->guard, link->guard);
	link->peer_process = shm_socket_peer_process(link->socket);
	if (link->peer_process)
		set_rendezvous_mode(link, SHM_RENDEZVOUS_WANTED);
}

bool shm_can_reach_peer(struct shm_link *link)
{
	const uint64_t now = monotonic_ns();

	if (!link->peer_process)
		return false;
	if (now - link->peer_seen_ns < SEEN_FOR_NS)
		return true;
	if (soft_peer_has_closed(link->socket))
		return false;
	link->peer_seen_ns = now;
	return true;
}

size_t shm_kernel_copy(struct shm_link *link, bool is_write, const struct iovec *local,
		       uint32_t local_count, const struct shm_remote_iov *remote,
		       uint32_t remote_count)
{
	uint8_t guard_byte = 0;
	struct iovec parts[1 + SHM_PULL_PARTS];

	parts[0] = (struct iovec){ &guard_byte, sizeof(guard_byte) };
	memcpy(&parts[1], local, local_count * sizeof(*local));

	const ssize_t copied = (is_write ? process_vm_writev : process_vm_readv)(
		link->peer_process, parts, 1 + local_count, (const struct iovec *)remote,
		1 + remote_count, 0);
	if (copied > 0)
		return (size_t)copied - sizeof(guard_byte);
	if (copied < 0 && errno != EFAULT) {
		log_info("the kernel may not copy to or from an shm peer: %s", strerror(errno));
		add_to_counter(link, NETDIRECT_COUNTER_KERNEL_REFUSALS, 1);
		link->peer_process = 0;
	}
	return 0;
}
