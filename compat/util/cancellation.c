/* Disables pthread_cancel for the calling thread, with a count so that calls can nest. */
#include "compat/util/cancellation.h"

#include <pthread.h>
#include <stdint.h>

static _Thread_local struct {
	uint32_t depth;
	int earlier_state;
} disabled __attribute__((tls_model("initial-exec")));

void cancellation_disable(void)
{
	if (!disabled.depth++)
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &disabled.earlier_state);
}

void cancellation_restore(void)
{
	if (!--disabled.depth)
		pthread_setcancelstate(disabled.earlier_state, NULL);
}
