/* Files, folders and file mappings. In a path, a backslash counts as a slash. */
#ifndef NDKIT_FILES_H
#define NDKIT_FILES_H

#include "base.h"

NETDIRECT_BEGIN_C

#define GENERIC_READ 0x80000000U
#define GENERIC_WRITE 0x40000000U
#define GENERIC_ALL 0x10000000U
#define FILE_READ_DATA 0x01U
#define FILE_WRITE_DATA 0x02U
#define FILE_APPEND_DATA 0x04U
#define FILE_READ_ATTRIBUTES 0x80U
#define FILE_GENERIC_READ 0x00120089U
#define FILE_GENERIC_WRITE 0x00120116U

#define FILE_SHARE_READ 1U
#define FILE_SHARE_WRITE 2U
#define FILE_SHARE_DELETE 4U

#define CREATE_NEW 1U
#define CREATE_ALWAYS 2U
#define OPEN_EXISTING 3U
#define OPEN_ALWAYS 4U
#define TRUNCATE_EXISTING 5U

#define FILE_ATTRIBUTE_READONLY 0x01U
#define FILE_ATTRIBUTE_DIRECTORY 0x10U
#define FILE_ATTRIBUTE_NORMAL 0x80U
#define FILE_ATTRIBUTE_TEMPORARY 0x100U
#define FILE_FLAG_BACKUP_SEMANTICS 0x02000000U
#define FILE_FLAG_DELETE_ON_CLOSE 0x04000000U
#define FILE_FLAG_SEQUENTIAL_SCAN 0x08000000U
#define FILE_FLAG_RANDOM_ACCESS 0x10000000U
#define FILE_FLAG_NO_BUFFERING 0x20000000U
#define FILE_FLAG_OVERLAPPED 0x40000000U
#define FILE_FLAG_WRITE_THROUGH 0x80000000U

#define FILE_BEGIN 0U
#define FILE_CURRENT 1U
#define FILE_END 2U

#define INVALID_FILE_ATTRIBUTES 0xFFFFFFFFU
#define INVALID_FILE_SIZE 0xFFFFFFFFU
#define INVALID_SET_FILE_POINTER 0xFFFFFFFFU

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

/* Linux lets everyone share a file, so `sharing` changes nothing. */
NETDIRECT_FUNCTION(HANDLE, CreateFileA, LPCSTR path, DWORD access, DWORD sharing,
		   const void *attributes, DWORD disposition, DWORD flags, HANDLE model);
NETDIRECT_FUNCTION(HANDLE, CreateFileW, LPCWSTR path, DWORD access, DWORD sharing,
		   const void *attributes, DWORD disposition, DWORD flags, HANDLE model);
#define CreateFile(path, ...) NETDIRECT_BY_WIDTH(CreateFile, path)(path, __VA_ARGS__)

/* An overlapped transfer ends within the call, and then sets its event and queues its packet. */
NETDIRECT_FUNCTION(BOOL, ReadFile, HANDLE handle, LPVOID buffer, DWORD size, DWORD *done,
		   OVERLAPPED *overlapped);
NETDIRECT_FUNCTION(BOOL, WriteFile, HANDLE handle, LPCVOID buffer, DWORD size, DWORD *done,
		   OVERLAPPED *overlapped);
NETDIRECT_FUNCTION(BOOL, FlushFileBuffers, HANDLE handle);

NETDIRECT_FUNCTION(BOOL, GetFileInformationByHandle, HANDLE handle,
		   BY_HANDLE_FILE_INFORMATION *info);
NETDIRECT_FUNCTION(BOOL, GetFileSizeEx, HANDLE handle, LARGE_INTEGER *size);
NETDIRECT_FUNCTION(DWORD, GetFileSize, HANDLE handle, DWORD *high);
NETDIRECT_FUNCTION(BOOL, SetFilePointerEx, HANDLE handle, LARGE_INTEGER distance,
		   LARGE_INTEGER *position, DWORD origin);
NETDIRECT_FUNCTION(DWORD, SetFilePointer, HANDLE handle, LONG low, LONG *high, DWORD origin);
NETDIRECT_FUNCTION(BOOL, SetEndOfFile, HANDLE handle);

