/* The scanf family. libc reads the numbers, and this file reads the text and chooses the sizes. */
#include "include/win32/ndkit/scan.h"

#include "compat/win32/format.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

enum outcome {
	MATCHED,
	MISMATCHED,
	INPUT_ENDED
};

/* Bytes come from the stream if there is one, and else from the string. */
struct input {
	FILE *stream;
	const char *string;
	size_t count; /* characters consumed so far, for %n */
};

/* A character is one byte, or the bytes of one UTF-8 sequence. */
struct character {
	char bytes[TEXT_MAX_BYTES];
	size_t length;
	wchar_t code;
};

struct scan {
	struct input input;
	struct input format;
	unsigned int flags;
	const char *targets;
	va_list arguments;
	int assigned;
};

struct field {
	int width; /* 0 if there is none */
	char size_letter;
	size_t integer_size;
	char type;
	const char *set; /* what stands between the brackets of a %[ */
	const char *set_end;
	void *target; /* NULL if the field is suppressed */
	char target_kind;
};

static int get_byte(struct input *input)
{
	if (input->stream)
		return getc(input->stream);
	return *input->string ? (unsigned char)*input->string++ : EOF;
}

/* glibc takes back any number of bytes, where C promises only one. */
static void unget_bytes(struct input *input, const char *bytes, size_t length)
{
	if (!input->stream)
		input->string -= length;
	while (input->stream && length)
		ungetc((unsigned char)bytes[--length], input->stream);
}

static bool get_character(struct input *input, bool decode, struct character *character)
{
	int byte = get_byte(input);

	if (byte == EOF)
		return false;
	*character = (struct character){ { (char)byte }, 1, (wchar_t)byte };
	input->count++;
	if (!decode)
		return true;

	const size_t wanted = text_sequence_length((char)byte);
	size_t length = 1;
	while (length < wanted && length < sizeof(character->bytes) &&
	       (byte = get_byte(input)) != EOF)
		character->bytes[length++] = (char)byte;

	const char *next = character->bytes;
	character->code = text_decode(&next, next + length);
	character->length = (size_t)(next - character->bytes);
	unget_bytes(input, next, length - character->length);
	return true;
}

static void unget_character(struct input *input, const struct character *character)
{
	unget_bytes(input, character->bytes, character->length);
	input->count--;
}

static bool is_space(wchar_t code)
{
	return code == ' ' || (code >= '\t' && code <= '\r');
}

static void skip_space(struct input *input)
{
	struct character next;

	while (get_character(input, false, &next)) {
		if (!is_space(next.code)) {
			unget_character(input, &next);
			return;
		}
	}
}

static bool read_field(const char **format, struct field *field)
{
	const char *next = *format;

	for (; isdigit((unsigned char)*next); next++)
		field->width = (int)MIN(field->width * INT64_C(10) + (*next - '0'), INT_MAX);
	field->size_letter = *next;
	field->integer_size = format_read_size(&next);
	field->type = *next;
	if (*next == '[') {
		field->set = next + 1;
		next += next[1] == '^' ? 2 : 1;
		next = *next ? strchr(next + 1, ']') : NULL;
		field->set_end = next;
	}
	if (!next || !*next)
		return false;
	*format = next + 1;
	return strchr("diouxXaAeEfFgGpnsScC[", field->type);
}

static char take_kind(struct scan *scan)
{
	return (char)(*scan->targets ? *scan->targets++ : NETDIRECT_TARGET_OTHER);
}

/* NOLINTBEGIN(clang-analyzer-valist.Uninitialized): netdirect_scan has copied the list */
static void take_target(struct scan *scan, struct field *field)
{
	field->target_kind = take_kind(scan);
	field->target = va_arg(scan->arguments, void *);
}

static size_t take_size(struct scan *scan)
{
	take_kind(scan);
	return va_arg(scan->arguments, unsigned int);
}
/* NOLINTEND(clang-analyzer-valist.Uninitialized) */

static enum outcome scan_with_libc(struct input *input, const struct field *field, const char *size,
				   void *target)
{
	char format[32];
	int used = 0;

	/* A precision of 0 prints nothing for a width of 0. */
	snprintf(format, sizeof(format), "%%%.0d%s%c%%n", field->width, size, field->type);

	const int count = input->stream ? fscanf(input->stream, format, target, &used)
					: sscanf(input->string, format, target, &used);
	if (count != 1)
		return count == EOF ? INPUT_ENDED : MISMATCHED;
	if (!input->stream)
		input->string += used;
	input->count += (size_t)used;
	return MATCHED;
}

