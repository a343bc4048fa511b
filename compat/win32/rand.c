/* The C runtime's rand. Peers that make test data from one seed need the sequence of Windows. */
#include "include/win32/ndkit/msvc_calls.h"

#define MULTIPLIER 214013U
#define INCREMENT 2531011U

static _Thread_local uint32_t state = 1;

void netdirect_srand(unsigned int seed)
{
	state = seed;
}

int netdirect_rand(void)
{
	state = state * MULTIPLIER + INCREMENT;
	return (int)(state >> 16 & INT16_MAX);
}
