/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of the running kernel and its modules. */
#ifndef PROCFS_KALLSYMS_H
#define PROCFS_KALLSYMS_H

#include "lib/heap/heap.h"

struct kernel_symbol {
	uint32_t start;
	uint32_t size;
	const char *name;
	uint16_t mark; /* the caller's; 0 after loading */
};

/* Zeroed, it is empty. */
struct kallsyms {
	struct kernel_symbol *sorted;
	size_t count;
	bool hidden; /* the kernel gave names but no addresses: kernel.kptr_restrict */
	char *text;
	size_t modules_length;
	struct htab *by_name;
};

/* From the texts of /proc/kallsyms, which it keeps, and /proc/modules. Either may be NULL. */
void kallsyms_parse(struct kallsyms *kallsyms, char *text, const char *modules);
void kallsyms_load(struct kallsyms *kallsyms);
/* Whether a module has come or gone since. */
bool kallsyms_is_stale(const struct kallsyms *kallsyms);
void kallsyms_free(struct kallsyms *kallsyms);

struct kernel_symbol *kallsyms_at(const struct kallsyms *kallsyms, uint32_t address);
struct kernel_symbol *kallsyms_named(struct kallsyms *kallsyms, const char *name);

#endif
