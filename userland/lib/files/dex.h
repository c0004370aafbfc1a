/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The names of Java methods, from a dex file on disk or in a process's memory. Signal-safe. */
#ifndef FILES_DEX_H
#define FILES_DEX_H

#include "lib/basics.h"

#define JAVA_NAME_SIZE 2048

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

/* Each gives 0 or false for what cannot be read or is malformed. */

uint32_t dex_word(const struct dex_bytes *bytes, uint32_t address);
/* Moves the address past a LEB128 number. */
uint32_t dex_number(const struct dex_bytes *bytes, uint32_t *address);

bool dex_open(struct dex *dex, const struct dex_bytes *bytes, uint32_t start);
bool dex_method_name(const struct dex *dex, uint32_t index, char name[JAVA_NAME_SIZE]);
/* "java.lang.Object.wait", from the addresses of "Ljava/lang/Object;" and "wait". */
bool dex_join_name(const struct dex_bytes *bytes, uint32_t descriptor, uint32_t method,
		   char name[JAVA_NAME_SIZE]);

#endif
