// SPDX-License-Identifier: GPL-2.0
/*
 * One sweep through the code marks the places that nothing runs into, and what refers to each.
 * Such a place starts a function if it is called, or if no branch explains it and it has no frame.
 */
#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "symbols/functions.h"
#include "lib/unwind/walk/resolve.h"

#define UNWINDER_MEMORY (288 << 10)
/* A function with no frame is small, so a longer jump from it is a tail call. */
#define MAX_LEAF_JUMP 256

/* What is known of each halfword. */
enum {
	DATA = 1,
	AFTER_GAP = 2, /* no instruction runs into it */
	AFTER_CALL = 4,
	IS_THUMB = 8,
	CALLED = 16,
	BRANCHED_TO = 32, /* from inside a function */
	SAVES_LR = 64,
	JUMPED_TO = 128, /* from nearby: from inside a function, or by a tail call */
};

struct sweep {
	const struct unwind_image *image;
	const struct unwind_range *code;
	uint8_t *marks;
	uint32_t mode;
	uint32_t cases; /* the bound of a switch that may follow */
	uint8_t it;
};

static uint8_t *marks_at(const struct sweep *sweep, uint32_t at)
{
	static uint8_t nowhere;

	nowhere = 0;
	if (!range_has(sweep->code, at & ~THUMB, 2))
		return &nowhere;
	return &sweep->marks[(at - sweep->code->start) / 2];
}

static void mark_data(const struct sweep *sweep, uint32_t at, uint32_t size)
{
	for (uint32_t offset = 0; offset < size; offset += 2)
		*marks_at(sweep, at + offset) |= DATA;
}

static void mark_table(const struct sweep *sweep, const struct insn *insn, uint32_t at)
{
	struct jump_table cases;
	uint32_t target;

	unwind_jump_table_open(&cases, insn, at | sweep->mode, sweep->cases);
	for (uint32_t end = cases.entry; (target = unwind_jump_table_next(sweep->code, &cases));) {
		*marks_at(sweep, target) |= BRANCHED_TO;
		if (cases.kind != TABLE_BRANCHES)
			mark_data(sweep, end, cases.entry - end);
		end = cases.entry;
	}
}

static void mark_float_literal(const struct sweep *sweep, uint32_t at)
{
	uint32_t word = word_at(sweep->code, at), base = at + 8;

	if (sweep->mode == THUMB) {
		word = half_at(sweep->code, at) << 16 | half_at(sweep->code, at + 2);
		base = (at + 4) & ~3u;
	}
	if ((word & 0x0fbf0e00) == 0x0d9f0a00) /* VLDR */
		mark_data(sweep, base + 4 * (word & 0xff), word & 0x100 ? 8 : 4);
}

/* Marks what the instruction refers to, and returns the marks for the one after it. */
static uint8_t visit(struct sweep *sweep, const struct insn *insn, uint32_t at)
{
	bool always = insn->cond == COND_ALWAYS && !sweep->it;

	sweep->it = insn->op == OP_IT ? (uint8_t)insn->imm : it_advance(sweep->it);
	if (insn->op == OP_LITERAL && insn->imm > at)
		mark_data(sweep, insn->imm, 4);
	else if (insn->op == OP_OTHER && insn->size == 4)
		mark_float_literal(sweep, at);
	else if (insn->op == OP_COMPARE)
		sweep->cases = insn->imm + 1;
	else if (insn->op == OP_TABLE)
		mark_table(sweep, insn, at);
	else if (insn->op == OP_CALL && insn->imm)
		*marks_at(sweep, insn->imm) |= CALLED;
	else if (insn->op == OP_BRANCH && !always)
		*marks_at(sweep, insn->imm) |= BRANCHED_TO;
	else if (insn->op == OP_BRANCH && insn->imm - at + MAX_LEAF_JUMP < 2 * MAX_LEAF_JUMP)
		*marks_at(sweep, insn->imm) |= JUMPED_TO;
	else if (insn_is_push(insn) && insn->regs & REG(LR))
		*marks_at(sweep, at) |= SAVES_LR;
	if (!always)
		return 0;
	if (insn->op == OP_CALL)
		return AFTER_CALL;
	return insn->op > OP_IT || (insn->op == OP_LOAD && insn->regs & REG(PC)) ? AFTER_GAP : 0;
}

