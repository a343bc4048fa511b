/* The Win32 functions that change a folder's entries, or ask about its file system. */
#include "compat/win32/path.h"
#include "include/win32/ndkit/files.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#define FOLDER_MODE 0777

static BOOL path_result(const struct path *path, int result)
{
	const DWORD error = result ? path_error(path) : ERROR_SUCCESS;

	return win32_result(error == ERROR_FILE_EXISTS ? ERROR_ALREADY_EXISTS : error);
}

BOOL DeleteFileA(LPCSTR path)
{
	const struct path converted = path_from_narrow(path);

	return path_result(&converted, unlink(converted.text));
}

BOOL DeleteFileW(LPCWSTR path)
{
	const struct path converted = path_from_wide(path);

	return path_result(&converted, unlink(converted.text));
}

BOOL CreateDirectoryA(LPCSTR path, const void *attributes)
{
	const struct path converted = path_from_narrow(path);

	(void)attributes;
	return path_result(&converted, mkdir(converted.text, FOLDER_MODE));
}

BOOL CreateDirectoryW(LPCWSTR path, const void *attributes)
{
	const struct path converted = path_from_wide(path);

	(void)attributes;
	return path_result(&converted, mkdir(converted.text, FOLDER_MODE));
}

BOOL RemoveDirectoryA(LPCSTR path)
{
	const struct path converted = path_from_narrow(path);

	return path_result(&converted, rmdir(converted.text));
}

BOOL RemoveDirectoryW(LPCWSTR path)
{
	const struct path converted = path_from_wide(path);

	return path_result(&converted, rmdir(converted.text));
}

static BOOL query_space(const struct path *path, ULARGE_INTEGER *available, ULARGE_INTEGER *total,
			ULARGE_INTEGER *unused)
{
	struct statvfs facts;

	if (statvfs(path->text, &facts))
		return win32_result(errno == ENOENT ? ERROR_PATH_NOT_FOUND : path_error(path));
	if (available)
		available->QuadPart = facts.f_bavail * facts.f_frsize;
	if (total)
		total->QuadPart = facts.f_blocks * facts.f_frsize;
	if (unused)
		unused->QuadPart = facts.f_bfree * facts.f_frsize;
	return TRUE;
}

BOOL GetDiskFreeSpaceExA(LPCSTR path, ULARGE_INTEGER *available, ULARGE_INTEGER *total,
			 ULARGE_INTEGER *unused)
{
	const struct path converted = path_from_narrow(path ? path : ".");

	return query_space(&converted, available, total, unused);
}

BOOL GetDiskFreeSpaceExW(LPCWSTR path, ULARGE_INTEGER *available, ULARGE_INTEGER *total,
			 ULARGE_INTEGER *unused)
{
	const struct path converted = path_from_wide(path ? path : L".");

	return query_space(&converted, available, total, unused);
}
