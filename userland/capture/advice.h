/* SPDX-License-Identifier: GPL-2.0 */
/* Loading a module costs a user far less than flashing a kernel, so that advice comes first. */
#ifndef CAPTURE_ADVICE_H
#define CAPTURE_ADVICE_H

#include "lib/basics.h"

bool module_is_loaded(void);

/* Whether the kernel has the options that armstack.ko needs. */
bool kernel_takes_module(void);

/* For something that the module gives too: the cheapest way to it, and then the fix given. */
const char *module_or(const char *fix);

#endif
