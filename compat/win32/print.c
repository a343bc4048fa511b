/* Delivers formatted text to streams and buffers. */
#include "compat/win32/format.h"
#include "include/win32/ndkit/format.h"

#include <limits.h>
#include <stdlib.h>

static int fail_with_errno(int error)
{
	errno = error;
	return -1;
}

/*
 * Formats into `text`, and returns its length in units, or -1. On success the caller frees
 * text->bytes.
 */
static int render_text(struct text *text, const void *format, bool wide, va_list arguments)
{
	va_list remaining;
	struct format_source source = { .list = &remaining };

	if (!format)
		return fail_with_errno(EINVAL);

	char *narrowed = wide ? text_narrow(format) : NULL;
	bool done = (!wide || narrowed) && text_open(text);
	if (done) {
		va_copy(remaining, arguments);
		done = format_write(text->stream, wide ? narrowed : format, wide, &source);
		va_end(remaining);
		done = text_close(text, done);
	}
	free(narrowed);
	if (done && text->length > INT_MAX) {
		free(text->bytes);
		return fail_with_errno(EOVERFLOW);
	}
	return done ? (int)text_units(text, wide) : -1;
}

static int print_to_stream(FILE *stream, const void *format, bool wide, va_list arguments)
{
	struct text text;
	const int length =
		stream ? render_text(&text, format, wide, arguments) : fail_with_errno(EINVAL);

	if (length < 0)
		return -1;

	const bool written = fwrite(text.bytes, 1, text.length, stream) == text.length;
	free(text.bytes);
	return written ? length : -1;
}

int netdirect_vfprintf(FILE *stream, const char *format, va_list arguments)
{
	return print_to_stream(stream, format, false, arguments);
}

int netdirect_vfwprintf(FILE *stream, const wchar_t *format, va_list arguments)
{
	return print_to_stream(stream, format, true, arguments);
}

static int store_overflowing(const struct text *text, bool wide, int length, void *buffer,
			     size_t size, enum netdirect_overflow overflow)
{
	switch (overflow) {
	case NETDIRECT_UNTERMINATED:
		if (buffer)
			text_store(text, wide, buffer, size, false);
		return !buffer || (size_t)length == size ? length : -1;
	case NETDIRECT_REFUSE:
		if (size)
			text_store(text, wide, buffer, 0, true);
		return fail_with_errno(size ? ERANGE : EINVAL);
	default:
		if (size)
			text_store(text, wide, buffer, size - 1, true);
		return overflow == NETDIRECT_MEASURE ? length : -1;
	}
}

static int print_to_buffer(void *buffer, size_t size, enum netdirect_overflow overflow,
			   const void *format, bool wide, va_list arguments)
{
	struct text text;
	int length = buffer || !size ? render_text(&text, format, wide, arguments)
				     : fail_with_errno(EINVAL);

	if (length < 0) {
		if (buffer && size)
			memset(buffer, 0, wide ? sizeof(wchar_t) : 1);
		return -1;
	}
	if ((size_t)length < size)
		text_store(&text, wide, buffer, (size_t)length, true);
	else
		length = store_overflowing(&text, wide, length, buffer, size, overflow);
	free(text.bytes);
	return length;
}

int netdirect_format(char *buffer, size_t size, enum netdirect_overflow overflow,
		     const char *format, va_list arguments)
{
	return print_to_buffer(buffer, size, overflow, format, false, arguments);
}

int netdirect_wformat(wchar_t *buffer, size_t size, enum netdirect_overflow overflow,
		      const wchar_t *format, va_list arguments)
{
	return print_to_buffer(buffer, size, overflow, format, true, arguments);
}
