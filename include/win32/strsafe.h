/* String functions that cut what does not fit, always terminate, and return an HRESULT. */
#ifndef NDKIT_STRSAFE_H
#define NDKIT_STRSAFE_H

#include "windows.h"

#define STRSAFE_MAX_CCH 2147483647U
#define STRSAFE_E_INSUFFICIENT_BUFFER ((HRESULT)0x8007007A)
#define STRSAFE_E_INVALID_PARAMETER ((HRESULT)0x80070057)

/* An absurd size becomes 0, which each function refuses. */
static inline size_t netdirect_strsafe_size(size_t size)
{
	return size <= STRSAFE_MAX_CCH ? size : 0;
}

static inline HRESULT netdirect_strsafe_result(errno_t error)
{
	if (error == STRUNCATE)
		return STRSAFE_E_INSUFFICIENT_BUFFER;
	return error ? STRSAFE_E_INVALID_PARAMETER : S_OK;
}

/* `unit` is how many of the caller's size units make a character. */
/* NOLINTBEGIN(bugprone-macro-parentheses): Char is a type */
#define NETDIRECT_STRSAFE(family, suffix, Char, unit, str, engine) \
	static inline HRESULT family##Copy##suffix(Char *to, size_t size, const Char *from) \
	{ \
		return netdirect_strsafe_result( \
			str##ncpy_s(to, netdirect_strsafe_size(size / (unit)), from, _TRUNCATE)); \
	} \
	static inline HRESULT family##Cat##suffix(Char *to, size_t size, const Char *from) \
	{ \
		return netdirect_strsafe_result( \
			str##ncat_s(to, netdirect_strsafe_size(size / (unit)), from, _TRUNCATE)); \
	} \
	static inline HRESULT family##Length##suffix(const Char *text, size_t size, \
						     size_t *length) \
	{ \
		const size_t limit = netdirect_strsafe_size(size / (unit)); \
		const size_t found = text ? str##nlen_s(text, limit) : limit; \
		if (length) \
			*length = found < limit ? found * (unit) : 0; \
		return found < limit ? S_OK : STRSAFE_E_INVALID_PARAMETER; \
	} \
	static inline HRESULT family##VPrintf##suffix(Char *to, size_t size, const Char *format, \
						      va_list arguments) \
	{ \
		if (!to || !format || !netdirect_strsafe_size(size / (unit))) \
			return STRSAFE_E_INVALID_PARAMETER; \
		return engine(to, size / (unit), NETDIRECT_CUT, format, arguments) < 0 \
			       ? STRSAFE_E_INSUFFICIENT_BUFFER \
			       : S_OK; \
	} \
	NETDIRECT_VARIADIC(family##Printf##suffix, \
			   family##VPrintf##suffix(to, size, format, arguments), Char *to, \
			   size_t size, const Char *format)
/* NOLINTEND(bugprone-macro-parentheses) */

NETDIRECT_STRSAFE(StringCch, A, char, 1, str, netdirect_format)
NETDIRECT_STRSAFE(StringCch, W, wchar_t, 1, wcs, netdirect_wformat)
NETDIRECT_STRSAFE(StringCb, A, char, 1, str, netdirect_format)
NETDIRECT_STRSAFE(StringCb, W, wchar_t, sizeof(wchar_t), wcs, netdirect_wformat)

#define StringCchCopy(text, ...) NETDIRECT_BY_WIDTH(StringCchCopy, text)(text, __VA_ARGS__)
#define StringCchCat(text, ...) NETDIRECT_BY_WIDTH(StringCchCat, text)(text, __VA_ARGS__)
#define StringCchLength(text, ...) NETDIRECT_BY_WIDTH(StringCchLength, text)(text, __VA_ARGS__)
#define StringCchPrintf(text, ...) NETDIRECT_BY_WIDTH(StringCchPrintf, text)(text, __VA_ARGS__)
#define StringCchVPrintf(text, ...) NETDIRECT_BY_WIDTH(StringCchVPrintf, text)(text, __VA_ARGS__)
#define StringCbCopy(text, ...) NETDIRECT_BY_WIDTH(StringCbCopy, text)(text, __VA_ARGS__)
#define StringCbCat(text, ...) NETDIRECT_BY_WIDTH(StringCbCat, text)(text, __VA_ARGS__)
#define StringCbLength(text, ...) NETDIRECT_BY_WIDTH(StringCbLength, text)(text, __VA_ARGS__)
#define StringCbPrintf(text, ...) NETDIRECT_BY_WIDTH(StringCbPrintf, text)(text, __VA_ARGS__)
#define StringCbVPrintf(text, ...) NETDIRECT_BY_WIDTH(StringCbVPrintf, text)(text, __VA_ARGS__)

#endif
