/* How the kit declares a function, and chooses between its narrow and wide forms. */
#ifndef NDKIT_FUNCTION_H
#define NDKIT_FUNCTION_H

#include <netdirect/linkage.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <wchar.h>

/* The symbol carries the library's prefix, so that it cannot clash with another library's. */
#define NETDIRECT_FUNCTION(type, name, ...) \
	NETDIRECT_API type name(__VA_ARGS__) __asm__("netdirect_" #name)

/* Picks name##A or name##W by the type of `text`, so that programs work with or without UNICODE. */
#ifdef __cplusplus
extern "C++" {
char netdirect_unit_of(const char *text);
wchar_t netdirect_unit_of(...);

template <size_t Unit> struct netdirect_width {
	template <class Narrow, class Wide> static Wide pick(Narrow, Wide wide)
	{
		return wide;
	}
};

template <> struct netdirect_width<1> {
	template <class Narrow, class Wide> static Narrow pick(Narrow narrow, Wide)
	{
		return narrow;
	}
};
}
#define NETDIRECT_BY_WIDTH(name, text) \
	netdirect_width<sizeof(netdirect_unit_of(text))>::pick(name##A, name##W)
#define NETDIRECT_STATIC_ASSERT static_assert
#else
#define NETDIRECT_BY_WIDTH(name, text) \
	_Generic((text), char * : name##A, const char * : name##A, default : name##W)
#define NETDIRECT_STATIC_ASSERT _Static_assert
#endif

#endif
