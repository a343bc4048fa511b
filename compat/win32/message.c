/* FormatMessage: looks a message up, expands its inserts, and wraps its lines. */
#include "compat/win32/error.h"
#include "compat/win32/format.h"
#include "include/win32/ndkit/memory.h"

#include <stdlib.h>

/* %99 is the last insert, and its format may take a width and a precision too. */
#define MAX_WORDS 101

struct message {
	FILE *out;
	DWORD flags;
	bool wide;
	va_list *list;
	uintptr_t taken[MAX_WORDS];
	size_t taken_count;
};

/*
 * Returns at least the first `count` arguments as an array. They are saved, since inserts come in
 * any order and a va_list can be read only once.
 */
static const uintptr_t *words_up_to(struct message *message, size_t count)
{
	if (message->flags & FORMAT_MESSAGE_ARGUMENT_ARRAY)
		return (const uintptr_t *)message->list;
	while (message->taken_count < count) {
		/* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): the caller's */
		message->taken[message->taken_count++] = va_arg(*message->list, uintptr_t);
	}
	return message->taken;
}

/* Writes one insert, which has the form %N or %N!format!. */
static bool write_insert(struct message *message, const char **text)
{
	char format[32] = "%s";
	size_t number = (size_t)(*(*text)++ - '0');

	if (**text >= '0' && **text <= '9')
		number = 10 * number + (size_t)(*(*text)++ - '0');
	if (**text == '!') {
		const size_t length = strcspn(++*text, "!%");

		if ((*text)[length] != '!' || length > sizeof(format) - 2)
			return false;
		snprintf(format, sizeof(format), "%%%.*s", (int)length, *text);
		*text += length + 1;
	}

	size_t needed = number;
	for (const char *star = strchr(format, '*'); star; star = strchr(star + 1, '*'))
		needed++;
	if (!message->list || needed > MAX_WORDS)
		return false;

	struct format_source source = { .words = words_up_to(message, needed) + number - 1 };
	return format_write(message->out, format, message->wide, &source);
}

static void write_escape(const struct message *message, char letter)
{
	if (letter == 'n')
		fputs("\r\n", message->out);
	else if (letter == 'r' || letter == 't')
		fputc(letter == 'r' ? '\r' : '\t', message->out);
	else if (message->flags & FORMAT_MESSAGE_IGNORE_INSERTS)
		fprintf(message->out, "%%%c", letter);
	else
		fputc(letter, message->out);
}

static bool expand_message(struct message *message, const char *text)
{
	const char *line_break = message->flags & FORMAT_MESSAGE_MAX_WIDTH_MASK ? " " : "\r\n";

	while (*text) {
		const char character = *text++;

		if (character == '\r' || character == '\n') {
			text += character == '\r' && *text == '\n';
			fputs(line_break, message->out);
		} else if (character != '%') {
			fputc(character, message->out);
		} else if (!*text || *text == '0') {
			return *text;
		} else if (*text < '1' || *text > '9' ||
			   message->flags & FORMAT_MESSAGE_IGNORE_INSERTS) {
			write_escape(message, *text++);
		} else if (!write_insert(message, &text)) {
			return false;
		}
	}
	return true;
}

/* Copies `text`, breaking at its last space any line that grows longer than `width`. */
static void write_wrapped(FILE *out, const char *text, size_t width)
{
	while (*text) {
		const size_t line = strcspn(text, "\r\n");
		const char *space = line > width ? memrchr(text, ' ', width + 1) : NULL;

		if (line > width && !space)
			space = memchr(text, ' ', line);

		const size_t length = space ? (size_t)(space - text) : line + (text[line] != '\0');
		fwrite(text, 1, length, out);
		text += length;
		if (space) {
			fputs("\r\n", out);
			text++;
		}
	}
}

static DWORD wrap_lines(struct text *text, size_t width)
{
	char *unwrapped = text->bytes;
	bool done = text_open(text);

	if (done) {
		write_wrapped(text->stream, unwrapped, width);
		done = text_close(text, true);
	}
	free(unwrapped);
	return done ? ERROR_SUCCESS : ERROR_NOT_ENOUGH_MEMORY;
}

static DWORD compose_message(struct text *text, struct message *message, const void *source,
			     DWORD id)
{
	const bool from_string = message->flags & FORMAT_MESSAGE_FROM_STRING;
	const size_t width = message->flags & FORMAT_MESSAGE_MAX_WIDTH_MASK;

	if (from_string ? !source
			: !(message->flags &
			    (FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_FROM_HMODULE)))
		return ERROR_INVALID_PARAMETER;
	/* Shared libraries have no message tables. */
	if (!from_string && (!(message->flags & FORMAT_MESSAGE_FROM_SYSTEM) || !error_message(id)))
		return ERROR_MR_MID_NOT_FOUND;
	if (!text_open(text))
		return ERROR_NOT_ENOUGH_MEMORY;

	bool valid;
	message->out = text->stream;
	if (!from_string) {
		valid = expand_message(message, error_message(id)) && expand_message(message, "\n");
	} else if (message->wide) {
		char *narrow = text_narrow(source);

		valid = narrow && expand_message(message, narrow);
		free(narrow);
	} else {
		valid = expand_message(message, source);
	}
	if (!text_close(text, valid))
		return valid ? ERROR_NOT_ENOUGH_MEMORY : ERROR_INVALID_PARAMETER;
	return width && width != FORMAT_MESSAGE_MAX_WIDTH_MASK ? wrap_lines(text, width)
							       : ERROR_SUCCESS;
}

static DWORD format_message(struct message *message, const void *source, DWORD id, void *buffer,
			    size_t size)
{
	struct text text;
	DWORD error =
		buffer ? compose_message(&text, message, source, id) : ERROR_INVALID_PARAMETER;

	if (error)
		return (DWORD)win32_result(error);

	const size_t length = text_units(&text, message->wide);
	if (message->flags & FORMAT_MESSAGE_ALLOCATE_BUFFER) {
		void **allocated = buffer;

		size = MAX(size, length + 1);
		buffer = LocalAlloc(LMEM_FIXED, size * (message->wide ? sizeof(wchar_t) : 1));
		*allocated = buffer;
	}
	if (!buffer)
		error = ERROR_NOT_ENOUGH_MEMORY;
	else if (length >= size)
		error = ERROR_INSUFFICIENT_BUFFER;
	else
		text_store(&text, message->wide, buffer, length, true);
	free(text.bytes);
	return win32_result(error) ? (DWORD)length : 0;
}

DWORD FormatMessageA(DWORD flags, LPCVOID source, DWORD id, DWORD language, LPSTR buffer,
		     DWORD size, va_list *arguments)
{
	struct message message = { .flags = flags, .list = arguments };

	(void)language;
	return format_message(&message, source, id, buffer, size);
}

DWORD FormatMessageW(DWORD flags, LPCVOID source, DWORD id, DWORD language, LPWSTR buffer,
		     DWORD size, va_list *arguments)
{
	struct message message = { .flags = flags, .wide = true, .list = arguments };

	(void)language;
	return format_message(&message, source, id, buffer, size);
}
