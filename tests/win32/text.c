/* Formatting, strings and code pages. */
#include "kit.h"

#include <tchar.h>

#define STRSAFE_NO_DEPRECATE
#include <strsafe.h>

#define expect_printed(expected, ...) \
	do { \
		char printed[128]; \
		ck_assert_int_eq(sprintf(printed, __VA_ARGS__), strlen(expected)); \
		ck_assert_str_eq(printed, expected); \
	} while (0)

TEST(integers_have_the_sizes_of_windows, "", NULL)
{
	const LONG negative = -2;

	expect_printed("-2 4294967294 fffffffe", "%ld %lu %lx", negative, negative, negative);
	expect_printed("-5000000000|5000000000", "%I64d|%llu", -5000000000, 5000000000);
	expect_printed("4294967296       7 8", "%Iu %7Id %I32d", (SIZE_T)1 << 32, (SSIZE_T)7, 8);
	expect_printed("5000000000 12a05f200", "%" PRIu64 " %" PRIxPTR, 5000000000, 5000000000);
	expect_printed("-1 255 +0042 0x1f 7  |", "%hd %hhu %+05d %#x %*d|", 65535,
		       DIFFERS(printf, 255, -1), 42, 31, -3, 7);
	expect_printed("   12l", "%5ul", 12);
}

TEST(each_printer_overflows_in_its_own_way, "", NULL)
{
	char text[] = "-----";

	ck_assert_int_eq(_snprintf(text, 3, "abc"), 3);
	ck_assert_str_eq(text, "abc--");
	ck_assert_int_eq(_snprintf(text, 4, "vwxyz"), -1);
	ck_assert_str_eq(text, "vwxy-");
	ck_assert_int_eq(snprintf(text, 3, "abcd"), 4);
	ck_assert_str_eq(text, "ab");
	ck_assert_int_eq(_snprintf_s(text, 4, _TRUNCATE, "abcd"), -1);
	ck_assert_str_eq(text, "abc");
	ck_assert_int_eq(_snprintf_s(text, 4, 1, "abcd"), -1);
	ck_assert_str_eq(text, "a");
	ck_assert_int_eq(sprintf_s(text, 4, DIFFERS(sprintf_s, "abcde", "abcd")), -1);
	ck_assert_int_eq(text[0], DIFFERS(sprintf_s, 'a', 0));
	ck_assert_int_eq(_scprintf("%d", 1234), 4);
	ck_assert_int_eq(StringCchPrintfA(text, 3, "%d", 1234), STRSAFE_E_INSUFFICIENT_BUFFER);
	ck_assert_str_eq(text, "12");
}

TEST(secure_copies_never_overrun, "", NULL)
{
	char text[4];
	WCHAR wide[4];
	size_t length = 0;

	ck_assert(strcpy_s(text, 4, "abc") == 0 && strcmp(text, "abc") == 0);
	ck_assert(strcat_s(text, 4, "d") == ERANGE && !*text);
	ck_assert(strncat_s(text, 4, "xyz", 2) == 0 && strcmp(text, "xy") == 0);
	ck_assert(strncat_s(text, 4, "123", _TRUNCATE) == STRUNCATE && strcmp(text, "xy1") == 0);
	ck_assert(strcpy_s(text, 4, NULL) == EINVAL && !*text);
	ck_assert_int_eq(strcpy_s(NULL, 4, "a"), EINVAL);
	ck_assert(memcpy_s(text, 4, "abcd", 4) == 0 &&
		  strcat_s(text, 4, "") == DIFFERS(strcat_s, ERANGE, EINVAL));
	ck_assert_int_eq(memcpy_s(text, 4, "abcde", 5), ERANGE);
	ck_assert(wcscpy_s(wide, 4, L"abcd") == ERANGE && !*wide);
	ck_assert_int_eq(StringCbCopy(wide, sizeof(wide), L"ab"), S_OK);
	ck_assert_int_eq(StringCchCat(wide, 4, L"cd"), STRSAFE_E_INSUFFICIENT_BUFFER);
	expect_wide(wide, L"abc");
	ck_assert(StringCchLength(wide, 4, &length) == S_OK && length == 3);
	ck_assert_int_eq(StringCchLength(wide, 3, &length), STRSAFE_E_INVALID_PARAMETER);
}

