/* Loading shared libraries, and telling whether two paths name one file. */
#ifndef NDKIT_MODULES_H
#define NDKIT_MODULES_H

#include "base.h"

NETDIRECT_BEGIN_C

/* The reasons for which a library's DllMain is called. The thread ones never occur. */
#define DLL_PROCESS_DETACH 0U
#define DLL_PROCESS_ATTACH 1U
#define DLL_THREAD_ATTACH 2U
#define DLL_THREAD_DETACH 3U

/* The one function type that compilers let a program cast to any other without a warning. */
typedef void (*FARPROC)(void);
typedef HRESULT (*LPFNGETCLASSOBJECT)(REFCLSID, REFIID, void **);
typedef HRESULT (*LPFNCANUNLOADNOW)(void);

/* Names are dlopen's. "kernel32.dll" is a module too, with the two secure-memory functions. */
NETDIRECT_FUNCTION(HMODULE, LoadLibraryA, LPCSTR name);
NETDIRECT_FUNCTION(HMODULE, LoadLibraryW, LPCWSTR name);
NETDIRECT_FUNCTION(HMODULE, GetModuleHandleA, LPCSTR name);
NETDIRECT_FUNCTION(HMODULE, GetModuleHandleW, LPCWSTR name);
NETDIRECT_FUNCTION(FARPROC, GetProcAddress, HMODULE module, LPCSTR name);
NETDIRECT_FUNCTION(BOOL, FreeLibrary, HMODULE module);
#define LoadLibrary(name) NETDIRECT_BY_WIDTH(LoadLibrary, name)(name)
#define GetModuleHandle(name) NETDIRECT_BY_WIDTH(GetModuleHandle, name)(name)

/* For libnetdirect-entry: a DllMain has returned FALSE, so the LoadLibrary under way must fail. */
NETDIRECT_API void netdirect_refuse_load(void);

#define GENERIC_READ 0x80000000U
#define GENERIC_WRITE 0x40000000U
#define FILE_READ_ATTRIBUTES 0x80U
#define FILE_SHARE_READ 1U
#define FILE_SHARE_WRITE 2U
#define FILE_SHARE_DELETE 4U
#define OPEN_EXISTING 3U
#define FILE_ATTRIBUTE_READONLY 0x01U
#define FILE_ATTRIBUTE_DIRECTORY 0x10U
#define FILE_ATTRIBUTE_NORMAL 0x80U
#define FILE_FLAG_BACKUP_SEMANTICS 0x02000000U
#define INVALID_FILE_ATTRIBUTES 0xFFFFFFFFU

typedef struct _BY_HANDLE_FILE_INFORMATION {
	DWORD dwFileAttributes;
	FILETIME ftCreationTime; /* 0 where the file system does not keep it */
	FILETIME ftLastAccessTime;
	FILETIME ftLastWriteTime;
	DWORD dwVolumeSerialNumber;
	DWORD nFileSizeHigh;
	DWORD nFileSizeLow;
	DWORD nNumberOfLinks;
	DWORD nFileIndexHigh;
	DWORD nFileIndexLow;
} BY_HANDLE_FILE_INFORMATION, *PBY_HANDLE_FILE_INFORMATION, *LPBY_HANDLE_FILE_INFORMATION;

/* Opens a file to ask about it. Writing, or anything but OPEN_EXISTING, is ERROR_NOT_SUPPORTED. */
NETDIRECT_FUNCTION(HANDLE, CreateFileA, LPCSTR path, DWORD access, DWORD sharing,
		   const void *attributes, DWORD disposition, DWORD flags, HANDLE model);
NETDIRECT_FUNCTION(HANDLE, CreateFileW, LPCWSTR path, DWORD access, DWORD sharing,
		   const void *attributes, DWORD disposition, DWORD flags, HANDLE model);
NETDIRECT_FUNCTION(BOOL, GetFileInformationByHandle, HANDLE handle,
		   BY_HANDLE_FILE_INFORMATION *info);
NETDIRECT_FUNCTION(DWORD, GetFileAttributesA, LPCSTR path);
NETDIRECT_FUNCTION(DWORD, GetFileAttributesW, LPCWSTR path);
#define CreateFile(path, ...) NETDIRECT_BY_WIDTH(CreateFile, path)(path, __VA_ARGS__)
#define GetFileAttributes(path) NETDIRECT_BY_WIDTH(GetFileAttributes, path)(path)

NETDIRECT_END_C

#endif
