/* Uses getrandom without blocking, and falls back to a hash of the clock. */
#include "compat/util/random.h"

#include "compat/util/cancellation.h"
#include "compat/util/clock.h"

#include <sys/random.h>

uint32_t random_u32(void)
{
	uint32_t value;

	if (uncancelled(getrandom(&value, sizeof(value), GRND_NONBLOCK)) == sizeof(value))
		return value;
	return (uint32_t)((monotonic_ns() * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
}
