/* The scanf family. */
#include "kit.h"

#include <fcntl.h>
#include <io.h>
#include <tchar.h>

/* NOLINTBEGIN(cert-err34-c): scanf is the subject */

#define UNTOUCHED 0x55555555U

struct targets {
	long signed_long;
	unsigned long unsigned_long;
	DWORD narrow;
	DWORD neighbour;
	UINT64 large;
	long status;
};

#define INPUT "-5 -1 4000000000 5000000000 80004005"
#define FORMAT "%ld %lu %lu %I64u %lx"
#define TARGETS(t) &(t).signed_long, &(t).unsigned_long, &(t).narrow, &(t).large, &(t).status

static FILE *stream_of(const char *text)
{
	FILE *stream = tmpfile();

	ck_assert(stream && _setmode(_fileno(stream), _O_TEXT) >= 0 && fputs(text, stream) >= 0);
	rewind(stream);
	return stream;
}

static struct targets targets;

static void reset_targets(void)
{
	memset(&targets, 0x55, sizeof(targets));
}

static void expect_values(int assigned)
{
	ck_assert_int_eq(assigned, 5);
	ck_assert_int_eq(targets.signed_long, -5);
	ck_assert_uint_eq(targets.unsigned_long, MAXDWORD);
	ck_assert_uint_eq(targets.narrow, 4000000000);
	ck_assert_uint_eq(targets.neighbour, UNTOUCHED);
	ck_assert_uint_eq(targets.large, 5000000000);
	ck_assert_int_eq(targets.status, E_FAIL);
	reset_targets();
}

TEST(every_scanner_gives_windows_values_and_touches_nothing_else, "", NULL)
{
	reset_targets();
	expect_values(sscanf(INPUT, FORMAT, TARGETS(targets)));
	expect_values(sscanf_s(INPUT, FORMAT, TARGETS(targets)));
	expect_values(swscanf(TEXT(INPUT), TEXT(FORMAT), TARGETS(targets)));
	expect_values(_stscanf_s(TEXT(INPUT), TEXT(FORMAT), TARGETS(targets)));

	FILE *stream = stream_of(INPUT " " INPUT " " INPUT " " INPUT);
	expect_values(fscanf(stream, FORMAT, TARGETS(targets)));
	expect_values(fwscanf(stream, TEXT(FORMAT), TARGETS(targets)));
	expect_values(fscanf_s(stream, FORMAT, TARGETS(targets)));
	expect_values(fwscanf_s(stream, TEXT(FORMAT), TARGETS(targets)));
	ck_assert_int_eq(fscanf(stream, FORMAT, TARGETS(targets)), EOF);

	rewind(stream);
	ck_assert_int_eq(_dup2(_fileno(stream), 0), 0);
	expect_values(wscanf(TEXT(FORMAT), TARGETS(targets)));
	expect_values(scanf(FORMAT, TARGETS(targets)));
	expect_values(wscanf_s(TEXT(FORMAT), TARGETS(targets)));
	expect_values(scanf_s(FORMAT, TARGETS(targets)));
}

static int scan_list(const char *input, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const int assigned = vsscanf(input, format, arguments);
	va_end(arguments);
	return assigned;
}

TEST(each_size_stores_its_own_bytes, "", NULL)
{
	const struct {
		const char *format;
		size_t size;
	} sizes[] = { { "%hhd", 1 },	{ "%hd", 2 },
		      { "%d", 4 },	{ "%li", 4 },
		      { "%I32d", 4 },	{ "%lld", 8 },
		      { "%I64d", 8 },	{ "%Id", 8 },
		      { "%zd", 8 },	{ DIFFERS(sscanf, "%lld", "%jd"), 8 },
		      { "%" SCNd64, 8 } };

	for (size_t i = 0; i < 2 * _countof(sizes); i++) {
		BYTE bytes[9] = { 0 };
		BYTE expected[9] = { 0 };
		const char *format = sizes[i / 2].format;

		memset(expected, 0xFF, sizes[i / 2].size);
		ck_assert_int_eq(
			i % 2 ? scan_list("-1", format, bytes) : sscanf("-1", format, bytes), 1);
		ck_assert_mem_eq(bytes, expected, sizeof(bytes));
	}
}

TEST(a_long_is_known_at_any_place_among_the_arguments, "", NULL)
{
	char word[4];
	long last[2] = { 1, 1 };
	long *next = last;
	int n;

#define TEN(x) x, x, x, x, x, x, x, x, x, x
#define TEN_N "%n%n%n%n%n%n%n%n%n%n"
	ck_assert_int_eq(sscanf_s("ab 7 -2", "%s %*d" TEN_N TEN_N TEN_N TEN_N TEN_N TEN_N "%n%d",
				  word, 4U, TEN(&n), TEN(&n), TEN(&n), TEN(&n), TEN(&n), TEN(&n),
				  &n, next++),
			 2);
	ck_assert(last[0] == -2 && last[1] == 1 && next == last + 1 && n == 4);
	ck_assert_int_eq(sscanf("a", "a"), 0);
}

/* The remaining tests are of what only the kit promises, or need the calls of Linux. */
#ifndef _WIN32

TEST(scanned_text_has_the_width_of_its_format, "", NULL)
{
	WCHAR wide[3][8];
	char narrow[2][8];
	WCHAR letters[2] = { 0, L'!' };
	double real = 0;
	int count = 0;

	ck_assert_int_eq(swscanf(L"naïve é €αβγδ;x→1.5", L"%s %S %c%2[α-ω]%[^;];%hs", wide[0],
				 narrow[0], letters, wide[1], wide[2], narrow[1]),
			 6);
	expect_wide(wide[0], L"naïve");
	expect_wide(wide[1], L"αβ");
	expect_wide(wide[2], L"γδ");
	ck_assert_str_eq(narrow[0], "é");
	ck_assert_str_eq(narrow[1], "x→1.5");
	ck_assert(letters[0] == L'€' && letters[1] == L'!');
	ck_assert_int_eq(swscanf(L"→1.5", L"→%lf%n", &real, &count), 1);
	ck_assert(real == 1.5 && count == 4);
	ck_assert_int_eq(sscanf("é ü", "%S %s", wide[0], narrow[0]), 2);
	ck_assert(!wcscmp(wide[0], L"é") && !strcmp(narrow[0], "ü"));
	ck_assert(swscanf_s(L"abc", L"%s", wide[0], 3U) == 0 && !wide[0][0]);
}

TEST(narrow_and_wide_reading_share_a_stream, "", NULL)
{
	FILE *stream = stream_of("12€é x\n\xC3z");
	WCHAR line[8];
	int number = 0;

	ck_assert_int_eq(fwscanf(stream, L"%d£", &number), 1);
	ck_assert_uint_eq(fgetwc(stream), L'€');
	ck_assert_uint_eq(ungetwc(L'→', stream), L'→');
	ck_assert_int_eq(fscanf(stream, "%d", &number), 0);
	expect_wide(fgetws(line, 4, stream), L"→é ");
	ck_assert_int_eq(getc(stream), 'x');
	expect_wide(fgetws(line, 8, stream), L"\n");
	ck_assert_uint_ne(getwc(stream), WEOF);
	ck_assert_uint_eq(getwc(stream), L'z');
	ck_assert(fgetwc(stream) == WEOF && !fgetws(line, 8, stream) && number == 12);
	fclose(stream);
}
#endif

/* NOLINTEND(cert-err34-c) */
