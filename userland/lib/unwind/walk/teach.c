// SPDX-License-Identifier: MIT
#include "lib/unwind/plain/spaces.h"
#include "lib/unwind/rules/spread.h"
#include "lib/unwind/teach.h"
#include "lib/unwind/walk/walk.h"

/* Of the teacher's own table. */
#define KEY_PLACE KEY_MISSED

struct teaching {
	struct unwind_teacher *teacher;
	struct unwinder *unwinder;
	const struct unwind_space *space;
	const struct unwind_miss *miss;
	bool again; /* the store has lost or refused something, so it may have lost more */
};

static struct unwind_taught *slot_of(const struct teaching *teaching, uint32_t address,
				     uint32_t tag)
{
	return &teaching->teacher->taught[((address + tag) * 0x9e3779b1u >> 16) % UNWIND_NR_TAUGHT];
}

static bool had_reached_store(const struct teaching *teaching, const struct unwind_taught *taught)
{
	return (int32_t)(taught->number - teaching->miss->outcome->nr_lessons) < 0;
}

/* If it is, the next lesson must be the one about it. */
static inline ALWAYS_INLINE bool is_due(const struct teaching *teaching, uint32_t address,
					uint32_t key)
{
	uint32_t tag = cache_tag(teaching->space->id, key);
	struct unwind_taught *taught = slot_of(teaching, address, tag);

	if (taught->address == address && taught->tag == tag &&
	    !(teaching->again && had_reached_store(teaching, taught)))
		return false;
	*taught = (struct unwind_taught){ address, tag, teaching->teacher->nr_lessons };
	return true;
}

static bool was_taught_in_vain(const struct teaching *teaching, uint32_t address, uint32_t key)
{
	uint32_t tag = cache_tag(teaching->space->id, key);
	const struct unwind_taught *taught = slot_of(teaching, address, tag);

	return taught->address == address && taught->tag == tag &&
	       had_reached_store(teaching, taught);
}

static void hand_in(const struct teaching *teaching, struct unwind_lesson *lesson, uint32_t type,
		    uint32_t owner)
{
	lesson->type = type;
	lesson->owner = owner;
	lesson->epoch = teaching->miss->epoch;
	teaching->teacher->nr_lessons++;
	teaching->teacher->hand_in(teaching->teacher->context, lesson);
}

/* Gives whether the address has rules. */
static bool teach_place(const struct teaching *teaching, uint32_t address,
			struct unwind_place *place)
{
	struct unwind_lesson lesson;

	if (!teaching->teacher->place(teaching->space->context, address & ~THUMB, place)) {
		if (address >> 12 != HELPER_PAGE >> 12)
			return false;
		*place = (struct unwind_place){ HELPER_PAGE, HELPER_PAGE + UNWIND_PAGE, 0,
						UNWIND_KERNEL_PAGE };
	}
	if (place->file == UNWIND_KERNEL_PAGE)
		place->offset = place->start;
	if (is_due(teaching, place->start, KEY_PLACE)) {
		lesson.as.rule = (struct unwind_file_rule){ .r11 = 0 };
		lesson.as.place = *place;
		hand_in(teaching, &lesson, UNWIND_LESSON_PLACE, teaching->miss->pid);
	}
	return place->file;
}

static NOINLINE void teach_rule(const struct teaching *teaching, uint32_t address, uint32_t key,
				const struct rule *rule)
{
	struct unwind_lesson lesson;
	struct unwind_file_rule *given = &lesson.as.rule;
	struct unwind_place place;

	if (!teach_place(teaching, address, &place))
		return;
	*given = (struct unwind_file_rule){
		address - place.start + place.offset, (uint16_t)key, RULE_NONE, 0, 0, 0, 0
	};
	if (rule && !(rule->flags & (RULE_AFTER_CLONE | RULE_MAY_BE_STALE))) {
		given->kind = rule->kind;
		given->sp = rule->sp;
		given->pc = rule->pc;
		given->r7 = rule->r7;
		given->r11 = rule->r11;
	}
	if (!unwind_rule_is_allowed(given))
		given->kind = RULE_NONE;
	hand_in(teaching, &lesson, UNWIND_LESSON_RULE, place.file);
}

static inline ALWAYS_INLINE void teach_return(const struct teaching *teaching, uint32_t address)
{
	if (is_due(teaching, address, KEY_RETURN))
		teach_rule(
			teaching, address, KEY_RETURN,
			unwind_resolve(teaching->unwinder, teaching->space, address, KEY_RETURN));
}

/* Returns false if the PC needs a lesson of its own. */
static NOINLINE bool teach_stretches(const struct teaching *teaching, uint32_t pc,
				     const struct rule *rule)
{
	struct unwind_lesson lesson;
	struct unwind_place place;
	struct spread spread;
	struct site site;

	if (!unwind_locate(teaching->unwinder, teaching->space, pc, false, &site) ||
	    !teach_place(teaching, pc, &place) || place.file == UNWIND_KERNEL_PAGE)
		return false;
	pc += place.offset - place.start;
	if ((pc - site.pc) % STRETCH_SIZE)
		return false;
	unwind_spread_rule(&site, rule, &spread);
	for (uint32_t left = spread.grown; left; left &= left - 1) {
		uint32_t index = lowest_bit(left);

		lesson.as.stretch = (struct unwind_file_stretch){ pc - site.pc + spread.start +
									  index * STRETCH_SIZE,
								  spread.halfwords[index],
								  rule->sp,
								  rule->pc,
								  rule->r7,
								  rule->r11 };
		hand_in(teaching, &lesson, UNWIND_LESSON_STRETCH, place.file);
	}
	return spread.grown;
}

