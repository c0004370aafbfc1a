// SPDX-License-Identifier: MIT
/*
 * program.h for the shared library. No name of a C library is right for all of them, so it needs
 * none; and Android 4 then shows it no symbol of theirs, not even dlsym().
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "lib/procfs/procfs.h"
#include "lib/sys/sys.h"
#include "sampler/program.h"

#pragma weak dl_iterate_phdr
#pragma weak dlopen

#define HIDDEN_VERSION 0x8000
#define ANDROID_RTLD_DEFAULT ((void *)-1)

struct search {
	const char *name;
	bool takes_first;
	bool wants_import;
	const char *own_name; /* once the search has passed this library */
	void *found;
};

struct object {
	uintptr_t bias;
	const Elf32_Sym *symbols;
	const char *names;
	const uint16_t *versions;
	const uint32_t *hash, *gnu_hash;
	const Elf32_Rel *calls;
	uint32_t nr_calls;
};

static void read_dynamic(struct object *object, const Elf32_Dyn *entry)
{
	for (; entry->d_tag; entry++) {
		/* glibc has added the bias already. */
		const void *at = pointer_to(entry->d_un.d_ptr +
					    (entry->d_un.d_ptr < object->bias ? object->bias : 0));

		if (entry->d_tag == DT_SYMTAB)
			object->symbols = at;
		else if (entry->d_tag == DT_STRTAB)
			object->names = at;
		else if (entry->d_tag == DT_VERSYM)
			object->versions = at;
		else if (entry->d_tag == DT_HASH)
			object->hash = at;
		else if (entry->d_tag == DT_GNU_HASH)
			object->gnu_hash = at;
		else if (entry->d_tag == DT_JMPREL)
			object->calls = at;
		else if (entry->d_tag == DT_PLTRELSZ)
			object->nr_calls = entry->d_un.d_val / sizeof(Elf32_Rel);
	}
}

static void *definition_at(const struct object *object, uint32_t index, const char *name)
{
	const Elf32_Sym *symbol = &object->symbols[index];

	if (symbol->st_shndx == SHN_UNDEF ||
	    (object->versions && object->versions[index] & HIDDEN_VERSION) ||
	    strcmp(object->names + symbol->st_name, name) != 0)
		return NULL;
	return (void *)(object->bias + symbol->st_value);
}

/* The table: a count of buckets, the first symbol, the size of a filter, a word, and those three. */
static void *find_by_gnu_hash(const struct object *object, const char *name)
{
	const uint32_t *table = object->gnu_hash, *buckets = table + 4 + table[2];
	uint32_t hash = 5381;
	void *found = NULL;

	for (const char *at = name; *at; at++)
		hash = hash * 33 + *at;
	for (uint32_t index = buckets[hash % table[0]]; index && !found; index++) {
		found = definition_at(object, index, name);
		if (buckets[table[0] + index - table[1]] & 1)
			break;
	}
	return found;
}

