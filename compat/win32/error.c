/* The tables of Win32 and Winsock errors, with their errno values and messages. */
#include "compat/win32/error.h"

#include <errno.h>

#define HRESULT_OF_WIN32_MASK 0xFFFF0000U
#define HRESULT_OF_WIN32 0x80070000U

struct error {
	DWORD code;
	int number; /* the errno, or 0 */
	const char *message;
};

static const struct error system_errors[] = {
	{ ERROR_SUCCESS, 0, "No error occurred." },
	{ ERROR_INVALID_FUNCTION, 0, "That function does not apply here." },
	{ ERROR_FILE_NOT_FOUND, ENOENT, "There is no such file." },
	{ ERROR_PATH_NOT_FOUND, ENOTDIR, "There is no such path." },
	{ ERROR_TOO_MANY_OPEN_FILES, EMFILE, "Too many files are open." },
	{ ERROR_ACCESS_DENIED, EACCES, "Permission is lacking." },
	{ ERROR_ACCESS_DENIED, EPERM, "Permission is lacking." },
	{ ERROR_ACCESS_DENIED, EISDIR, "Permission is lacking." },
	{ ERROR_INVALID_HANDLE, EBADF, "The handle is closed, unknown or of the wrong kind." },
	{ ERROR_NOT_ENOUGH_MEMORY, ENOMEM, "Memory ran out." },
	{ ERROR_INVALID_DATA, 0, "The data makes no sense." },
	{ ERROR_OUTOFMEMORY, 0, "Memory ran out." },
	{ ERROR_NOT_SAME_DEVICE, EXDEV, "The files are on different file systems." },
	{ ERROR_WRITE_PROTECT, EROFS, "The file system is read-only." },
	{ ERROR_NOT_READY, 0, "The device cannot be used yet." },
	{ ERROR_BAD_LENGTH, 0, "A length is wrong." },
	{ ERROR_GEN_FAILURE, 0, "The device or the system failed." },
	{ ERROR_HANDLE_EOF, 0, "The file has ended." },
	{ ERROR_NOT_SUPPORTED, ENOTSUP, "This system cannot do that." },
	{ ERROR_NETNAME_DELETED, 0, "The connection has ended." },
	{ ERROR_BAD_NET_NAME, 0, "The network name is unknown." },
	{ ERROR_FILE_EXISTS, EEXIST, "There is such a file already." },
	{ ERROR_INVALID_PARAMETER, EINVAL, "An argument is wrong." },
	{ ERROR_BROKEN_PIPE, EPIPE, "The other end of the pipe is closed." },
	{ ERROR_BUFFER_OVERFLOW, 0, "The name does not fit." },
	{ ERROR_DISK_FULL, ENOSPC, "The disk has no room." },
	{ ERROR_DISK_FULL, EDQUOT, "The disk has no room." },
	{ ERROR_CALL_NOT_IMPLEMENTED, ENOSYS, "This system lacks the function." },
	{ ERROR_SEM_TIMEOUT, 0, "The transfer took too long." },
	{ ERROR_INSUFFICIENT_BUFFER, 0, "The buffer is too small." },
	{ ERROR_MOD_NOT_FOUND, 0, "There is no such library, or it cannot be loaded." },
	{ ERROR_PROC_NOT_FOUND, 0, "The library has no such function." },
	{ ERROR_NEGATIVE_SEEK, 0, "The position would be before the file's start." },
	{ ERROR_DIR_NOT_EMPTY, ENOTEMPTY, "The folder still holds files." },
	{ ERROR_BUSY, EBUSY, "The resource is in use." },
	{ ERROR_ALREADY_EXISTS, 0, "It exists already." },
	{ ERROR_ENVVAR_NOT_FOUND, 0, "The variable is not set." },
	{ ERROR_FILE_TOO_LARGE, EFBIG, "The file would be too large." },
	{ ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG, "The path is too long." },
	{ ERROR_MORE_DATA, 0, "Only part of the data fits." },
	{ WAIT_TIMEOUT, 0, "The wait ran out of time." },
	{ ERROR_NO_MORE_ITEMS, 0, "Nothing is left." },
	{ ERROR_MR_MID_NOT_FOUND, 0, "There is no message of that number." },
	{ ERROR_INVALID_ADDRESS, 0, "The memory at that address is not in the right state." },
	{ ERROR_ABANDONED_WAIT_0, 0, "The object was closed during the wait." },
	{ ERROR_OPERATION_ABORTED, 0, "The request was cancelled." },
	{ ERROR_IO_INCOMPLETE, 0, "The request has not finished." },
	{ ERROR_IO_PENDING, 0, "The request has started and will finish later." },
	{ ERROR_NOACCESS, EFAULT, "The memory cannot be accessed." },
	{ ERROR_FILE_INVALID, 0, "An empty file cannot be mapped." },
	{ ERROR_NO_UNICODE_TRANSLATION, 0, "The text is not valid in its code page." },
	{ ERROR_MAPPED_ALIGNMENT, 0, "The offset is no multiple of 64 KiB." },
	{ ERROR_DLL_INIT_FAILED, 0, "The library's DllMain refused to start." },
	{ ERROR_NOT_FOUND, 0, "It was not found." },
	{ ERROR_CANCELLED, 0, "It was cancelled." },
	{ ERROR_CONNECTION_REFUSED, 0, "The peer refused the connection." },
	{ ERROR_NETWORK_UNREACHABLE, 0, "No route leads to the network." },
	{ ERROR_HOST_UNREACHABLE, 0, "The host does not answer." },
	{ ERROR_CONNECTION_ABORTED, 0, "The connection was given up." },
	{ ERROR_NO_SYSTEM_RESOURCES, EAGAIN, "The system ran out of resources." },
	{ ERROR_TIMEOUT, ETIMEDOUT, "The time ran out." },
	{ ERROR_DEVICE_REMOVED, 0, "The device is gone." },
	{ (DWORD)E_NOTIMPL, 0, "The object lacks the method." },
	{ (DWORD)E_NOINTERFACE, 0, "The object lacks the interface." },
	{ (DWORD)E_POINTER, 0, "A pointer is wrong." },
	{ (DWORD)E_ABORT, 0, "It was given up." },
	{ (DWORD)E_FAIL, 0, "It failed." },
	{ (DWORD)E_UNEXPECTED, 0, "It failed in an unforeseen way." },
	{ WSAHOST_NOT_FOUND, 0, "The name has no address." },
	{ WSATRY_AGAIN, 0, "The name cannot be looked up now." },
	{ WSANO_RECOVERY, 0, "The lookup failed." },
	{ WSATYPE_NOT_FOUND, 0, "The service is unknown." },
	{ WSAVERNOTSUPPORTED, 0, "That version of Winsock is not available." },
	{ WSANOTINITIALISED, 0, "WSAStartup has not been called." },
};

