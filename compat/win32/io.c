/* Win32's own GetOverlappedResult, which serves every kind of overlapped request. */
#include "include/win32/ndkit/io.h"

#include "compat/object/overlapped.h"
#include "include/win32/ndkit/errors.h"
#include "include/win32/ndkit/threads.h"

BOOL GetOverlappedResult(HANDLE handle, OVERLAPPED *overlapped, DWORD *bytes, BOOL wait)
{
	(void)handle;
	if (!overlapped)
		return win32_result(ERROR_INVALID_PARAMETER);

	const bool was_pending = !HasOverlappedIoCompleted(overlapped);
	const HRESULT status = ov_result(overlapped, wait);
	if (status == STATUS_PENDING)
		return win32_result(ERROR_IO_INCOMPLETE);
	/* Windows waits on the event, and so resets one that resets itself. */
	if (was_pending && wait && overlapped->hEvent)
		WaitForSingleObject(overlapped->hEvent, 0);
	if (bytes)
		*bytes = (DWORD)overlapped->InternalHigh;
	return win32_result(error_from_status(status));
}

ULONG RtlNtStatusToDosError(NTSTATUS status)
{
	if (status == STATUS_PENDING)
		return ERROR_IO_PENDING;
	return status == STATUS_TIMEOUT ? ERROR_TIMEOUT : error_from_status(status);
}
