/* What the tests of the porting kit share. */
#ifndef TESTS_WIN32_KIT_H
#define TESTS_WIN32_KIT_H

#include <windows.h>

#include "support/test.h"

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
