// SPDX-License-Identifier: GPL-2.0
/*
 * The module reads no unwind table. To learn the rule for an address, it lets the kernel take one
 * step on a dummy stack whose every word holds its own address, and sees where each register
 * came from.
 */
#include <linux/gfp.h>
#include <linux/slab.h>

#include "kernel_rules.h"
#include "symbols.h"

static int stop_at_second(struct stackframe *frame, void *count)
{
	return ++*(int *)count == 2;
}

bool armstack_step_slowly(struct stackframe *frame)
{
	int count = 0;

	walk_stackframe(frame, stop_at_second, &count);
	return count == 2;
}

#ifdef CONFIG_ARM_UNWIND

#define RULE_BITS 9
/* Some kernels align their stacks to twice their size. */
#define DUMMY_ORDER (THREAD_SIZE_ORDER + 1)
#define DUMMY_SP 8
#define DUMMY_FP (THREAD_SIZE / 4 * 3)
#define MAX_FRAME_SIZE (THREAD_SIZE / 4)
#define DUMMY_LR 2 /* no address, and no word of the dummy stack */
#define LOADED 1 /* added to each word, to tell it from a register that was computed */
#define KEPT 1 /* as an offset: the register keeps its value, or the PC takes that of LR */

enum rule_kind {
	RULE_SLOW,
	RULE_END,
	RULE_FROM_SP,
	RULE_FROM_FP,
};

struct rule {
	u32 address;
	u8 kind;
	bool loads_sp; /* as a return from an exception does */
	bool is_shown; /* the module's own frames are not */
	/* Set if the saved LR is the PC: how far below the caller's SP the step reads. Else 0. */
	u8 depth;
	s16 sp, pc, lr, fp; /* offsets from the base register */
};

static unsigned long dummy;
static struct rule (*rules)[1 << RULE_BITS]; /* for each CPU */

int __init armstack_kernel_rules_init(void)
{
	unsigned long at;

	dummy = __get_free_pages(GFP_KERNEL, DUMMY_ORDER);
	rules = kcalloc(nr_cpu_ids, sizeof(*rules), GFP_KERNEL);
	if (!dummy || !rules) {
		armstack_kernel_rules_exit();
		return -ENOMEM;
	}
	for (at = dummy; at < dummy + (PAGE_SIZE << DUMMY_ORDER); at += sizeof(at))
		*(unsigned long *)at = at + LOADED;
	return 0;
}

void armstack_kernel_rules_exit(void)
{
	free_pages(dummy, DUMMY_ORDER);
	kfree(rules);
}

/* Returns false if the value is neither the one kept, nor a word of this frame. */
static bool learn_offset(s16 *offset, unsigned long value, unsigned long kept, unsigned long base)
{
	long distance = value - LOADED - base;

	*offset = value == kept ? KEPT : distance;
	return value == kept || (!(distance % sizeof(long)) && abs(distance) < MAX_FRAME_SIZE);
}

static u8 plain_depth(const struct rule *rule)
{
	int lowest = rule->fp == KEPT ? rule->pc : min(rule->pc, rule->fp);
	int highest = rule->fp == KEPT ? rule->pc : max(rule->pc, rule->fp);

	if (rule->loads_sp || rule->pc == KEPT || rule->lr != rule->pc || highest >= rule->sp ||
	    rule->sp - lowest > 0xff)
		return 0;
	return rule->sp - lowest;
}

