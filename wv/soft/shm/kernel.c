/* Copies that the kernel makes between the two processes, and how the other side stops them. */
#include "compat/log.h"
#include "wv/soft/shm/ring.h"

#include <errno.h>
#include <stdio.h>
#include <sys/uio.h>
#include <time.h>

/* Within this time of being seen alive, a process has not given its number to another. */
#define SEEN_FOR_NS (10 * NS_PER_MS)

#define SPINS 4096
#define NAP_NS 50000
#define PATIENCE_NS (100 * NS_PER_MS)
#define KERNEL_PATIENCE_NS (5 * NS_PER_S)

_Static_assert(sizeof(struct shm_far_part) == sizeof(struct iovec), "the kernel reads them");

bool shm_can_reach_peer(struct shm_link *link, uint64_t now)
{
	if (!link->peer_process)
		return false;
	if (now - link->peer_seen_ns < SEEN_FOR_NS)
		return true;
	if (soft_peer_has_closed(link->socket))
		return false;
	link->peer_seen_ns = now;
	return true;
}

size_t shm_kernel_copy(struct shm_link *link, bool is_write, const struct iovec *near,
		       uint32_t near_count, const struct shm_far_part *far, uint32_t far_count)
{
	const ssize_t copied = (is_write ? process_vm_writev : process_vm_readv)(
		link->peer_process, near, near_count, (const struct iovec *)far, far_count, 0);

	if (copied >= 0)
		return (size_t)copied;
	if (errno != EFAULT) {
		log_info("the kernel may not copy to or from an shm peer: %s", strerror(errno));
		link->peer_process = 0;
	}
	return 0;
}

static bool await_change(const atomic_uint *word, uint32_t mark)
{
	static const struct timespec nap = { .tv_nsec = NAP_NS };
	const uint64_t deadline = monotonic_ns() + PATIENCE_NS;

	for (uint32_t spins = 0; atomic_load(word) == mark; spins++) {
		if (spins < SPINS)
			cpu_relax();
		else if (monotonic_ns() < deadline)
			nanosleep(&nap, NULL);
		else
			return false;
	}
	return true;
}

/* A signal stops or ends a process only outside a system call. */
static bool may_be_in_kernel(pid_t process)
{
	char text[512];

	snprintf(text, sizeof(text), "/proc/%d/stat", process);

	FILE *file = fopen(text, "re");
	if (!file)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);

	const char *name_end = strrchr(text, ')');
	return name_end && name_end[1] && !strchr("TtZX", name_end[2]);
}

bool shm_await_copy(const struct shm_link *link, const atomic_uint *word, uint32_t mark,
		    struct shm_far_part *far, uint32_t far_count)
{
	if (await_change(word, mark))
		return true;

	/* The copy stops at a null address, whereas it would skip an empty part and misplace the
	 * rest. */
	for (uint32_t i = 0; i < far_count; i++)
		atomic_store(&far[i].start, 0);
	for (uint64_t waited = 0; far_count && waited < KERNEL_PATIENCE_NS &&
				  may_be_in_kernel(shm_socket_peer_process(link->socket));
	     waited += PATIENCE_NS) {
		if (await_change(word, mark))
			return true;
	}
	log_info("an shm peer is stopped within a copy; taking the memory back from it");
	return false;
}
