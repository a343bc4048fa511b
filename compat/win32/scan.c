/* sscanf_s. libc scans one conversion at a time, and this checks the sizes. */
#include "compat/win32/format.h"
#include "include/win32/ndkit/crt.h"

#include <ctype.h>
#include <stdlib.h>

enum outcome {
	MATCHED,
	MISMATCHED,
	INPUT_ENDED
};

struct scan {
	const char *input;
	const char *format;
	va_list arguments;
	int assigned;
};

struct field {
	bool suppressed;
	const char *width;
	int width_length;
	char size_letter;
	size_t integer_size;
	const char *type; /* a letter, or a whole [set] */
	int type_length;
};

static void skip_space(struct scan *scan)
{
	while (isspace((unsigned char)*scan->input))
		scan->input++;
}

static bool read_field(const char **format, struct field *field)
{
	const char *next = *format;

	field->suppressed = *next == '*';
	field->width = next + field->suppressed;
	field->width_length = (int)strspn(field->width, "0123456789");
	next = field->width + field->width_length;
	field->size_letter = *next;
	field->integer_size = format_read_size(&next);
	field->type = next;
	if (*next == '[') {
		next += next[1] == '^' ? 2 : 1;
		next = *next ? strchr(next + 1, ']') : NULL;
	}
	if (!next || !*next)
		return false;
	*format = next + 1;
	field->type_length = (int)(*format - field->type);
	return true;
}

/* With no target it only measures. Moves the input on if the field matches. */
static enum outcome scan_with_libc(struct scan *scan, const struct field *field, const char *size,
				   void *target)
{
	char *format;
	int used = -1;

	if (asprintf(&format, "%%%s%.*s%s%.*s%%n", target ? "" : "*", field->width_length,
		     field->width, size, field->type_length, field->type) < 0)
		return INPUT_ENDED;

	const int count = target ? sscanf(scan->input, format, target, &used)
				 : sscanf(scan->input, format, &used);
	free(format);
	if (used < 0)
		return count == EOF ? INPUT_ENDED : MISMATCHED;
	scan->input += used;
	return MATCHED;
}

/* NOLINTBEGIN(clang-analyzer-valist.Uninitialized): sscanf_s has started the list */
static void *take_target(struct scan *scan)
{
	return va_arg(scan->arguments, void *);
}

static size_t take_size(struct scan *scan)
{
	return va_arg(scan->arguments, unsigned int);
}
/* NOLINTEND(clang-analyzer-valist.Uninitialized) */

static enum outcome scan_text(struct scan *scan, const struct field *field, void *target)
{
	const int type = tolower((unsigned char)*field->type);
	const bool wide = strchr("lwSC", field->size_letter);
	const struct field narrow = { .width = field->width,
				      .width_length = field->width_length,
				      .type = type == '[' ? field->type : (type == 's' ? "s" : "c"),
				      .type_length = field->type_length };

	if (type == 's')
		skip_space(scan);

	const char *start = scan->input;
	const enum outcome outcome = scan_with_libc(scan, &narrow, "", NULL);
	if (outcome != MATCHED || !target)
		return outcome;

	const struct text text = { .bytes = (char *)start,
				   .length = (size_t)(scan->input - start) };
	const size_t size = take_size(scan);
	const size_t length = text_units(&text, wide);
	if (length + (type != 'c') > size) {
		text_store(&text, wide, target, 0, size);
		errno = ENOMEM;
		return MISMATCHED;
	}
	text_store(&text, wide, target, length, type != 'c');
	return MATCHED;
}

static const char *libc_size(const struct field *field)
{
	static const char *const integer_sizes[] = { [1] = "hh", [2] = "h", [4] = "", [8] = "ll" };

	if (strchr("diouxX", *field->type))
		return integer_sizes[field->integer_size];
	if (field->size_letter == 'L')
		return "L";
	return field->size_letter == 'l' ? "l" : "";
}

static enum outcome scan_field(struct scan *scan, const char *whole_input)
{
	struct field field;

	if (!read_field(&scan->format, &field) || !strchr("diouxXaAeEfFgGpnsScC[", *field.type))
		return MISMATCHED;

	void *target = field.suppressed ? NULL : take_target(scan);
	if (!field.suppressed && !target) {
		errno = EINVAL;
		return INPUT_ENDED;
	}
	if (*field.type == 'n') {
		if (target)
			*(int *)target = (int)(scan->input - whole_input);
		return MATCHED;
	}

	const enum outcome outcome =
		strchr("sScC[", *field.type)
			? scan_text(scan, &field, target)
			: scan_with_libc(scan, &field, libc_size(&field), target);
	scan->assigned += outcome == MATCHED && target;
	return outcome;
}

static enum outcome scan_directive(struct scan *scan, const char *whole_input)
{
	const char expected = *scan->format++;

	if (isspace((unsigned char)expected)) {
		skip_space(scan);
		return MATCHED;
	}
	if (expected == '%') {
		if (*scan->format != '%')
			return scan_field(scan, whole_input);
		scan->format++;
		skip_space(scan);
	}
	if (!*scan->input)
		return INPUT_ENDED;
	return *scan->input++ == expected ? MATCHED : MISMATCHED;
}

int sscanf_s(const char *input, const char *format, ...)
{
	struct scan scan = { .input = input, .format = format };
	enum outcome outcome = MATCHED;

	if (!input || !format) {
		errno = EINVAL;
		return EOF;
	}
	va_start(scan.arguments, format);
	while (*scan.format && outcome == MATCHED)
		outcome = scan_directive(&scan, input);
	va_end(scan.arguments);
	return outcome == INPUT_ENDED && !scan.assigned ? EOF : scan.assigned;
}
