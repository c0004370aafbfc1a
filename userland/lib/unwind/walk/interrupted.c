// SPDX-License-Identifier: MIT
/* The step from a frame that was stopped at any instruction, where all the registers are known. */
#include "lib/unwind/walk/walk.h"

/* Linux maps nothing here. */
#define NULL_PAGE_SIZE 4096
#define MAX_STEPS_TO_JUMP 64

/* The code allows two readings. The stack decides, if it agrees with just one. */
static bool step_either(struct walk *walk, uint32_t pc, enum cache_key key, uint32_t other_pc,
			enum cache_key other_key)
{
	struct unwind_caller one, other;
	bool has_one = unwind_leads_to_call(walk, walk_resolve(walk, pc, key), &one);
	bool has_other =
		unwind_leads_to_call(walk, walk_resolve(walk, other_pc, other_key), &other);

	if (has_one == has_other && (!has_one || one.pc != other.pc || one.sp != other.sp))
		return false;
	walk->at = has_one ? one : other;
	walk->regs = NULL;
	return true;
}

static uint32_t known_register(const struct walk *walk, uint32_t reg)
{
	return walk->regs->known & UNWIND_KNOWN(reg) ? walk->regs->r[reg] : 0;
}

/* Whether a function can leave through a pointer with the frame and LR that it was given. */
static bool may_tail_call(const struct site *site, uint32_t entry)
{
	struct explorer *explorer = site->explorer;
	const struct machine *machine = &explorer->path.machine;
	enum event event;

	unwind_explore_from(explorer, site->code, entry, 0, MAX_STEPS_TO_JUMP);
	while ((event = unwind_explore(explorer)) != EVENT_DONE)
		if (event == EVENT_JUMP && machine->regs[PC] != value_of(LR) &&
		    machine->regs[LR] == value_of(LR) && machine->regs[SP] == value_of(SP))
			return true;
	return false;
}

/*
 * A PC in no known code has a caller only if nothing has run there yet. That is so if the register
 * that was called through still holds it, or if nothing can run there.
 */
static bool is_wild_call(const struct walk *walk, uint32_t pc)
{
	uint32_t lr = known_register(walk, LR), callee, reg;
	struct site site;

	if (!walk_locate(walk, lr, true, &site) ||
	    !unwind_follows_call(site.image, site.code, site.pc, &callee))
		return false;
	if (callee)
		return pc < NULL_PAGE_SIZE && may_tail_call(&site, callee);
	reg = unwind_called_register(site.code, site.pc);
	if (reg == PC)
		return pc < NULL_PAGE_SIZE;
	return walk->regs->known & UNWIND_KNOWN(reg) && (walk->regs->r[reg] & ~THUMB) == pc;
}

/* LR is no return address if this very function has just made the call that set it. */
static NOINLINE bool has_just_called(const struct walk *walk, uint32_t pc, uint32_t lr)
{
	uint32_t callee, distance = pc - (lr & ~THUMB);
	struct site site;
	struct insn insn;

	if (!walk_locate(walk, lr, true, &site) ||
	    !unwind_follows_call(site.image, site.code, site.pc, &callee) || !callee ||
	    (callee & ~THUMB) - (site.pc & ~THUMB) <= distance)
		return false;
	for (uint32_t offset = 0; offset < distance; offset += insn.size) {
		decode(site.code, site.pc + offset, &insn);
		if (insn_ends_block(&insn) || (insn.op != OP_STORE && insn.regs & REG(LR)))
			return false;
	}
	return true;
}

/* While LR is untouched, the call before it says where the function starts. */
static bool rule_from_call(const struct walk *walk, uint32_t pc, struct rule *rule)
{
	uint32_t lr = known_register(walk, LR), callee;
	struct site site;

	if (!walk_locate(walk, lr, true, &site) ||
	    !unwind_follows_call(site.image, site.code, site.pc, &callee) || !callee)
		return false;
	site.pc = (site.pc + pc - lr) | (callee & THUMB);
	site.is_return = false;
	return unwind_rule_from_entry(&site, callee, rule);
}

