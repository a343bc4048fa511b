/*
 * LoadLibrary and its relatives, on top of dlopen. An HMODULE is dlopen's handle, which in glibc is
 * the library's link_map.
 */
#include "nd/module.h"

#include "compat/util/log.h"
#include "compat/win32/path.h"
#include "compat/win32/text.h"
#include "include/win32/ndkit/memory.h"
#include "include/win32/ndkit/modules.h"

#include <dirent.h>
#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <stdlib.h>

#define LAST_ORDINAL 0xFFFF

/*
 * The address of this variable is the HMODULE of kernel32.dll, in which programs look up optional
 * functions. Its value is never used.
 */
static uint64_t kernel32;

static struct link_map *module_at(const void *address)
{
	Dl_info info;
	void *map = NULL;

	return dladdr1(address, &info, &map, RTLD_DL_LINKMAP) ? map : NULL;
}

static struct link_map *own_module(void)
{
	return module_at(&kernel32);
}

static char *path_of(const struct link_map *map)
{
	return realpath(map && *map->l_name ? map->l_name : "/proc/self/exe", NULL);
}

char *module_own_path(void)
{
	return path_of(own_module());
}

/*
 * This is a callback of dl_iterate_phdr only for the sake of its lock, which keeps the list of
 * link_maps from changing. The first call searches the whole list.
 */
static int find_in_list(struct dl_phdr_info *info, size_t size, void *search)
{
	struct link_map **from_and_wanted = search;
	const struct link_map *map = from_and_wanted[0];

	(void)info;
	(void)size;
	while (map && map != from_and_wanted[1])
		map = map->l_next;
	return map ? 1 : -1;
}

static bool is_loaded(HMODULE module)
{
	struct link_map *from_and_wanted[] = { GetModuleHandleA(NULL), module };

	return dl_iterate_phdr(find_in_list, from_and_wanted) > 0;
}

/* dlopen refuses the program's own path, which in a static link is also the provider's path. */
static bool is_program(const char *name)
{
	char *program = realpath("/proc/self/exe", NULL);
	const bool same = program && !strcmp(name, program);

	free(program);
	return same;
}

/* Opens the folder's file of that name, in whatever case it is spelled. */
static HMODULE open_in_folder(const char *folder, const char *file, int flags)
{
	DIR *entries = opendir(folder);
	HMODULE module = NULL;
	char path[PATH_MAX];

	if (!entries)
		return NULL;
	for (const struct dirent *entry; !module && (entry = readdir(entries));) {
		if (!strcasecmp(entry->d_name, file) &&
		    snprintf(path, sizeof(path), "%s/%s", folder, entry->d_name) <
			    (int)sizeof(path))
			module = dlopen(path, flags);
	}
	closedir(entries);
	return module;
}

/* Opens libname.so for "name.dll" or "name", in the folder that is given or in the program's. */
static HMODULE open_dll(const char *name, int flags)
{
	struct path path = path_from_narrow(name);
	const char *slash = strrchr(path.text, '/');
	const char *base = slash ? slash + 1 : path.text;
	const char *extension = strchrnul(base, '\0');
	char file[NAME_MAX + 1];

	if (strchr(base, '.'))
		extension = strrchr(base, '.');
	if ((*extension && strcasecmp(extension, ".dll") != 0) ||
	    snprintf(file, sizeof(file), "lib%.*s.so", (int)(extension - base), base) >=
		    (int)sizeof(file))
		return NULL;
	if (slash)
		return open_in_folder(dirname(path.text), file, flags);

	char *program = path_of(NULL);
	HMODULE module = program ? open_in_folder(dirname(program), file, flags) : NULL;
	free(program);
	return module ? module : dlopen(file, flags);
}

static HMODULE open_module(const char *name, int flags)
{
	if (name && (!strcasecmp(name, "kernel32.dll") || !strcasecmp(name, "kernel32")))
		return &kernel32;

	HMODULE module =
		name && !*name ? NULL : dlopen(name && !is_program(name) ? name : NULL, flags);
	if (!module && name && *name)
		module = open_dll(name, flags);
	if (!module) {
		const char *reason = dlerror();

		log_info("cannot load \"%s\": %s", name, reason ? reason : "it is not loaded");
		win32_result(ERROR_MOD_NOT_FOUND);
	}
	return module;
}

static _Thread_local bool load_is_refused;

