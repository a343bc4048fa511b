// What both programs do with the file, and with its checksum at the end.
#pragma once

#include "..\checksum\checksum.h"
#include "control.h"

#include <memory>
#include <tchar.h>

typedef std::unique_ptr<void, decltype(&CloseHandle)> File;

static inline File OpenAs(LPCTSTR path, DWORD access, DWORD disposition)
{
	HANDLE file = CreateFile(path, access, FILE_SHARE_READ, nullptr, disposition,
				 FILE_FLAG_SEQUENTIAL_SCAN, nullptr);

	CheckWin32(file != INVALID_HANDLE_VALUE, L"Opening the file");
	return File(file, CloseHandle);
}

static inline DWORD ReadChunk(Link &link, HANDLE file, ULONG limit, Checksum &checksum)
{
	DWORD length;

	CheckWin32(ReadFile(file, link.Chunk(), min(limit, Link::ChunkSize), &length, nullptr),
		   L"Reading the file");
	AddToChecksum(&checksum, link.Chunk(), length);
	return length;
}

static inline void CompareChecksums(Control &control, const Checksum &checksum, LPCTSTR path)
{
	// The name comes by GetProcAddress, as a program would get an optional function.
	const auto name = reinterpret_cast<decltype(&ChecksumName)>(
		GetProcAddress(GetModuleHandle(_T("Checksum.dll")), "ChecksumName"));

	if (!name)
		throw Failure{ L"GetProcAddress", HRESULT_FROM_WIN32(GetLastError()) };
	control.Send(checksum.value);
	Check(control.Receive().value == checksum.value ? S_OK
							: HRESULT_FROM_WIN32(ERROR_INVALID_DATA),
	      L"Verifying the copy");
	_tprintf(_T("Verified %s: "), path);
	printf("%I64u bytes, %s %016I64x\n", checksum.bytes, name(), checksum.value);
}