TEST(strings_are_compared_and_converted, "", NULL)
{
	WCHAR *copy = _wcsdup(L"Ab");

	ck_assert(_tcsicmp(copy, _T("aB")) == 0 && lstrcmpiW(copy, L"AC") < 0);
	ck_assert(lstrlenW(copy) == 2 && lstrlenW(NULL) == 0);
	free(copy);
	ck_assert_int_eq(_ttol(_T(" -12x")), -12);
	ck_assert_int_eq(_ttol(_T("5000000000")), MAXLONG);
	ck_assert_int_eq(_ttoi64(_T("5000000000")), 5000000000);
}

TEST(scanning_respects_sizes, "", NULL)
{
	ULONG numbers[2] = { 0, 7 };
	UINT64 large = 0;
	double real = 0;
	char word[4];
	char set[4];
	char letter = 0;

	ck_assert_int_eq(sscanf_s("12, abc skip 5000000000 x]y=1.5%z",
				  "%lu, %s %*s %I64u %[]xy]=%lf%%%c", &numbers[0], word, 4U, &large,
				  set, 4U, &real, &letter, 1U),
			 6);
	ck_assert(numbers[0] == 12 && numbers[1] == 7 && large == 5000000000 && real == 1.5);
	ck_assert(strcmp(word, "abc") == 0 && strcmp(set, "x]y") == 0 && letter == 'z');
	ck_assert(sscanf_s("abcd", "%s", word, 4U) == 0 && !*word);
	ck_assert_int_eq(sscanf_s("1;2", "%u,%u", &numbers[0], &numbers[1]), 1);
	ck_assert_int_eq(sscanf_s(" ", "%u", &numbers[0]), DIFFERS(sscanf, 0, EOF));
}

TEST(other_conversions_follow_windows, "", NULL)
{
	WCHAR wide[32];

	expect_printed("   1.50 2.5 1e+10", "%7.2f %.1lf %g", 1.5, 2.5, 1e10);
	expect_printed("0000000000ABCDEF", "%p", (void *)0xABCDEF);
	expect_printed("a b c d|ab  |(null)", "%S %ls %C %hs|%-4.2s|%s", L"a", L"b", L'c', "d",
		       "abc", NULL);
	ck_assert_int_eq(swprintf(wide, 32, L"%s %S %hs %c%3s", L"wide", "a", "n", L'c', L"d"), 13);
	expect_wide(wide, L"wide a n c  d");
	ck_assert_uint_eq(sizeof(WCHAR), DIFFERS(wchar_t, 2, 4));
}

TEST(tokens_are_cut_in_place, "", NULL)
{
	char text[] = ",a,,b";
	char *rest = NULL;

	ck_assert_str_eq(strtok_s(text, ",", &rest), "a");
	ck_assert_str_eq(strtok_s(NULL, ",", &rest), "b");
	ck_assert_ptr_null(strtok_s(NULL, ",", &rest));
}

TEST(text_is_converted_between_code_pages, "", NULL)
{
	BOOL replaced = FALSE;
	WCHAR wide[8];
	char text[8];

	ck_assert_int_eq(MultiByteToWideChar(CP_UTF8, 0, "aé€", -1, NULL, 0), 4);
	ck_assert_int_eq(MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, "aé€", -1, wide, 4), 4);
	expect_wide(wide, L"aé€");
	ck_assert_int_eq(WideCharToMultiByte(CP_UTF8, 0, wide, 3, NULL, 0, NULL, NULL), 6);
	ck_assert_int_eq(WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, 7, NULL, NULL), 7);
	ck_assert_str_eq(text, "aé€");
	expect_error(!WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, 6, NULL, NULL),
		     ERROR_INSUFFICIENT_BUFFER);
	expect_error(!MultiByteToWideChar(CP_UTF8, 0, "abc", -1, wide, 3),
		     ERROR_INSUFFICIENT_BUFFER);
	expect_error(!MultiByteToWideChar(CP_UTF8, 0, "abc", 0, wide, 3), ERROR_INVALID_PARAMETER);
	expect_error(!MultiByteToWideChar(12345, 0, "abc", -1, wide, 8), ERROR_INVALID_PARAMETER);

	expect_error(!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, "\xFF", 1, wide, 8),
		     ERROR_NO_UNICODE_TRANSLATION);
	ck_assert_int_eq(MultiByteToWideChar(CP_UTF8, 0, "\xFFz\xE2\x82", 4, wide, 8), 3);
	ck_assert(wide[0] == 0xFFFD && wide[1] == L'z' && wide[2] == 0xFFFD);

	ck_assert_int_eq(WideCharToMultiByte(1252, 0, L"€中", -1, text, 8, NULL, &replaced), 3);
	ck_assert(!strcmp(text, "\x80?") && replaced);
	ck_assert(MultiByteToWideChar(437, 0, "\x82", 1, wide, 8) == 1 && wide[0] == L'é');
	ck_assert_int_eq(WideCharToMultiByte(CP_ACP, 0, L"é", 1, NULL, 0, NULL, NULL),
			 DIFFERS(CP_ACP, 1, 2));
}

