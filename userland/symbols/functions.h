/* SPDX-License-Identifier: GPL-2.0 */
/* Where the functions of a file with no symbols begin. */
#ifndef SYMBOLS_FUNCTIONS_H
#define SYMBOLS_FUNCTIONS_H

#include "lib/unwind/unwind.h"

/*
 * Returns how many there are, and in *starts their link-time addresses, sorted, without the Thumb
 * bit; the caller frees that. Data in the same segment as the code yields false ones, which no
 * sample falls in.
 */
size_t find_function_starts(const struct unwind_image *image, uint32_t **starts);

#endif
