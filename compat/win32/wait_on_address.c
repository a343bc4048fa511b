/* WaitOnAddress, and the calls that wake it. */
#include "compat/object/handle.h"
#include "include/win32/ndkit/errors.h"
#include "include/win32/ndkit/threads.h"

/* No real address has the top bit, so a program cannot wake the library's own sleepers. */
static const void *address_key(const volatile void *address)
{
	return (const void *)((uintptr_t)address | (uintptr_t)1 << 63);
}

static bool holds_value(const volatile void *address, const void *value, size_t size)
{
	const volatile uint8_t *now = address;
	const uint8_t *bytes = value;

	for (size_t i = 0; i < size; i++) {
		if (__atomic_load_n(&now[i], __ATOMIC_ACQUIRE) != bytes[i])
			return false;
	}
	return true;
}

BOOL WaitOnAddress(const volatile void *address, const void *unwanted, SIZE_T size,
		   DWORD milliseconds)
{
	const uint64_t deadline = sync_deadline(milliseconds);

	if (!address || !unwanted || (size != 1 && size != 2 && size != 4 && size != 8))
		return win32_result(ERROR_INVALID_PARAMETER);

	sync_lock();
	const bool in_time =
		!holds_value(address, unwanted, size) || sync_sleep(address_key(address), deadline);
	sync_unlock();
	return win32_result(in_time ? ERROR_SUCCESS : ERROR_TIMEOUT);
}

static void wake_by_address(const volatile void *address, uint32_t limit)
{
	sync_lock();
	sync_wake(address_key(address), limit);
	sync_unlock();
}

void WakeByAddressSingle(const volatile void *address)
{
	wake_by_address(address, 1);
}

void WakeByAddressAll(const volatile void *address)
{
	wake_by_address(address, UINT32_MAX);
}