TEST(long_text_is_converted_whole, "", NULL)
{
	static char text[3001];
	static WCHAR wide[1001];

	for (size_t i = 0; i < 1000; i++)
		CopyMemory(text + 3 * i, "€", sizeof("€"));
	ck_assert_int_eq(MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, 1001), 1001);
	ck_assert_uint_eq(wcsspn(wide, L"€"), 1000);
}

/* The remaining tests are of what only the kit promises, or need the calls of Linux. */
#ifndef _WIN32
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(a_narrow_format_takes_utf8_and_never_stores, "", NULL)
{
	char text[8] = "x";
	int count = 0;

	expect_printed("3.0", "%.1Lf", 3.0L);
	expect_printed("é é é n|ab  |(null)", "%S %ls %C %hs|%-4.2s|%s", L"é", L"é", L'é', "n",
		       "abc", NULL);
	expect_printed("100% %y %", "100%% %y %");
	ck_assert_int_eq(sprintf(text, "a%n", &count), -1);
	ck_assert(!count && !*text);
}

TEST(a_wide_format_takes_wide_strings, "", NULL)
{
	WCHAR text[32];

	ck_assert_int_eq(swprintf(text, 32, L"%s %S %hs %c%3s€", L"wide", "é", "n", L'𝄞', L"é"),
			 14);
	expect_wide(text, L"wide é n 𝄞  é€");
	ck_assert_int_eq(swprintf(text, 3, L"%d", 1234), -1);
	expect_wide(text, L"12");
}

TEST(bytes_that_are_not_utf8_survive_widening, "", NULL)
{
	char bytes[] = "\xFF a\xC3 \xC0\x80 \xED\xA0\x80 \xF8\x88\x80\x80 \xE2\x82";
	char *vector[] = { bytes, NULL };
	wchar_t **wide = netdirect_widen_vector(vector);

	expect_printed(bytes, "%S", wide[0]);
	ck_assert_ptr_null(wide[1]);
	free(wide);
}

TEST(narrow_and_wide_printing_share_a_stream, "", NULL)
{
	FILE *stream = tmpfile();
	char text[32] = "";

	fwprintf(stream, L"%s ", L"wide");
	fprintf(stream, "narrow ");
	fputws(L"é", stream);
	fputwc(L'!', stream);
	rewind(stream);
	ck_assert_str_eq(fgets(text, sizeof(text), stream), "wide narrow é!");
	fclose(stream);
}

TEST(closing_all_streams_spares_the_standard_ones, "", NULL)
{
	FILE *stream = NULL;

	ck_assert_int_eq(_tfopen_s(&stream, _T("/no such"), _T("r")), ENOENT);
	ck_assert_int_eq(_tfopen_s(&stream, _T("/dev/null"), _T("wt, ccs=UTF-8")), 0);
	ck_assert_ptr_eq(_tfreopen(_T("/dev/null"), _T("w"), stdout), stdout);

	/* Check's own streams go too, so a child does it. */
	const int descriptor = fileno(stream);
	const pid_t child = fork();
	if (!child)
		_exit(_fcloseall() < 1 || fcntl(descriptor, F_GETFD) >= 0 || printf("x") != 1 ||
		      fflush(stdout));

	int status = 1;
	ck_assert(waitpid(child, &status, 0) == child && status == 0);
	fclose(stream);
}
#endif
