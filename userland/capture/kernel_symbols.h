/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's symbols, even where kernel.kptr_restrict hides their addresses from root. */
#ifndef CAPTURE_KERNEL_SYMBOLS_H
#define CAPTURE_KERNEL_SYMBOLS_H

#include "lib/procfs/kallsyms.h"

/* Returns whether it had to lower that setting for the moment. */
bool kernel_symbols_load(struct kallsyms *kallsyms);

/* The same, with notices of that, and of what a recording lacks without them. */
void kernel_symbols_for_recording(struct kallsyms *kallsyms);

/* Loads again if a module has come or gone. */
void kernel_symbols_update(struct kallsyms *kallsyms);

/* What would show the addresses, if they are still hidden. */
const char *hidden_symbols_fix(void);

#endif
