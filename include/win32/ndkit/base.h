/* The Win32 types and macros that the interfaces themselves do not need. */
#ifndef NDKIT_BASE_H
#define NDKIT_BASE_H

#include "crt.h"

#include <netdirect/com.h>
#include <netdirect/overlapped.h>

typedef char CHAR, *PCHAR, *PSTR, *LPSTR;
typedef const char *PCSTR, *LPCSTR;
/* wchar_t keeps its 32 bits, since libc's wide functions need them. */
typedef wchar_t WCHAR, *PWCHAR, *PWSTR, *LPWSTR;
typedef const wchar_t *PCWSTR, *LPCWSTR;

/* Generic text is wide unless the program asks for narrow text. */
#if (defined(_MBCS) || defined(_SBCS)) && !defined(UNICODE) && !defined(_UNICODE)
#define NETDIRECT_T(narrow, wide) narrow
#define __TEXT(text) text
#else
#define NETDIRECT_T(narrow, wide) wide
#define __TEXT(text) L##text
#endif
#define TEXT(text) __TEXT(text)
typedef NETDIRECT_T(char, wchar_t) TCHAR;
typedef TCHAR _TCHAR, *PTCHAR, *PTSTR, *LPTSTR;
typedef const TCHAR *PCTSTR, *LPCTSTR;
typedef int8_t INT8;
typedef uint8_t BOOLEAN, *PBOOLEAN, *PBYTE, *LPBYTE, *PUCHAR, *PUINT8;
typedef int16_t INT16, SHORT;
typedef uint16_t *PUSHORT, *PWORD, *LPWORD, *PUINT16, LANGID;
typedef int32_t INT32, LONG32, NTSTATUS, RPC_STATUS, *PINT, *LPINT, *PLONG, *LPLONG, *PBOOL,
	*LPBOOL;
typedef uint32_t ULONG32, DWORD32, *PUINT, *PUINT32, *PULONG, *PDWORD, *LPDWORD;
typedef int64_t INT64, LONG64, LONGLONG, *PLONG64, *PLONGLONG;
typedef uint64_t ULONG64, DWORD64, DWORDLONG, *PUINT64, *PULONG64, *PULONGLONG;
typedef intptr_t INT_PTR, LONG_PTR, SSIZE_T;
typedef uintptr_t UINT_PTR, DWORD_PTR, *PULONG_PTR, *PDWORD_PTR;
typedef size_t *PSIZE_T;
typedef float FLOAT;
typedef double DOUBLE;
typedef const void *LPCVOID;
typedef HANDLE *PHANDLE, *LPHANDLE, HMODULE, HINSTANCE, HLOCAL;
typedef GUID UUID, *LPGUID;
typedef const GUID *LPCGUID;
typedef IUnknown *LPUNKNOWN;

DEFINE_GUID(GUID_NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
#define IID_NULL GUID_NULL
#define CLSID_NULL GUID_NULL
#define InlineIsEqualGUID IsEqualGUID
#define IsEqualCLSID IsEqualGUID

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define NETDIRECT_HALVES(High) \
	{ \
		DWORD LowPart; \
		High HighPart; \
	}
#else
#define NETDIRECT_HALVES(High) \
	{ \
		High HighPart; \
		DWORD LowPart; \
	}
#endif

typedef union _LARGE_INTEGER {
	__extension__ struct NETDIRECT_HALVES(LONG);
	struct NETDIRECT_HALVES(LONG) u;
	LONGLONG QuadPart;
} LARGE_INTEGER, *PLARGE_INTEGER;

typedef union _ULARGE_INTEGER {
	__extension__ struct NETDIRECT_HALVES(DWORD);
	struct NETDIRECT_HALVES(DWORD) u;
	ULONGLONG QuadPart;
} ULARGE_INTEGER, *PULARGE_INTEGER;

/* In units of 100 ns. */
typedef struct _FILETIME {
	DWORD dwLowDateTime;
	DWORD dwHighDateTime;
} FILETIME, *PFILETIME, *LPFILETIME;

typedef struct _LIST_ENTRY {
	struct _LIST_ENTRY *Flink;
	struct _LIST_ENTRY *Blink;
} LIST_ENTRY, *PLIST_ENTRY;

/* Accepted and never read: no handle leaves its process. */
typedef struct _SECURITY_ATTRIBUTES {
	DWORD nLength;
	LPVOID lpSecurityDescriptor;
	BOOL bInheritHandle;
} SECURITY_ATTRIBUTES, *PSECURITY_ATTRIBUTES, *LPSECURITY_ATTRIBUTES;

#define MAX_PATH 260
#define MAXBYTE 0xFF
#define MAXWORD 0xFFFF
#define MAXUINT8 UINT8_MAX
#define MAXUINT16 UINT16_MAX
#define MAXUSHORT UINT16_MAX
#define MAXUINT32 UINT32_MAX
#define MAXUINT UINT32_MAX
#define MAXULONG UINT32_MAX
#define MAXDWORD UINT32_MAX
#define MAXUINT64 UINT64_MAX
#define MAXULONG_PTR UINTPTR_MAX
#define MAXSIZE_T SIZE_MAX
#define MAXINT INT32_MAX
#define MAXINT32 INT32_MAX
#define MAXLONG INT32_MAX
#define MAXLONGLONG INT64_MAX

#define MAKEWORD(low, high) ((WORD)((BYTE)(low) | (WORD)(BYTE)(high) << 8))
#define MAKELONG(low, high) ((LONG)((WORD)(low) | (DWORD)(WORD)(high) << 16))
#define LOBYTE(value) ((BYTE)(DWORD_PTR)(value))
#define HIBYTE(value) ((BYTE)((DWORD_PTR)(value) >> 8))
#define LOWORD(value) ((WORD)(DWORD_PTR)(value))
#define HIWORD(value) ((WORD)((DWORD_PTR)(value) >> 16))

#define FIELD_OFFSET(type, field) ((LONG)offsetof(type, field))
#define RTL_FIELD_SIZE(type, field) (sizeof(((type *)0)->field))
#define CONTAINING_RECORD(address, type, field) \
	((type *)(void *)((char *)(address)-offsetof(type, field)))
#define ARRAYSIZE _countof
#define RTL_NUMBER_OF _countof
#define C_ASSERT(condition) NETDIRECT_STATIC_ASSERT(condition, #condition)
#define UNREFERENCED_PARAMETER(name) ((void)(name))
#define DECLARE_HANDLE(name) typedef struct name##__ *name

#define RtlZeroMemory(memory, size) memset((void *)(memory), 0, size)
#define RtlFillMemory(memory, size, value) memset((void *)(memory), value, size)
#define RtlCopyMemory(to, from, size) memcpy((void *)(to), from, size)
#define RtlMoveMemory(to, from, size) memmove((void *)(to), from, size)
#define RtlEqualMemory(a, b, size) (memcmp(a, b, size) == 0)
#define ZeroMemory RtlZeroMemory
#define FillMemory RtlFillMemory
#define CopyMemory RtlCopyMemory
#define MoveMemory RtlMoveMemory

#endif
