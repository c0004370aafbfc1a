// SPDX-License-Identifier: MIT
/* Each step here gives what unwind() would, or else is not taken. */
#include "lib/unwind/plain/apply.h"
#include "lib/unwind/plain/live.h"
#include "lib/unwind/plain/run.h"
#include "lib/unwind/plain/spaces.h"
#include "lib/unwind/plain/stretch.h"

#define NO_PAGE 1u
/* Not a verdict: there is another frame. */
#define STEPPED (UNWIND_LIVE_NO_CODE + 1)

/* What reading changes. */
struct reading {
	uint32_t page;
	uintptr_t copy;
	bool failed;
};

struct live_walk {
	struct run run;
	const struct unwind_live *live;
	const struct space *space;
	const struct unwind_regs *regs; /* of an interrupted frame; NULL in any other */
	uint32_t sp; /* of the frame that is being left */
	struct reading *reading;
	uint32_t lacking; /* the verdict, when no rule was found */
	uint32_t signal_sp;
};

static bool turn_to_page(const struct live_walk *walk, uint32_t page)
{
	const void *bytes = walk->live->page(walk->live->context, page);

	walk->reading->page = bytes ? page : NO_PAGE;
	walk->reading->copy = (uintptr_t)bytes - page;
	return bytes;
}

static inline ALWAYS_INLINE bool open_page(const struct live_walk *walk, uint32_t at)
{
	return (at & -UNWIND_PAGE) == walk->reading->page || turn_to_page(walk, at & -UNWIND_PAGE);
}

/* A copy of the stack would hold nothing below SP. */
static inline enum unwind_stop read_stack(const void *context, uint32_t at, uint32_t *word)
{
	const struct live_walk *walk = context;

	if (at & 3 || at < walk->sp || !open_page(walk, at)) {
		walk->reading->failed = true;
		return UNWIND_STACK_CUT;
	}
	*word = *(const target_u32 *)(walk->reading->copy + at);
	return GO_ON;
}

static inline bool read_register(const void *context, uint32_t reg, uint32_t *word)
{
	const struct live_walk *walk = context;
	const struct unwind_caller *at = &walk->run.at;

	if (walk->regs) {
		*word = walk->regs->r[reg];
		return true;
	}
	*word = reg == SP ? at->sp : reg == R7 ? at->r7 : reg == R11 ? at->r11 : 0;
	return *word;
}

static inline ALWAYS_INLINE enum unwind_stop evaluate(const void *walk, uint32_t value,
						      uint32_t *word)
{
	return evaluate_with(read_register, read_stack, walk, value, word);
}

static bool step(struct live_walk *walk, const struct rule *rule)
{
	struct unwind_caller caller;

	if (rule->kind != RULE_STEP || evaluate(walk, rule->sp, &caller.sp) != GO_ON ||
	    finish_step(evaluate, walk, rule, walk->sp, !walk->regs, &caller) != GO_ON ||
	    walk->reading->failed)
		return false;
	walk->run.at = caller;
	return true;
}

static NOINLINE const struct rule *fetch_rule(struct live_walk *walk, struct cache_entry *home,
					      uint32_t address, uint32_t key)
{
	const struct unwind_place *place = find_place(walk->space, address);
	const struct cache *rules = &walk->live->store->rules;
	const struct cache_entry *entry;
	const struct rule *shared;
	uint32_t offset;

	walk->lacking = place && !place->file ? UNWIND_LIVE_NO_CODE : UNWIND_LIVE_UNKNOWN;
	if (!place || !place->file)
		return NULL;
	offset = address - place->start + place->offset;
	shared = key == KEY_EXACT ? unwind_stretch_find(rules, place->file, offset) : NULL;
	entry = shared ? NULL : unwind_cache_peek(rules, offset, cache_tag(place->file, key));
	if (!entry && !shared)
		return NULL;
	home->plain_size = entry ? entry->plain_size : NOT_PLAIN;
	home->as.rule = entry ? entry->as.rule : *shared;
	home->address = address;
	home->tag = cache_tag(walk->space->id, key);
	return &home->as.rule;
}

