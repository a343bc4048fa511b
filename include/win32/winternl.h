/* The NT types that programs take from this header. */
#ifndef NDKIT_WINTERNL_H
#define NDKIT_WINTERNL_H

#include "windows.h"

#define NT_SUCCESS(status) SUCCEEDED(status)

/* An OVERLAPPED starts with the same two fields. */
typedef struct _IO_STATUS_BLOCK {
	__extension__ union {
		NTSTATUS Status;
		PVOID Pointer;
	};
	ULONG_PTR Information;
} IO_STATUS_BLOCK, *PIO_STATUS_BLOCK;

typedef struct _UNICODE_STRING {
	USHORT Length; /* in bytes, as is the maximum */
	USHORT MaximumLength;
	PWSTR Buffer;
} UNICODE_STRING, *PUNICODE_STRING;

#endif
