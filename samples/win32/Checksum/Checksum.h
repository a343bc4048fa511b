// The DLL that both programs verify the file with.
#pragma once

#include <Windows.h>

struct Checksum {
	UINT64 value = 0xCBF29CE484222325;
	ULONGLONG bytes = 0;
};

void WINAPI AddToChecksum(__inout Checksum *checksum, __in_bcount(length) const BYTE *data,
			  __in SIZE_T length);
LPCSTR WINAPI ChecksumName();
