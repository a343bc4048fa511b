// Receives a file from ndsend. It is written for Windows, with narrow TCHARs.
#include <transfer.h>

static void ReceiveFile(LPCTSTR host, LPCTSTR port, LPCTSTR path)
{
	const File file = OpenAs(path, GENERIC_READ | GENERIC_WRITE, CREATE_ALWAYS);
	Checksum checksum;
	Control control;
	Link link;
	DWORD written;

	control.Accept(host, port);
	printf("Receiving %I64u bytes\n", control.Receive().value);
	control.Send(0, link.Listen(control.LocalAddress()));
	link.Accept();
	link.Send(link.OpenWindow());
	link.Await(3);
	while (const ULONG length = link.LastNote().length) {
		Check(length <= Link::ChunkSize ? S_OK : E_UNEXPECTED,
		      L"Reading the sender's note");
		CheckWin32(WriteFile(file.get(), link.Chunk(), length, &written, nullptr),
			   L"Writing the file");
		link.ExpectNote();
		link.Send(Note{});
		link.Await(2);
	}
	link.CloseWindow();
	link.Send(Note{});
	link.Await(1);
	link.Disconnect();

	// The checksum is of what the file holds, and not of what arrived.
	CheckWin32(SetFilePointerEx(file.get(), LARGE_INTEGER{}, nullptr, FILE_BEGIN),
		   L"SetFilePointerEx");
	while (ReadChunk(link, file.get(), Link::ChunkSize, checksum))
		continue;
	CompareChecksums(control, checksum, path);
}

int __cdecl _tmain(int argc, TCHAR *argv[])
{
	if (argc == 4)
		return RunProgram([&] { ReceiveFile(argv[1], argv[2], argv[3]); });
	fprintf(stderr, PRODUCT "\nusage: ndreceive IPV4 PORT FILE\n");
	return 2;
}
