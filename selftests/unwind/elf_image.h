/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_ELF_IMAGE_H
#define SELFTESTS_ELF_IMAGE_H

#include "lib/unwind/unwind.h"

/* Describes an ARM ELF file, which stays mapped. *base is its first segment's address. */
bool elf_image_load(const char *path, uint32_t id, struct unwind_image *image, uint32_t *base);

#endif