static void store_integer(const struct field *field, uint64_t value)
{
	size_t size = field->integer_size;

	if (size == sizeof(uint32_t) && field->target_kind != NETDIRECT_TARGET_OTHER) {
		size = sizeof(long);
		value = field->target_kind == NETDIRECT_TARGET_LONG ? (uint64_t)(int32_t)value
								    : (uint32_t)value;
	}

	/* The target may be a member of a packed structure, so it gets the low bytes by memcpy. */
	const size_t skipped = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof(value) - size : 0;
	if (field->target)
		memcpy(field->target, (const char *)&value + skipped, size);
}

static enum outcome scan_integer(struct input *input, const struct field *field)
{
	unsigned long long value = 0;
	const enum outcome outcome = scan_with_libc(input, field, "ll", &value);

	if (outcome == MATCHED)
		store_integer(field, value);
	return outcome;
}

static enum outcome scan_real_or_pointer(struct input *input, const struct field *field)
{
	const char *size = field->size_letter == 'L' ? "L" : field->size_letter == 'l' ? "l" : "";
	long double unwanted;

	return scan_with_libc(input, field, size, field->target ? field->target : &unwanted);
}

static bool is_in_set(const struct field *field, bool decode, wchar_t code)
{
	const bool is_negated = *field->set == '^';
	struct input set = { .string = field->set + is_negated };
	struct character low;

	while (set.string < field->set_end && get_character(&set, decode, &low)) {
		struct character high = low;

		if (*set.string == '-' && set.string + 1 < field->set_end) {
			set.string++;
			get_character(&set, decode, &high);
		}
		/* Windows takes a range in either order. */
		if (code >= MIN(low.code, high.code) && code <= MAX(low.code, high.code))
			return !is_negated;
	}
	return is_negated;
}

static bool belongs_to_field(const struct field *field, bool decode, wchar_t code)
{
	if (field->type == '[')
		return is_in_set(field, decode, code);
	return field->type == 'c' || field->type == 'C' || !is_space(code);
}

/* Text that is too long for its buffer is consumed all the same, as on Windows. */
static enum outcome scan_text(struct scan *scan, const struct field *field)
{
	const bool wide = format_takes_wide(field->size_letter, field->type,
					    scan->flags & NETDIRECT_SCAN_WIDE);
	const bool decode = wide || scan->flags & NETDIRECT_SCAN_WIDE;
	const bool is_terminated = field->type != 'c' && field->type != 'C';
	const size_t unit = wide ? sizeof(wchar_t) : 1;
	const size_t room =
		field->target && scan->flags & NETDIRECT_SCAN_SIZED ? take_size(scan) : SIZE_MAX;
	size_t left = field->width ? (size_t)field->width : is_terminated ? SIZE_MAX : 1;
	char *target = field->target;
	enum outcome if_empty = INPUT_ENDED;
	struct character next;
	size_t length = 0;

	if (field->type == 's' || field->type == 'S')
		skip_space(&scan->input);
	for (; left && get_character(&scan->input, decode, &next); left--) {
		const size_t units = wide ? 1 : next.length;

		if (!belongs_to_field(field, decode, next.code)) {
			unget_character(&scan->input, &next);
			if_empty = MISMATCHED;
			break;
		}
		if (target && length + units <= room)
			memcpy(target + length * unit, wide ? (void *)&next.code : next.bytes,
			       units * unit);
		length += units;
	}
	if (!length)
		return if_empty;
	if (target && length + is_terminated > room) {
		memset(target, 0, room ? unit : 0);
		errno = ENOMEM;
		return MISMATCHED;
	}
	if (target && is_terminated)
		memset(target + length * unit, 0, unit);
	return MATCHED;
}

static enum outcome scan_field(struct scan *scan)
{
	const bool is_suppressed = *scan->format.string == '*';
	struct field field = { 0 };
	enum outcome outcome;

	scan->format.string += is_suppressed;
	if (!read_field(&scan->format.string, &field))
		return MISMATCHED;
	if (!is_suppressed)
		take_target(scan, &field);
	if (!is_suppressed && !field.target) {
		errno = EINVAL;
		return INPUT_ENDED;
	}
	if (field.type == 'n') {
		store_integer(&field, scan->input.count);
		return MATCHED;
	}

