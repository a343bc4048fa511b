/* The keywords and intrinsics of Microsoft's compiler, and the macros that spell them. */
#ifndef NDKIT_COMPILER_H
#define NDKIT_COMPILER_H

#include "base.h"

#define __cdecl
#define _cdecl
#define __stdcall
#define __fastcall
#define __ptr64
#define __unaligned
#define APIENTRY
#define NTAPI
#define WSAAPI
#define WSPAPI
#define FAR
#define UNALIGNED
#define IN
#define OUT
#define OPTIONAL
#define CONST const

#define __int8 char
#define __int16 short
#define __int32 int
/* The type behind INT64 and LONGLONG, as on Windows. */
#define __int64 long

#define __forceinline inline __attribute__((__always_inline__))
#ifdef __cplusplus
#define FORCEINLINE __forceinline
#define EXTERN_C extern "C"
#else
#define FORCEINLINE static __forceinline
#define EXTERN_C extern
#endif

#undef __declspec
#define __declspec(what) NETDIRECT_DECLSPEC_##what
#define NETDIRECT_DECLSPEC_align(bytes) __attribute__((__aligned__(bytes)))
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
#define NETDIRECT_DECLSPEC_uuid(text)
#define DECLSPEC_ALIGN(bytes) __declspec(align(bytes))
#define DECLSPEC_CACHEALIGN DECLSPEC_ALIGN(64)
#define DECLSPEC_NOINLINE __declspec(noinline)
#define DECLSPEC_NORETURN __declspec(noreturn)
#define DECLSPEC_NOVTABLE

#define __pragma(...)
#define __noop(...) ((void)0)
#define __assume(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define __debugbreak __builtin_trap
#define DebugBreak __debugbreak

#define STDMETHODCALLTYPE
#define STDAPICALLTYPE
#define STDMETHODIMP HRESULT
#define STDMETHODIMP_(type) type
#define STDAPI EXTERN_C HRESULT
#define STDAPI_(type) EXTERN_C type
#define IFACEMETHOD STDMETHOD
#define IFACEMETHOD_ STDMETHOD_
#define IFACEMETHODIMP STDMETHODIMP
#define IFACEMETHODIMP_ STDMETHODIMP_

static inline USHORT _byteswap_ushort(USHORT value)
{
	return __builtin_bswap16(value);
}

static inline ULONG _byteswap_ulong(ULONG value)
{
	return __builtin_bswap32(value);
}

static inline UINT64 _byteswap_uint64(UINT64 value)
{
	return __builtin_bswap64(value);
}

#endif
