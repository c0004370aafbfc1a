/* SPDX-License-Identifier: GPL-2.0 */
/* How much memory a program can take without harm to the others. */
#ifndef PROCFS_MEMINFO_H
#define PROCFS_MEMINFO_H

#include <stdint.h>

/* In bytes: unused memory and the cache that is cheap to drop. UINT64_MAX if /proc does not say. */
uint64_t meminfo_free(void);

/* The same from the text of /proc/meminfo, the kernel's own reserve and the size of ramfs files. */
uint64_t meminfo_parse_free(const char *text, uint64_t reserve, uint64_t in_ramfs);

#endif