/* Good until the next call. */
static inline const struct rule *find_rule(struct live_walk *walk, uint32_t address, uint32_t key)
{
	uint32_t tag = cache_tag(walk->space->id, key);
	struct cache_entry *home = cache_home(walk->run.entries, walk->run.mask, address, tag);

	if (home->address == address && home->tag == tag)
		return &home->as.rule;
	return fetch_rule(walk, home, address, key);
}

static inline void add_frame(struct live_walk *walk, uint32_t pc, uint32_t sp)
{
	walk->run.next->pc = pc;
	walk->run.next->sp = sp;
	walk->run.next++;
}

/* Most leaves have no frame, which needs none of step()'s generality. */
static inline bool step_frameless(struct live_walk *walk, const struct rule *rule)
{
	const uint32_t *regs = walk->regs->r;

	if (!rule_is_frameless(rule) || regs[SP] & 3)
		return false;
	walk->run.at.pc = regs[LR];
	walk->run.at.sp = regs[SP];
	walk->run.at.r7 = regs[R7];
	walk->run.at.r11 = regs[R11];
	return true;
}

static uint32_t step_interrupted(struct live_walk *walk, const struct unwind_regs *regs)
{
	uint32_t pc = exact_address(regs), lr = regs->r[LR];
	const struct rule *rule = find_rule(walk, pc, KEY_EXACT);
	struct rule copy;

	if (rule && rule->kind == RULE_EITHER_WAY)
		rule = find_rule(walk, pc,
				 condition_holds(rule->sp, regs->r[UNWIND_CPSR]) ? KEY_IF_TRUE :
										   KEY_IF_FALSE);
	if (!rule)
		return walk->lacking;
	walk->regs = regs;
	walk->sp = regs->r[SP];
	if (rule->kind == RULE_OUTERMOST) {
		add_frame(walk, pc & ~THUMB, walk->sp | 1);
		return UNWIND_LIVE_WHOLE;
	}
	if (may_have_just_called(rule, pc, lr)) {
		const struct rule *near;

		copy = *rule;
		rule = &copy;
		near = find_rule(walk, pc, KEY_NEAR_CALL);
		if (!near || near->sp != pc - (lr & ~THUMB))
			return UNWIND_LIVE_UNKNOWN;
	}
	if (!step_frameless(walk, rule) && !step(walk, rule))
		return UNWIND_LIVE_DECLINED;
	add_frame(walk, pc & ~THUMB, walk->sp | 1);
	return STEPPED;
}

/* The trampoline and the frame that it interrupted go together: a miss is before them both. */
static NOINLINE uint32_t step_signal(struct live_walk *walk, const struct rule *rule)
{
	struct unwind_caller trampoline = walk->run.at;
	struct unwind_regs regs;
	uint32_t verdict;

	if (read_signal_frame(read_stack, walk, rule, walk->sp, &regs) != GO_ON ||
	    walk->reading->failed)
		return UNWIND_LIVE_DECLINED;
	add_frame(walk, trampoline.pc, trampoline.sp | 1);
	if (walk->run.next == walk->run.end)
		return UNWIND_LIVE_FULL;
	verdict = step_interrupted(walk, &regs);
	walk->regs = NULL;
	if (verdict != STEPPED && verdict != UNWIND_LIVE_WHOLE) {
		walk->run.at = trampoline;
		walk->run.next--;
		walk->signal_sp = regs.r[SP];
	}
	return verdict;
}

static uint32_t step_caller(struct live_walk *walk)
{
	uint32_t pc = walk->run.at.pc;
	const struct rule *rule = find_rule(walk, pc, KEY_RETURN);

	if (!rule)
		return walk->lacking;
	walk->regs = NULL;
	walk->sp = walk->run.at.sp;
	if (rule->kind == RULE_PLANTED)
		return UNWIND_LIVE_WHOLE;
	if (rule->kind == RULE_SIGNAL)
		return step_signal(walk, rule);
	if (rule->kind != RULE_OUTERMOST && !step(walk, rule))
		return UNWIND_LIVE_DECLINED;
	add_frame(walk, pc, walk->sp);
	return rule->kind == RULE_OUTERMOST ? UNWIND_LIVE_WHOLE : STEPPED;
}

