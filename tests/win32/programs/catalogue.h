/* What the two loaders share: from Winsock's catalogue to the library of a provider. */
#ifndef TESTS_WIN32_PROGRAMS_CATALOGUE_H
#define TESTS_WIN32_PROGRAMS_CATALOGUE_H

#include <winsock2.h>

#include <stdio.h>
#include <ws2spi.h>

#define REQUIRE(condition) require(condition, #condition)

static inline void require(BOOL holds, __in const char *what)
{
	if (!holds) {
		fprintf(stderr, "not true: %s (error %lu)\n", what, GetLastError());
		exit(EXIT_FAILURE);
	}
}

static inline BOOL is_provider(const WSAPROTOCOL_INFOW *entry, int version)
{
	const DWORD services = XP1_GUARANTEED_DELIVERY | XP1_GUARANTEED_ORDER |
			       XP1_MESSAGE_ORIENTED | XP1_CONNECT_DATA;

	return (entry->dwServiceFlags1 & services) == services && entry->iVersion == version &&
	       entry->iAddressFamily == AF_INET && entry->iSocketType == -1 &&
	       entry->iProtocol == 0 && entry->iProtocolMaxOffset == 0;
}

static inline GUID find_in_catalogue(int version)
{
	DWORD size = 0;
	int error = 0;
	int index = 0;

	REQUIRE(WSCEnumProtocols(NULL, NULL, &size, &error) == SOCKET_ERROR && error == WSAENOBUFS);

	WSAPROTOCOL_INFOW *entries = HeapAlloc(GetProcessHeap(), 0, size);
	const int count = WSCEnumProtocols(NULL, entries, &size, &error);
	while (index < count && !is_provider(&entries[index], version))
		index++;
	REQUIRE(index < count);

	const GUID id = entries[index].ProviderId;
	HeapFree(GetProcessHeap(), 0, entries);
	return id;
}

static inline HMODULE load_provider(GUID *id)
{
	BY_HANDLE_FILE_INFORMATION identity;
	WCHAR stored[4 * MAX_PATH];
	WCHAR path[4 * MAX_PATH];
	int length = 0;
	int error = 0;

	REQUIRE(WSCGetProviderPath(id, NULL, &length, &error) == SOCKET_ERROR &&
		error == WSAEFAULT);
	REQUIRE(length <= (int)_countof(stored) &&
		WSCGetProviderPath(id, stored, &length, &error) == 0);
	REQUIRE(ExpandEnvironmentStringsW(stored, path, _countof(path)) == (DWORD)length);
	REQUIRE(!(GetFileAttributesW(path) & FILE_ATTRIBUTE_DIRECTORY));

	HANDLE file = CreateFileW(path, GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING,
				  FILE_ATTRIBUTE_NORMAL, NULL);
	REQUIRE(GetFileInformationByHandle(file, &identity) && CloseHandle(file));
	printf("provider %S\n", path);
	return LoadLibraryW(path);
}

#endif
