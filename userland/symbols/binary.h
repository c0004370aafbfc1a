/* SPDX-License-Identifier: GPL-2.0 */
/* A file that was mapped on the device, and what this machine has of it. */
#ifndef SYMBOLS_BINARY_H
#define SYMBOLS_BINARY_H

#include <libelf.h>

#include "lib/elf/image.h"
#include "symbols/stacks.h"

struct symbol {
	uint32_t start;
	uint32_t size;
	const char *name; /* as in the file */
	bool weak, is_java;
	const struct frame *frame; /* once it has been used */
};

struct binary {
	struct key key;
	const char *raw_path;
	const char *path; /* this and the next are names */
	const char *base_name;
	struct perfdata_file_id id;
	bool executable;
	bool is_file;
	bool deleted;

	/* The rest is filled by binary_search(). */
	bool searched;
	Elf *code; /* a matching file that has the instructions */
	const char *code_path;
	bool lacks_code; /* that file is the recording's copy, which has zeros in their place */
	Elf *debug; /* one that has a .symtab; it may be the same */
	Elf *dwarf; /* one that has debug information, which is looked for only if it is wanted */
	const char *dwarf_path;
	struct elf_image image; /* of the code, or else of the debug file */

	struct symbol *symbols;
	size_t nr_symbols;
	uint32_t *starts; /* of the functions that the code shows */
	size_t nr_starts;
	struct source *source; /* the index of its debug information */
	struct table sites; /* by offset, of those that were asked for */
	bool has_symbols, has_starts;
	bool gave_name, gave_offset; /* for any address that was asked for */
};

/* open.c */

/* All of a regular file, for as long as the program runs. Else NULL. */
char *map_file(const char *path, size_t *size);

/* A regular file, or a member of a zip file as "app.apk!/lib/libfoo.so". Else NULL. */
Elf *open_elf(const char *path);

/* locate.c */

/* Folders to search, in order, before this machine's own files. */
void add_symfs(const char *folder);
size_t get_symfs(const char *const **folders);

struct binary *binary_get(const struct perfdata_mapping *mapping);

/*
 * Looks for its files the first time, and notes those that are missing or do not match. Returns
 * whether it has any. Even [vdso] and anonymous memory may, if the recording identifies their code.
 */
bool binary_search(struct binary *binary);

/* The file with that build id that a debug file names in its .gnu_debugaltlink, or NULL. */
Elf *find_shared_debug_file(const struct binary *binary, const char *path, const void *build_id,
			    size_t size);

bool is_build_of(const struct binary *binary, const char *path);
/* Those that were looked for and not found, each with its path on the device. */
void visit_missing_binaries(void (*visit)(const struct binary *binary, const char *path));

/* Notes each file that was found, and yet has named none of the addresses in it. */
void note_nameless_files(void);

/* symbols.c */

/* A symbol as it is shown: demangled, without its parameters or version. */
const char *function_name(const char *symbol);

/* The link-time address of an offset in the file. False if no file was found to say. */
bool binary_address(struct binary *binary, uint64_t offset, uint32_t *address);
const struct frame *binary_frame(struct binary *binary, uint64_t offset);

/* The link-time address of the first byte of a mapping of code, which may lie before its segment. */
bool binary_code_address(struct binary *binary, uint64_t offset, uint64_t size, uint32_t *address);

/* "data" or "bss" if a link-time address is in a writable segment, else NULL. */
const char *binary_data_kind(const struct binary *binary, uint32_t address);

/* variables.c */

/* The variable at a link-time address, with the offset in it unless that is 0. A name, or NULL. */
const char *binary_variable(const struct binary *binary, uint32_t address);

/* jit.c */

/* Takes a PERFDATA_JIT_FILE. */
void jit_add(const struct perfdata_record *record);
/* Without such a record, perf-PID.map is looked for in --symfs, beside this file and in /tmp. */
void jit_look_beside(const char *recording);
/* NULL if the code at that time has no name. Times must not go back, until jit_rewind(). */
const struct frame *jit_frame(uint32_t pid, uint64_t address, uint64_t time);
void jit_rewind(void);
/* Before another recording is read. */
void jit_forget(void);

#endif
