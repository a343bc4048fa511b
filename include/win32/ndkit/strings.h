/* Win32's string functions, and conversion between code pages and wide text. */
#ifndef NDKIT_STRINGS_H
#define NDKIT_STRINGS_H

#include "base.h"

NETDIRECT_BEGIN_C

/* These take NULL for an empty string, and compare by code point. */
NETDIRECT_FUNCTION(int, lstrlenA, LPCSTR text);
NETDIRECT_FUNCTION(int, lstrlenW, LPCWSTR text);
NETDIRECT_FUNCTION(int, lstrcmpiA, LPCSTR a, LPCSTR b);
NETDIRECT_FUNCTION(int, lstrcmpiW, LPCWSTR a, LPCWSTR b);
#define lstrlen(text) NETDIRECT_BY_WIDTH(lstrlen, text)(text)
#define lstrcmpi(a, b) NETDIRECT_BY_WIDTH(lstrcmpi, a)(a, b)

/* The first three are UTF-8 too. Any other number is a code page that iconv knows. */
#define CP_ACP 0U
#define CP_OEMCP 1U
#define CP_THREAD_ACP 3U
#define CP_UTF8 65001U

#define MB_PRECOMPOSED 0x01U
#define MB_ERR_INVALID_CHARS 0x08U
#define WC_ERR_INVALID_CHARS 0x80U
#define WC_NO_BEST_FIT_CHARS 0x400U

/* A length of -1 takes the terminator too. With a size of 0 they return the size needed. */
NETDIRECT_FUNCTION(int, MultiByteToWideChar, UINT page, DWORD flags, LPCSTR text, int length,
		   LPWSTR buffer, int size);
NETDIRECT_FUNCTION(int, WideCharToMultiByte, UINT page, DWORD flags, LPCWSTR text, int length,
		   LPSTR buffer, int size, LPCSTR replacement, BOOL *was_replaced);

/* The text goes to the library's log, at the level `debug`. */
NETDIRECT_FUNCTION(void, OutputDebugStringA, LPCSTR text);
NETDIRECT_FUNCTION(void, OutputDebugStringW, LPCWSTR text);
#define OutputDebugString(text) NETDIRECT_BY_WIDTH(OutputDebugString, text)(text)

NETDIRECT_END_C

#endif
