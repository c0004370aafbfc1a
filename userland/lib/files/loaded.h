/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file of a library that is loaded in another process, when no path leads to it. "Memory" is
 * a mapping whose offset is its distance from the loaded ELF header.
 */
#ifndef FILES_LOADED_H
#define FILES_LOADED_H

#include <sys/types.h>

#include "lib/elf/image.h"

/* "/proc/PID/fd/N", on the heap, if the process has a deleted file with that inode open. Else "". */
char *loaded_descriptor(pid_t pid, uint64_t inode);

/* The memory of a file's mapping. It is empty if the file's header is not found. */
struct perfdata_mapping loaded_memory(pid_t pid, const struct perfdata_mapping *mapping);

/* The id of the file, if its headers say that it has code in that memory. It reads a few pages. */
bool loaded_id(pid_t pid, const struct perfdata_mapping *memory, struct perfdata_file_id *id);

/* Whether the memory really holds the code of an image. */
bool loaded_has_code(pid_t pid, const struct perfdata_mapping *memory,
		     const struct elf_image *image);

/*
 * The file whose header is at base, rebuilt in a new mapping, or NULL. It has the code, the
 * constants and the way to the dynamic symbols, but no variables. may_take() is asked for the room.
 */
void *loaded_copy(pid_t pid, uint64_t base, bool (*may_take)(uint64_t size), size_t *size);

#endif
