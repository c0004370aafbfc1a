/* SPDX-License-Identifier: MIT */
/* Checks the kernel's own walk of user frame pointers, for a sample that has nothing better. */
#ifndef UNWIND_CHAIN_H
#define UNWIND_CHAIN_H

#include "lib/unwind/unwind.h"

/*
 * The kernel takes r11 for the pointer to an APCS frame, whatever it holds. Given the PC and then
 * the words that it found, this returns how many of them are surely frames of one stack.
 */
uint32_t unwind_check_chain(struct unwinder *unwinder, const struct unwind_space *space,
			    const struct unwind_frame *frames, uint32_t count);

#endif
