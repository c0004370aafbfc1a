// SPDX-License-Identifier: MIT
/*
 * The step from code that a JIT has made. It has no tables, and may change before it can be read.
 * So its frame is found on the stack, in one of two ways.
 *
 * A trace, as LuaJIT and Dalvik make them, is jumped to and runs in the frame of the interpreter.
 * A function, as V8 makes them, is called and keeps r11 at a record of its caller's r11 and PC.
 */
#include "lib/unwind/walk/walk.h"

#define MAX_DISPATCHER_FRAME 256
/* What may lie below that: a trace's own frame, its saved registers too, or what a handler pushes. */
#define MAX_TRACE_FRAME 128
#define MAX_EXIT_FRAME 384
#define MAX_HANDLER_FRAME 16
#define MAX_RECORD_DISTANCE (64u << 10)
#define RECORD_SIZE 8

bool unwind_is_generated(const struct walk *walk, uint32_t address)
{
	const struct unwind_request *request = walk->request;

	return request->generated &&
	       request->generated->holds(request->space->context, address & ~THUMB);
}

/* For a return address that follows a direct call of an interpreter: the rule within that. */
static NOINLINE bool rule_of_callee(const struct walk *walk, uint32_t address, struct rule *rule)
{
	uint32_t tag = cache_tag(walk->request->space->id, KEY_DISPATCHER), callee;
	const struct cache_entry *known = unwind_cache_find(&walk->unwinder->cache, address, tag);
	struct site site;

	if (known) {
		*rule = known->as.rule;
		return rule->kind == RULE_STEP;
	}
	if (!walk_locate(walk, address, true, &site))
		return false;
	rule_set_frameless(rule);
	rule->flags = 0;
	if (!unwind_follows_call(site.image, site.code, site.pc, &callee) || !callee ||
	    !unwind_rule_for_dispatcher(&site, callee, rule))
		rule->kind = RULE_NONE;
	unwind_cache_add(&walk->unwinder->cache, address, tag)->as.rule = *rule;
	return rule->kind == RULE_STEP;
}

/* Where an interpreter's frame may be. */
struct window {
	uint32_t sp, slack; /* it starts at most that far above this SP */
	uint32_t limit; /* and ends below this */
	const struct rule *rule; /* that it must have, or NULL */
};

static bool step_to_dispatcher(struct walk *walk, struct window window)
{
	struct rule rule;

	for (uint32_t at = window.sp;
	     at - window.sp < window.slack + MAX_DISPATCHER_FRAME && at < window.limit; at += 4) {
		uint32_t word = walk_stack_word(walk, at), base;

		if (word < UNWIND_PAGE || !rule_of_callee(walk, word, &rule))
			continue;
		base = at - (uint32_t)value_offset(rule.pc);
		if (base - window.sp > window.slack ||
		    (window.rule && !rule_same_values(&rule, window.rule)))
			continue;
		walk->at = (struct unwind_caller){
			word, base + (uint32_t)value_offset(rule.sp),
			walk_stack_word(walk, base + (uint32_t)value_offset(rule.r7)),
			walk_stack_word(walk, base + (uint32_t)value_offset(rule.r11))
		};
		walk->regs = NULL;
		return true;
	}
	return false;
}

/* The records must lead upwards through generated code, to a return address in a file. */
static bool is_record(const struct walk *walk, uint32_t record)
{
	uint32_t lowest = walk->at.sp, pc;
	const struct rule *rule;

	for (;; lowest = record + RECORD_SIZE, record = walk_stack_word(walk, record)) {
		enum unwind_stop stop = unwind_read_stack(walk, record + 4, &pc);

		if (record - lowest > MAX_RECORD_DISTANCE || stop != GO_ON)
			return stop == UNWIND_STACK_CUT && lowest != walk->at.sp;
		if (!unwind_is_generated(walk, pc))
			break;
		/* The frames before this one have been through the same test. */
		if (walk->follows_records)
			return true;
	}
	rule = walk_resolve(walk, pc, KEY_RETURN);
	return rule && !rule_is_doubtful(rule);
}

static bool moves_record(const struct insn *insn, enum insn_op op)
{
	return insn->op == op && insn->rn == SP && insn->step && insn->cond == COND_ALWAYS &&
	       insn->regs >> R11 == (REG(R11) | REG(LR)) >> R11;
}

enum record_state {
	RECORD_UNKNOWN,
	RECORD_IN_PLACE,
	RECORD_ABSENT /* the return address is in LR, and r11 is the caller's */
};

