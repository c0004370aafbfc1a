/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Android's runtimes, and the names of the methods in their memory. Signal-safe. */
#ifndef FILES_JAVA_H
#define FILES_JAVA_H

#include "lib/files/dex.h"

bool is_java_runtime(const char *path);

/* The method is as a struct unwind_java_frame has it. False if it has no known layout. */
bool java_method_name(const struct dex_bytes *memory, uint32_t method, char name[JAVA_NAME_SIZE]);

#endif
