// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kallsyms.h>

#include "compat/frames.h"
#include "compat/memory.h"
#include "compat/timers.h"
#include "symbols.h"

#define LOOKUP "kallsyms_lookup_name"
/* How many functions apart two of one source file can be. */
#define MAX_NEIGHBOURS 64

unsigned long armstack_text_start, armstack_text_end;
struct module *(*armstack_module_at)(unsigned long address);
int (*armstack_access_process)(struct task_struct *task, unsigned long address, void *to, int size,
			       int flags);
#ifdef MUST_FIND_KMAP
typeof(kmap_atomic_pfn) *armstack_kmap_atomic_pfn;
#endif
#ifdef HAVE_HRTIMER_WAKEUP_ARGUMENT
typeof(__hrtimer_start_range_ns) *armstack_hrtimer_start;
#endif

static unsigned long (*lookup)(const char *name);

const char *armstack_describe(char *buffer, const void *function)
{
	sprint_symbol(buffer, (unsigned long)function & ~1UL);
	return buffer;
}

/* Not every kernel exports the lookup, but each can name the functions around one that it does. */
static void *__init find_lookup(int direction)
{
	unsigned long address = (unsigned long)sprint_symbol & ~1UL, offset, size;
	char text[KSYM_SYMBOL_LEN], *plus;
	int i;

	for (i = 0; i < MAX_NEIGHBOURS; i++) {
		plus = strchr(armstack_describe(text, (void *)address), '+');
		if (!plus || sscanf(plus, "+%lx/%lx", &offset, &size) != 2)
			break;
		*plus = '\0';
		address -= offset;
		if (!strcmp(text, LOOKUP))
			return CODE_POINTER(address);
		address += direction > 0 ? size : -2;
	}
	return NULL;
}

void *armstack_find_symbol(const char *name)
{
	unsigned long address = lookup(name);

	return address >= PAGE_OFFSET && address < (unsigned long)high_memory ? (void *)address :
										NULL;
}

void *armstack_find_function(const char *name)
{
	void *address = armstack_find_symbol(name);

	return address ? CODE_POINTER(address) : NULL;
}

static void *__init need(void *(*find)(const char *name), const char *name, int *error)
{
	void *address = find(name);

	if (!address) {
		pr_err("this kernel lacks %s\n", name);
		*error = -ENOENT;
	}
	return address;
}

int __init armstack_symbols_init(void)
{
	int error = 0;

	lookup = find_lookup(-1) ?: find_lookup(1);
	if (!lookup) {
		pr_err("this kernel lacks " LOOKUP "\n");
		return -ENOENT;
	}
	/* Whichever of the two comes first, the code that is freed after boot may follow it. */
	armstack_text_start = (unsigned long)max(need(armstack_find_symbol, "_stext", &error),
						 armstack_find_symbol("_text"));
	armstack_text_end = (unsigned long)need(armstack_find_symbol, "_etext", &error);
	armstack_module_at = need(armstack_find_function, "__module_text_address", &error);
	armstack_access_process = armstack_find_function("access_process_vm");
#ifdef MUST_FIND_KMAP
	armstack_kmap_atomic_pfn = need(armstack_find_function, "kmap_atomic_pfn", &error);
#endif
#ifdef HAVE_HRTIMER_WAKEUP_ARGUMENT
	armstack_hrtimer_start = need(armstack_find_function, "__hrtimer_start_range_ns", &error);
#endif
	return error;
}

/* Any variable of .bss lies above the constants and the data. Init pages lie between, but are free. */
static bool is_image_page(unsigned long address)
{
	return address >= armstack_text_start && address < (unsigned long)&high_memory &&
	       virt_addr_valid(address) && PageReserved(virt_to_page((void *)address));
}

bool armstack_is_in_image(const void *start, size_t size)
{
	return is_image_page((unsigned long)start) &&
	       is_image_page((unsigned long)start + size - 1);
}

void **armstack_search_image(void **after, const void *value)
{
	void **word = after ? after + 1 : (void **)armstack_text_start, **end;

	for (; word < &high_memory; word = end) {
		end = (void **)PAGE_ALIGN((unsigned long)(word + 1));
		if (!is_image_page((unsigned long)word))
			continue;
		for (; word < end; word++)
			if (*word == value &&
			    armstack_is_in_image(word - IMAGE_MARGIN,
						 (2 * IMAGE_MARGIN + 1) * sizeof(*word)))
				return word;
	}
	return NULL;
}
