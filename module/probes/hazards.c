// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "compat/faults.h"
#include "hazards.h"
#include "symbols.h"

/* MediaTek's trees call this to reset the device, when a trap comes inside a kernel abort. */
#define NESTED_TRAP_RESET "aee_stop_nested_panic"

/* A probe is a trap, and handle_mm_fault() runs inside the abort of a copy to or from a user. */
bool __init armstack_traps_can_nest(void)
{
	if (!armstack_find_symbol(NESTED_TRAP_RESET))
		return true;
	pr_info("no kprobes: a probe inside a fault would reset this device, as the kernel has %s\n",
		NESTED_TRAP_RESET);
	return false;
}

static bool __init is_writable(unsigned long address)
{
	pmd_t *pmd = pmd_offset(pud_of(current->active_mm, address), address);
	pmd_t section = *section_of(pmd, address);

	if ((pmd_val(section) & PMD_TYPE_MASK) == PMD_TYPE_SECT)
		return section_is_writable(section);
	return !pmd_none(*pmd) && pte_write(*(pmd_page_vaddr(*pmd) + pte_index(address)));
}

bool __init armstack_can_arm(const struct kprobe *kprobe)
{
	if (KPROBES_UNPROTECT_TEXT || is_writable((unsigned long)kprobe->addr))
		return true;
	pr_info("no kprobes: %s is read-only, and this kernel's kprobes would crash on it\n",
		kprobe->symbol_name);
	return false;
}
