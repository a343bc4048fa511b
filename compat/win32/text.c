/* Encodes and decodes UTF-8, and collects text in memory streams. */
#include "compat/win32/text.h"

#include "include/win32/ndkit/crt.h"

#include <stdlib.h>

/* A stray byte becomes a lone surrogate, which no valid text holds. */
#define STRAY_BYTE_BASE 0xDC00U
#define LAST_CHARACTER 0x10FFFFU
#define REPLACEMENT 0xFFFDU

static bool is_character(uint32_t code)
{
	return code <= LAST_CHARACTER && (code < 0xD800 || code > 0xDFFF);
}

static uint32_t continuation_count(uint32_t code)
{
	return (uint32_t)((code >= 0x80) + (code >= 0x800) + (code >= 0x10000));
}

size_t text_sequence_length(char first_byte)
{
	const uint8_t lead = (uint8_t)first_byte;

	return lead < 0xC0 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
}

wchar_t text_decode(const char **text, const char *end)
{
	const uint8_t *bytes = (const uint8_t *)*text;
	const uint32_t lead = bytes[0];
	const uint32_t more = (uint32_t)text_sequence_length(**text) - 1;
	uint32_t code = lead & (0x7FU >> more);
	bool valid = more && more < (size_t)(end - *text);

	(*text)++;
	if (lead < 0x80)
		return (wchar_t)lead;
	for (uint32_t i = 1; valid && i <= more; i++) {
		valid = (bytes[i] & 0xC0) == 0x80;
		code = code << 6 | (bytes[i] & 0x3FU);
	}
	if (!valid || !is_character(code) || continuation_count(code) != more)
		return (wchar_t)(STRAY_BYTE_BASE + lead);
	*text += more;
	return (wchar_t)code;
}

void text_encode(FILE *out, wchar_t character)
{
	static const uint8_t leads[] = { 0x00, 0xC0, 0xE0, 0xF0 };
	uint32_t code = (uint32_t)character;

	if (code >= STRAY_BYTE_BASE + 0x80 && code <= STRAY_BYTE_BASE + 0xFF) {
		fputc((int)(code - STRAY_BYTE_BASE), out);
		return;
	}
	if (!is_character(code))
		code = REPLACEMENT;

	uint32_t more = continuation_count(code);
	fputc((int)(leads[more] | code >> (6 * more)), out);
	while (more--)
		fputc((int)(0x80 | (code >> (6 * more) & 0x3F)), out);
}

size_t text_widen_into(wchar_t *buffer, size_t size, const char *text, size_t length)
{
	const char *end = text + length;
	size_t count = 0;

	for (; text < end; count++) {
		const wchar_t character = text_decode(&text, end);

		if (count < size)
			buffer[count] = character;
	}
	return count;
}

char *text_narrow(const wchar_t *text)
{
	struct text narrow;

	if (!text || !text_open(&narrow))
		return NULL;
	for (; *text; text++)
		text_encode(narrow.stream, *text);
	return text_close(&narrow, true) ? narrow.bytes : NULL;
}

bool text_open(struct text *text)
{
	*text = (struct text){ 0 };
	text->stream = open_memstream(&text->bytes, &text->length);
	return text->stream;
}

bool text_close(struct text *text, bool keep)
{
	const bool complete = !ferror(text->stream);

	if (!fclose(text->stream) && complete && keep && text->bytes)
		return true;
	free(text->bytes);
	return false;
}

size_t text_units(const struct text *text, bool wide)
{
	return wide ? text_widen_into(NULL, 0, text->bytes, text->length) : text->length;
}

void text_store(const struct text *text, bool wide, void *buffer, size_t count, bool terminate)
{
	const size_t unit = wide ? sizeof(wchar_t) : 1;

	if (wide)
		text_widen_into(buffer, count, text->bytes, text->length);
	else
		memcpy(buffer, text->bytes, count);
	if (terminate)
		memset((char *)buffer + count * unit, 0, unit);
}

wchar_t **netdirect_widen_vector(char *const *vector)
{
	size_t count = 0;
	size_t characters = 0;

	for (; vector[count]; count++)
		characters += strlen(vector[count]) + 1;

	wchar_t **wide = malloc((count + 1) * sizeof(*wide) + characters * sizeof(**wide));
	if (!wide)
		return NULL;

	wchar_t *next = (wchar_t *)&wide[count + 1];
	for (size_t i = 0; i < count; i++) {
		wide[i] = next;
		next += text_widen_into(next, SIZE_MAX, vector[i], strlen(vector[i]) + 1);
	}
	wide[count] = NULL;
	return wide;
}
