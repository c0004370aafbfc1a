// SPDX-License-Identifier: MIT
/* Applies rules to registers and stack bytes, and checks each step. */
#include "lib/unwind/walk/history.h"
#include "lib/unwind/walk/walk.h"

/* arch/arm/kernel/signal.c */
#define UCONTEXT_R0 32
#define OLD_FRAME_MAGIC 0x5ac3c35a

#define CPSR_THUMB 0x20
#define CPSR_MODE 0x1f
#define CPSR_USER 0x10

/* Not a stop reason: there is another frame. */
#define GO_ON UNWIND_NR_STOPS

static const struct unwind_range *find_stack(const struct unwind_request *request, uint32_t at)
{
	static const struct unwind_range nothing = { NULL, 0, 0 };

	for (uint32_t i = 0; i < request->nr_stacks; i++)
		if (range_has(&request->stacks[i], at, 4) && range_is_usable(&request->stacks[i]))
			return &request->stacks[i];
	return &nothing;
}

static enum unwind_stop read_stack(const struct walk *walk, uint32_t at, uint32_t *word)
{
	const struct unwind_range *stack = walk->stack;

	if (at & 3)
		return UNWIND_BAD_FRAME;
	if (!range_has(stack, at, 4))
		stack = find_stack(walk->request, at);
	if (!stack->size)
		return at < walk->at.sp ? UNWIND_BAD_FRAME : UNWIND_STACK_CUT;
	*word = *(const target_u32 *)range_bytes(stack, at);
	return GO_ON;
}

static bool read_register(const struct walk *walk, uint32_t reg, uint32_t *word)
{
	if (reg == PC) {
		*word = unwind_frame_address(walk->next - 1);
		return true;
	}
	if (walk->regs) {
		*word = walk->regs->r[reg];
		return walk->regs->known & UNWIND_KNOWN(reg);
	}
	*word = reg == SP ? walk->at.sp : reg == R7 ? walk->at.r7 : reg == R11 ? walk->at.r11 : 0;
	return *word;
}

static enum unwind_stop evaluate(const struct walk *walk, uint32_t value, uint32_t *word)
{
	uint32_t base;

	*word = 0;
	if (!(value & (VALUE_REGISTER | VALUE_MEMORY)) ||
	    !read_register(walk, value_base(value), &base))
		return UNWIND_NO_REGISTER;
	if (value & VALUE_MEMORY)
		return read_stack(walk, base + (uint32_t)value_offset(value), word);
	*word = base + (uint32_t)value_offset(value);
	return GO_ON;
}

/* The block ends with SP, LR and PC: still the caller's SP, and twice the return address? */
static bool is_context_intact(const struct walk *walk, uint32_t sp)
{
	uint32_t saved[3] = { sp, 0, 0 };

	for (uint32_t i = 0; i < 3; i++)
		read_stack(walk, sp - 12 + 4 * i, &saved[i]);
	return saved[0] == sp && saved[1] == saved[2];
}

/* On entry caller->sp is the saved SP. */
static enum unwind_stop pop_from_saved_sp(const struct walk *walk, const struct rule *rule,
					  struct caller *caller)
{
	uint32_t saved = caller->sp;

	caller->sp = saved + (uint32_t)value_offset(rule->pc) + 4;
	if (saved < walk->at.sp || caller->sp < saved)
		return UNWIND_BAD_FRAME;
	caller->r7 = 0;
	caller->r11 = 0;
	if (rule->r7)
		read_stack(walk, saved + (uint32_t)value_offset(rule->r7), &caller->r7);
	if (rule->r11)
		read_stack(walk, saved + (uint32_t)value_offset(rule->r11), &caller->r11);
	return read_stack(walk, caller->sp - 4, &caller->pc);
}

static enum unwind_stop apply(const struct walk *walk, const struct rule *rule,
			      struct caller *caller)
{
	enum unwind_stop stop = evaluate(walk, rule->sp, &caller->sp);

	if (stop != GO_ON)
		return stop;
	if (rule->kind == RULE_SAVED_SP)
		return pop_from_saved_sp(walk, rule, caller);
	/* A return address on the stack means a frame, so each step of that kind makes progress. */
	if (caller->sp & 3 || caller->sp < walk->at.sp + (rule->pc & VALUE_MEMORY ? 4 : 0))
		return UNWIND_BAD_FRAME;
	if (rule->flags & RULE_IN_CONTEXT && !is_context_intact(walk, caller->sp))
		return UNWIND_BAD_FRAME;
	evaluate(walk, rule->r7, &caller->r7);
	evaluate(walk, rule->r11, &caller->r11);
	return evaluate(walk, rule->pc, &caller->pc);
}

static enum unwind_stop enter_signal_frame(struct walk *walk, const struct rule *rule)
{
	struct unwind_regs *regs = &walk->unwinder->interrupted;
	uint32_t context = walk->at.sp + (uint32_t)value_offset(rule->sp), flags = 0;

