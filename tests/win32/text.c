#include "kit.h"

#include <fcntl.h>
#include <strsafe.h>
#include <sys/wait.h>
#include <tchar.h>
#include <unistd.h>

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
	expect_printed("-1 255 +0042 0x1f 7  |", "%hd %hhu %+05d %#x %*d|", 65535, -1, 42, 31, -3,
		       7);
	expect_printed("   12l", "%5ul", 12);
}

TEST(other_conversions_follow_windows, "", NULL)
{
	char text[8] = "x";
	int count = 0;

	expect_printed("   1.50 2.5 3.0", "%7.2f %.1lf %.1Lf", 1.5, 2.5, 3.0L);
	expect_printed("0000000000ABCDEF", "%p", (void *)0xABCDEF);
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
	ck_assert_int_eq(sprintf_s(text, 4, "abcd"), -1);
	ck_assert_str_eq(text, "");
	ck_assert_int_eq(_scprintf("%d", 1234), 4);
	ck_assert_int_eq(StringCchPrintf(text, 3, "%d", 1234), STRSAFE_E_INSUFFICIENT_BUFFER);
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
	ck_assert(memcpy_s(text, 4, "abcd", 4) == 0 && strcat_s(text, 4, "") == EINVAL);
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
	ck_assert_int_eq(sscanf_s(" ", "%u", &numbers[0]), EOF);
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
