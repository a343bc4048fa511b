/*
 * Redirects calls that a program's own ibv_ or rdma_ functions would take away from rdma-core.
 *
 * WinOFED's libibverbs and librdmacm define ibv_ and rdma_ functions over WinVerbs. In ELF the
 * first definition of a name serves the whole process, so this library would call those, and they
 * would call it back under its own lock. Calls within rdma-core would go astray too.
 *
 * So the references of this library and of rdma-core are pointed back at rdma-core's functions. In
 * a process with no such definition nothing is changed, and no call ever costs more.
 *
 * RTLD_DEEPBIND would not do: it misses the provider libraries, which libibverbs loads itself, and
 * it hides the program's malloc from rdma-core.
 */
#include "wv/verbs/symbol_clash.h"

#include "compat/util/log.h"
#include "wv/core/loop/lock.h"
#include "wv/verbs/elf.h"

#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* libibverbs and librdmacm export about 300 functions between them. */
#define MAX_CLASHES 1024

/* CMake defines this for the shared library alone. */
#ifdef netdirect_EXPORTS
#define IS_SHARED true
#else
#define IS_SHARED false
#endif

/* A program that is linked with -static has no dynamic section. */
#pragma weak _DYNAMIC

static const char *const library_names[] = { "libibverbs.so.1", "librdmacm.so.1" };

/* find_clashes fills these variables in at load time. Afterwards the control lock covers them. */
static struct elf_object libraries[ARRAY_SIZE(library_names)];
static struct {
	const char *name;
	void *original;
} clashes[MAX_CLASHES];
static size_t clash_count;
static char problem[256];

static bool is_preloaded(const char *path)
{
	const char *list = secure_getenv("LD_PRELOAD");
	const char *name = basename(path);
	const size_t length = strlen(name);

	for (const char *at = list; at && length && (at = strstr(at, name)); at++) {
		if ((at == list || strchr("/: ", at[-1])) && strchr(": ", at[length]))
			return true;
	}
	return false;
}

static bool links_this_library(const char *path)
{
	void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	const bool links = handle && dlsym(handle, "WvGetObject");

	if (handle)
		dlclose(handle);
	return links;
}

/* Returns whether the function at `address` replaces rdma-core's, rather than leading to it. */
static bool is_replacement(void *address)
{
	const Elf64_Sym *symbol = NULL;
	Dl_info place;

	if (!dladdr1(address, &place, (void **)&symbol, RTLD_DL_SYMENT))
		return true;
	/* A non-PIE executable has PLT stubs, which lead to the real function. */
	if (symbol && symbol->st_shndx == SHN_UNDEF)
		return false;
	/* A tracer is preloaded in order to see the calls, and passes them on. */
	return !is_preloaded(place.dli_fname) || links_this_library(place.dli_fname);
}

static void find_clashes_with(void *handle, const struct elf_object *library)
{
	const size_t count = elf_symbol_count(library);

	for (size_t i = 0; i < count && clash_count < MAX_CLASHES; i++) {
		const Elf64_Sym *symbol = &library->symbols[i];
		const char *name = library->strings + symbol->st_name;

		if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
			continue;

		void *own = (void *)(library->base + symbol->st_value);
		void *first = dlsym(RTLD_DEFAULT, name);

		/* A name can have several versions, of which dlsym gives only the current one. */
		if (first && first != own && dlsym(handle, name) == own && is_replacement(first)) {
			clashes[clash_count].name = name;
			clashes[clash_count++].original = own;
		}
	}
}

static bool is_clash(const char *name)
{
	for (size_t i = 0; i < clash_count; i++) {
		if (!strcmp(clashes[i].name, name))
			return true;
	}
	return false;
}

static void set_problem(const char *name, const char *cure)
{
	snprintf(problem, sizeof(problem),
		 "the program defines its own %s, which hides rdma-core's (%s)", name, cure);
}

/*
 * The static library shares its references with the program, so they cannot be redirected. If the
 * program has defined a name without exporting it, all that shows is that it is not imported.
 */
