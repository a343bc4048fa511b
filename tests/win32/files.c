/* Files and file mappings. Each test works in a new folder, which it must leave empty. */
#include "kit.h"

#define READ_WRITE (GENERIC_READ | GENERIC_WRITE)
#define GRANULE (64 << 10)

static WCHAR folder[32];
static WCHAR path[64];

static void make_folder(void)
{
	swprintf_s(folder, _countof(folder), L"files-%lu", GetCurrentProcessId());
	swprintf_s(path, _countof(path), L"%s\\dätä", folder);
	ck_assert(CreateDirectory(folder, NULL));
}

static void remove_folder(void)
{
	expect_error(!RemoveDirectory(folder), ERROR_DIR_NOT_EMPTY);
	ck_assert(DeleteFile(path) && RemoveDirectory(folder));
}

static HANDLE open_path(DWORD access, DWORD disposition, DWORD flags)
{
	return CreateFile(path, access, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, disposition,
			  flags, NULL);
}

static void write_text(HANDLE file, const char *text)
{
	DWORD done = 0;

	ck_assert(WriteFile(file, text, (DWORD)strlen(text), &done, NULL) && done == strlen(text));
}

static void expect_content(const char *expected)
{
	HANDLE file = open_path(GENERIC_READ, OPEN_EXISTING, FILE_FLAG_SEQUENTIAL_SCAN);
	char text[32] = "";
	DWORD done = 0;

	ck_assert(ReadFile(file, text, sizeof(text), &done, NULL) && done == strlen(expected));
	ck_assert_str_eq(text, expected);
	ck_assert(ReadFile(file, text, sizeof(text), &done, NULL) && !done && CloseHandle(file));
}

TEST(each_disposition_treats_a_missing_and_an_existing_file, "", NULL)
{
	static const struct {
		DWORD disposition;
		DWORD if_missing;
		DWORD if_present;
		const char *then_holds;
	} cases[] = { { CREATE_NEW, 0, ERROR_FILE_EXISTS, "old" },
		      { CREATE_ALWAYS, 0, ERROR_ALREADY_EXISTS, "" },
		      { OPEN_EXISTING, ERROR_FILE_NOT_FOUND, 0, "old" },
		      { OPEN_ALWAYS, 0, ERROR_ALREADY_EXISTS, "old" },
		      { TRUNCATE_EXISTING, ERROR_FILE_NOT_FOUND, 0, "" } };

	make_folder();
	for (size_t i = 0; i < _countof(cases); i++) {
		DeleteFile(path);

		HANDLE file = open_path(READ_WRITE, cases[i].disposition, 0);
		ck_assert_uint_eq(GetLastError(), cases[i].if_missing);
		ck_assert_int_eq(file != INVALID_HANDLE_VALUE && CloseHandle(file),
				 !cases[i].if_missing);
		file = open_path(GENERIC_WRITE, CREATE_ALWAYS, 0);
		write_text(file, "old");
		CloseHandle(file);

		file = open_path(READ_WRITE, cases[i].disposition, 0);
		ck_assert_uint_eq(GetLastError(), cases[i].if_present);
		ck_assert_int_eq(file != INVALID_HANDLE_VALUE && CloseHandle(file), i != 0);
		expect_content(cases[i].then_holds);
	}
	expect_error(!CreateDirectory(folder, NULL), ERROR_ALREADY_EXISTS);
	expect_error(CreateFile(folder, 0, 0, NULL, OPEN_EXISTING, 0, NULL) == INVALID_HANDLE_VALUE,
		     ERROR_ACCESS_DENIED);
	remove_folder();
	expect_error(open_path(READ_WRITE, CREATE_NEW, 0) == INVALID_HANDLE_VALUE,
		     ERROR_PATH_NOT_FOUND);
	expect_error(GetFileAttributes(folder) == INVALID_FILE_ATTRIBUTES, ERROR_FILE_NOT_FOUND);
}

