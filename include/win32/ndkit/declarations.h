/* The macros with which Windows headers spell declarations. */
#ifndef NDKIT_DECLARATIONS_H
#define NDKIT_DECLARATIONS_H

#include "base.h"
#include "compiler.h"

#define APIENTRY
#define NTAPI
#define WSAAPI
#define WSPAPI
#define PASCAL
#define FAR
#define UNALIGNED
#define IN
#define OUT
#define OPTIONAL
#define CONST const

#ifdef __cplusplus
#define FORCEINLINE __forceinline
#define EXTERN_C extern "C"
#else
#define FORCEINLINE static __forceinline
#define EXTERN_C extern
#endif

#define DECLSPEC_ALIGN(bytes) __declspec(align(bytes))
#define DECLSPEC_CACHEALIGN DECLSPEC_ALIGN(64)
#define DECLSPEC_IMPORT
#define DECLSPEC_NOINLINE __declspec(noinline)
#define DECLSPEC_NORETURN __declspec(noreturn)
#define DECLSPEC_NOVTABLE
#define DECLSPEC_SELECTANY __declspec(selectany)
#define DECLSPEC_UUID(text) __declspec(uuid(text))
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

#endif
