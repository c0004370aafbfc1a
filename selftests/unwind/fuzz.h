/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_FUZZ_H
#define SELFTESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

#define FUZZ_CODE 0x10000u
#define FUZZ_STACK 0x20000u
#define FUZZ_STACK_WORDS 96

/* An input is this, then the code. Numbers are made into addresses that are likely to matter. */
struct fuzz_header {
	uint16_t entry, exidx, exidx_size, options;
	uint16_t regs[17], padding;
	uint16_t stack[FUZZ_STACK_WORDS];
};

/* Aborts if a walk breaks a promise of unwind.h. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