	if (rule->sp == VALUE_UNKNOWN) {
		read_stack(walk, context, &flags);
		context += flags == OLD_FRAME_MAGIC ? 0 : SIGINFO_SIZE;
	}
	for (uint32_t reg = 0; reg <= UNWIND_CPSR; reg++) {
		enum unwind_stop stop =
			read_stack(walk, context + UCONTEXT_R0 + 4 * reg, &regs->r[reg]);

		if (stop != GO_ON)
			return stop;
	}
	if ((regs->r[UNWIND_CPSR] & CPSR_MODE) != CPSR_USER)
		return UNWIND_BAD_FRAME;
	regs->known = UNWIND_KNOWN_R0_R15 | UNWIND_KNOWN(UNWIND_CPSR);
	walk->regs = regs;
	return GO_ON;
}

static enum unwind_stop step(struct walk *walk, const struct rule *rule)
{
	struct caller caller;
	enum unwind_stop stop;

	if (rule->kind == RULE_OUTERMOST)
		return UNWIND_WHOLE;
	if (rule->kind == RULE_SIGNAL)
		return enter_signal_frame(walk, rule);
	if (!rule_has_caller(rule))
		return UNWIND_NO_RULE;
	stop = apply(walk, rule, &caller);
	if (stop != GO_ON)
		return stop;
	walk->at = caller;
	walk->regs = NULL;
	/* Some C libraries end the chain by calling with LR = 0. */
	return caller.pc || rule->flags & RULE_GUESSED ? GO_ON : UNWIND_WHOLE;
}

static const struct rule *resolve(const struct walk *walk, uint32_t address, enum cache_key key)
{
	return unwind_resolve(walk->unwinder, walk->request->space, address, key);
}

static bool leads_to_call(const struct walk *walk, const struct rule *rule, struct caller *caller)
{
	if (!rule || !rule_has_caller(rule) || apply(walk, rule, caller) != GO_ON)
		return false;
	rule = resolve(walk, caller->pc, KEY_RETURN);
	return rule && rule->kind != RULE_NOT_A_RETURN;
}

/* The code allows two readings. The stack decides, if it agrees with just one. */
static bool step_either(struct walk *walk, uint32_t pc, enum cache_key key, uint32_t other_pc,
			enum cache_key other_key)
{
	struct caller one, other;
	bool has_one = leads_to_call(walk, resolve(walk, pc, key), &one);
	bool has_other = leads_to_call(walk, resolve(walk, other_pc, other_key), &other);

	if (has_one == has_other && (!has_one || one.pc != other.pc || one.sp != other.sp))
		return false;
	walk->at = has_one ? one : other;
	walk->regs = NULL;
	return true;
}

static bool condition_holds(uint32_t cond, uint32_t cpsr)
{
	/* For each even condition, the values of NZCV that pass it. */
	static const uint16_t passes[8] = { 0xf0f0, 0xcccc, 0xff00, 0xaaaa,
					    0x0c0c, 0xaa55, 0x0a05, 0xffff };

	return ((passes[cond >> 1 & 7] >> (cpsr >> 28)) ^ cond) & 1;
}

static enum unwind_stop step_interrupted(struct walk *walk)
{
	const struct unwind_regs *regs = walk->regs;
	bool has_cpsr = regs->known & UNWIND_KNOWN(UNWIND_CPSR);
	uint32_t pc = regs->r[PC] & ~THUMB, cpsr = regs->r[UNWIND_CPSR];
	const struct rule *rule;

	walk->at.sp = regs->r[SP];
	walk->stack = find_stack(walk->request, walk->at.sp);
	*walk->next++ = (struct unwind_frame){ pc, walk->at.sp | 1 };
	walk->plain = walk->next;
	if (has_cpsr)
		rule = resolve(walk, pc | (cpsr & CPSR_THUMB ? THUMB : 0), KEY_EXACT);
	else
		rule = resolve(walk, pc, KEY_ANY_MODE);
	if (!rule)
		return UNWIND_NO_CODE;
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
		rule = resolve(walk, pc,
			       condition_holds(rule->sp, cpsr) ? KEY_IF_TRUE : KEY_IF_FALSE);
		if (!rule)
			return UNWIND_NO_CODE;
	}
	if (rule->flags & RULE_AFTER_CLONE && regs->known & UNWIND_KNOWN(0) && !regs->r[0])
		return UNWIND_WHOLE;
	return step(walk, rule);
}

static enum unwind_stop step_caller(struct walk *walk)
{
	const struct rule *rule = resolve(walk, walk->at.pc, KEY_RETURN);

	if (!rule || rule->kind == RULE_NOT_A_RETURN)
		return UNWIND_BAD_RETURN;
	*walk->next++ =
		(struct unwind_frame){ walk->at.pc, walk->at.sp | (rule->kind == RULE_SIGNAL) };
	if (rule->kind != RULE_OUTERMOST && !cached_rule_is_plain(rule))
		walk->plain = walk->next;
	return step(walk, rule);
}

