// SPDX-License-Identifier: GPL-2.0
#include "nonsense.h"
#include "fixture.h"
#include "lib/unwind/plain/apply.h"
#include "lib/unwind/plain/cache.h"

static uint32_t below(struct nonsense *nonsense, uint32_t limit)
{
	return next_random(&nonsense->seed) % limit;
}

/* Choice 0 is the one that lets a walk go on. */
static uint32_t choose(struct nonsense *nonsense, uint32_t count)
{
	return below(nonsense, NONSENSE_MAX_CALM) < nonsense->calm ? 0 : below(nonsense, count);
}

static uint32_t any(struct nonsense *nonsense)
{
	return next_random(&nonsense->seed);
}

uint32_t nonsense_word(struct nonsense *nonsense)
{
	static const uint32_t edges[] = { 0,	      0x80000000, 0xbf000000,
					  0xc0008000, 0xffff0000, 0xfffff000 };
	uint32_t choice = choose(nonsense, 32), edge;

	if (choice < 22)
		return nonsense->code + below(nonsense, NONSENSE_CODE_SIZE);
	if (choice < 28)
		return nonsense->stack + (below(nonsense, nonsense->stack_size) & ~3u);
	if (choice == 28)
		return CPSR_USER | (any(nonsense) & ~CPSR_MODE);
	if (choice == 29)
		return any(nonsense);
	edge = edges[below(nonsense, sizeof(edges) / sizeof(edges[0]))];
	return edge + below(nonsense, 64) - 32;
}

static uint32_t some_offset(struct nonsense *nonsense)
{
	uint32_t choice = choose(nonsense, 16);

	if (choice < 12)
		return 4 * below(nonsense, 16) + 4 * !!nonsense->calm;
	if (choice < 15)
		return below(nonsense, 600) - 300;
	return below(nonsense, 2) ? 4 * below(nonsense, 2048) : any(nonsense);
}

static uint32_t some_value(struct nonsense *nonsense, uint32_t usual)
{
	uint32_t choice = choose(nonsense, 16), offset = some_offset(nonsense) << 8;

	if (choice < 13)
		return usual;
	if (choice == 13)
		return offset | below(nonsense, 256);
	return offset | (choice == 14 ? VALUE_MEMORY : VALUE_REGISTER) | below(nonsense, 16);
}

static struct unwind_file_rule some_rule(struct nonsense *nonsense)
{
	static const uint32_t bases[] = { SP, SP, SP, SP, SP, SP, R7, R11 };
	uint32_t base = bases[choose(nonsense, 8)], saved;
	uint32_t sp = value_of(base) | some_offset(nonsense) << 8;
	struct unwind_file_rule rule;

	saved = value_load(sp - (4 << 8));
	rule.offset = below(nonsense, NONSENSE_CODE_SIZE);
	rule.key = choose(nonsense, 4) < 3 ? below(nonsense, 2) : below(nonsense, 34);
	rule.kind = choose(nonsense, 4) < 3 ? RULE_STEP : below(nonsense, 18);
	rule.sp = some_value(nonsense, rule.kind == RULE_STEP ? sp : VALUE_UNKNOWN);
	rule.pc = some_value(nonsense, saved);
	rule.r7 = !choose(nonsense, 2) ? value_of(R7) : saved - (some_offset(nonsense) << 8);
	rule.r7 = some_value(nonsense, rule.r7);
	rule.r11 = some_value(nonsense, value_of(R11));
	return rule;
}

struct unwind_lesson nonsense_lesson(struct nonsense *nonsense)
{
	struct unwind_lesson lesson = { UNWIND_LESSON_RULE, 1, nonsense->epoch,
					.as.rule = some_rule(nonsense) };
	uint32_t choice = below(nonsense, 64);

	if (choice > 55) {
		struct unwind_file_rule rule = lesson.as.rule;

		lesson.type = UNWIND_LESSON_STRETCH;
		lesson.as.stretch =
			(struct unwind_file_stretch){ rule.offset, any(nonsense), rule.sp,
						      rule.pc,	   rule.r7,	  rule.r11 };
	}
	if (choice > 7)
		return lesson;
	lesson.owner = choice ? nonsense->pid : any(nonsense);
	lesson.type = choice ? UNWIND_LESSON_PLACE : below(nonsense, 6);
	if (choice > 3) {
		lesson.as.place =
			(struct unwind_place){ nonsense->code, nonsense->code + 4096, 0, 1 };
	} else if (choice > 1) {
		lesson.type = UNWIND_LESSON_START;
		lesson.as.start.inner = nonsense_word(nonsense);
		lesson.as.start.pc = nonsense_word(nonsense);
		lesson.as.start.sp = choice == 2 ? 0 : nonsense_word(nonsense);
	} else {
		lesson.as.place.start = nonsense_word(nonsense) & ~3u;
		lesson.as.place.end = lesson.as.place.start + some_offset(nonsense);
		lesson.as.place.offset = some_offset(nonsense);
		lesson.as.place.file = below(nonsense, 3);
	}
	return lesson;
}
