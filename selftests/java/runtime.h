/* SPDX-License-Identifier: GPL-2.0 */
/* What runtime.c defines in assembly. */
#ifndef RUNTIME_H
#define RUNTIME_H

#include <stdint.h>

void interpret(uint32_t *thread, const void *code, void (*function)(void));
extern const char in_file[], end_of_trace[];

#endif