TEST(a_file_is_written_moved_in_and_cut, "", NULL)
{
	LARGE_INTEGER place = { .QuadPart = -2 };
	LONG high = 1;

	make_folder();

	HANDLE file = open_path(READ_WRITE, CREATE_NEW, FILE_FLAG_WRITE_THROUGH);
	write_text(file, "abcdef");
	ck_assert(SetFilePointerEx(file, place, &place, FILE_END) && place.QuadPart == 4);
	write_text(file, "X");
	ck_assert(SetEndOfFile(file) && FlushFileBuffers(file));
	expect_content("abcdX");
	expect_error(SetFilePointer(file, -9, NULL, FILE_CURRENT) == INVALID_SET_FILE_POINTER,
		     ERROR_NEGATIVE_SEEK);
	ck_assert(SetFilePointer(file, 7, &high, FILE_BEGIN) == 7 && high == 1);
	ck_assert(GetFileSizeEx(file, &place) && place.QuadPart == 5 &&
		  GetFileSize(file, NULL) == 5);
	CloseHandle(file);

	file = open_path(FILE_APPEND_DATA, OPEN_EXISTING, 0);
	write_text(file, "!");
	expect_error(!ReadFile(file, &high, 1, &place.LowPart, NULL), ERROR_ACCESS_DENIED);
	CloseHandle(file);
	file = open_path(GENERIC_READ, OPEN_EXISTING, 0);
	expect_error(!WriteFile(file, "x", 1, &place.LowPart, NULL), ERROR_ACCESS_DENIED);
	CloseHandle(file);
	expect_content("abcdX!");
	remove_folder();
}

static DWORD finish_transfer(BOOL started, HANDLE file, OVERLAPPED *request, DWORD *done)
{
	if (!started && GetLastError() != ERROR_IO_PENDING)
		return GetLastError();
	return GetOverlappedResult(file, request, done, TRUE) ? 0 : GetLastError();
}

TEST(an_overlapped_file_takes_offsets_and_reports_to_a_port, "", NULL)
{
	OVERLAPPED request = { .hEvent = CreateEvent(NULL, TRUE, FALSE, NULL) };
	OVERLAPPED_ENTRY entries[4];
	char text[8];
	DWORD done = 0;

	make_folder();

	HANDLE file = open_path(READ_WRITE, CREATE_NEW, FILE_FLAG_OVERLAPPED);
	HANDLE port = CreateIoCompletionPort(file, NULL, 5, 0);
	request.Offset = 2;
	ck_assert(
		!finish_transfer(WriteFile(file, "cd", 2, NULL, &request), file, &request, &done) &&
		done == 2);
	request.Offset = 0;
	ck_assert(
		!finish_transfer(WriteFile(file, "ab", 2, NULL, &request), file, &request, &done));
	request.Offset = 1;
	ck_assert(
		!finish_transfer(ReadFile(file, text, 8, NULL, &request), file, &request, &done) &&
		done == 3);
	ck_assert_mem_eq(text, "bcd", 3);
	ck_assert(GetQueuedCompletionStatusEx(port, entries, 4, &done, PATIENCE_MS, FALSE) &&
		  done == 3);
	ck_assert(entries[2].lpCompletionKey == 5 && entries[2].dwNumberOfBytesTransferred == 3);
	request.Offset = 4;
	ck_assert_uint_eq(
		finish_transfer(ReadFile(file, text, 8, NULL, &request), file, &request, &done),
		ERROR_HANDLE_EOF);
	request.Offset = request.OffsetHigh = MAXDWORD;
	ck_assert(!finish_transfer(WriteFile(file, "e", 1, NULL, &request), file, &request, &done));
	expect_error(!ReadFile(file, text, 1, &done, NULL), ERROR_INVALID_PARAMETER);
	CloseHandle(file);
	expect_content("abcde");
	remove_folder();
}