/* The size of a NOP, or of a halfword of zeros. */
static uint32_t padding_at(const struct unwind_range *code, uint32_t at)
{
	uint32_t half = half_at(code, at), word = word_at(code, at);

	if (word == 0xe320f000 || word == 0xe1a00000 ||
	    (half == 0xf3af && half_at(code, at + 2) == 0x8000))
		return 4;
	if (half == 0xbf00 || half == 0x46c0 || half == 0xd4d4)
		return 2;
	return !half && (at & 2 || !word) ? 2 : 0;
}

static void sweep_code(struct sweep *sweep)
{
	const struct unwind_range *code = sweep->code;
	uint8_t next = AFTER_GAP;
	struct insn insn;

	for (uint32_t at = (code->start + 1) & ~1u; range_has(code, at, 2);) {
		uint8_t *marks = marks_at(sweep, at);
		uint32_t padding = next ? padding_at(code, at) : 0;

		if (*marks & DATA || padding) {
			next = *marks & DATA ? AFTER_GAP : next;
			at += *marks & DATA ? 2 : padding;
			continue;
		}
		if (next == AFTER_GAP && !(*marks & BRANCHED_TO))
			sweep->mode = unwind_mode_score(sweep->image, code, at) > 0 ? 0 : THUMB;
		if (at & 2)
			sweep->mode = THUMB;
		*marks |= next | (sweep->mode ? IS_THUMB : 0);
		decode(code, at | sweep->mode, &insn);
		next = visit(sweep, &insn, at);
		at += insn.size;
	}
}

static bool find_image(void *image, uint32_t address, struct unwind_mapping *mapping)
{
	(void)address;
	*mapping = (struct unwind_mapping){ image, 0 };
	return true;
}

static bool starts_function(struct unwinder *unwinder, const struct unwind_space *space,
			    uint32_t at, uint8_t marks)
{
	const struct rule *rule;

	if (!(marks & (AFTER_GAP | AFTER_CALL)))
		return false;
	if (marks & CALLED)
		return true;
	if (marks & BRANCHED_TO || (marks & (JUMPED_TO | AFTER_CALL) && !(marks & SAVES_LR)))
		return false;
	if (marks & SAVES_LR)
		return true;
	rule = unwind_resolve(unwinder, space, at | (marks & IS_THUMB ? THUMB : 0), KEY_EXACT);
	return rule &&
	       (rule->kind == RULE_OUTERMOST || rule->kind == RULE_SIGNAL ||
		(rule->kind == RULE_STEP && rule->sp == value_of(SP) && rule->pc == value_of(LR)));
}

size_t find_function_starts(const struct unwind_image *image, uint32_t **starts)
{
	struct unwind_image copy = *image;
	struct unwind_space space = { .id = 1, .find = find_image, .context = &copy };
	void *memory = xcalloc(1, UNWINDER_MEMORY);
	struct unwinder *unwinder = unwind_init(memory, UNWINDER_MEMORY);
	size_t count = 0, room = 0;

	copy.id = 1;
	*starts = NULL;
	/* ELF lists segments by rising address. */
	for (uint32_t i = 0; i < image->nr_segments; i++) {
		struct sweep sweep = { .image = image, .code = &image->segments[i] };

		if (!range_is_usable(sweep.code))
			continue;
		sweep.marks = xcalloc(sweep.code->size / 2 + 1, 1);
		sweep_code(&sweep);
		for (uint32_t half = 0; half < sweep.code->size / 2; half++) {
			uint32_t at = sweep.code->start + 2 * half;

			if (!starts_function(unwinder, &space, at, sweep.marks[half]))
				continue;
			if (count == room) {
				room = 2 * room + 256;
				*starts = xrealloc(*starts, room * sizeof(**starts));
			}
			(*starts)[count++] = at;
		}
		free(sweep.marks);
	}
	free(memory);
	return count;
}
