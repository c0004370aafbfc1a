/* SPDX-License-Identifier: MIT */
/* Structs that grow: the caller may have been built with an older or a newer armstack.h. */
#ifndef SAMPLER_OPTIONS_H
#define SAMPLER_OPTIONS_H

#include "sampler/armstack.h"

/* Checks what was given, which may be NULL, and fills in the defaults. */
int options_resolve(struct armstack_options *options, const struct armstack_options *given);

#endif