static noinline void learn(struct rule *rule, u32 address)
{
	unsigned long fp = dummy + DUMMY_FP, base;
	struct stackframe frame;
	bool from_fp;

	begin_frame(&frame, current);
	frame.fp = fp;
	frame.sp = dummy + DUMMY_SP;
	frame.lr = DUMMY_LR;
	frame.pc = address;
	rule->address = address;
	rule->is_shown = is_kernel_code(address);
	rule->kind = RULE_END;
	rule->depth = 0;
	if (!armstack_step_slowly(&frame))
		return;

	from_fp = frame.sp > fp - MAX_FRAME_SIZE;
	base = from_fp ? fp : dummy + DUMMY_SP;
	rule->loads_sp = frame.sp & LOADED;
	rule->kind = from_fp ? RULE_FROM_FP : RULE_FROM_SP;
	if (!learn_offset(&rule->sp, frame.sp | LOADED, 0, base) ||
	    !learn_offset(&rule->pc, frame.pc, DUMMY_LR, base) ||
	    !learn_offset(&rule->lr, frame.lr, DUMMY_LR, base) ||
	    !learn_offset(&rule->fp, frame.fp, fp, base))
		rule->kind = RULE_SLOW;
	else
		rule->depth = plain_depth(rule);
}

/* An address has either entry of one pair. The first is the newer. */
static struct rule *pair_of(struct rule *all, u32 address)
{
	return &all[address * 0x9e3779b1 >> (33 - RULE_BITS) << 1];
}

static const struct rule *find_rule(u32 address)
{
	struct rule *pair = pair_of(rules[raw_smp_processor_id()], address);

	if (pair[1].address == address)
		return &pair[1];
	if (pair[0].address != address) {
		pair[1] = pair[0];
		learn(pair, address);
	}
	return pair;
}

/* Returns false if the word is not in the part of the stack that is in use. */
static __always_inline bool load(unsigned long *value, unsigned long base, int offset,
				 unsigned long sp, unsigned long used)
{
	if (offset == KEPT)
		return true;
	if (base + offset - sp >= used)
		return false;
	*value = *(unsigned long *)(base + offset);
	return true;
}

bool armstack_step_quickly(struct stackframe *frame)
{
	const struct rule *rule = find_rule(frame->pc);
	unsigned long sp = frame->sp, used = -sp % THREAD_SIZE, base, caller_sp;
	unsigned long fp = frame->fp, lr = frame->lr, pc = lr;

	if (rule->kind == RULE_END)
		return false;

	base = rule->kind == RULE_FROM_FP ? fp : sp;
	caller_sp = base + rule->sp;
	/* The kernel decides whatever is unusual, such as a step from one stack to another. */
	if (rule->kind == RULE_SLOW || base % sizeof(long) ||
	    (rule->loads_sp && !load(&caller_sp, base, rule->sp, sp, used)) ||
	    caller_sp - sp >= used || !load(&pc, base, rule->pc, sp, used) ||
	    !load(&lr, base, rule->lr, sp, used) || !load(&fp, base, rule->fp, sp, used) ||
	    pc == frame->pc)
		return armstack_step_slowly(frame);
	frame->fp = fp;
	frame->sp = caller_sp;
	frame->lr = lr;
	frame->pc = pc;
	return true;
}

u32 *armstack_walk_plain(struct stackframe *frame, u32 *frames, const u32 *end)
{
	struct rule *all = rules[raw_smp_processor_id()];
	unsigned long pc = frame->pc, sp = frame->sp, fp = frame->fp, top = ALIGN(sp, THREAD_SIZE);

	while (frames != end) {
		const struct rule *rule = pair_of(all, pc);
		unsigned long base, above, caller;

		if (rule->address != pc)
			rule++;
		base = rule->kind == RULE_FROM_FP ? fp : sp;
		above = base + rule->sp;
		if (rule->address != pc || !rule->depth || above >= top ||
		    above < sp + rule->depth || above % sizeof(long))
			break;
		caller = *(unsigned long *)(base + rule->pc);
		if (caller == pc)
			break;
		if (rule->fp != KEPT)
			fp = *(unsigned long *)(base + rule->fp);
		*frames = pc;
		frames += rule->is_shown;
		pc = caller;
		sp = above;
	}
	if (sp != frame->sp)
		frame->lr = pc;
	frame->fp = fp;
	frame->sp = sp;
	frame->pc = pc;
	return frames;
}

#endif
