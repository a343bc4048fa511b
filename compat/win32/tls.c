/* Thread-local storage, whose indexes are the keys of pthreads. */
#include "compat/win32/error.h"
#include "include/win32/ndkit/threads.h"

#include <limits.h>

DWORD TlsAlloc(void)
{
	pthread_key_t key;

	if (!pthread_key_create(&key, NULL))
		return key;
	win32_result(ERROR_NO_MORE_ITEMS);
	return TLS_OUT_OF_INDEXES;
}

BOOL TlsFree(DWORD index)
{
	return win32_result(pthread_key_delete(index) ? ERROR_INVALID_PARAMETER : ERROR_SUCCESS);
}

/* NULL is also a value, so success clears the last error. */
LPVOID TlsGetValue(DWORD index)
{
	SetLastError(index < PTHREAD_KEYS_MAX ? ERROR_SUCCESS : ERROR_INVALID_PARAMETER);
	return pthread_getspecific(index);
}

BOOL TlsSetValue(DWORD index, LPVOID value)
{
	const int error = pthread_setspecific(index, value);

	return win32_result(error ? error_from_errno(error) : ERROR_SUCCESS);
}
