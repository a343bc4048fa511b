// A Windows library that counts on its DllMain.
#include <windows.h>

static HINSTANCE attachedAs;
static int *detachCount;

BOOL WINAPI DllMain(HINSTANCE instance, DWORD reason, LPVOID reserved)
{
	UNREFERENCED_PARAMETER(reserved);
	if (reason == DLL_PROCESS_ATTACH)
		attachedAs = instance;
	else if (reason == DLL_PROCESS_DETACH && detachCount)
		++*detachCount;
	return !GetEnvironmentVariableA("PLUGIN_REFUSES", nullptr, 0);
}

EXTERN_C __declspec(dllexport) HMODULE WatchDetach(_Inout_ int *count)
{
	detachCount = count;
	return attachedAs;
}
