// Sends a file to ndreceive, through that program's memory window. It is written for Windows.
//
// The receiver announces its window. The sender writes a chunk there and sends its length, and the
// receiver answers once it is stored. Length 0 ends the file.
#include "..\link\transfer.h"

static void SendFile(LPCTSTR host, LPCTSTR port, LPCTSTR path)
{
	const File file = OpenAs(path, GENERIC_READ, OPEN_EXISTING);
	LARGE_INTEGER size;
	Checksum checksum;
	Control control;
	Link link;
	ULONG length;

	CheckWin32(GetFileSizeEx(file.get(), &size), L"GetFileSizeEx");
	control.Connect(host, port);
	control.Send(size.QuadPart);

	SOCKADDR_IN receiver = control.PeerAddress();
	receiver.sin_port = control.Receive().port;
	link.Connect(control.LocalAddress(), receiver);
	link.Await(1);

	const Note window = link.LastNote();
	do {
		length = ReadChunk(link, file.get(), window.length, checksum);
		link.ExpectNote();
		link.WriteChunk(window, length);
		link.Send(Note{ 0, 0, length });
		link.Await(3);
	} while (length);
	link.Disconnect();
	CompareChecksums(control, checksum, path);
}

int __cdecl _tmain(int argc, TCHAR *argv[])
{
	if (argc == 4)
		return RunProgram([&] { SendFile(argv[1], argv[2], argv[3]); });
	fprintf(stderr, PRODUCT "\nusage: ndsend HOST PORT FILE\n");
	return 2;
}
