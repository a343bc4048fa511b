/* The part of tests/support/test.h and of Check that the kit's tests use, for MinGW. */
#ifndef TESTS_WIN32_WINE_RUNNER_H
#define TESTS_WIN32_WINE_RUNNER_H

#include <winsock2.h>

#include <errno.h>
#include <inttypes.h>
#include <mswsock.h>
#include <stdbool.h>
#include <stdio.h>
#include <windows.h>
#include <ws2tcpip.h>

#define PATIENCE_MS 30000

void register_test(const char *name, void (*run)(void));

/* A failure is printed, and the test goes on. */
void expect_truth(bool holds, const char *file, int line, const char *text, int64_t a, int64_t b);

#define TEST(name, ...) \
	static void name(void); \
	__attribute__((constructor)) static void register_##name(void) \
	{ \
		register_test(#name, name); \
	} \
	static void name(void)

#define COMPARE(type, a, relation, b) \
	do { \
		const type left = (type)(a); \
		const type right = (type)(b); \
		expect_truth(left relation right, __FILE__, __LINE__, #a " " #relation " " #b, \
			     (int64_t)left, (int64_t)right); \
	} while (0)

#define ck_assert(condition) COMPARE(bool, condition, ==, true)
#define ck_assert_int_eq(a, b) COMPARE(intmax_t, a, ==, b)
#define ck_assert_int_ne(a, b) COMPARE(intmax_t, a, !=, b)
#define ck_assert_int_lt(a, b) COMPARE(intmax_t, a, <, b)
#define ck_assert_int_le(a, b) COMPARE(intmax_t, a, <=, b)
#define ck_assert_int_gt(a, b) COMPARE(intmax_t, a, >, b)
#define ck_assert_int_ge(a, b) COMPARE(intmax_t, a, >=, b)
#define ck_assert_uint_eq(a, b) COMPARE(uintmax_t, a, ==, b)
#define ck_assert_uint_ne(a, b) COMPARE(uintmax_t, a, !=, b)
#define ck_assert_uint_lt(a, b) COMPARE(uintmax_t, a, <, b)
#define ck_assert_uint_le(a, b) COMPARE(uintmax_t, a, <=, b)
#define ck_assert_uint_gt(a, b) COMPARE(uintmax_t, a, >, b)
#define ck_assert_uint_ge(a, b) COMPARE(uintmax_t, a, >=, b)
#define ck_assert_ptr_eq(a, b) COMPARE(uintptr_t, a, ==, b)
#define ck_assert_ptr_null(a) COMPARE(uintptr_t, a, ==, 0)
#define ck_assert_ptr_nonnull(a) COMPARE(uintptr_t, a, !=, 0)
#define ck_assert_str_eq(a, b) COMPARE(int, strcmp(a, b), ==, 0)
#define ck_assert_mem_eq(a, b, size) COMPARE(int, memcmp(a, b, size), ==, 0)

#endif
