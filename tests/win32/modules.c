/* Libraries. The plugin is in the folder of the program. */
#include "kit.h"

#define PLUGIN "Plugin.dll"

TEST(a_library_is_loaded_counted_and_told_so, "", NULL)
{
	int detached = 0;

	expect_error(!GetModuleHandleA(PLUGIN), ERROR_MOD_NOT_FOUND);

	HMODULE module = LoadLibrary(TEXT(PLUGIN));
	HMODULE (*const watch)(int *) = (HMODULE(*)(int *))GetProcAddress(module, "WatchDetach");
	ck_assert(module && watch);
	ck_assert_ptr_eq(watch(&detached), module);
	ck_assert_ptr_eq(LoadLibraryA(PLUGIN), module);
	ck_assert_ptr_eq(GetModuleHandleA(PLUGIN), module);
	expect_error(!GetProcAddress(module, "malloc"), ERROR_PROC_NOT_FOUND);
	expect_error(!GetProcAddress(module, (LPCSTR)999), ERROR_PROC_NOT_FOUND);

	ck_assert(FreeLibrary(module) && !detached);
	ck_assert(FreeLibrary(module) && detached == 1);
	expect_error(!FreeLibrary(module),
		     DIFFERS(FreeLibrary, ERROR_MOD_NOT_FOUND, ERROR_INVALID_HANDLE));
	expect_error(!LoadLibraryW(L"/no/such/library.so"), ERROR_MOD_NOT_FOUND);
}

TEST(a_dll_main_can_refuse_the_load, "", NULL)
{
	SetEnvironmentVariableA("PLUGIN_REFUSES", "1");
	expect_error(!LoadLibraryA(PLUGIN), ERROR_DLL_INIT_FAILED);
	ck_assert_ptr_null(GetModuleHandleA(PLUGIN));
	SetEnvironmentVariableA("PLUGIN_REFUSES", NULL);
	ck_assert(FreeLibrary(LoadLibraryA(PLUGIN)));
}

static UINT64 index_of(LPCWSTR path)
{
	BY_HANDLE_FILE_INFORMATION info;
	HANDLE file = CreateFile(path, GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);

	ck_assert(GetFileInformationByHandle(file, &info) && CloseHandle(file));
	ck_assert_uint_gt(info.nFileSizeLow, 0);
	ck_assert(!(GetFileAttributes(path) & FILE_ATTRIBUTE_DIRECTORY));
	return (UINT64)info.nFileIndexHigh << 32 | info.nFileIndexLow;
}

TEST(a_module_tells_its_file, "", NULL)
{
	HMODULE module = LoadLibraryEx(L"plugin", NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
	WCHAR program[4 * MAX_PATH];
	WCHAR plugin[4 * MAX_PATH];
	WCHAR start[4];

	ck_assert(module && GetModuleFileName(NULL, program, _countof(program)));

	const DWORD length = GetModuleFileName(module, plugin, _countof(plugin));
	ck_assert_uint_eq(length, wcslen(plugin));
	ck_assert_ptr_eq(LoadLibrary(plugin), module);
	ck_assert(index_of(plugin) == index_of(plugin) && index_of(plugin) != index_of(program));
	ck_assert(GetFileAttributesW(L".") & FILE_ATTRIBUTE_DIRECTORY);
	expect_error(GetModuleFileName(NULL, start, 4) == 4 &&
			     DIFFERS(GetModuleFileName, start[3], !start[3]),
		     ERROR_INSUFFICIENT_BUFFER);
}

/* The remaining tests are of what only the kit promises, or need the calls of Linux. */
#ifndef _WIN32

TEST(kernel32_offers_the_memory_callbacks, "", NULL)
{
	HMODULE kernel = GetModuleHandle(TEXT("Kernel32.dll"));

	ck_assert(kernel && GetModuleHandle(NULL));
	ck_assert(GetProcAddress(kernel, "AddSecureMemoryCacheCallback") ==
		  (FARPROC)AddSecureMemoryCacheCallback);
	ck_assert(GetProcAddress(kernel, "RemoveSecureMemoryCacheCallback") ==
		  (FARPROC)RemoveSecureMemoryCacheCallback);
	expect_error(!GetProcAddress(kernel, "NoSuchFunction"), ERROR_PROC_NOT_FOUND);
}
#endif
