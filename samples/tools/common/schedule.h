/* Which messages a run sends. */
#ifndef SAMPLES_SCHEDULE_H
#define SAMPLES_SCHEDULE_H

#include "tool.h"

#define SCHEDULE_MAX_SIZES 11
#define SCHEDULE_MAX_SIZE (UINT32_C(64) << 20)
#define SCHEDULE_STANDARD_SIZE (UINT32_C(4) << 20)
#define SCHEDULE_WIRE_SIZE 56

struct schedule {
	/* The tool's own limits on a round */
	uint32_t iteration_cap;
	uint64_t bytes_per_round;

	/* All zero for the fixed schedule of Microsoft's tools */
	uint32_t iterations;
	uint32_t size_count;
	uint32_t sizes[SCHEDULE_MAX_SIZES];
	bool verify;
};

struct round {
	uint32_t size;
	uint32_t count;
};

/* Round 0 is the warm-up. Returns false past the last one. */
bool schedule_round(const struct schedule *schedule, uint32_t index, struct round *round);

uint32_t schedule_largest_size(const struct schedule *schedule);
bool schedule_has_empty_round(const struct schedule *schedule);
bool schedule_is_standard(const struct schedule *schedule);

/* As Connect's private data. Data without the mark means the standard schedule. */
void schedule_encode(const struct schedule *schedule, uint8_t data[SCHEDULE_WIRE_SIZE]);
bool schedule_decode(const uint8_t data[SCHEDULE_WIRE_SIZE], struct schedule *schedule);

/* The tools' integers are little-endian on the wire. */
void wire_put32(uint8_t *place, uint32_t value);
uint32_t wire_get32(const uint8_t *place);

#endif
