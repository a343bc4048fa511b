/* The printf translator. The first byte picks the width, the buffer's size and its rule. */
#include "include/win32/ndkit/format.h"
#include "fuzz.h"

#include <ctype.h>
#include <stdlib.h>

#define MAX_FORMAT 200
#define MAX_CONVERSIONS 16
#define MAX_DIGITS 3

#define FOUR(value) value, value, value, value

/* A string of either width, whose address is also a small number. */
static const void *argument;

void prepare(void)
{
	static const char *const seeds[] = { "%d %lu %I64x %Iu %hhd %%", "%-08.3s|%S|%ls|%hs|%c%C",
					     "%*.*f %Lg %a %p", "%+ #5.2zo %n" };
	uint8_t *memory = map_guarded(4096);

	argument = memcpy(memory + 16, "h\xc3\xa9", 4);
	for (int i = 0; i < 2 * COUNT_OF(seeds); i++) {
		seed_begin((uint8_t)(i * 37));
		seed_add(seeds[i / 2], strlen(seeds[i / 2]));
	}
}

/* The caller owes an argument for each conversion, and a width may ask for gigabytes. */
static bool is_fair(const char *format)
{
	int conversions = 0;
	int digits = 0;

	for (; *format && digits <= MAX_DIGITS; format++) {
		conversions += *format == '%' || *format == '*';
		digits = isdigit((unsigned char)*format) ? digits + 1 : 0;
	}
	return conversions <= MAX_CONVERSIONS && digits <= MAX_DIGITS;
}

static int print(bool wide, void *buffer, size_t size, enum netdirect_overflow overflow,
		 const void *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const int length = wide ? netdirect_wformat(buffer, size, overflow, format, arguments)
				: netdirect_format(buffer, size, overflow, format, arguments);
	va_end(arguments);
	return length;
}

/* Enough also for long doubles, which take two places and may skip a third. */
#define ARGUMENTS FOUR(FOUR(FOUR(argument))), FOUR(1.5), FOUR(-1e9)

void try_input(struct input input)
{
	const uint8_t choice = take_byte(&input);
	const bool wide = choice & 1;
	const enum netdirect_overflow overflow = choice >> 1 & 3;
	const size_t size = choice >> 3;
	char narrow_format[MAX_FORMAT + 1] = "";
	wchar_t wide_format[MAX_FORMAT + 1];

	take_bytes(&input, narrow_format, MAX_FORMAT);
	if (!is_fair(narrow_format))
		return;
	/* Bytes from 0x80 up become characters of every length, and some that are none. */
	for (int i = 0; i <= MAX_FORMAT; i++) {
		const uint8_t byte = (uint8_t)narrow_format[i];

		wide_format[i] = byte < 0x80 ? byte : byte << (byte % 24);
	}

	const void *format = wide ? (const void *)wide_format : narrow_format;
	void *buffer = malloc(MAX(size, 1) * (wide ? sizeof(wchar_t) : 1));
	const int whole = print(wide, NULL, 0, NETDIRECT_MEASURE, format, ARGUMENTS);
	const int length = print(wide, buffer, size, overflow, format, ARGUMENTS);

	REQUIRE(length == whole ||
		(length == -1 && whole >= (int)size && overflow != NETDIRECT_MEASURE));
	free(buffer);
}
