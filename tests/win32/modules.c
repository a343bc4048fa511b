#include "kit.h"

TEST(a_library_is_loaded_counted_and_told_so, "", NULL)
{
	int detached = 0;

	expect_error(!GetModuleHandle(PLUGIN), ERROR_MOD_NOT_FOUND);

	HMODULE module = LoadLibrary(TEXT(PLUGIN));
	HMODULE (*const watch)(int *) = (HMODULE(*)(int *))GetProcAddress(module, "WatchDetach");
	ck_assert(module && watch);
	ck_assert_ptr_eq(watch(&detached), module);
	ck_assert_ptr_eq(LoadLibrary(PLUGIN), module);
	ck_assert_ptr_eq(GetModuleHandle(PLUGIN), module);
	expect_error(!GetProcAddress(module, "malloc"), ERROR_PROC_NOT_FOUND);
	expect_error(!GetProcAddress(module, (LPCSTR)1), ERROR_PROC_NOT_FOUND);

	ck_assert(FreeLibrary(module) && !detached);
	ck_assert(FreeLibrary(module) && detached == 1);
	expect_error(!FreeLibrary(module), ERROR_INVALID_HANDLE);
	expect_error(!LoadLibraryW(L"/no/such/library.so"), ERROR_MOD_NOT_FOUND);
}

TEST(a_dll_main_can_refuse_the_load, "", NULL)
{
	setenv("PLUGIN_REFUSES", "1", 1);
	expect_error(!LoadLibrary(PLUGIN), ERROR_DLL_INIT_FAILED);
	ck_assert_ptr_null(GetModuleHandle(PLUGIN));
	unsetenv("PLUGIN_REFUSES");
	ck_assert(FreeLibrary(LoadLibrary(PLUGIN)));
}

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

static HANDLE open_existing(LPCWSTR path, DWORD access)
{
	return CreateFile(path, access, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
}

static UINT64 index_of(LPCWSTR path)
{
	BY_HANDLE_FILE_INFORMATION info;
	HANDLE file = open_existing(path, GENERIC_READ);

	ck_assert(GetFileInformationByHandle(file, &info) && CloseHandle(file));
	ck_assert_uint_gt(info.nFileSizeLow, 0);
	return (UINT64)info.nFileIndexHigh << 32 | info.nFileIndexLow;
}

TEST(files_can_be_told_apart, "", NULL)
{
	ck_assert_uint_eq(index_of(TEXT(PLUGIN)), index_of(L"/." TEXT(PLUGIN)));
	ck_assert_uint_ne(index_of(TEXT(PLUGIN)), index_of(L"/proc/self/exe"));
	ck_assert_uint_eq(GetFileAttributes(PLUGIN), FILE_ATTRIBUTE_NORMAL);
	ck_assert(GetFileAttributesW(L"/") & FILE_ATTRIBUTE_DIRECTORY);
	expect_error(GetFileAttributesW(L"/no such") == INVALID_FILE_ATTRIBUTES,
		     ERROR_FILE_NOT_FOUND);
	expect_error(open_existing(L"/no such", 0) == INVALID_HANDLE_VALUE, ERROR_FILE_NOT_FOUND);
	expect_error(open_existing(L"/", 0) == INVALID_HANDLE_VALUE, ERROR_ACCESS_DENIED);
	expect_error(open_existing(TEXT(PLUGIN), GENERIC_WRITE) == INVALID_HANDLE_VALUE,
		     ERROR_NOT_SUPPORTED);
}
