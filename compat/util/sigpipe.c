/* Blocks SIGPIPE in the calling thread, and discards a pending one before unblocking it. */
#include "compat/util/sigpipe.h"

#include "compat/util/cancellation.h"

#include <errno.h>
#include <signal.h>

static sigset_t only_sigpipe(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGPIPE);
	return set;
}

bool sigpipe_block(void)
{
	const sigset_t set = only_sigpipe();
	sigset_t before;

	pthread_sigmask(SIG_BLOCK, &set, &before);
	return !sigismember(&before, SIGPIPE);
}

void sigpipe_drop(void)
{
	const sigset_t set = only_sigpipe();
	const int error = errno;

	uncancelled(sigtimedwait(&set, NULL, &(struct timespec){ 0 }));
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	errno = error;
}