/* The table: a count of buckets, a count of symbols, the buckets, and each symbol's next. */
static void *find_by_hash(const struct object *object, const char *name)
{
	const uint32_t *buckets = object->hash + 2, *next = buckets + object->hash[0];
	uint32_t hash = 0;
	void *found = NULL;

	for (const char *at = name; *at; at++) {
		hash = (hash << 4) + *at;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	for (uint32_t index = buckets[hash % object->hash[0]]; index && !found; index = next[index])
		found = definition_at(object, index, name);
	return found;
}

/* Where the object's own calls of the function go. Android's loader binds them all at once. */
static void *find_import(const struct object *object, const char *name)
{
	for (uint32_t i = 0; object->calls && i < object->nr_calls; i++) {
		const Elf32_Rel *call = &object->calls[i];

		if (!strcmp(object->names + object->symbols[ELF32_R_SYM(call->r_info)].st_name,
			    name))
			return *(void *const *)pointer_to(object->bias + call->r_offset);
	}
	return NULL;
}

/* Of a function, the first after ours; or else the last before, for a program that links ours last. */
static int visit(struct dl_phdr_info *info, size_t size __always_unused, void *context)
{
	struct object object = { .bias = info->dlpi_addr };
	struct search *search = context;
	void *found;

	for (uint32_t i = 0; info->dlpi_phdr && i < info->dlpi_phnum; i++) {
		const Elf32_Phdr *header = &info->dlpi_phdr[i];

		if (header->p_type == PT_LOAD &&
		    (uintptr_t)visit - object.bias - header->p_vaddr < header->p_memsz) {
			search->own_name = info->dlpi_name ?: "";
			return 0;
		}
		if (header->p_type == PT_DYNAMIC)
			read_dynamic(&object, pointer_to(object.bias + header->p_vaddr));
	}
	if (!object.symbols || !object.names || (!object.gnu_hash && !object.hash))
		return 0;
	if (search->wants_import)
		found = find_import(&object, search->name);
	else
		found = (object.gnu_hash ? find_by_gnu_hash : find_by_hash)(&object, search->name);
	search->found = found ?: search->found;
	return found && (search->takes_first || search->own_name);
}

static bool is_c_library(const struct perfdata_mapping *mapping)
{
	const char *name = strrchr(mapping->path, '/');

	return mapping->executable && !mapping->offset && name &&
	       (starts_with(name, "/libc.so") || starts_with(name, "/libuClibc") ||
		starts_with(name, "/libpthread"));
}

/* Without dl_iterate_phdr(), only the C library is searched. Its first segment is its code. */
static void search_maps(struct search *search)
{
	static struct dl_phdr_info libraries[2];
	static uint32_t count;
	char *maps = load_acquire(&count) ? NULL : read_text("/proc/self/maps");
	struct perfdata_mapping mapping;
	uint32_t found = 0;
	uint64_t inode;

	for (char *text = maps;
	     found < ARRAY_SIZE(libraries) && proc_next_mapping(&text, &mapping, &inode);) {
		const Elf32_Ehdr *header = pointer_to(mapping.start);
		const Elf32_Phdr *first;

		/* Only the loader's own mapping, and not that of sampler/files.c, is executable. */
		if (!is_c_library(&mapping))
			continue;
		first = pointer_to(mapping.start + header->e_phoff);
		libraries[found] =
			(struct dl_phdr_info){ .dlpi_phdr = first, .dlpi_phnum = header->e_phnum };
		while (first->p_type != PT_LOAD)
			first++;
		libraries[found++].dlpi_addr = mapping.start - (first->p_vaddr & -PAGE);
	}
	if (maps)
		store_release(&count, found);
	free(maps);
	for (uint32_t i = 0; i < count && !search->found; i++)
		visit(&libraries[i], 0, search);
}

static void *search_for(const char *name, bool takes_first)
{
	struct search search = { name, .takes_first = takes_first };

	if (dl_iterate_phdr)
		dl_iterate_phdr(visit, &search);
	else
		search_maps(&search);
	return search.found;
}

void *program_function(const char *name)
{
	/* Android's libdl.so has only a stub of it, which the loader replaces. */
	return strcmp(name, "dl_iterate_phdr") ? search_for(name, false) : (void *)dl_iterate_phdr;
}

void *program_variable(const char *name)
{
	return search_for(name, true);
}

/*
 * Before Android 6, the loader's functions can be had only through the C library's calls of them.
 * That of 4.0, whose C library lacks posix_memalign(), would deadlock if it were running a constructor.
 */
static void reopen_on_old_android(void)
{
	struct search search = { "dlsym", .wants_import = true };
	typeof(dlsym) *find;
	typeof(dladdr) *locate;
	typeof(dlopen) *reopen;
	Dl_info own;

	if (!program_function("__libc_init") || !program_function("posix_memalign"))
		return;
	search_maps(&search);
	find = search.found;
	locate = find ? find(ANDROID_RTLD_DEFAULT, "dladdr") : NULL;
	reopen = locate ? find(ANDROID_RTLD_DEFAULT, "dlopen") : NULL;
	if (reopen && locate(visit, &own))
		reopen(own.dli_fname, RTLD_LAZY);
}

/* The flag that would do the same makes the loader of Android 5 print a warning, and is ignored. */
void program_reopen_library(void)
{
	struct search search = { .name = "dlopen" };

	if (dl_iterate_phdr)
		dl_iterate_phdr(visit, &search);
	else
		reopen_on_old_android();
	if (search.own_name && (dlopen || search.found))
		(dlopen ?: (typeof(dlopen) *)search.found)(search.own_name, RTLD_LAZY);
}
