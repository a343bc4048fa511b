// Copies a file through a memory window, and verifies the copy. It is written for Windows.
//
// The receiver announces its window. The sender writes a chunk there and sends its length, and the
// receiver answers once it is stored. Length 0 ends the file, and both sides swap checksums.
#include "link.h"

#include <memory>
#include <stdio.h>
#include <tchar.h>

typedef std::unique_ptr<FILE, int (*)(FILE *)> File;

// 64-bit FNV-1a.
struct Checksum {
	UINT64 value = 0xCBF29CE484222325;
	ULONGLONG bytes = 0;
};

static void Add(Checksum &checksum, _In_reads_bytes_(length) const BYTE *data, SIZE_T length)
{
	for (SIZE_T i = 0; i < length; i++)
		checksum.value = (checksum.value ^ data[i]) * 0x100000001B3;
	checksum.bytes += length;
}

static File OpenFile(LPCWSTR path, LPCWSTR mode)
{
	FILE *file = nullptr;

	Check(_tfopen_s(&file, path, mode) ? E_FAIL : S_OK, L"Opening the file");
	return File(file, fclose);
}

static ULONG ReadChunk(Link &link, FILE *file, ULONG limit, Checksum &checksum)
{
	const SIZE_T length = fread(link.Chunk(), 1, min(limit, Link::ChunkSize), file);

	Check(ferror(file) ? E_FAIL : S_OK, L"Reading the file");
	Add(checksum, link.Chunk(), length);
	return static_cast<ULONG>(length);
}

static void Conclude(Link &link, const Checksum &checksum, UINT64 expected, LPCWSTR path)
{
	link.Disconnect();
	Check(checksum.value == expected ? S_OK : HRESULT_FROM_WIN32(ERROR_INVALID_DATA),
	      L"Verifying the copy");
	_tprintf(_T("Verified %s: "), path);
	printf("%I64u bytes, checksum %016I64x\n", checksum.bytes, checksum.value);
}

static void SendFile(const SOCKADDR_IN &receiver, LPCWSTR path)
{
	const File file = OpenFile(path, _T("rb"));
	Checksum checksum;
	Link link;
	ULONG length;

	link.Connect(receiver);
	link.Await(1);

	const Note window = link.LastNote();
	do {
		length = ReadChunk(link, file.get(), window.length, checksum);
		link.ExpectNote();
		link.WriteChunk(window, length);
		link.Send(Note{ checksum.value, 0, length });
		link.Await(3);
	} while (length);
	Conclude(link, checksum, link.LastNote().value, path);
}

static void ReceiveFile(const SOCKADDR_IN &local, LPCWSTR path)
{
	const File file = OpenFile(path, _T("w+b"));
	Checksum checksum;
	Link link;

	link.Accept(local);
	link.Send(link.OpenWindow());
	link.Await(3);
	while (const ULONG length = link.LastNote().length) {
		Check(length <= Link::ChunkSize ? S_OK : E_UNEXPECTED,
		      L"Reading the sender's note");
		Check(fwrite(link.Chunk(), length, 1, file.get()) && !fflush(file.get()) ? S_OK
											 : E_FAIL,
		      L"Writing the file");
		link.ExpectNote();
		link.Send(Note{});
		link.Await(2);
	}
	link.CloseWindow();

	// What the file holds, not what arrived.
	rewind(file.get());
	while (ReadChunk(link, file.get(), Link::ChunkSize, checksum))
		continue;
	link.Send(Note{ checksum.value, 0, 0 });
	link.Await(1);
	Conclude(link, checksum, link.LastNote().value, path);
}

int __cdecl _tmain(int argc, TCHAR *argv[])
{
	const bool receiving = argc == 4 && _tcsicmp(argv[1], _T("receive")) == 0;
	const bool sending = argc == 4 && _tcsicmp(argv[1], _T("send")) == 0;
	SOCKADDR_IN address = {};
	INT size = sizeof(address);
	WSADATA winsock;
	int result = EXIT_SUCCESS;

	if (WSAStartup(MAKEWORD(2, 2), &winsock) != 0)
		return EXIT_FAILURE;
	if ((!receiving && !sending) ||
	    WSAStringToAddress(argv[2], AF_INET, nullptr, reinterpret_cast<SOCKADDR *>(&address),
			       &size) != 0) {
		_ftprintf(stderr, _T("usage: %s receive|send IPV4:PORT FILE\n"), argv[0]);
		WSACleanup();
		return 2;
	}
	try {
		Check(NdStartup(), L"NdStartup");
		(receiving ? ReceiveFile : SendFile)(address, argv[3]);
	} catch (const Failure &failure) {
		_ftprintf(stderr, _T("%s failed with %08lx\n"), failure.step, failure.status);
		result = EXIT_FAILURE;
	}
	NdCleanup();
	WSACleanup();
	return result;
}
