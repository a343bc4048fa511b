/* Calls the DllMain of the library that this is linked into, if it has one. */
#include "include/win32/ndkit/modules.h"

#include <dlfcn.h>

typedef BOOL dll_main(HINSTANCE module, DWORD reason, LPVOID reserved);

/*
 * These are DllMain's symbols in C and in C++. They are hidden, so that each library finds only its
 * own.
 */
extern dll_main DllMain __attribute__((weak, visibility("hidden")));
extern dll_main _Z7DllMainPvjS_ __attribute__((weak, visibility("hidden")));

/* The link option -u names this symbol, which is what makes the linker bring this file in. */
__attribute__((visibility("hidden"))) HINSTANCE netdirect_this_module;

static void call_dll_main(DWORD reason)
{
	dll_main *const routine = DllMain ? DllMain : _Z7DllMainPvjS_;
	Dl_info info;

	if (!routine)
		return;
	if (!netdirect_this_module && dladdr(&netdirect_this_module, &info))
		netdirect_this_module = GetModuleHandleA(info.dli_fname);
	if (!routine(netdirect_this_module, reason, NULL) && reason == DLL_PROCESS_ATTACH)
		netdirect_refuse_load();
}

__attribute__((constructor)) static void attach_module(void)
{
	call_dll_main(DLL_PROCESS_ATTACH);
}

__attribute__((destructor)) static void detach_module(void)
{
	call_dll_main(DLL_PROCESS_DETACH);
}
