/* Converts between code pages and wide text, with iconv. */
#include "compat/win32/error.h"
#include "include/win32/ndkit/strings.h"

#include <iconv.h>
#include <limits.h>

#define CP_ASCII 20127U
#define CP_FIRST_ISO_8859 28591U
#define CP_LAST_ISO_8859 28605U

struct conversion {
	UINT page;
	bool widens;
	const char *input;
	size_t input_size;
	const void
		*replacement; /* stands for what cannot be converted; with NULL that is an error */
	size_t replacement_size;
	bool has_replaced;
	char *output; /* NULL only counts */
	size_t room;
	size_t produced;
};

static bool is_utf8(UINT page)
{
	return page == CP_ACP || page == CP_OEMCP || page == CP_THREAD_ACP || page == CP_UTF8;
}

static iconv_t open_converter(UINT page, bool widens)
{
	char name[32];

	if (is_utf8(page) || page == CP_ASCII)
		snprintf(name, sizeof(name), "%s", page == CP_ASCII ? "ASCII" : "UTF-8");
	else if (page >= CP_FIRST_ISO_8859 && page <= CP_LAST_ISO_8859)
		snprintf(name, sizeof(name), "ISO-8859-%u", page - CP_FIRST_ISO_8859 + 1);
	else
		snprintf(name, sizeof(name), "CP%u", page);
	return widens ? iconv_open("WCHAR_T", name) : iconv_open(name, "WCHAR_T");
}

static DWORD emit_bytes(struct conversion *conversion, const void *bytes, size_t size)
{
	if (size > conversion->room - conversion->produced)
		return ERROR_INSUFFICIENT_BUFFER;
	if (conversion->output)
		memcpy(conversion->output + conversion->produced, bytes, size);
	conversion->produced += size;
	return ERROR_SUCCESS;
}

static DWORD convert_piece(struct conversion *conversion, iconv_t converter)
{
	wchar_t piece[256];
	char *end = (char *)piece;
	size_t room = sizeof(piece);
	const bool is_stuck = iconv(converter, (char **)&conversion->input, &conversion->input_size,
				    &end, &room) == (size_t)-1 &&
			      errno != E2BIG;
	const bool is_cut_short = errno == EINVAL;
	const DWORD error = emit_bytes(conversion, piece, sizeof(piece) - room);

	if (error || !is_stuck)
		return error;
	if (!conversion->replacement)
		return ERROR_NO_UNICODE_TRANSLATION;

	const size_t skipped = is_cut_short	    ? conversion->input_size
			       : conversion->widens ? 1
						    : sizeof(wchar_t);
	conversion->input += skipped;
	conversion->input_size -= skipped;
	conversion->has_replaced = true;
	return emit_bytes(conversion, conversion->replacement, conversion->replacement_size);
}

/* Returns the units that were produced, or 0 with the last error set. */
static int convert_text(struct conversion *conversion, void *buffer, int size)
{
	const size_t unit = conversion->widens ? sizeof(wchar_t) : 1;
	DWORD error = ERROR_SUCCESS;

	if (!conversion->input_size || size < 0 || (size && !buffer))
		return win32_result(ERROR_INVALID_PARAMETER);

	iconv_t converter = open_converter(conversion->page, conversion->widens);
	if (converter == (iconv_t)-1)
		return win32_result(ERROR_INVALID_PARAMETER);
	conversion->output = size ? buffer : NULL;
	conversion->room = (size_t)(size ? size : INT_MAX) * unit;
	while (conversion->input_size && !error)
		error = convert_piece(conversion, converter);
	iconv_close(converter);
	return win32_result(error) ? (int)(conversion->produced / unit) : 0;
}

int MultiByteToWideChar(UINT page, DWORD flags, LPCSTR text, int length, LPWSTR buffer, int size)
{
	struct conversion conversion = { .page = page,
					 .widens = true,
					 .input = text,
					 .replacement =
						 flags & MB_ERR_INVALID_CHARS ? NULL : L"\uFFFD",
					 .replacement_size = sizeof(wchar_t) };

	if (text)
		conversion.input_size = length < 0 ? strlen(text) + 1 : (size_t)length;
	return convert_text(&conversion, buffer, size);
}

int WideCharToMultiByte(UINT page, DWORD flags, LPCWSTR text, int length, LPSTR buffer, int size,
			LPCSTR replacement, BOOL *was_replaced)
{
	const char *usual = is_utf8(page) ? u8"\uFFFD" : "?";
	struct conversion conversion = { .page = page,
					 .input = (const char *)text,
					 .replacement = replacement ? replacement : usual,
					 .replacement_size = replacement ? 1 : strlen(usual) };

	if (flags & WC_ERR_INVALID_CHARS)
		conversion.replacement = NULL;
	if (text)
		conversion.input_size =
			(length < 0 ? wcslen(text) + 1 : (size_t)length) * sizeof(*text);

	const int produced = convert_text(&conversion, buffer, size);
	if (was_replaced)
		*was_replaced = conversion.has_replaced;
	return produced;
}