/*
 * Walks until a stop, or until it meets a frame of the history from which nothing has changed;
 * *rest is then that frame.
 */
static enum unwind_stop run(struct walk *walk, uint32_t *rest)
{
	struct unwind_history *history = walk->request->history;
	uint32_t capacity = history ? history->capacity : 0, same = capacity;
	enum unwind_stop stop = step_interrupted(walk);
	const struct unwind_range *checked = walk->stack;

	if (history)
		same = unwind_history_unchanged(history, walk->request->space->id, checked);
	*rest = capacity;
	while (stop == GO_ON) {
		if (walk->next == walk->end)
			return UNWIND_DEPTH_LIMIT;
		if (walk->regs) {
			stop = step_interrupted(walk);
			continue;
		}
		unwind_walk_cached(walk, same < capacity ? history->frames[same].sp : UINT32_MAX);
		while (same < capacity && history->frames[same].sp < walk->at.sp)
			same++;
		if (same < capacity && history->frames[same].sp == walk->at.sp) {
			if (history->frames[same].pc == walk->at.pc) {
				*rest = same;
				return UNWIND_WHOLE;
			}
			same++;
		}
		if (!walk->at.pc && walk->next - walk->request->frames > 1)
			return UNWIND_WHOLE;
		if (walk->next != walk->end)
			stop = step_caller(walk);
	}
	return stop;
}

static bool has_lookalike(const struct walk *walk, uint32_t rest)
{
	const struct unwind_history *history = walk->request->history;
	uint32_t checked = 0;

	for (uint32_t i = rest; i < history->capacity; i++) {
		const struct unwind_frame *frame = &history->frames[i];

		if (frame->pc == checked || unwind_frame_is_exact(frame))
			continue;
		checked = frame->pc;
		if (unwind_has_lookalike(walk->unwinder, walk->request->space, checked))
			return true;
	}
	return false;
}

/* Takes the outer frames from the history if it has them, and keeps this stack for the next. */
static void use_history(struct walk *walk, uint32_t rest, struct unwind_result *result)
{
	const struct unwind_request *request = walk->request;
	struct unwind_history *history = request->history;
	struct walked walked = { walk->stack, request->frames,
				 (uint32_t)(walk->next - request->frames),
				 (uint32_t)(walk->plain - request->frames), false };
	struct unwind_frame *to = walk->next;
	bool joined = result->stop == UNWIND_STACK_CUT;
	uint32_t count;

	if (joined) {
		rest = unwind_history_join(history, &walked);
		if (rest == history->capacity || has_lookalike(walk, rest))
			return;
		result->stop = UNWIND_WHOLE;
		walked.plain = walked.count;
	}
	if (result->stop != UNWIND_WHOLE)
		return;
	count = history->capacity - rest;
	if (count > (uint32_t)(walk->end - to)) {
		count = (uint32_t)(walk->end - to);
		result->stop = UNWIND_DEPTH_LIMIT;
	}
	result->nr_borrowed = joined ? count : 0;
	copy_frames(to, &history->frames[rest], count);
	walk->next += count;
	walked.shallow =
		!joined && walk->next[-1].sp - request->frames->sp < request->dump_limit / 4;
	unwind_history_record(history, &walked, rest, joined);
}

struct unwind_result unwind(struct unwinder *unwinder, const struct unwind_request *request)
{
	const uint32_t needed = UNWIND_KNOWN(SP) | UNWIND_KNOWN(PC);
	struct unwind_result result = { 0, 0, UNWIND_DEPTH_LIMIT, 0 };
	struct walk walk;
	uint32_t rest;

	if ((request->regs->known & needed) != needed)
		result.stop = UNWIND_NO_REGISTER;
	if (!request->max_frames || result.stop == UNWIND_NO_REGISTER)
		return result;
	walk.unwinder = unwinder;
	walk.request = request;
	walk.regs = request->regs;
	walk.next = request->frames;
	walk.end = request->frames + request->max_frames;
	result.stop = run(&walk, &rest);
	if (request->history)
		use_history(&walk, rest, &result);
	result.nr_frames = (uint32_t)(walk.next - request->frames);
	if (result.stop != UNWIND_WHOLE)
		result.stop_address = unwind_frame_address(walk.next - 1);
	return result;
}

const char *unwind_stop_name(unsigned int stop)
{
	static const char names[UNWIND_NR_STOPS][16] = {
		[UNWIND_WHOLE] = "whole",
		[UNWIND_DEPTH_LIMIT] = "depth-limit",
		[UNWIND_STACK_CUT] = "stack-cut",
		[UNWIND_NO_CODE] = "no-code",
		[UNWIND_NO_RULE] = "no-rule",
		[UNWIND_BAD_RETURN] = "bad-return",
		[UNWIND_NO_REGISTER] = "no-register",
		[UNWIND_BAD_FRAME] = "bad-frame",
		[UNWIND_UNKNOWN_MODE] = "unknown-mode",
	};

	return stop < UNWIND_NR_STOPS ? names[stop] : "unknown";
}
