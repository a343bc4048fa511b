/* memcpy, for data that may be long and in another core's cache. */
#ifndef COMPAT_COPY_H
#define COMPAT_COPY_H

#include "compat/base.h"

#include <string.h>

/* The most that one memcpy should take on this processor. */
extern size_t copy_piece_size;

static inline void copy_payload(uint8_t *to, const uint8_t *from, size_t size)
{
	const size_t piece = copy_piece_size;

	for (; size > piece; size -= piece, to += piece, from += piece)
		memcpy(to, from, piece);
	memcpy(to, from, size);
}

#endif