TEST(a_file_can_be_private_or_temporary, "", NULL)
{
	ULARGE_INTEGER available;
	ULARGE_INTEGER total;

	make_folder();
	ck_assert(GetDiskFreeSpaceEx(folder, &available, &total, NULL) && available.QuadPart &&
		  available.QuadPart <= total.QuadPart);
	ck_assert(GetDiskFreeSpaceExA(NULL, NULL, NULL, &total));
	expect_error(!GetDiskFreeSpaceEx(L"no\\such", NULL, NULL, &total), ERROR_PATH_NOT_FOUND);

	HANDLE file =
		CreateFile(path, READ_WRITE, 0, NULL, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE, NULL);
	HANDLE second = open_path(GENERIC_READ, OPEN_EXISTING, 0);
	ck_assert_uint_eq(GetLastError(), DIFFERS(CreateFile, ERROR_SHARING_VIOLATION, 0));
	ck_assert(second == INVALID_HANDLE_VALUE || CloseHandle(second));
	ck_assert(CloseHandle(file) && RemoveDirectory(folder));

	file = CreateFileA("nul", GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
	write_text(file, "lost");
}

TEST(a_view_shows_and_changes_its_file, "", NULL)
{
	make_folder();

	HANDLE file = open_path(READ_WRITE, CREATE_NEW, 0);
	expect_error(!CreateFileMapping(file, NULL, PAGE_READWRITE, 0, 0, NULL),
		     ERROR_FILE_INVALID);

	HANDLE mapping = CreateFileMapping(file, NULL, PAGE_READWRITE, 0, 3, NULL);
	char *view = MapViewOfFile(mapping, FILE_MAP_ALL_ACCESS, 0, 0, 0);
	char *copy = MapViewOfFile(mapping, FILE_MAP_COPY, 0, 0, 3);
	expect_error(!MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, GRANULE), ERROR_ACCESS_DENIED);
	expect_error(!MapViewOfFile(mapping, FILE_MAP_READ, 0, 1, 1), ERROR_MAPPED_ALIGNMENT);
	ck_assert(view && copy && CloseHandle(mapping) && CloseHandle(file));
	FillMemory(view, 3, 'v');
	copy[1] = 'c';
	ck_assert(FlushViewOfFile(view + 1, 1) && UnmapViewOfFile(copy) && UnmapViewOfFile(view));
	expect_error(!UnmapViewOfFile(view), ERROR_INVALID_ADDRESS);
	expect_content("vvv");

	file = open_path(GENERIC_READ, OPEN_EXISTING, 0);
	expect_error(!CreateFileMapping(file, NULL, PAGE_READWRITE, 0, 0, NULL),
		     ERROR_ACCESS_DENIED);
	mapping = CreateFileMapping(file, NULL, PAGE_READONLY, 0, 0, NULL);
	expect_error(!MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0), ERROR_ACCESS_DENIED);
	ck_assert(CloseHandle(mapping) && CloseHandle(file));
	remove_folder();
}

static HANDLE create_named(const char *name)
{
	return CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, 2 * GRANULE, name);
}

TEST(a_named_mapping_lasts_as_long_as_its_users, "", NULL)
{
	char name[32];

	sprintf_s(name, sizeof(name), "Local\\test-%lu", GetCurrentProcessId());
	expect_error(!OpenFileMappingA(FILE_MAP_READ, FALSE, name), ERROR_FILE_NOT_FOUND);

	HANDLE first = create_named(name);
	ck_assert(first && !GetLastError());

	HANDLE second = create_named(name);
	ck_assert(second && GetLastError() == ERROR_ALREADY_EXISTS);

	char *whole = MapViewOfFile(first, FILE_MAP_WRITE, 0, 0, 0);
	whole[GRANULE] = 7;
	ck_assert(UnmapViewOfFile(whole) && CloseHandle(first));

	HANDLE third = OpenFileMappingA(FILE_MAP_READ, FALSE, name);
	const char *half = MapViewOfFile(third, FILE_MAP_READ, 0, GRANULE, 0);
	ck_assert(half && half[0] == 7 && !half[GRANULE - 1]);
	ck_assert(UnmapViewOfFile(half) && CloseHandle(second) && CloseHandle(third));
	expect_error(!OpenFileMappingA(FILE_MAP_READ, FALSE, name), ERROR_FILE_NOT_FOUND);
}

/* The remaining tests are of what only the kit promises, or need the calls of Linux. */
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>

TEST(the_mapping_of_a_process_that_died_is_not_found_again, "", NULL)
{
	char name[32];
	int status = 1;

	sprintf_s(name, sizeof(name), "test-%lu", GetCurrentProcessId());

	const pid_t child = fork();
	if (!child) {
		*(char *)MapViewOfFile(create_named(name), FILE_MAP_WRITE, 0, 0, 0) = 7;
		_exit(0);
	}
	ck_assert(waitpid(child, &status, 0) == child && !status);

	HANDLE mapping = create_named(name);
	ck_assert(mapping && !GetLastError());

	const char *view = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0);
	ck_assert(!view[0] && UnmapViewOfFile(view) && CloseHandle(mapping));
}

TEST(a_full_disk_fails_the_write, "", NULL)
{
	HANDLE file = CreateFileA("/dev/full", GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
	DWORD done = 1;

	expect_error(!WriteFile(file, "x", 1, &done, NULL) && !done, ERROR_DISK_FULL);
}
#endif
