// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "lib/files/java.h"
#include "lib/unwind/plain/java.h"

/* Dalvik's Method and ClassObject. */
#define DALVIK_NAME 16
#define DALVIK_DESCRIPTOR 24

/* The way from Android 5.1's ArtMethod to its dex file. */
#define ART_CLASS 8
#define ART_CODE_OFFSET 24
#define ART_INDEX 28
#define ART_DEX_CACHE 16
#define ART_DEX_FILE 32
#define ART_DEX_START 4

bool is_java_runtime(const char *path)
{
	const char *name = strrchr(path, '/');

	return name && (!strcmp(name, "/libdvm.so") || !strcmp(name, "/libart.so"));
}

static bool dalvik_name(const struct dex_bytes *memory, uint32_t method, char *name)
{
	return dex_join_name(memory, dex_word(memory, dex_word(memory, method) + DALVIK_DESCRIPTOR),
			     dex_word(memory, method + DALVIK_NAME), name);
}

static bool art_name(const struct dex_bytes *memory, uint32_t method, char *name)
{
	uint32_t cache = dex_word(memory, dex_word(memory, method + ART_CLASS) + ART_DEX_CACHE);
	uint32_t file = dex_word(memory, cache + ART_DEX_FILE);
	uint32_t code = dex_word(memory, method + ART_CODE_OFFSET);
	struct dex dex;

	return dex_open(&dex, memory, dex_word(memory, file + ART_DEX_START)) && !(code % 4) &&
	       code - 1 < dex.header.file_size &&
	       dex_method_name(&dex, dex_word(memory, method + ART_INDEX), name);
}

bool java_method_name(const struct dex_bytes *memory, uint32_t method, char name[JAVA_NAME_SIZE])
{
	return (method & UNWIND_JAVA_ART ? art_name : dalvik_name)(memory,
								   method & ~UNWIND_JAVA_ART, name);
}
