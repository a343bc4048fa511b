/* Disables pthread_cancel for the calling thread, with a count so that calls can nest. */
#include "compat/util/cancellation.h"

#include <pthread.h>
#include <stdint.h>

static _Thread_local struct {
	uint32_t depth;
	int earlier_state;
} holds __attribute__((tls_model("initial-exec")));

void cancellation_hold(void)
{
	if (!holds.depth++)
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &holds.earlier_state);
}

void cancellation_release(void)
{
	if (!--holds.depth)
		pthread_setcancelstate(holds.earlier_state, NULL);
}
