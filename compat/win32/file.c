/* The Win32 functions that open a file, and those that work on its handle. */
#include "compat/win32/file.h"

#include "compat/object/overlapped.h"
#include "compat/win32/filetime.h"
#include "compat/win32/path.h"
#include "include/win32/ndkit/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>

#define MINOR_BITS 20
#define READS (GENERIC_ALL | GENERIC_READ | FILE_READ_DATA)
#define OVERWRITES (GENERIC_ALL | GENERIC_WRITE | FILE_WRITE_DATA)
#define WRITES (OVERWRITES | FILE_APPEND_DATA)
#define READ_ONLY_MODE 0444
#define USUAL_MODE 0666

struct file {
	struct ov_file overlapped;
	int descriptor;
	DWORD access;
	DWORD flags;
	char delete_on_close[]; /* the file's full path, or empty */
};

static void file_destroy(struct handle_object *object)
{
	const struct file *file = (struct file *)object;

	if (*file->delete_on_close)
		unlink(file->delete_on_close);
	close(file->descriptor);
	ov_file_destroy(object);
}

static const struct handle_type file_type = { .overlapped = true, .destroy = file_destroy };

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

static DWORD create_handle(int descriptor, const char *path, DWORD access, DWORD flags,
			   HANDLE *handle)
{
	BY_HANDLE_FILE_INFORMATION info = { 0 };
	char doomed[PATH_MAX] = "";
	const DWORD error = describe_file(descriptor, "", &info);

	if (error)
		return error;
	if (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY &&
	    !(flags & FILE_FLAG_BACKUP_SEMANTICS))
		return ERROR_ACCESS_DENIED;
	/* The program may change its folder before it closes the file. */
	if (flags & FILE_FLAG_DELETE_ON_CLOSE && !realpath(path, doomed))
		return error_from_errno(errno);

	const size_t path_size = strlen(doomed) + 1;
	sync_lock();
	struct file *file =
		(struct file *)handle_create(&file_type, sizeof(*file) + path_size, handle);
	if (file) {
		file->descriptor = descriptor;
		file->access = access;
		file->flags = flags;
		memcpy(file->delete_on_close, doomed, path_size);
	}
	sync_unlock();
	return file ? ERROR_SUCCESS : ERROR_NOT_ENOUGH_MEMORY;
}

static int open_flags(DWORD access, DWORD disposition, DWORD flags)
{
	const bool truncates = disposition == CREATE_ALWAYS || disposition == TRUNCATE_EXISTING;
	const int options = O_CLOEXEC | O_NOCTTY | (truncates ? O_TRUNC : 0) |
			    (flags & FILE_FLAG_WRITE_THROUGH ? O_DSYNC : 0);

	if (access & WRITES)
		return options | (access & READS ? O_RDWR : O_WRONLY) |
		       (access & OVERWRITES ? 0 : O_APPEND);
	return options | (access & READS || disposition != OPEN_EXISTING ? O_RDONLY : O_PATH);
}

/* Returns the last error to leave, which is ERROR_ALREADY_EXISTS for some successes too. */
static DWORD open_file(const struct path *path, DWORD access, DWORD disposition, DWORD flags,
		       HANDLE *handle)
{
	const int options = open_flags(access, disposition, flags);
	const mode_t mode = flags & FILE_ATTRIBUTE_READONLY ? READ_ONLY_MODE : USUAL_MODE;
	const bool takes_either = disposition == CREATE_ALWAYS || disposition == OPEN_ALWAYS;

	if (disposition < CREATE_NEW || disposition > TRUNCATE_EXISTING ||
	    (disposition == TRUNCATE_EXISTING && !(access & OVERWRITES)))
		return ERROR_INVALID_PARAMETER;

	int descriptor = open(
		path->text,
		options | (takes_either || disposition == CREATE_NEW ? O_CREAT | O_EXCL : 0), mode);
	const bool existed = descriptor < 0 && errno == EEXIST && takes_either;
	if (existed)
		descriptor = open(path->text, options | O_CREAT, mode);
	if (descriptor < 0)
		return path_error(path);

	const DWORD error = create_handle(descriptor, path->text, access, flags, handle);
	if (error)
		close(descriptor);
	return !error && existed ? ERROR_ALREADY_EXISTS : error;
}

HANDLE CreateFileA(LPCSTR path, DWORD access, DWORD sharing, const void *attributes,
		   DWORD disposition, DWORD flags, HANDLE model)
{
	const struct path converted = path_from_narrow(path);
	HANDLE handle = INVALID_HANDLE_VALUE;

	(void)sharing, (void)attributes, (void)model;
	SetLastError(open_file(&converted, access, disposition, flags, &handle));
	return handle;
}

