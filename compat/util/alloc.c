/* Allocates small rings from the heap, and large ones as anonymous mappings. */
#include "compat/util/alloc.h"

#include <stdlib.h>
#include <sys/mman.h>

/* calloc clears recycled heap by writing to it, so anything larger gets its own mapping. */
#define LAZY_THRESHOLD ((size_t)16 << 10)

void *lazy_alloc(size_t size)
{
	if (size <= LAZY_THRESHOLD)
		return calloc(1, size);

	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (memory == MAP_FAILED)
		return NULL;
	/* With a transparent huge page, the first touch could cost 2 MiB. */
	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

void lazy_free(void *memory, size_t size)
{
	if (size <= LAZY_THRESHOLD)
		free(memory);
	else if (memory)
		munmap(memory, size);
}