/* Winsock errors take their messages from strerror. */
#define SOCKET_ERROR_OF(name) \
	{ \
		WSA##name, name, NULL \
	}
static const struct error socket_errors[] = {
	SOCKET_ERROR_OF(EINTR),
	SOCKET_ERROR_OF(EACCES),
	SOCKET_ERROR_OF(EFAULT),
	SOCKET_ERROR_OF(EINVAL),
	SOCKET_ERROR_OF(EMFILE),
	SOCKET_ERROR_OF(EWOULDBLOCK),
	SOCKET_ERROR_OF(EALREADY),
	SOCKET_ERROR_OF(ENOTSOCK),
	SOCKET_ERROR_OF(EDESTADDRREQ),
	SOCKET_ERROR_OF(EMSGSIZE),
	SOCKET_ERROR_OF(EPROTOTYPE),
	SOCKET_ERROR_OF(ENOPROTOOPT),
	SOCKET_ERROR_OF(EPROTONOSUPPORT),
	SOCKET_ERROR_OF(ESOCKTNOSUPPORT),
	SOCKET_ERROR_OF(EOPNOTSUPP),
	SOCKET_ERROR_OF(EPFNOSUPPORT),
	SOCKET_ERROR_OF(EAFNOSUPPORT),
	SOCKET_ERROR_OF(EADDRINUSE),
	SOCKET_ERROR_OF(EADDRNOTAVAIL),
	SOCKET_ERROR_OF(ENETDOWN),
	SOCKET_ERROR_OF(ENETUNREACH),
	SOCKET_ERROR_OF(ENETRESET),
	SOCKET_ERROR_OF(ECONNABORTED),
	SOCKET_ERROR_OF(ECONNRESET),
	SOCKET_ERROR_OF(ENOBUFS),
	SOCKET_ERROR_OF(EISCONN),
	SOCKET_ERROR_OF(ENOTCONN),
	SOCKET_ERROR_OF(ESHUTDOWN),
	SOCKET_ERROR_OF(ETIMEDOUT),
	SOCKET_ERROR_OF(ECONNREFUSED),
	SOCKET_ERROR_OF(EHOSTDOWN),
	SOCKET_ERROR_OF(EHOSTUNREACH),
	{ WSAENOTSOCK, EBADF, NULL },
	{ WSAENOBUFS, ENOMEM, NULL },
	{ WSAEMFILE, ENFILE, NULL },
	{ WSAEACCES, EPERM, NULL },
	{ WSAESHUTDOWN, EPIPE, NULL },
	/* Winsock reports a connect that has only begun as WSAEWOULDBLOCK. */
	{ WSAEWOULDBLOCK, EINPROGRESS, NULL },
};

static DWORD find_code(const struct error *errors, size_t count, int number, DWORD otherwise)
{
	for (size_t i = 0; number && i < count; i++) {
		if (errors[i].number == number)
			return errors[i].code;
	}
	return otherwise;
}

DWORD error_from_errno(int number)
{
	return find_code(system_errors, ARRAY_SIZE(system_errors), number, ERROR_GEN_FAILURE);
}

DWORD socket_error_from_errno(int number)
{
	return find_code(socket_errors, ARRAY_SIZE(socket_errors), number, 0);
}

DWORD winsock_error_of(int number)
{
	return find_code(socket_errors, ARRAY_SIZE(socket_errors), number,
			 error_from_errno(number));
}

const char *error_message(DWORD error)
{
	if ((error & HRESULT_OF_WIN32_MASK) == HRESULT_OF_WIN32)
		error = HRESULT_CODE(error);
	for (size_t i = 0; i < ARRAY_SIZE(system_errors); i++) {
		if (system_errors[i].code == error)
			return system_errors[i].message;
	}
	for (size_t i = 0; i < ARRAY_SIZE(socket_errors); i++) {
		if (socket_errors[i].code == error)
			return strerror(socket_errors[i].number);
	}
	return NULL;
}