HANDLE CreateFileW(LPCWSTR path, DWORD access, DWORD sharing, const void *attributes,
		   DWORD disposition, DWORD flags, HANDLE model)
{
	const struct path converted = path_from_wide(path);
	HANDLE handle = INVALID_HANDLE_VALUE;

	(void)sharing, (void)attributes, (void)model;
	SetLastError(open_file(&converted, access, disposition, flags, &handle));
	return handle;
}

static DWORD attributes_of(const struct path *path)
{
	BY_HANDLE_FILE_INFORMATION info = { .dwFileAttributes = INVALID_FILE_ATTRIBUTES };

	if (describe_file(AT_FDCWD, path->text, &info))
		win32_result(path_error(path));
	return info.dwFileAttributes;
}

DWORD GetFileAttributesA(LPCSTR path)
{
	const struct path converted = path_from_narrow(path);

	return attributes_of(&converted);
}

DWORD GetFileAttributesW(LPCWSTR path)
{
	const struct path converted = path_from_wide(path);

	return attributes_of(&converted);
}

/* Runs `work` on the handle's file, if that was opened with one of the `rights`, or they are 0. */
static DWORD with_file(HANDLE handle, DWORD rights, DWORD (*work)(struct file *file, void *context),
		       void *context)
{
	struct file *file = (struct file *)handle_acquire(handle, &file_type);

	if (!file)
		return ERROR_INVALID_HANDLE;

	const DWORD error = !rights || file->access & rights ? uncancelled(work(file, context))
							     : ERROR_ACCESS_DENIED;
	handle_release(&file->overlapped.object);
	return error;
}

struct transfer {
	ssize_t (*move)(int descriptor, const struct iovec *pieces, int count, off_t offset,
			int flags);
	char *buffer;
	DWORD size;
	DWORD done;
	OVERLAPPED *overlapped;
};

/* An offset of -1 means the file's position. Only a file is read on until the buffer is full. */
static DWORD move_bytes(const struct file *file, struct transfer *transfer, off_t offset, int flags)
{
	while (transfer->done < transfer->size) {
		const struct iovec rest = { transfer->buffer + transfer->done,
					    transfer->size - transfer->done };
		const ssize_t moved =
			transfer->move(file->descriptor, &rest, 1,
				       offset < 0 ? -1 : offset + transfer->done, flags);

		if (moved < 0 && errno == EINTR)
			continue;
		if (moved < 0)
			return error_from_errno(errno);
		transfer->done += (DWORD)moved;
		if (!moved || (transfer->move == preadv2 && (size_t)moved < rest.iov_len &&
			       lseek(file->descriptor, 0, SEEK_CUR) < 0))
			break;
	}
	return ERROR_SUCCESS;
}

static DWORD move_at_offset(const struct file *file, struct transfer *transfer)
{
	const OVERLAPPED *overlapped = transfer->overlapped;
	const off_t offset = (off_t)((uint64_t)overlapped->OffsetHigh << 32 | overlapped->Offset);
	const bool appends = offset == -1 && transfer->move == pwritev2;

	if (offset < 0 && !appends)
		return ERROR_INVALID_PARAMETER;

	const DWORD error = move_bytes(file, transfer, offset, appends ? RWF_APPEND : 0);
	if (!appends && !(file->flags & FILE_FLAG_OVERLAPPED))
		lseek(file->descriptor, offset + transfer->done, SEEK_SET);
	return !error && transfer->size && !transfer->done ? ERROR_HANDLE_EOF : error;
}

static DWORD run_transfer(struct file *file, void *context)
{
	struct transfer *transfer = context;
	struct ov_call call;

	if (!transfer->overlapped)
		return file->flags & FILE_FLAG_OVERLAPPED ? ERROR_INVALID_PARAMETER
							  : move_bytes(file, transfer, -1, 0);

	const HRESULT refusal = ov_call_begin(&call, &file->overlapped, transfer->overlapped);
	if (refusal)
		return error_from_status(refusal);

	const DWORD error = move_at_offset(file, transfer);
	if (error) {
		transfer->overlapped->Internal = (ULONG)STATUS_OF_ERROR(error);
		transfer->overlapped->InternalHigh = 0;
	}
	call.request->packet.bytes = transfer->done;
	ov_call_end_inline(&call, error ? STATUS_OF_ERROR(error) : STATUS_SUCCESS);
	return error;
}

static BOOL transfer_bytes(HANDLE handle, DWORD rights, struct transfer transfer, DWORD *done)
{
	const DWORD error = with_file(handle, rights, run_transfer, &transfer);

	if (done)
		*done = transfer.done;
	return win32_result(error);
}

