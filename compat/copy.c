#include "compat/copy.h"

/* Up to this size, the C library copies with vector registers. */
#define VECTOR_COPY_SIZE 2048

size_t copy_piece_size = SIZE_MAX;

/* In Zen 3's family, `rep movsb` often reads another core's lines at half their speed. */
static __attribute__((constructor)) void choose_piece_size(void)
{
#if defined(__x86_64__)
	__builtin_cpu_init();
	if (__builtin_cpu_is("amdfam19h"))
		copy_piece_size = VECTOR_COPY_SIZE;
#endif
}
