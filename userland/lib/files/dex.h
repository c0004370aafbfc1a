/* SPDX-License-Identifier: GPL-2.0 */
/* The names of Java methods, from a dex file on disk or in a process's memory. */
#ifndef FILES_DEX_H
#define FILES_DEX_H

#include "lib/heap/heap.h"

struct dex_bytes {
	/* How many of them could be read. */
	size_t (*read)(const struct dex_bytes *bytes, uint32_t address, void *to, size_t size);
};

/* As the file starts. */
struct dex_header {
	char magic[8];
	uint32_t checksum, signature[5], file_size, header_size, endian_tag, link[2], map;
	struct dex_table {
		uint32_t count, offset;
	} strings, types, prototypes, fields, methods, classes;
};

struct dex {
	const struct dex_bytes *bytes;
	uint32_t start;
	struct dex_header header;
};

/* Each gives 0, false or NULL for what cannot be read or is malformed. Text is on the heap. */

uint32_t dex_word(const struct dex_bytes *bytes, uint32_t address);
char *dex_string(const struct dex_bytes *bytes, uint32_t address);
/* Moves the address past a LEB128 number. */
uint32_t dex_number(const struct dex_bytes *bytes, uint32_t *address);

bool dex_open(struct dex *dex, const struct dex_bytes *bytes, uint32_t start);
char *dex_method_name(const struct dex *dex, uint32_t index);
/* "java.lang.Object.wait", of "Ljava/lang/Object;" and "wait". It frees them both. */
char *java_method_name(char *descriptor, char *method);

#endif