/* Only a rule that has just led to a caller is spread. */
static const struct rule *teach_exact(const struct teaching *teaching, uint32_t pc, uint32_t key,
				      bool has_caller, struct rule *copy)
{
	const struct rule *rule = unwind_resolve(teaching->unwinder, teaching->space, pc, key);

	if (rule) {
		*copy = *rule;
		rule = copy;
	}
	if (is_due(teaching, pc, key) &&
	    !(rule && key == KEY_EXACT && has_caller && teach_stretches(teaching, pc, rule)))
		teach_rule(teaching, pc, key, rule);
	return rule;
}

static void teach_interrupted(const struct teaching *teaching, const struct unwind_regs *regs,
			      bool has_caller)
{
	uint32_t pc = exact_address(regs), lr = regs->r[LR];
	struct rule copy;
	const struct rule *rule = teach_exact(teaching, pc, KEY_EXACT, has_caller, &copy);

	if (rule && rule->kind == RULE_EITHER_WAY)
		rule = teach_exact(teaching, pc,
				   condition_holds(rule->sp, regs->r[UNWIND_CPSR]) ? KEY_IF_TRUE :
										     KEY_IF_FALSE,
				   has_caller, &copy);
	/* Within a page, the call is at the same place in every process that maps the file. */
	if (rule && has_caller && may_have_just_called(rule, pc, lr) && (pc ^ lr) < UNWIND_PAGE &&
	    !((pc ^ lr) & THUMB) && is_due(teaching, pc, KEY_NEAR_CALL)) {
		struct rule near = { pc - (lr & ~THUMB), 0, 0, 0, RULE_NONE, 0, 0, 0, 0 };

		teach_rule(teaching, pc, KEY_NEAR_CALL, &near);
	}
}

/* The code alone proves some starts, which then hold for every thread of the process. */
static void teach_start(const struct teaching *teaching, uint32_t inner)
{
	struct unwinder *unwinder = teaching->unwinder;
	const struct cache_entry *judged = unwind_cache_find(
		&unwinder->cache, inner, cache_tag(teaching->space->id, KEY_START | KEY_IN_SPACE));
	bool anywhere = judged && judged->as.words[0] == unwinder->refused_pc &&
			judged->as.words[1] == UNWIND_WHOLE;
	struct unwind_lesson lesson;

	teach_return(teaching, unwinder->refused_pc);
	if (!is_due(teaching, inner, KEY_START))
		return;
	lesson.as.rule = (struct unwind_file_rule){ .r11 = 0 };
	lesson.as.start = (struct unwind_start){ inner, unwinder->refused_pc,
						 anywhere ? 0 : unwinder->refused_sp };
	hand_in(teaching, &lesson, UNWIND_LESSON_START, teaching->miss->pid);
}

/* A signal's registers are kept for the outermost one only. */
static const struct unwind_regs *regs_of(const struct teaching *teaching,
					 const struct unwind_frame *frame)
{
	const struct unwind_request *request = teaching->miss->request;
	const struct unwind_regs *regs =
		frame == request->frames ? request->regs : &teaching->unwinder->interrupted;

	return regs->known & UNWIND_KNOWN(UNWIND_CPSR) && (regs->r[PC] & ~THUMB) == frame->pc &&
			       (regs->r[SP] | 1) == frame->sp ?
		       regs :
		       NULL;
}

static bool needs_teaching_again(const struct teaching *teaching)
{
	const struct unwind_miss *miss = teaching->miss;
	const struct unwind_progress *progress = &miss->outcome->progress;

	if (miss->result.stop == UNWIND_WHOLE && progress->nr_frames >= miss->result.nr_frames)
		return true;
	return miss->outcome->verdict == UNWIND_LIVE_UNKNOWN &&
	       was_taught_in_vain(teaching, progress->next.pc,
				  progress->nr_frames ? KEY_RETURN : KEY_EXACT);
}

void unwind_teach(struct unwind_teacher *teacher, struct unwinder *unwinder,
		  const struct unwind_miss *miss)
{
	struct teaching teaching = { teacher, unwinder, miss->request->space, miss, false };
	const struct unwind_frame *frames = miss->request->frames;
	uint32_t count = miss->result.nr_frames, last_new = unwinder->last_new;

	if (!count)
		return;
	teaching.again = needs_teaching_again(&teaching);
	for (uint32_t i = miss->outcome->progress.nr_frames; i < count; i++) {
		const struct unwind_regs *regs =
			unwind_frame_is_exact(&frames[i]) ? regs_of(&teaching, &frames[i]) : NULL;

		if (regs)
			teach_interrupted(&teaching, regs, i + 1 < count);
		else if (i)
			teach_return(&teaching, frames[i].pc);
		/* The rest have been in earlier walks, and were taught then. */
		if ((frames[i].pc ^ last_new) <= THUMB && !teaching.again)
			break;
	}
	if (unwinder->refused_sp && miss->result.stop == UNWIND_WHOLE)
		teach_start(&teaching, frames[count - 1].pc);
	else if (unwinder->refused_sp)
		teach_return(&teaching, unwinder->refused_pc);
	unwinder->last_new = 0;
}