static void check_static_link(void)
{
#define CALL(function) \
	{ \
#function, (void (*)(void))(function) \
	}
	static const struct {
		const char *name;
		void (*reference)(void); /* makes the linker import it, even if no call is left */
	} calls[] __attribute__((used)) = {
		CALL(_ibv_query_gid_ex),
		CALL(ibv_ack_async_event),
		CALL(ibv_ack_cq_events),
		CALL(ibv_alloc_pd),
		CALL(ibv_attach_mcast),
		CALL(ibv_close_device),
		CALL(ibv_create_ah),
		CALL(ibv_create_comp_channel),
		CALL(ibv_create_cq),
		CALL(ibv_create_qp),
		CALL(ibv_create_srq),
		CALL(ibv_dealloc_pd),
		CALL(ibv_dereg_mr),
		CALL(ibv_destroy_ah),
		CALL(ibv_destroy_comp_channel),
		CALL(ibv_destroy_cq),
		CALL(ibv_destroy_qp),
		CALL(ibv_destroy_srq),
		CALL(ibv_detach_mcast),
		CALL(ibv_event_type_str),
		CALL(ibv_free_device_list),
		CALL(ibv_get_async_event),
		CALL(ibv_get_cq_event),
		CALL(ibv_get_device_guid),
		CALL(ibv_get_device_index),
		CALL(ibv_get_device_list),
		CALL(ibv_get_device_name),
		CALL(ibv_get_pkey_index),
		CALL(ibv_modify_qp),
		CALL(ibv_modify_srq),
		CALL(ibv_open_device),
		CALL(ibv_query_device),
		CALL(ibv_query_pkey),
		CALL(ibv_query_port),
		CALL(ibv_query_qp),
		CALL(ibv_query_qp_data_in_order),
		CALL(ibv_reg_dmabuf_mr),
		CALL(ibv_reg_mr_iova2),
		CALL(ibv_resize_cq),
		CALL(rdma_accept),
		CALL(rdma_ack_cm_event),
		CALL(rdma_bind_addr),
		CALL(rdma_connect),
		CALL(rdma_create_event_channel),
		CALL(rdma_create_id),
		CALL(rdma_destroy_event_channel),
		CALL(rdma_destroy_id),
		CALL(rdma_disconnect),
		CALL(rdma_establish),
		CALL(rdma_event_str),
		CALL(rdma_free_devices),
		CALL(rdma_get_cm_event),
		CALL(rdma_get_devices),
		CALL(rdma_init_qp_attr),
		CALL(rdma_join_multicast),
		CALL(rdma_leave_multicast),
		CALL(rdma_listen),
		CALL(rdma_notify),
		CALL(rdma_reject),
		CALL(rdma_resolve_addr),
		CALL(rdma_resolve_route),
		CALL(rdma_set_option),
	};
#undef CALL
	struct elf_object self;

	if (!elf_find(_DYNAMIC, &self))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(calls) && !*problem; i++) {
		if (is_clash(calls[i].name) || !elf_imports(&self, calls[i].name, false))
			set_problem(calls[i].name,
				    "link libnetdirect.so and not libnetdirect.a, or rename it");
	}
}

static bool means_rdma_core(const struct elf_object *object)
{
	if (object->dynamic == _DYNAMIC)
		return IS_SHARED;
	for (size_t i = 0; i < ARRAY_SIZE(libraries); i++) {
		if (object->dynamic == libraries[i].dynamic)
			return true;
	}
	/* Every provider library registers itself, by a name that ends in the ABI's number. */
	return elf_imports(object, "verbs_register_driver_", true);
}

static void rebind_object(const struct elf_object *object, void *unused)
{
	(void)unused;
	if (!means_rdma_core(object))
		return;
	for (size_t i = 0; i < clash_count; i++) {
		if (!elf_rebind(object, clashes[i].name, clashes[i].original))
			set_problem(clashes[i].name, "allow mprotect, or rename it");
	}
}

/*
 * dlsym takes the loader's lock, under which another library's constructor may call this library.
 * So dlsym is used here, at load time, and never under the control lock.
 */
__attribute__((constructor(FORK_PRIORITY_LEAF))) static void find_clashes(void)
{
	bool is_loaded = false;

	for (size_t i = 0; i < ARRAY_SIZE(library_names); i++) {
		void *handle = dlopen(library_names[i], RTLD_LAZY | RTLD_NOLOAD);
		struct link_map *map;

		if (!handle)
			continue;
		is_loaded = true;
		if (!dlinfo(handle, RTLD_DI_LINKMAP, &map) && elf_find(map->l_ld, &libraries[i]))
			find_clashes_with(handle, &libraries[i]);
		dlclose(handle);
	}
	/* The program's first dlerror must not report a name that was missed here. */
	dlerror();
	if (is_loaded && !IS_SHARED)
		check_static_link();
	if (clash_count && !*problem)
		elf_for_each(rebind_object, NULL);
}

/* libibverbs loads the provider libraries when it first lists a device, which may come later. */
static void rebind_providers(void)
{
	static uint64_t loads_seen;
	struct ibv_device **list = ibv_get_device_list(NULL);
	const uint64_t loads = elf_load_count();

	if (list)
		ibv_free_device_list(list);
	if (loads != loads_seen)
		elf_for_each(rebind_object, NULL);
	loads_seen = loads;
}

const char *verbs_resolve_clashes(void)
{
	static bool has_warned;

	assert_control_held();
	if (clash_count && !*problem)
		rebind_providers();
	if (!*problem)
		return NULL;
	if (!has_warned)
		log_error("RDMA devices cannot be used: %s", problem);
	has_warned = true;
	return problem;
}
