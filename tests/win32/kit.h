/*
 * What the tests of the porting kit share. They are also built with MinGW and run under Wine, which
 * shows that their expectations are those of Win32.
 */
#ifndef TESTS_WIN32_KIT_H
#define TESTS_WIN32_KIT_H

/* DIFFERS gives the expectation of each side. docs/porting.md has a row for each `subject`. */
#ifdef _WIN32
#include "wine/runner.h"
#define DIFFERS(subject, on_wine, in_kit) (on_wine)
#else
#include <windows.h>

#include "support/test.h"
#define DIFFERS(subject, on_wine, in_kit) (in_kit)
#endif

#define MADE_UP_HANDLE ((HANDLE)0x7654320)

/* `failed` must be true, and leave that error. */
#define expect_error(failed, error) \
	do { \
		SetLastError(ERROR_SUCCESS); \
		ck_assert(failed); \
		ck_assert_uint_eq(GetLastError(), error); \
	} while (0)

#define expect_socket_error(call, error) \
	do { \
		WSASetLastError(0); \
		const ssize_t result = call; \
		const int reported = WSAGetLastError(); \
		ck_assert_int_eq(result, SOCKET_ERROR); \
		ck_assert_int_eq(reported, error); \
	} while (0)

#define expect_wide(text, expected) ck_assert(wcscmp(text, expected) == 0)

#endif
