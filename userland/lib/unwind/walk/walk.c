// SPDX-License-Identifier: MIT
/* Walks a stack from frame to frame, with the help of the thread's history. */
#include "lib/unwind/walk/history.h"
#include "lib/unwind/walk/walk.h"

static enum unwind_stop step_caller(struct walk *walk)
{
	const struct rule *rule = walk->at.pc ? walk_resolve(walk, walk->at.pc, KEY_RETURN) : NULL;

	if (!rule && unwind_is_generated(walk, walk->at.pc))
		return unwind_return_to_generated(walk);
	if (!rule || rule_is_doubtful(rule)) {
		enum unwind_stop stop = unwind_judge_return(walk, rule);

		if (stop != GO_ON) {
			walk->unwinder->refused_pc = walk->at.pc;
			walk->unwinder->refused_sp = walk->at.sp;
			return stop;
		}
		rule = walk_resolve(walk, walk->at.pc, KEY_RETURN);
		if (!rule)
			return UNWIND_BAD_RETURN;
	}
	*walk->next++ =
		(struct unwind_frame){ walk->at.pc, walk->at.sp | (rule->kind == RULE_SIGNAL) };
	if (rule->kind == RULE_OUTERMOST)
		return UNWIND_WHOLE;
	if (!cached_rule_is_plain(rule))
		walk->plain = walk->next;
	return walk_step_prepared(walk, rule) ? GO_ON : unwind_step(walk, rule);
}

static enum unwind_stop resume(struct walk *walk, const struct unwind_progress *progress)
{
	static const struct unwind_regs unknown;
	const struct unwind_frame *first = walk->next;

	walk->next += progress->nr_frames;
	walk->plain = walk->next;
	for (walk->interrupted = walk->next - 1;
	     walk->interrupted != first && !unwind_frame_is_exact(walk->interrupted);)
		walk->interrupted--;
	walk->interrupted_regs = walk->interrupted == first ? walk->regs : &unknown;
	walk->regs = NULL;
	walk->at = progress->next;
	walk->stack = unwind_find_stack(walk->request, walk->at.sp);
	return walk->at.sp & 3 ? UNWIND_BAD_FRAME : GO_ON;
}

static enum unwind_stop begin(struct walk *walk)
{
	const struct unwind_progress *progress = walk->request->progress;

	if (progress && progress->nr_frames - 1 < walk->request->max_frames)
		return resume(walk, progress);
	return unwind_step_interrupted(walk);
}

/*
 * Walks until a stop, or until it meets a frame of the history from which nothing has changed;
 * *rest is then that frame.
 */
static enum unwind_stop run(struct walk *walk, uint32_t *rest)
{
	struct unwind_history *history = walk->request->history;
	uint32_t capacity = history ? history->capacity : 0, same = capacity;
	enum unwind_stop stop = begin(walk);
	const struct unwind_range *checked = walk->stack;

	if (history)
		same = unwind_history_unchanged(history, walk->request->space->id, checked);
	*rest = capacity;
	while (stop == GO_ON || (stop > UNWIND_STACK_CUT && unwind_step_from_interpreter(walk))) {
		stop = GO_ON;
		if (walk->next == walk->end)
			return UNWIND_DEPTH_LIMIT;
		if (walk->regs) {
			stop = unwind_step_interrupted(walk);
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
	unwinder->refused_sp = 0;
	walk.unwinder = unwinder;
	walk.request = request;
	walk.regs = request->regs;
	walk.recovered_reg = 0;
	walk.recovered = 0;
	walk.second_try = NULL;
	walk.follows_records = false;
	walk.next = request->frames;
	walk.end = request->frames + request->max_frames;
	result.stop = run(&walk, &rest);
	if (result.stop != UNWIND_WHOLE && result.stop != UNWIND_DEPTH_LIMIT &&
	    unwind_drop_stale_frames(&walk, result.stop == UNWIND_BAD_RETURN))
		result.stop = UNWIND_WHOLE;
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
