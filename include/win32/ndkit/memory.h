/* Heaps and virtual memory. */
#ifndef NDKIT_MEMORY_H
#define NDKIT_MEMORY_H

#include "base.h"

NETDIRECT_BEGIN_C

#define HEAP_NO_SERIALIZE 0x01U
#define HEAP_ZERO_MEMORY 0x08U
#define HEAP_REALLOC_IN_PLACE_ONLY 0x10U

NETDIRECT_FUNCTION(HANDLE, GetProcessHeap, void);
NETDIRECT_FUNCTION(HANDLE, HeapCreate, DWORD options, SIZE_T initial_size, SIZE_T maximum_size);
NETDIRECT_FUNCTION(BOOL, HeapDestroy, HANDLE handle);
NETDIRECT_FUNCTION(LPVOID, HeapAlloc, HANDLE handle, DWORD flags, SIZE_T size);
NETDIRECT_FUNCTION(LPVOID, HeapReAlloc, HANDLE handle, DWORD flags, LPVOID memory, SIZE_T size);
NETDIRECT_FUNCTION(SIZE_T, HeapSize, HANDLE handle, DWORD flags, LPCVOID memory);
NETDIRECT_FUNCTION(BOOL, HeapFree, HANDLE handle, DWORD flags, LPVOID memory);

#define LMEM_FIXED 0x00U
#define LMEM_ZEROINIT 0x40U
#define LPTR LMEM_ZEROINIT

NETDIRECT_FUNCTION(HLOCAL, LocalAlloc, UINT flags, SIZE_T size);
NETDIRECT_FUNCTION(HLOCAL, LocalFree, HLOCAL memory);

NETDIRECT_FUNCTION(void *, _aligned_malloc, size_t size, size_t alignment);
NETDIRECT_FUNCTION(void, _aligned_free, void *memory);

#define MEM_COMMIT 0x00001000U
#define MEM_RESERVE 0x00002000U
#define MEM_DECOMMIT 0x00004000U
#define MEM_RELEASE 0x00008000U
#define MEM_FREE 0x00010000U
#define MEM_PRIVATE 0x00020000U
#define MEM_MAPPED 0x00040000U
#define MEM_TOP_DOWN 0x00100000U
#define MEM_LARGE_PAGES 0x20000000U

#define PAGE_NOACCESS 0x01U
#define PAGE_READONLY 0x02U
#define PAGE_READWRITE 0x04U
#define PAGE_EXECUTE 0x10U
#define PAGE_EXECUTE_READ 0x20U
#define PAGE_EXECUTE_READWRITE 0x40U

typedef struct _MEMORY_BASIC_INFORMATION {
	PVOID BaseAddress;
	PVOID AllocationBase;
	DWORD AllocationProtect;
	WORD PartitionId;
	SIZE_T RegionSize;
	DWORD State;
	DWORD Protect;
	DWORD Type;
} MEMORY_BASIC_INFORMATION, *PMEMORY_BASIC_INFORMATION;

/* The callbacks run before a function of this header frees or protects registered memory. */
typedef BOOLEAN (*PSECURE_MEMORY_CACHE_CALLBACK)(PVOID address, SIZE_T size);
NETDIRECT_FUNCTION(BOOL, AddSecureMemoryCacheCallback, PSECURE_MEMORY_CACHE_CALLBACK function);
NETDIRECT_FUNCTION(BOOL, RemoveSecureMemoryCacheCallback, PSECURE_MEMORY_CACHE_CALLBACK function);

/* MEM_LARGE_PAGES fails with ERROR_NOT_SUPPORTED. */
NETDIRECT_FUNCTION(LPVOID, VirtualAlloc, LPVOID address, SIZE_T size, DWORD type, DWORD protection);
NETDIRECT_FUNCTION(BOOL, VirtualFree, LPVOID address, SIZE_T size, DWORD type);
NETDIRECT_FUNCTION(BOOL, VirtualProtect, LPVOID address, SIZE_T size, DWORD protection,
		   DWORD *previous);
NETDIRECT_FUNCTION(SIZE_T, VirtualQuery, LPCVOID address, MEMORY_BASIC_INFORMATION *info,
		   SIZE_T size);

NETDIRECT_END_C

#endif
