/* Big-endian fields at any alignment. Each `put` returns the position after its field. */
#ifndef WV_SOFT_TCP_BYTES_H
#define WV_SOFT_TCP_BYTES_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

static inline uint16_t get16(const uint8_t *at)
{
	uint16_t field;

	memcpy(&field, at, sizeof(field));
	return be16toh(field);
}

static inline uint32_t get32(const uint8_t *at)
{
	uint32_t field;

	memcpy(&field, at, sizeof(field));
	return be32toh(field);
}

static inline uint64_t get64(const uint8_t *at)
{
	uint64_t field;

	memcpy(&field, at, sizeof(field));
	return be64toh(field);
}

static inline uint8_t *put16(uint8_t *at, uint32_t value)
{
	return mempcpy(at, &(uint16_t){ htobe16((uint16_t)value) }, sizeof(uint16_t));
}

static inline uint8_t *put32(uint8_t *at, uint32_t value)
{
	return mempcpy(at, &(uint32_t){ htobe32(value) }, sizeof(uint32_t));
}

static inline uint8_t *put64(uint8_t *at, uint64_t value)
{
	return mempcpy(at, &(uint64_t){ htobe64(value) }, sizeof(uint64_t));
}

#endif
