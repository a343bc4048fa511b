/* Parses Microsoft's printf conversions, and writes each to a stream. */
#include "compat/win32/format.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define FLAGS "-+ #0"

struct conversion {
	char flags[sizeof(FLAGS)];
	int width;     /* negative to pad on the right */
	int precision; /* negative if there is none */
	size_t integer_size;
	char size_letter;
	char type;
};

/* NOLINTBEGIN(clang-analyzer-valist.Uninitialized, bugprone-branch-clone): the types differ */
static uint64_t take_integer(struct format_source *source, size_t size)
{
	if (!source->list)
		return *source->words++;
	return size == 8 ? va_arg(*source->list, uint64_t) : va_arg(*source->list, uint32_t);
}

static const void *take_pointer(struct format_source *source)
{
	return source->list ? va_arg(*source->list, const void *) : (const void *)*source->words++;
}

static long double take_real(const struct format_source *source, bool is_long)
{
	return is_long ? va_arg(*source->list, long double) : va_arg(*source->list, double);
}
/* NOLINTEND(clang-analyzer-valist.Uninitialized, bugprone-branch-clone) */

size_t format_read_size(const char **format)
{
	static const struct {
		char name[4];
		uint8_t size;
	} sizes[] = { { "hh", 1 }, { "h", 2 }, { "ll", 8 }, { "l", 4 }, { "I64", 8 }, { "I32", 4 },
		      { "I", 8 },  { "z", 8 }, { "j", 8 },  { "t", 8 }, { "L", 8 },   { "w", 4 } };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		const size_t length = strlen(sizes[i].name);

		if (!strncmp(*format, sizes[i].name, length)) {
			*format += length;
			return sizes[i].size;
		}
	}
	return sizeof(int);
}

static int read_number(const char **format, struct format_source *source)
{
	int64_t number = 0;

	if (**format == '*') {
		(*format)++;
		number = (int32_t)take_integer(source, sizeof(int));
	}
	for (; **format >= '0' && **format <= '9'; (*format)++)
		number = MIN(number * 10 + (**format - '0'), INT_MAX);
	return (int)MAX(number, -INT_MAX);
}

static struct conversion read_conversion(const char **format, struct format_source *source)
{
	struct conversion conversion = { .precision = -1 };

	for (; **format && strchr(FLAGS, **format); (*format)++) {
		if (!strchr(conversion.flags, **format))
			conversion.flags[strlen(conversion.flags)] = **format;
	}
	conversion.width = read_number(format, source);
	if (strchr(conversion.flags, '-'))
		conversion.width = -abs(conversion.width);
	if (**format == '.') {
		(*format)++;
		conversion.precision = read_number(format, source);
	}
	conversion.size_letter = **format;
	conversion.integer_size = format_read_size(format);
	conversion.type = **format;
	if (conversion.type)
		(*format)++;
	return conversion;
}

static bool write_integer(FILE *out, const struct conversion *conversion, uint64_t value)
{
	const size_t unused_bits = 64 - 8 * conversion->integer_size;
	char format[16];

	value <<= unused_bits;
	if (conversion->type == 'd' || conversion->type == 'i')
		value = (uint64_t)((int64_t)value >> unused_bits);
	else
		value >>= unused_bits;
	snprintf(format, sizeof(format), "%%%s*.*j%c", conversion->flags, conversion->type);
	return fprintf(out, format, conversion->width, conversion->precision, value) >= 0;
}

static bool write_real(FILE *out, const struct conversion *conversion, long double value)
{
	const bool is_long = conversion->size_letter == 'L';
	char format[16];

	snprintf(format, sizeof(format), "%%%s*.*%s%c", conversion->flags, is_long ? "L" : "",
		 conversion->type);
	if (is_long)
		return fprintf(out, format, conversion->width, conversion->precision, value) >= 0;
	return fprintf(out, format, conversion->width, conversion->precision, (double)value) >= 0;
}

static void write_padding(FILE *out, char filler, int width, size_t length)
{
	for (int64_t missing = width - (int64_t)length; missing > 0; missing--)
		fputc(filler, out);
}

static void write_units(FILE *out, const struct conversion *conversion, const void *text, bool wide,
			size_t length)
{
	write_padding(out, strchr(conversion->flags, '0') ? '0' : ' ', conversion->width, length);
	if (!wide)
		fwrite(text, 1, length, out);
	for (size_t i = 0; wide && i < length; i++)
		text_encode(out, ((const wchar_t *)text)[i]);
	write_padding(out, ' ', -conversion->width, length);
}

bool format_takes_wide(char size_letter, char type, bool wide_format)
{
	if (strchr("hlw", size_letter))
		return size_letter != 'h';
	return wide_format != (type == 'S' || type == 'C');
}

static void write_string(FILE *out, const struct conversion *conversion, const void *text,
			 bool wide)
{
	const size_t limit = conversion->precision < 0 ? INT_MAX : (size_t)conversion->precision;

	if (!text) {
		text = "(null)";
		wide = false;
	}
	write_units(out, conversion, text, wide,
		    wide ? wcsnlen(text, limit) : strnlen(text, limit));
}

static void write_character(FILE *out, const struct conversion *conversion, uint64_t code,
			    bool wide)
{
	const wchar_t character = (wchar_t)code;
	const char byte = (char)code;

	write_units(out, conversion, wide ? (const void *)&character : &byte, wide, 1);
}

static bool write_conversion(FILE *out, const char **format, bool wide,
			     struct format_source *source)
{
	const char *start = (*format)++;
	const struct conversion conversion = read_conversion(format, source);
	const int type = conversion.type ? conversion.type : '?';
	const bool is_real = strchr("aAeEfFgG", type);

	if (type == 'n' || (is_real && !source->list)) {
		errno = EINVAL;
		return false;
	}
	if (is_real)
		return write_real(out, &conversion,
				  take_real(source, conversion.size_letter == 'L'));
	if (strchr("diouxX", type))
		return write_integer(out, &conversion,
				     take_integer(source, conversion.integer_size));

	const bool wide_text = format_takes_wide(conversion.size_letter, conversion.type, wide);
	if (type == 's' || type == 'S')
		write_string(out, &conversion, take_pointer(source), wide_text);
	else if (type == 'c' || type == 'C')
		write_character(out, &conversion, take_integer(source, sizeof(int)), wide_text);
	else if (type == 'p')
		fprintf(out, "%*.16jX", conversion.width,
			(uintmax_t)(uintptr_t)take_pointer(source));
	else if (type == '%')
		fputc('%', out);
	else
		fwrite(start, 1, (size_t)(*format - start), out);
	return true;
}

bool format_write(FILE *out, const char *format, bool wide, struct format_source *source)
{
	for (;;) {
		const size_t plain = strcspn(format, "%");

		fwrite(format, 1, plain, out);
		format += plain;
		if (!*format)
			return true;
		if (!write_conversion(out, &format, wide, source))
			return false;
	}
}