static NOINLINE enum unwind_stop rule_from_lr(const struct walk *walk, uint32_t pc, bool in_code,
					      struct rule *rule)
{
	rule_set_frameless(rule);
	if (in_code)
		return rule_from_call(walk, pc, rule) ? GO_ON : UNWIND_NO_RULE;
	return is_wild_call(walk, pc) ? GO_ON : UNWIND_NO_CODE;
}

/* Nearly every sample has one of two kinds of rule, which need none of unwind_step()'s generality. */
static bool step_quickly(struct walk *walk, const struct rule *rule)
{
	const uint32_t needed = REG(R7) | REG(R11);
	const struct unwind_regs *regs = walk->regs;

	if ((regs->known & needed) != needed)
		return false;
	walk->at = (struct unwind_caller){ regs->r[LR], walk->at.sp, regs->r[R7], regs->r[R11] };
	if (!walk_step_prepared(walk, rule) &&
	    (!rule_is_frameless(rule) || !(regs->known & REG(LR)) || walk->at.sp & 3))
		return false;
	walk->regs = NULL;
	return true;
}

enum unwind_stop unwind_step_interrupted(struct walk *walk)
{
	const struct unwind_regs *regs = walk->regs;
	bool has_cpsr = regs->known & UNWIND_KNOWN(UNWIND_CPSR);
	uint32_t pc = regs->r[PC] & ~THUMB, cpsr = regs->r[UNWIND_CPSR];
	const struct rule *rule;
	struct rule copy;

	walk->at.sp = regs->r[SP];
	walk->stack = unwind_find_stack(walk->request, walk->at.sp);
	*walk->next++ = (struct unwind_frame){ pc, walk->at.sp | 1 };
	walk->plain = walk->next;
	walk->interrupted = walk->next - 1;
	walk->interrupted_regs = regs;
	if (has_cpsr)
		rule = walk_resolve(walk, pc | (cpsr & CPSR_THUMB ? THUMB : 0), KEY_EXACT);
	else
		rule = walk_resolve(walk, pc, KEY_ANY_MODE);
	if (rule && rule->flags & RULE_AFTER_CLONE && regs->known & UNWIND_KNOWN(0) && !regs->r[0])
		return UNWIND_WHOLE;
	if (!rule || rule->kind == RULE_NONE) {
		enum unwind_stop stop = rule_from_lr(walk, pc, rule, &copy);

		if (stop == UNWIND_NO_CODE && unwind_is_generated(walk, pc))
			return unwind_step_generated(walk);
		return stop == GO_ON ? unwind_step(walk, &copy) : stop;
	}
	if (rule->kind == RULE_GROWING)
		return unwind_step_growing(walk, pc + (uint32_t)value_offset(rule->pc));
	if (rule->kind == RULE_EITHER_MODE) {
		if (step_either(walk, pc, KEY_EXACT, pc | THUMB, KEY_EXACT))
			return GO_ON;
		return UNWIND_UNKNOWN_MODE;
	}
	if (rule->kind == RULE_EITHER_WAY) {
		pc |= rule->pc;
		if (!has_cpsr && step_either(walk, pc, KEY_IF_TRUE, pc, KEY_IF_FALSE))
			return GO_ON;
		if (!has_cpsr)
			return UNWIND_NO_REGISTER;
		rule = walk_resolve(walk, pc,
				    condition_holds(rule->sp, cpsr) ? KEY_IF_TRUE : KEY_IF_FALSE);
		if (!rule)
			return UNWIND_NO_CODE;
	}
	if (may_have_just_called(rule, pc, regs->r[LR])) {
		copy = *rule;
		return has_just_called(walk, pc & ~THUMB, regs->r[LR]) ? UNWIND_NO_RULE :
									 unwind_step(walk, &copy);
	}
	return step_quickly(walk, rule) ? GO_ON : unwind_step(walk, rule);
}