BOOL ReadFile(HANDLE handle, LPVOID buffer, DWORD size, DWORD *done, OVERLAPPED *overlapped)
{
	return transfer_bytes(handle, READS,
			      (struct transfer){ preadv2, buffer, size, 0, overlapped }, done);
}

BOOL WriteFile(HANDLE handle, LPCVOID buffer, DWORD size, DWORD *done, OVERLAPPED *overlapped)
{
	return transfer_bytes(handle, WRITES,
			      (struct transfer){ pwritev2, (char *)buffer, size, 0, overlapped },
			      done);
}

static DWORD flush_file(struct file *file, void *unused)
{
	(void)unused;
	return fsync(file->descriptor) && errno != EINVAL ? error_from_errno(errno) : ERROR_SUCCESS;
}

BOOL FlushFileBuffers(HANDLE handle)
{
	return win32_result(with_file(handle, WRITES, flush_file, NULL));
}

static DWORD query_file(struct file *file, void *info)
{
	return info ? describe_file(file->descriptor, "", info) : ERROR_INVALID_PARAMETER;
}

BOOL GetFileInformationByHandle(HANDLE handle, BY_HANDLE_FILE_INFORMATION *info)
{
	return win32_result(with_file(handle, 0, query_file, info));
}

/* A size may look like the failure's value, so success clears the last error. */
DWORD GetFileSize(HANDLE handle, DWORD *high)
{
	BY_HANDLE_FILE_INFORMATION info = { .nFileSizeLow = INVALID_FILE_SIZE };

	SetLastError(with_file(handle, 0, query_file, &info));
	if (high)
		*high = info.nFileSizeHigh;
	return info.nFileSizeLow;
}

BOOL GetFileSizeEx(HANDLE handle, LARGE_INTEGER *size)
{
	BY_HANDLE_FILE_INFORMATION info = { 0 };

	if (!GetFileInformationByHandle(handle, size ? &info : NULL) || !size)
		return FALSE;
	size->QuadPart = (LONGLONG)((uint64_t)info.nFileSizeHigh << 32 | info.nFileSizeLow);
	return TRUE;
}

struct seek {
	off_t offset;
	DWORD origin;
};

_Static_assert(FILE_BEGIN == SEEK_SET && FILE_CURRENT == SEEK_CUR && FILE_END == SEEK_END,
	       "lseek takes the origin as it is");

static DWORD seek_file(struct file *file, void *context)
{
	struct seek *seek = context;
	const bool goes_back = seek->offset < 0;

	if (seek->origin > FILE_END)
		return ERROR_INVALID_PARAMETER;
	seek->offset = lseek(file->descriptor, seek->offset, (int)seek->origin);
	if (seek->offset >= 0)
		return ERROR_SUCCESS;
	return errno == EINVAL && goes_back ? ERROR_NEGATIVE_SEEK : error_from_errno(errno);
}

BOOL SetFilePointerEx(HANDLE handle, LARGE_INTEGER distance, LARGE_INTEGER *position, DWORD origin)
{
	struct seek seek = { distance.QuadPart, origin };
	const DWORD error = with_file(handle, 0, seek_file, &seek);

	if (!error && position)
		position->QuadPart = seek.offset;
	return win32_result(error);
}

DWORD SetFilePointer(HANDLE handle, LONG low, LONG *high, DWORD origin)
{
	LARGE_INTEGER position = { .QuadPart = low };

	if (high)
		position.HighPart = *high;
	if (!SetFilePointerEx(handle, position, &position, origin))
		return INVALID_SET_FILE_POINTER;
	if (high)
		*high = position.HighPart;
	SetLastError(ERROR_SUCCESS);
	return position.LowPart;
}

static DWORD end_file_here(struct file *file, void *unused)
{
	(void)unused;
	return ftruncate(file->descriptor, lseek(file->descriptor, 0, SEEK_CUR))
		       ? error_from_errno(errno)
		       : ERROR_SUCCESS;
}

BOOL SetEndOfFile(HANDLE handle)
{
	return win32_result(with_file(handle, OVERWRITES, end_file_here, NULL));
}

static DWORD duplicate_readable(struct file *file, void *context)
{
	int *descriptor = context;

	if (!(file->access & READS))
		return ERROR_ACCESS_DENIED;
	*descriptor = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
	return *descriptor < 0 ? error_from_errno(errno) : ERROR_SUCCESS;
}

DWORD file_duplicate(HANDLE handle, bool must_be_writable, int *descriptor)
{
	return with_file(handle, must_be_writable ? OVERWRITES : 0, duplicate_readable, descriptor);
}
