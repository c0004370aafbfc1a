/* SPDX-License-Identifier: GPL-2.0 */
/* The code that linkers put between a call and its function: PLT entries and veneers. */
#ifndef SYMBOLS_STUBS_H
#define SYMBOLS_STUBS_H

#include "lib/unwind/code.h"

struct stub {
	uint32_t end;
	uint32_t target; /* without the Thumb bit */
	bool indirect; /* the target is an entry of the GOT, which holds the function's address */
};

/* Whether the address is in a PLT entry, or in a veneer, which jumps straight to its target. */
bool find_stub(const struct unwind_range *code, uint32_t address, struct stub *stub);

#endif
