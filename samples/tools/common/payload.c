#include "payload.h"

#include <endian.h>
#include <inttypes.h>
#include <sys/param.h>

static uint64_t pattern(uint64_t message, uint32_t offset)
{
	const uint64_t word = (message + 1) * UINT64_C(0x9E3779B97F4A7C15) +
			      offset * UINT64_C(0xD1B54A32D192ED03);

	return htole64((word ^ word >> 32) | UINT64_C(0x8080808080808080));
}

void payload_fill(uint8_t *payload, uint32_t size, uint64_t message)
{
	for (uint32_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
		const uint64_t word = pattern(message, offset);

		memcpy(payload + offset, &word, MIN(sizeof(word), size - offset));
	}
}

void payload_check(const uint8_t *payload, uint32_t size, uint64_t message)
{
	for (uint32_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
		const uint64_t word = pattern(message, offset);

		if (memcmp(payload + offset, &word, MIN(sizeof(word), size - offset)) != 0)
			tool_fail(STATUS_DATA_ERROR, "message %" PRIu64 " is corrupt from byte %u",
				  message, offset);
	}
}
