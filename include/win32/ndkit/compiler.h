/* The keywords and intrinsics of Microsoft's compiler. */
#ifndef NDKIT_COMPILER_H
#define NDKIT_COMPILER_H

#pragma GCC system_header

#include <netdirect/linkage.h>

/* With -fms-extensions clang has most of them itself, and the macros below hide its own. */
#ifdef __is_identifier
#if !__is_identifier(__int64)
#define NETDIRECT_MS_EXTENSIONS
#endif
#endif

#define __cdecl
#define _cdecl
#define __stdcall
#define __fastcall
#define __ptr64
#define __unaligned

#define __int8 char
#define __int16 short
#define __int32 int
/* This is the type behind INT64 and LONGLONG, as on Windows. */
#define __int64 long

#define __forceinline inline __attribute__((__always_inline__))

#undef __declspec
#define __declspec(what) NETDIRECT_DECLSPEC_##what
#ifdef NETDIRECT_MS_EXTENSIONS
/* An attribute would be lost before `struct`, where the compiler's own keyword is not. */
#define NETDIRECT_DECLSPEC_align(bytes) __declspec(align(bytes))
#define NETDIRECT_DECLSPEC_uuid(text) __declspec(uuid(text))
#else
#define NETDIRECT_DECLSPEC_align(bytes) __attribute__((__aligned__(bytes)))
#define NETDIRECT_DECLSPEC_uuid(text)
#endif
#define NETDIRECT_DECLSPEC_deprecated __attribute__((__deprecated__))
#define NETDIRECT_DECLSPEC_dllexport NETDIRECT_API
#define NETDIRECT_DECLSPEC_dllimport
#define NETDIRECT_DECLSPEC_noalias
#define NETDIRECT_DECLSPEC_noinline __attribute__((__noinline__))
#define NETDIRECT_DECLSPEC_noreturn __attribute__((__noreturn__))
#define NETDIRECT_DECLSPEC_nothrow __attribute__((__nothrow__))
#define NETDIRECT_DECLSPEC_novtable
#define NETDIRECT_DECLSPEC_restrict
#define NETDIRECT_DECLSPEC_selectany __attribute__((__weak__))
#define NETDIRECT_DECLSPEC_thread __thread

/* Of the pragmas only `pack` matters here. It alone expands to two arguments, which picks it. */
#ifndef NETDIRECT_MS_EXTENSIONS
#define NETDIRECT_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define NETDIRECT_NO_PRAGMA(...)
#define NETDIRECT_PRAGMA_pack(...) ~, NETDIRECT_PRAGMA
#define NETDIRECT_SECOND_OF(first, second, ...) second
#define NETDIRECT_SECOND(...) NETDIRECT_SECOND_OF(__VA_ARGS__)
#define __pragma(...) \
	NETDIRECT_SECOND(NETDIRECT_PRAGMA_##__VA_ARGS__, NETDIRECT_NO_PRAGMA, ~)(__VA_ARGS__)
#endif

#define __noop(...) ((void)0)
#define __assume(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define __debugbreak __builtin_trap
#define _alloca __builtin_alloca
#define _byteswap_ushort __builtin_bswap16
#define _byteswap_ulong __builtin_bswap32
#define _byteswap_uint64 __builtin_bswap64

#endif