	if (strchr("sScC[", field.type))
		outcome = scan_text(scan, &field);
	else if (strchr("diouxX", field.type))
		outcome = scan_integer(&scan->input, &field);
	else
		outcome = scan_real_or_pointer(&scan->input, &field);
	scan->assigned += outcome == MATCHED && field.target;
	return outcome;
}

static enum outcome scan_directive(struct scan *scan, wchar_t expected)
{
	struct character found;

	if (is_space(expected)) {
		skip_space(&scan->input);
		return MATCHED;
	}
	if (expected == '%') {
		if (*scan->format.string != '%')
			return scan_field(scan);
		scan->format.string++;
		skip_space(&scan->input);
	}
	if (!get_character(&scan->input, scan->flags & NETDIRECT_SCAN_WIDE, &found))
		return INPUT_ENDED;
	if (found.code == expected)
		return MATCHED;
	unget_character(&scan->input, &found);
	return MISMATCHED;
}

static int scan_all(struct scan *scan)
{
	enum outcome outcome = MATCHED;
	struct character next;

	while (outcome == MATCHED &&
	       get_character(&scan->format, scan->flags & NETDIRECT_SCAN_WIDE, &next))
		outcome = scan_directive(scan, next.code);
	return outcome == INPUT_ENDED && !scan->assigned ? EOF : scan->assigned;
}

static void unlock_stream(void *stream)
{
	funlockfile(stream);
}

/* A thread that is cancelled while it waits for input must not keep the stream's lock. */
static void with_stream_locked(FILE *stream, void (*work)(void *context), void *context)
{
	flockfile(stream);
	pthread_cleanup_push(unlock_stream, stream);
	work(context);
	pthread_cleanup_pop(true);
}

static void scan_stream(void *context)
{
	struct scan *scan = context;

	scan->assigned = scan_all(scan);
}

int netdirect_scan(const void *source, unsigned int flags, const void *format, const char *targets,
		   va_list arguments)
{
	const bool wide = flags & NETDIRECT_SCAN_WIDE;
	const bool is_stream = flags & NETDIRECT_SCAN_STREAM;

	if (!source || !format) {
		errno = EINVAL;
		return EOF;
	}

	char *narrowed_format = wide ? text_narrow(format) : NULL;
	char *narrowed_source = wide && !is_stream ? text_narrow(source) : NULL;
	struct scan scan = { .format.string = wide ? narrowed_format : format,
			     .flags = flags,
			     .targets = targets };
	if (is_stream)
		scan.input.stream = (FILE *)source;
	else
		scan.input.string = wide ? narrowed_source : source;

	va_copy(scan.arguments, arguments);
	if (!scan.format.string || (!is_stream && !scan.input.string))
		scan.assigned = EOF;
	else if (is_stream)
		with_stream_locked(scan.input.stream, scan_stream, &scan);
	else
		scan.assigned = scan_all(&scan);
	va_end(scan.arguments);
	free(narrowed_format);
	free(narrowed_source);
	return scan.assigned;
}

int sscanf_s(const char *input, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const int result = netdirect_scan(input, NETDIRECT_SCAN_SIZED, format, "", arguments);
	va_end(arguments);
	return result;
}

struct line {
	struct input input;
	wchar_t *buffer;
	size_t limit;
};

static void read_line(void *context)
{
	struct line *line = context;
	struct character next = { 0 };

	while (line->input.count < line->limit && next.code != '\n' &&
	       get_character(&line->input, true, &next))
		line->buffer[line->input.count - 1] = next.code;
}

wint_t netdirect_fgetwc(FILE *stream)
{
	wchar_t code = 0;
	struct line line = { { .stream = stream }, &code, 1 };

	with_stream_locked(stream, read_line, &line);
	return line.input.count ? (wint_t)code : WEOF;
}

wchar_t *netdirect_fgetws(wchar_t *buffer, int size, FILE *stream)
{
	struct line line = { { .stream = stream }, buffer, (size_t)size - 1 };

	if (!buffer || size <= 0 || !stream) {
		errno = EINVAL;
		return NULL;
	}
	with_stream_locked(stream, read_line, &line);
	if (line.limit && !line.input.count)
		return NULL;
	buffer[line.input.count] = L'\0';
	return buffer;
}

wint_t netdirect_ungetwc(wint_t character, FILE *stream)
{
	const wchar_t text[] = { (wchar_t)character, L'\0' };
	char *bytes = character == WEOF ? NULL : text_narrow(text);

	if (!bytes)
		return WEOF;
	unget_bytes(&(struct input){ .stream = stream }, bytes, character ? strlen(bytes) : 1);
	free(bytes);
	return character;
}
