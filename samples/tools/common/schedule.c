#include "schedule.h"

#include <endian.h>
#include <sys/param.h>

#define WARM_UP_SIZE 40
#define WARM_UP_COUNT 1000
#define STANDARD_SIZES 23

#define MARK UINT32_C(0x3153444E) /* "NDS1" */
enum {
	AT_MARK = 0,
	AT_VERIFY = 4,
	AT_SIZE_COUNT = 5,
	AT_ITERATIONS = 8,
	AT_SIZES = 12
};

bool schedule_round(const struct schedule *schedule, uint32_t index, struct round *round)
{
	if (index > (schedule->size_count ? schedule->size_count : STANDARD_SIZES))
		return false;
	if (!index) {
		*round = (struct round){ WARM_UP_SIZE, WARM_UP_COUNT };
		return true;
	}
	round->size =
		schedule->size_count ? schedule->sizes[index - 1] : UINT32_C(1) << (index - 1);
	round->count = schedule->iterations
			       ? schedule->iterations
			       : (uint32_t)MIN(schedule->iteration_cap,
					       schedule->bytes_per_round / MAX(round->size, 1));
	return true;
}

uint32_t schedule_largest_size(const struct schedule *schedule)
{
	struct round round;
	uint32_t largest = 0;

	for (uint32_t i = 0; schedule_round(schedule, i, &round); i++)
		largest = MAX(largest, round.size);
	return largest;
}

bool schedule_has_empty_round(const struct schedule *schedule)
{
	for (uint32_t i = 0; i < schedule->size_count; i++) {
		if (!schedule->sizes[i])
			return true;
	}
	return false;
}

bool schedule_is_standard(const struct schedule *schedule)
{
	return !schedule->iterations && !schedule->size_count && !schedule->verify;
}

void schedule_encode(const struct schedule *schedule, uint8_t data[SCHEDULE_WIRE_SIZE])
{
	memset(data, 0, SCHEDULE_WIRE_SIZE);
	wire_put32(data + AT_MARK, MARK);
	data[AT_VERIFY] = schedule->verify;
	data[AT_SIZE_COUNT] = (uint8_t)schedule->size_count;
	wire_put32(data + AT_ITERATIONS, schedule->iterations);
	for (size_t i = 0; i < schedule->size_count; i++)
		wire_put32(data + AT_SIZES + 4 * i, schedule->sizes[i]);
}

bool schedule_decode(const uint8_t data[SCHEDULE_WIRE_SIZE], struct schedule *schedule)
{
	*schedule = (struct schedule){ .iteration_cap = schedule->iteration_cap,
				       .bytes_per_round = schedule->bytes_per_round };
	if (wire_get32(data + AT_MARK) != MARK)
		return true;
	if (data[AT_VERIFY] > 1 || data[AT_SIZE_COUNT] > SCHEDULE_MAX_SIZES)
		return false;

	schedule->verify = data[AT_VERIFY];
	schedule->size_count = data[AT_SIZE_COUNT];
	schedule->iterations = wire_get32(data + AT_ITERATIONS);
	for (size_t i = 0; i < schedule->size_count; i++) {
		schedule->sizes[i] = wire_get32(data + AT_SIZES + 4 * i);
		if (schedule->sizes[i] > SCHEDULE_MAX_SIZE)
			return false;
	}
	return true;
}

void wire_put32(uint8_t *place, uint32_t value)
{
	const uint32_t little = htole32(value);

	memcpy(place, &little, sizeof(little));
}

uint32_t wire_get32(const uint8_t *place)
{
	uint32_t little;

	memcpy(&little, place, sizeof(little));
	return le32toh(little);
}
