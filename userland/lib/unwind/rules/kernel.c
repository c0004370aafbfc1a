// SPDX-License-Identifier: MIT
/* Code that the kernel supplies or returns to: signal trampolines and the helper page. */
#include "lib/unwind/rules/sources.h"

#define PAGE_BYTES 4096

/* Documentation/arm/kernel_user_helpers.rst */
#define KUSER_CMPXCHG64 0xffff0f60u
#define KUSER_MEMORY_BARRIER 0xffff0fa0u

static const struct unwind_image kernel_page = { 0 };

void unwind_kernel_page(uint32_t start, struct unwind_mapping *mapping)
{
	(void)start;
	mapping->image = &kernel_page;
	mapping->bias = 0;
}

bool unwind_rule_for_kernel_page(const struct unwind_image *image, uint32_t address, bool is_return,
				 struct rule *rule)
{
	if (image != &kernel_page)
		return false;
	if (address - KUSER_CMPXCHG64 >= HELPER_PAGE + PAGE_BYTES - KUSER_CMPXCHG64) {
		/* The rest of either page is trampolines; the frame itself says of which kind. */
		rule->kind = RULE_SIGNAL;
		rule->sp = VALUE_UNKNOWN;
	} else if (is_return) {
		rule->kind = RULE_NOT_A_RETURN;
	} else if (address == KUSER_CMPXCHG64 || address >= KUSER_MEMORY_BARRIER) {
		rule_set_frameless(rule);
	} else {
		rule->kind = RULE_NONE; /* what cmpxchg64 pushes depends on the processor */
	}
	return true;
}

/* "mov r7, #number; svc" at pc gives the number. */
static uint32_t system_call_at(const struct unwind_range *code, uint32_t pc, uint32_t *size)
{
	struct insn move, svc;

	decode(code, pc, &move);
	if (move.op != OP_CONSTANT || move.rd != R7)
		return 0;
	*size = move.size;
	decode(code, pc + move.size, &svc);
	return svc.op == OP_SVC ? move.imm : 0;
}

bool unwind_rule_for_trampoline(const struct site *site, struct rule *rule)
{
	uint32_t farthest = !site->is_return && is_svc(site->code, site->pc) ? 4 : 0;

	for (uint32_t back = 0; back <= farthest; back += 2) {
		uint32_t size = 0, number = system_call_at(site->code, site->pc - back, &size);

		if ((number == NR_SIGRETURN || number == NR_RT_SIGRETURN) &&
		    (!back || back == size)) {
			rule->kind = RULE_SIGNAL;
			rule->sp =
				value_add(value_of(SP), number == NR_SIGRETURN ? 0 : SIGINFO_SIZE);
			return true;
		}
	}
	return false;
}
