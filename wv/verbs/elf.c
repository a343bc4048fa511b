/* Walks the dynamic sections of loaded objects, for symbol_clash.c. */
#include "wv/verbs/elf.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct visitor {
	void (*visit)(const struct elf_object *object, void *context);
	void *context;
};

static uintptr_t page_of(uintptr_t address)
{
	return address & ~((uintptr_t)getpagesize() - 1);
}

static uintptr_t value_of(const struct elf_object *object, Elf64_Sxword tag)
{
	for (const Elf64_Dyn *entry = object->dynamic; entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	}
	return 0;
}

/* The loader has added the base to a table's address, unless the dynamic section is read-only. */
static const void *table_of(const struct elf_object *object, Elf64_Sxword tag)
{
	const uintptr_t value = value_of(object, tag);

	return (const void *)(value && value < object->base ? value + object->base : value);
}

static int visit_object(struct dl_phdr_info *info, size_t size, void *context)
{
	const struct visitor *visitor = context;
	struct elf_object object = { .base = info->dlpi_addr };

	(void)size;
	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &info->dlpi_phdr[i];
		const uintptr_t start = object.base + segment->p_vaddr;

		if (segment->p_type == PT_DYNAMIC)
			object.dynamic = (const Elf64_Dyn *)start;
		if (segment->p_type == PT_GNU_RELRO) {
			object.relro_start = page_of(start);
			object.relro_end = page_of(start + segment->p_memsz);
		}
	}
	if (object.dynamic) {
		object.symbols = table_of(&object, DT_SYMTAB);
		object.strings = table_of(&object, DT_STRTAB);
		visitor->visit(&object, visitor->context);
	}
	return 0;
}

void elf_for_each(void (*visit)(const struct elf_object *object, void *context), void *context)
{
	dl_iterate_phdr(visit_object, &(struct visitor){ visit, context });
}

static void copy_if_wanted(const struct elf_object *object, void *context)
{
	struct elf_object *wanted = context;

	if (object->dynamic == wanted->dynamic)
		*wanted = *object;
}

bool elf_find(const Elf64_Dyn *dynamic, struct elf_object *found)
{
	*found = (struct elf_object){ .dynamic = dynamic };
	elf_for_each(copy_if_wanted, found);
	return found->symbols;
}

static int read_load_count(struct dl_phdr_info *info, size_t size, void *count)
{
	(void)size;
	*(uint64_t *)count = info->dlpi_adds;
	return 1;
}

uint64_t elf_load_count(void)
{
	uint64_t count = 0;

	dl_iterate_phdr(read_load_count, &count);
	return count;
}

/*
 * Only a hash table gives the symbol count. In DT_GNU_HASH the last chain ends with the last
 * symbol.
 */
size_t elf_symbol_count(const struct elf_object *object)
{
	const uint32_t *gnu = table_of(object, DT_GNU_HASH);

	if (!gnu) {
		const uint32_t *classic = table_of(object, DT_HASH);

		return classic ? classic[1] : 0;
	}

	/* The header has the number of buckets, the first hashed symbol, and the filter's size. */
	const uint32_t first = gnu[1];
	const uint32_t *buckets = gnu + 4 + (size_t)gnu[2] * (sizeof(Elf64_Xword) / sizeof(*gnu));
	const uint32_t *chains = buckets + gnu[0];
	uint32_t last = 0;

	for (uint32_t i = 0; i < gnu[0]; i++)
		last = MAX(last, buckets[i]);
	if (last < first)
		return first;
	while (!(chains[last - first] & 1))
		last++;
	return (size_t)last + 1;
}

/* `index` runs through DT_RELA (data) and then DT_JMPREL (calls). Returns NULL past the end. */
static const Elf64_Rela *relocation_at(const struct elf_object *object, size_t index)
{
	const size_t of_data = value_of(object, DT_RELASZ) / sizeof(Elf64_Rela);
	const size_t of_calls = value_of(object, DT_PLTRELSZ) / sizeof(Elf64_Rela);

	if (index < of_data)
		return (const Elf64_Rela *)table_of(object, DT_RELA) + index;
	if (index - of_data < of_calls)
		return (const Elf64_Rela *)table_of(object, DT_JMPREL) + (index - of_data);
	return NULL;
}

static const Elf64_Sym *symbol_of(const struct elf_object *object, const Elf64_Rela *relocation)
{
	return &object->symbols[ELF64_R_SYM(relocation->r_info)];
}

bool elf_imports(const struct elf_object *object, const char *name, bool is_prefix)
{
	const size_t length = strlen(name) + !is_prefix;
	const Elf64_Rela *relocation;

	for (size_t i = 0; (relocation = relocation_at(object, i)); i++) {
		const Elf64_Sym *symbol = symbol_of(object, relocation);

		if (symbol->st_shndx == SHN_UNDEF &&
		    !strncmp(object->strings + symbol->st_name, name, length))
			return true;
	}
	return false;
}

static bool overwrite_slot(const struct elf_object *object, void **slot, void *target)
{
	const uintptr_t page = page_of((uintptr_t)slot);
	const bool is_protected = page >= object->relro_start && page < object->relro_end;

	if (is_protected && mprotect((void *)page, 1, PROT_READ | PROT_WRITE))
		return false;
	__atomic_store_n(slot, target, __ATOMIC_RELEASE);
	if (is_protected)
		mprotect((void *)page, 1, PROT_READ);
	return true;
}

/* Whatever its type, a relocation that names a function fills one pointer with its address. */
bool elf_rebind(const struct elf_object *object, const char *name, void *target)
{
	const Elf64_Rela *relocation;

	for (size_t i = 0; (relocation = relocation_at(object, i)); i++) {
		void **slot = (void **)(object->base + relocation->r_offset);

		if (!strcmp(object->strings + symbol_of(object, relocation)->st_name, name) &&
		    *slot != target && !overwrite_slot(object, slot, target))
			return false;
	}
	return true;
}