NETDIRECT_FUNCTION(DWORD, GetFileAttributesA, LPCSTR path);
NETDIRECT_FUNCTION(DWORD, GetFileAttributesW, LPCWSTR path);
#define GetFileAttributes(path) NETDIRECT_BY_WIDTH(GetFileAttributes, path)(path)

NETDIRECT_FUNCTION(BOOL, DeleteFileA, LPCSTR path);
NETDIRECT_FUNCTION(BOOL, DeleteFileW, LPCWSTR path);
#define DeleteFile(path) NETDIRECT_BY_WIDTH(DeleteFile, path)(path)

NETDIRECT_FUNCTION(BOOL, CreateDirectoryA, LPCSTR path, const void *attributes);
NETDIRECT_FUNCTION(BOOL, CreateDirectoryW, LPCWSTR path, const void *attributes);
#define CreateDirectory(path, ...) NETDIRECT_BY_WIDTH(CreateDirectory, path)(path, __VA_ARGS__)

NETDIRECT_FUNCTION(BOOL, RemoveDirectoryA, LPCSTR path);
NETDIRECT_FUNCTION(BOOL, RemoveDirectoryW, LPCWSTR path);
#define RemoveDirectory(path) NETDIRECT_BY_WIDTH(RemoveDirectory, path)(path)

/* NULL means the current folder, and any output may be NULL. */
NETDIRECT_FUNCTION(BOOL, GetDiskFreeSpaceExA, LPCSTR path, ULARGE_INTEGER *available,
		   ULARGE_INTEGER *total, ULARGE_INTEGER *unused);
NETDIRECT_FUNCTION(BOOL, GetDiskFreeSpaceExW, LPCWSTR path, ULARGE_INTEGER *available,
		   ULARGE_INTEGER *total, ULARGE_INTEGER *unused);
#define GetDiskFreeSpaceEx(path, ...) \
	NETDIRECT_BY_WIDTH(GetDiskFreeSpaceEx, path)(path, __VA_ARGS__)

#define FILE_MAP_COPY 0x01U
#define FILE_MAP_WRITE 0x02U
#define FILE_MAP_READ 0x04U
#define FILE_MAP_ALL_ACCESS 0x000F001FU
#define PAGE_WRITECOPY 0x08U
#define SEC_COMMIT 0x08000000U

/*
 * INVALID_HANDLE_VALUE maps memory, and not a file. Only such a mapping may have a name, by which
 * the processes of the same user can open it.
 */
NETDIRECT_FUNCTION(HANDLE, CreateFileMappingA, HANDLE file, const void *attributes,
		   DWORD protection, DWORD size_high, DWORD size_low, LPCSTR name);
NETDIRECT_FUNCTION(HANDLE, CreateFileMappingW, HANDLE file, const void *attributes,
		   DWORD protection, DWORD size_high, DWORD size_low, LPCWSTR name);
#define CreateFileMapping(file, attributes, protection, high, low, name) \
	NETDIRECT_BY_WIDTH(CreateFileMapping, name)(file, attributes, protection, high, low, name)
NETDIRECT_FUNCTION(HANDLE, OpenFileMappingA, DWORD access, BOOL inherited, LPCSTR name);
NETDIRECT_FUNCTION(HANDLE, OpenFileMappingW, DWORD access, BOOL inherited, LPCWSTR name);
#define OpenFileMapping(access, inherited, name) \
	NETDIRECT_BY_WIDTH(OpenFileMapping, name)(access, inherited, name)

/* A view that is still registered stays in place until its last region goes. */
NETDIRECT_FUNCTION(LPVOID, MapViewOfFile, HANDLE handle, DWORD access, DWORD offset_high,
		   DWORD offset_low, SIZE_T size);
NETDIRECT_FUNCTION(BOOL, FlushViewOfFile, LPCVOID address, SIZE_T size);
NETDIRECT_FUNCTION(BOOL, UnmapViewOfFile, LPCVOID address);

NETDIRECT_END_C

#endif