static bool is_start(const struct live_walk *walk, uint32_t inner, uint32_t pc, uint32_t sp)
{
	const struct cache_entry *entry =
		unwind_cache_peek(&walk->live->store->rules, inner,
				  cache_tag(walk->space->id, KEY_START | KEY_IN_SPACE));

	return entry && entry->as.words[0] == pc &&
	       (!entry->as.words[1] || entry->as.words[1] == sp);
}

/* A stale LR may have had a rule, and then the walk has gone one frame past the start. */
static bool has_reached_start(struct live_walk *walk)
{
	struct unwind_frame *last = walk->run.next - 1;

	if (is_start(walk, last->pc, walk->run.at.pc, walk->run.at.sp))
		return true;
	if (unwind_frame_is_exact(last) || !is_start(walk, last[-1].pc, last->pc, last->sp))
		return false;
	walk->run.next = last;
	return true;
}

static uint32_t walk_callers(struct live_walk *walk)
{
	struct run *run = &walk->run;
	uint32_t verdict = STEPPED, steps;

	for (steps = 0; verdict == STEPPED; steps++) {
		if (open_page(walk, run->at.sp)) {
			run->copy = walk->reading->copy;
			run->ceiling = walk->reading->page + UNWIND_PAGE;
			unwind_run(run);
		}
		if (run->next == run->end)
			return UNWIND_LIVE_FULL;
		if (steps == UNWIND_MAX_SLOW_STEPS)
			return UNWIND_LIVE_DECLINED;
		verdict = step_caller(walk);
	}
	return verdict > UNWIND_LIVE_FULL && has_reached_start(walk) ? UNWIND_LIVE_WHOLE : verdict;
}

static uint32_t count_miss(struct run *run, uint32_t pid, uint32_t address)
{
	uint32_t tag = cache_tag(pid, KEY_MISSED);
	struct cache_entry *home = cache_home(run->entries, run->mask, address, tag);

	if (home->address != address || home->tag != tag) {
		home->address = address;
		home->tag = tag;
		home->plain_size = NOT_PLAIN;
		home->as.words[0] = 0;
	}
	return home->as.words[0]++;
}

void unwind_live(const struct unwind_live *live, struct unwind_outcome *outcome)
{
	struct space *space = find_space(live->store, live->pid);
	struct reading reading = { NO_PAGE, 0, false };
	uint32_t verdict = live->max_frames ? UNWIND_LIVE_UNKNOWN : UNWIND_LIVE_FULL;
	struct unwind_progress *progress = &outcome->progress;
	struct live_walk walk;

	walk.run.entries = live->recent;
	walk.run.mask = live->recent_size - sizeof(struct cache_entry);
	walk.run.next = live->frames;
	walk.run.end = live->frames + live->max_frames;
	walk.run.at.pc = exact_address(live->regs);
	walk.run.at.sp = live->regs->r[SP];
	walk.run.at.r7 = live->regs->r[R7];
	walk.run.at.r11 = live->regs->r[R11];
	walk.signal_sp = 0;
	if (space && live->max_frames) {
		/* Walks on other CPUs can only store the same. */
		space->last_used = live->store->nr_lessons;
		walk.run.tag = cache_tag(space->id, KEY_RETURN);
		walk.live = live;
		walk.space = space;
		walk.reading = &reading;
		verdict = step_interrupted(&walk, live->regs);
		if (verdict == STEPPED)
			verdict = walk_callers(&walk);
	}
	outcome->verdict = verdict;
	progress->nr_frames = (uint32_t)(walk.run.next - live->frames);
	if (verdict <= UNWIND_LIVE_FULL)
		return;
	progress->next = walk.run.at;
	outcome->nr_lessons = live->store->nr_lessons;
	outcome->repeats = count_miss(&walk.run, live->pid, walk.run.at.pc / (STRETCH_SIZE / 2));
	outcome->signal_sp = walk.signal_sp;
}
