/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_LOAD_H
#define SELFTESTS_LOAD_H

#include "lib/elf/image.h"

/* Maps an ARM ELF file for good. False if it is none. */
bool load_image(const char *path, uint32_t id, struct elf_image *image);

#endif
