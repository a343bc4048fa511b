#include "objects.h"

void expect_interface(void *object, const IID *iid, bool is_offered)
{
	IUnknown *unknown = object;
	void *out = &out;

	EXPECT(IUnknown_QueryInterface(unknown, iid, &out), is_offered ? S_OK : E_NOINTERFACE);
	ck_assert_ptr_eq(out, is_offered ? object : NULL);
	if (!is_offered)
		return;
	ck_assert_uint_eq(IUnknown_AddRef(unknown), 3);
	ck_assert_uint_eq(IUnknown_Release(unknown), 2);
	ck_assert_uint_eq(IUnknown_Release(unknown), 1);
}

OVERLAPPED *next_packet(HANDLE port, DWORD milliseconds)
{
	OVERLAPPED *overlapped;
	ULONG_PTR key;
	DWORD bytes;

	GetQueuedCompletionStatus(port, &bytes, &key, &overlapped, milliseconds);
	return overlapped;
}
