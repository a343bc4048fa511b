/* The Win32 functions that open a file and query its attributes. None reads or writes it. */
#include "compat/win32/error.h"
#include "compat/win32/filetime.h"
#include "compat/win32/text.h"
#include "include/win32/ndkit/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MINOR_BITS 20

struct file {
	struct handle_object object;
	int descriptor;
};

static void file_destroy(struct handle_object *object)
{
	close(((struct file *)object)->descriptor);
}

static const struct handle_type file_type = { .destroy = file_destroy };

static FILETIME time_of(struct statx_timestamp stamp)
{
	return filetime_from_unix(stamp.tv_sec, stamp.tv_nsec);
}

static DWORD describe_file(int folder, const char *path, BY_HANDLE_FILE_INFORMATION *info)
{
	struct statx facts;

	if (statx(folder, path, folder == AT_FDCWD ? 0 : AT_EMPTY_PATH,
		  STATX_BASIC_STATS | STATX_BTIME, &facts))
		return error_from_errno(errno);

	const DWORD attributes = (S_ISDIR(facts.stx_mode) ? FILE_ATTRIBUTE_DIRECTORY : 0) |
				 (facts.stx_mode & S_IWUSR ? 0 : FILE_ATTRIBUTE_READONLY);
	*info = (BY_HANDLE_FILE_INFORMATION){
		.dwFileAttributes = attributes ? attributes : FILE_ATTRIBUTE_NORMAL,
		.ftLastAccessTime = time_of(facts.stx_atime),
		.ftLastWriteTime = time_of(facts.stx_mtime),
		.dwVolumeSerialNumber = facts.stx_dev_major << MINOR_BITS | facts.stx_dev_minor,
		.nFileSizeHigh = (DWORD)(facts.stx_size >> 32),
		.nFileSizeLow = (DWORD)facts.stx_size,
		.nNumberOfLinks = facts.stx_nlink,
		.nFileIndexHigh = (DWORD)(facts.stx_ino >> 32),
		.nFileIndexLow = (DWORD)facts.stx_ino,
	};
	if (facts.stx_mask & STATX_BTIME)
		info->ftCreationTime = time_of(facts.stx_btime);
	return ERROR_SUCCESS;
}

static DWORD create_file_handle(int descriptor, bool folder_allowed, HANDLE *handle)
{
	BY_HANDLE_FILE_INFORMATION info = { 0 };
	const DWORD error = describe_file(descriptor, "", &info);

	if (error)
		return error;
	if (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY && !folder_allowed)
		return ERROR_ACCESS_DENIED;

	sync_lock();
	struct file *file = (struct file *)handle_create(&file_type, sizeof(*file), handle);
	if (file)
		file->descriptor = descriptor;
	sync_unlock();
	return file ? ERROR_SUCCESS : ERROR_NOT_ENOUGH_MEMORY;
}

static DWORD open_file(const char *path, DWORD access, DWORD disposition, DWORD flags,
		       HANDLE *handle)
{
	if (!path)
		return ERROR_INVALID_PARAMETER;
	if (access & ~(GENERIC_READ | FILE_READ_ATTRIBUTES) || disposition != OPEN_EXISTING)
		return ERROR_NOT_SUPPORTED;

	const int descriptor =
		open(path, O_CLOEXEC | (access & GENERIC_READ ? O_RDONLY | O_NONBLOCK : O_PATH));
	if (descriptor < 0)
		return error_from_errno(errno);

	const DWORD error =
		create_file_handle(descriptor, flags & FILE_FLAG_BACKUP_SEMANTICS, handle);
	if (error)
		close(descriptor);
	return error;
}

HANDLE CreateFileA(LPCSTR path, DWORD access, DWORD sharing, const void *attributes,
		   DWORD disposition, DWORD flags, HANDLE model)
{
	HANDLE handle = INVALID_HANDLE_VALUE;

	(void)sharing;
	(void)attributes;
	(void)model;
	SetLastError(open_file(path, access, disposition, flags, &handle));
	return handle;
}

HANDLE CreateFileW(LPCWSTR path, DWORD access, DWORD sharing, const void *attributes,
		   DWORD disposition, DWORD flags, HANDLE model)
{
	char *narrow = text_narrow(path);
	HANDLE handle = CreateFileA(narrow, access, sharing, attributes, disposition, flags, model);

	free(narrow);
	return handle;
}

BOOL GetFileInformationByHandle(HANDLE handle, BY_HANDLE_FILE_INFORMATION *info)
{
	if (!info)
		return win32_result(ERROR_INVALID_PARAMETER);

	sync_lock();
	struct handle_object *object = handle_lookup(handle, &file_type);
	if (object)
		handle_object_get(object);
	sync_unlock();
	if (!object)
		return win32_result(ERROR_INVALID_HANDLE);

	/* The query runs without the sync lock, since a file system may block. */
	const DWORD error = describe_file(((struct file *)object)->descriptor, "", info);
	sync_lock();
	handle_object_put(object);
	sync_unlock();
	return win32_result(error);
}

DWORD GetFileAttributesA(LPCSTR path)
{
	BY_HANDLE_FILE_INFORMATION info = { .dwFileAttributes = INVALID_FILE_ATTRIBUTES };

	win32_result(path ? describe_file(AT_FDCWD, path, &info) : ERROR_INVALID_PARAMETER);
	return info.dwFileAttributes;
}

DWORD GetFileAttributesW(LPCWSTR path)
{
	char *narrow = text_narrow(path);
	const DWORD attributes = GetFileAttributesA(narrow);

	free(narrow);
	return attributes;
}
