/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel does not export: functions by their names, and tables by their contents. */
#ifndef ARMSTACK_SYMBOLS_H
#define ARMSTACK_SYMBOLS_H

#include <linux/module.h>

extern unsigned long armstack_text_start, armstack_text_end;
extern struct module *(*armstack_module_at)(unsigned long address);
/* access_process_vm(), or NULL. Its last argument has changed its meaning, but 0 always reads. */
extern int (*armstack_access_process)(struct task_struct *task, unsigned long address, void *to,
				      int size, int flags);

/* Finds what the module cannot do without, or logs what is missing. */
int armstack_symbols_init(void);

/* Both give NULL if the kernel itself has no such symbol. */
void *armstack_find_symbol(const char *name);
void *armstack_find_function(const char *name);

/* "name+0x0/0x40 [module]", in a buffer of KSYM_SYMBOL_LEN. */
const char *armstack_describe(char *buffer, const void *function);

static inline bool is_kernel_code(unsigned long address)
{
	return address >= armstack_text_start && address < armstack_text_end;
}

/* Whether that many bytes can be read there, as part of the kernel's own image. */
bool armstack_is_in_image(const void *start, size_t size);

/*
 * The next word of the kernel's constants and data that has this value, with IMAGE_MARGIN words on
 * each side that can be read. NULL is before the first, and after the last.
 */
#define IMAGE_MARGIN 32
void **armstack_search_image(void **after, const void *value);

#endif