void netdirect_refuse_load(void)
{
	load_is_refused = true;
}

HMODULE LoadLibraryA(LPCSTR name)
{
	/* A DllMain may call LoadLibrary itself, so the flag of the outer call is saved. */
	const bool outer_load_is_refused = load_is_refused;

	if (!win32_result(name ? ERROR_SUCCESS : ERROR_INVALID_PARAMETER))
		return NULL;
	load_is_refused = false;

	HMODULE module = open_module(name, RTLD_NOW);
	if (module && load_is_refused) {
		dlclose(module);
		module = NULL;
		win32_result(ERROR_DLL_INIT_FAILED);
	}
	load_is_refused = outer_load_is_refused;
	return module;
}

HMODULE GetModuleHandleA(LPCSTR name)
{
	HMODULE module = open_module(name, RTLD_LAZY | RTLD_NOLOAD);

	if (module && module != &kernel32)
		dlclose(module);
	return module;
}

static HMODULE with_narrow_name(HMODULE (*find)(LPCSTR), LPCWSTR name)
{
	char *narrow = text_narrow(name);
	HMODULE module = NULL;

	if (win32_result(name && !narrow ? ERROR_NOT_ENOUGH_MEMORY : ERROR_SUCCESS))
		module = find(narrow);
	free(narrow);
	return module;
}

HMODULE LoadLibraryW(LPCWSTR name)
{
	return with_narrow_name(LoadLibraryA, name);
}

HMODULE GetModuleHandleW(LPCWSTR name)
{
	return with_narrow_name(GetModuleHandleA, name);
}

static FARPROC find_in_kernel32(const char *name)
{
	if (!strcmp(name, "AddSecureMemoryCacheCallback"))
		return (FARPROC)AddSecureMemoryCacheCallback;
	if (!strcmp(name, "RemoveSecureMemoryCacheCallback"))
		return (FARPROC)RemoveSecureMemoryCacheCallback;
	return NULL;
}

static FARPROC find_export(HMODULE module, const char *name)
{
	/* A statically linked program exports nothing, so dlsym would miss these two. */
	if (module == own_module() && !strcmp(name, "DllGetClassObject"))
		return (FARPROC)DllGetClassObject;
	if (module == own_module() && !strcmp(name, "DllCanUnloadNow"))
		return (FARPROC)DllCanUnloadNow;

	/* dlsym also searches the module's dependencies, which Windows does not. */
	void *symbol = dlsym(module, name);
	return symbol && module_at(symbol) == module ? (FARPROC)symbol : NULL;
}

FARPROC GetProcAddress(HMODULE module, LPCSTR name)
{
	FARPROC function = NULL;

	if (module != &kernel32 && !is_loaded(module)) {
		win32_result(ERROR_INVALID_HANDLE);
		return NULL;
	}
	if ((uintptr_t)name > LAST_ORDINAL)
		function = module == &kernel32 ? find_in_kernel32(name) : find_export(module, name);
	win32_result(function ? ERROR_SUCCESS : ERROR_PROC_NOT_FOUND);
	return function;
}

BOOL FreeLibrary(HMODULE module)
{
	if (module == &kernel32 || (is_loaded(module) && !dlclose(module)))
		return TRUE;
	return win32_result(ERROR_INVALID_HANDLE);
}

static DWORD get_file_name(HMODULE module, bool wide, void *buffer, DWORD size)
{
	if (module && !is_loaded(module))
		return (DWORD)win32_result(ERROR_MOD_NOT_FOUND);
	if (!buffer || !size)
		return (DWORD)win32_result(ERROR_INSUFFICIENT_BUFFER);

	struct text path = { .bytes = path_of(module) };
	if (!path.bytes)
		return (DWORD)win32_result(error_from_errno(errno));
	path.length = strlen(path.bytes);

	const DWORD length = (DWORD)text_units(&path, wide);
	text_store(&path, wide, buffer, MIN(length, size - 1), true);
	free(path.bytes);
	SetLastError(length < size ? ERROR_SUCCESS : ERROR_INSUFFICIENT_BUFFER);
	return MIN(length, size);
}

DWORD GetModuleFileNameA(HMODULE module, LPSTR path, DWORD size)
{
	return get_file_name(module, false, path, size);
}

DWORD GetModuleFileNameW(HMODULE module, LPWSTR path, DWORD size)
{
	return get_file_name(module, true, path, size);
}
