// The checksum is 64-bit FNV-1a.
#include "checksum.h"

void WINAPI AddToChecksum(Checksum *checksum, const BYTE *data, SIZE_T length)
{
	for (SIZE_T i = 0; i < length; i++)
		checksum->value = (checksum->value ^ data[i]) * 0x100000001B3;
	checksum->bytes += length;
}

LPCSTR WINAPI ChecksumName()
{
	return "FNV-1a";
}
