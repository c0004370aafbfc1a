/* SPDX-License-Identifier: GPL-2.0 */
/* Walks each sample again as the module and the recorder would together, and compares. */
#ifndef ORACLE_AGREEMENT_H
#define ORACLE_AGREEMENT_H

#include <stdio.h>

#include "lib/unwind/unwind.h"

/* The request has every register, and holds the frames of the result. */
void agreement_check(struct unwinder *unwinder, const struct unwind_request *request,
		     const struct unwind_result *result);

/* The guest has unmapped these bytes. */
void agreement_remap(uint32_t start, uint32_t size);

/* This thread has called sigaltstack(). */
void agreement_alternate_stack(uint32_t start, uint32_t size);

void agreement_write(FILE *out);

#endif