/* Judges by the instructions around the PC, and says how much has been pushed without a record. */
static NOINLINE enum record_state find_record_state(const struct walk *walk, uint32_t pc,
						    uint32_t *pushed)
{
	const struct unwind_request *request = walk->request;
	struct unwind_range code = { request->generated->read(request->space->context, pc - 4),
				     pc - 4, 4 * UNWIND_GENERATED_WORDS };
	struct insn insn;

	if (pc & 3 || !code.bytes || !range_is_usable(&code))
		return RECORD_UNKNOWN;
	decode(&code, pc - 4, &insn);
	*pushed = moves_record(&insn, OP_STORE) ? -insn.step : 0;
	if (*pushed || moves_record(&insn, OP_LOAD))
		return RECORD_ABSENT;
	for (; range_has(&code, pc, 4); pc += 4) {
		decode(&code, pc, &insn);
		if (moves_record(&insn, OP_LOAD) ||
		    (insn.op == OP_CALL && insn.cond == COND_ALWAYS))
			break;
		if (moves_record(&insn, OP_STORE) || (insn.op == OP_BX && insn.rm == LR))
			return RECORD_ABSENT;
		if (insn_ends_block(&insn))
			break;
	}
	return RECORD_IN_PLACE;
}

enum unwind_stop unwind_step_generated(struct walk *walk)
{
	const uint32_t needed = REG(R11) | REG(LR);
	const struct unwind_regs *regs = walk->regs;
	uint32_t record = regs ? regs->r[R11] : walk->at.r11, pushed = 0;
	bool has_record = (!regs || (regs->known & needed) == needed) && is_record(walk, record);
	enum record_state state = RECORD_IN_PLACE;

	walk->plain = walk->next;
	if (!walk->follows_records &&
	    step_to_dispatcher(walk, (struct window){ walk->at.sp, MAX_TRACE_FRAME,
						      has_record ? record : UINT32_MAX, NULL }))
		return GO_ON;
	if (has_record && regs)
		state = find_record_state(walk, regs->r[PC], &pushed);
	if (!has_record || state == RECORD_UNKNOWN)
		return walk->follows_records ? UNWIND_STACK_CUT : UNWIND_NO_CODE;
	if (state == RECORD_ABSENT)
		walk->at = (struct unwind_caller){ regs->r[LR], walk->at.sp + pushed, 0, record };
	else
		walk->at = (struct unwind_caller){ walk_stack_word(walk, record + 4),
						   record + RECORD_SIZE, 0,
						   walk_stack_word(walk, record) };
	walk->regs = NULL;
	walk->follows_records = unwind_is_generated(walk, walk->at.pc);
	return GO_ON;
}

/* A word that only points into generated code is no frame, unless that frame has a caller. */
enum unwind_stop unwind_return_to_generated(struct walk *walk)
{
	bool is_sure = walk->follows_records;
	enum unwind_stop stop;

	*walk->next++ = (struct unwind_frame){ walk->at.pc, walk->at.sp };
	stop = unwind_step_generated(walk);
	if (stop == GO_ON || is_sure)
		return stop;
	walk->plain = --walk->next;
	return UNWIND_BAD_RETURN;
}

/* Dalvik's handlers push registers and make up return addresses in ways that no rule describes. */
static bool step_from_dalvik(struct walk *walk)
{
	const struct unwind_java_frame *java = walk->request->java_frames;
	uint32_t sp = unwind_frame_sp(walk->next - 1), left = walk->request->nr_java_frames;
	struct unwind_frame handler = { walk->at.pc, walk->at.sp };
	bool has_returned;
	struct site site;

	for (; left && java->sp < sp; left--)
		java++;
	if (!left || java->method & UNWIND_JAVA_ART || walk->next == walk->end)
		return false;
	has_returned = !walk->regs && handler.sp == java->sp && handler.sp != sp &&
		       walk_locate(walk, handler.pc, true, &site);
	if ((!has_returned && java->sp - sp > MAX_HANDLER_FRAME) ||
	    !step_to_dispatcher(walk, (struct window){ java->sp, 0, UINT32_MAX, NULL }))
		return false;
	if (has_returned)
		*walk->next++ = handler;
	return true;
}

/* The code by which a trace ends has the interpreter's rule, but saves every register first. */
static bool step_from_trace_exit(struct walk *walk)
{
	const struct unwind_frame *last = walk->next - 1;
	const struct rule *rule =
		unwind_frame_is_exact(last) ? NULL : walk_resolve(walk, last->pc, KEY_RETURN);
	struct rule copy;

	if (!rule || !(rule->r7 & rule->r11 & VALUE_MEMORY))
		return false;
	copy = *rule;
	return step_to_dispatcher(walk,
				  (struct window){ last->sp, MAX_EXIT_FRAME, UINT32_MAX, &copy });
}

bool unwind_step_from_interpreter(struct walk *walk)
{
	if (!walk->request->generated || walk->next == walk->second_try ||
	    !(step_from_dalvik(walk) || step_from_trace_exit(walk)))
		return false;
	walk->second_try = walk->next;
	walk->plain = walk->next;
	walk->unwinder->refused_sp = 0;
	return true;
}
