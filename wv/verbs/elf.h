/* Reads the symbols, and rewrites the relocations, of the ELF objects loaded in this process. */
#ifndef WV_VERBS_ELF_H
#define WV_VERBS_ELF_H

#include "compat/util/base.h"

#include <link.h>

struct elf_object {
	uintptr_t base;
	const Elf64_Dyn *dynamic;
	const Elf64_Sym *symbols;
	const char *strings;
	/* The loader has made the pages from relro_start up to relro_end read-only. */
	uintptr_t relro_start;
	uintptr_t relro_end;
};

/* Calls `visit` for each dynamically linked object. `visit` must not call the loader. */
void elf_for_each(void (*visit)(const struct elf_object *object, void *context), void *context);

/* Finds the object that has this dynamic section. */
bool elf_find(const Elf64_Dyn *dynamic, struct elf_object *found);

/* Returns a number that changes whenever an object is loaded. */
uint64_t elf_load_count(void);

size_t elf_symbol_count(const struct elf_object *object);

/*
 * Returns whether the object imports the symbol `name`, or with `is_prefix` any symbol that starts
 * with `name`.
 */
bool elf_imports(const struct elf_object *object, const char *name, bool is_prefix);

/* Points the object's references to the function `name` at `target`. Returns false on failure. */
bool elf_rebind(const struct elf_object *object, const char *name, void *target);

#endif
