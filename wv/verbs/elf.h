/* The symbols and relocations of the executables and libraries that the process has loaded. */
#ifndef WV_VERBS_ELF_H
#define WV_VERBS_ELF_H

#include "compat/util/base.h"

#include <link.h>

struct elf_object {
	uintptr_t base;
	const Elf64_Dyn *dynamic;
	const Elf64_Sym *symbols;
	const char *strings;
	/* The loader has made the pages from the first address up to the second read-only. */
	uintptr_t relro_start;
	uintptr_t relro_end;
};

/* Calls `visit` for each object that is linked dynamically. It must not call the loader. */
void elf_for_each(void (*visit)(const struct elf_object *object, void *context), void *context);

/* Finds the object that has this dynamic section. */
bool elf_find(const Elf64_Dyn *dynamic, struct elf_object *found);

/* This number changes whenever an object is loaded. */
uint64_t elf_load_count(void);

size_t elf_symbol_count(const struct elf_object *object);

/* Whether the object takes a symbol from another. A prefix matches every name that it starts. */
bool elf_imports(const struct elf_object *object, const char *name, bool is_prefix);

/* Points the object's references to that function at `target`. Returns false if it cannot. */
bool elf_rebind(const struct elf_object *object, const char *name, void *target);

#endif
