/* Ways around two faults of the kernel's siw and its provider library. */
#include "wv/verbs/verbs.h"

#include <errno.h>
#include <signal.h>

/* Of 32 bytes each, they take the first MiB of the device file's offsets. */
#define SPACER_DEPTH 32768

/*
 * The library takes offset 0x90000 for "none", and the kernel hands that out like any other. The
 * 70th QP would fail, and all after it. So a queue that is never used lies across that offset.
 */
enum wv_cause verbs_siw_prepare(struct verbs_device *device)
{
	if (!verbs_is_siw(device))
		return CAUSE_OK;
	device->spacer = ibv_create_cq(device->context, SPACER_DEPTH, NULL, NULL, 0);
	return device->spacer ? CAUSE_OK : verbs_pinning_cause("open the device", errno);
}

static sigset_t only_sigpipe(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGPIPE);
	return set;
}

bool verbs_siw_block_sigpipe(void)
{
	const sigset_t set = only_sigpipe();
	sigset_t before;

	pthread_sigmask(SIG_BLOCK, &set, &before);
	return !sigismember(&before, SIGPIPE);
}

void verbs_siw_drop_sigpipe(void)
{
	const sigset_t set = only_sigpipe();
	const int error = errno;

	sigtimedwait(&set, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	errno = error;
}
