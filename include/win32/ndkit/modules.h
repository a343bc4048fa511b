/* Loading shared libraries. */
#ifndef NDKIT_MODULES_H
#define NDKIT_MODULES_H

#include "base.h"

NETDIRECT_BEGIN_C

/* The reasons for which a library's DllMain is called. The thread ones never occur. */
#define DLL_PROCESS_DETACH 0U
#define DLL_PROCESS_ATTACH 1U
#define DLL_THREAD_ATTACH 2U
#define DLL_THREAD_DETACH 3U

/* The one function type that compilers let a program cast to any other without a warning. */
typedef void (*FARPROC)(void);
typedef HRESULT (*LPFNGETCLASSOBJECT)(REFCLSID, REFIID, void **);
typedef HRESULT (*LPFNCANUNLOADNOW)(void);

/*
 * Names are dlopen's, and "name.dll" stands for libname.so, first in the program's own folder.
 * "kernel32.dll" is a module too, with the two secure-memory functions.
 */
NETDIRECT_FUNCTION(HMODULE, LoadLibraryA, LPCSTR name);
NETDIRECT_FUNCTION(HMODULE, LoadLibraryW, LPCWSTR name);
NETDIRECT_FUNCTION(HMODULE, GetModuleHandleA, LPCSTR name);
NETDIRECT_FUNCTION(HMODULE, GetModuleHandleW, LPCWSTR name);
NETDIRECT_FUNCTION(FARPROC, GetProcAddress, HMODULE module, LPCSTR name);
NETDIRECT_FUNCTION(BOOL, FreeLibrary, HMODULE module);
#define LoadLibrary(name) NETDIRECT_BY_WIDTH(LoadLibrary, name)(name)
#define GetModuleHandle(name) NETDIRECT_BY_WIDTH(GetModuleHandle, name)(name)

/* The flags say where Windows searches, and change nothing here. */
#define LOAD_WITH_ALTERED_SEARCH_PATH 0x0008U
#define LOAD_LIBRARY_SEARCH_APPLICATION_DIR 0x0200U
#define LOAD_LIBRARY_SEARCH_SYSTEM32 0x0800U
#define LOAD_LIBRARY_SEARCH_DEFAULT_DIRS 0x1000U
#define LoadLibraryExA(name, file, flags) LoadLibraryA(((void)(flags), name))
#define LoadLibraryExW(name, file, flags) LoadLibraryW(((void)(flags), name))
#define LoadLibraryEx(name, file, flags) \
	NETDIRECT_BY_WIDTH(LoadLibrary, name)(((void)(flags), name))

/* A path that does not fit is cut, and the result is then `size`. NULL means the program. */
NETDIRECT_FUNCTION(DWORD, GetModuleFileNameA, HMODULE module, LPSTR path, DWORD size);
NETDIRECT_FUNCTION(DWORD, GetModuleFileNameW, HMODULE module, LPWSTR path, DWORD size);
#define GetModuleFileName(module, path, size) \
	NETDIRECT_BY_WIDTH(GetModuleFileName, path)(module, path, size)

/* DllMain never hears of threads. */
static inline BOOL DisableThreadLibraryCalls(HMODULE module)
{
	return module != NULL;
}

/* For libnetdirect-entry: a DllMain has returned FALSE, so the LoadLibrary under way must fail. */
NETDIRECT_API void netdirect_refuse_load(void);

NETDIRECT_END_C

#endif
