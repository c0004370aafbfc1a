/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ORACLE_SWITCHES_H
#define ORACLE_SWITCHES_H

#include <stddef.h>

/* The two assembly functions of Boost.Context, which have C linkage. */
struct transfer {
	void *context, *data;
};

void *make_fcontext(void *top, size_t size, void (*function)(struct transfer));
struct transfer jump_fcontext(void *to, void *data);

/* switches.S */
void swap_registers(void **from, void **to);
void jump_to_stack(void *top, void (*function)(void));

#endif
