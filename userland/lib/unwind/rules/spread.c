// SPDX-License-Identifier: MIT
/*
 * An instruction that changes none of the registers in its rule hands that rule on to the next one,
 * unless it saves or restores one: after that, other paths may join that have used the register.
 * A call may never return, either. So a path that starts after a call is unproved, and counts only
 * if it comes to an instruction that has the rule.
 */
#include "lib/unwind/rules/spread.h"

#define WINDOW (SPREAD_STRETCHES * STRETCH_SIZE)
#define MAX_BLOCKS 48
#define MAX_STARTS 32
#define MAX_UNPROVED 12

struct starts {
	uint32_t count, pcs[MAX_STARTS];
};

struct block {
	uint32_t first, last;
};

struct search {
	const struct site *site;
	const struct rule *rule;
	struct spread *spread;
	uint32_t used; /* the registers in the rule */
	uint32_t unsaved; /* those that still hold the caller's values */
	uint32_t opened; /* a bit for each stretch whose halfwords have been fetched */
	uint32_t blocks_left;
	struct starts proved, unproved;
};

static uint32_t register_in(uint32_t value)
{
	return value & (VALUE_REGISTER | VALUE_MEMORY) ? REG(value_base(value)) : 0;
}

static inline uint32_t *halfwords_at(struct search *search, uint32_t pc)
{
	uint32_t index = (pc - search->spread->start) / STRETCH_SIZE;
	uint32_t *halfwords = &search->spread->halfwords[index];

	if (!(search->opened >> index & 1))
		*halfwords = unwind_stretch_halfwords(search->site->cache, search->site->image->id,
						      pc, search->rule);
	search->opened |= 1u << index;
	return halfwords;
}

static inline bool is_marked(struct search *search, uint32_t pc)
{
	return *halfwords_at(search, pc) & stretch_bit(pc);
}

static void mark(struct search *search, struct block block)
{
	while (block.first <= block.last) {
		uint32_t end = (block.first | (STRETCH_SIZE - 2)) + 2;
		uint32_t *halfwords = halfwords_at(search, block.first);
		uint32_t last_bit = block.last < end ? stretch_bit(block.last) : 1u << 31;

		*halfwords |= 2 * last_bit - stretch_bit(block.first);
		search->spread->grown |= 1u << (halfwords - search->spread->halfwords);
		block.first = end;
	}
}

/* Data that reads as half of a wide instruction can hide a real one, which must stay unmarked. */
static void mark_starts(struct search *search, struct block block)
{
	for (uint32_t pc = block.first; pc & THUMB && pc < block.last; pc += 2) {
		if (!thumb_is_wide(half_at(search->site->code, pc - THUMB)))
			continue;
		mark(search, (struct block){ block.first, pc });
		pc += 2;
		block.first = pc + 2;
	}
	mark(search, block);
}

/* The search for an epilogue has proved the rule at some of the blocks on its way. */
static bool is_waypoint(const struct search *search, uint32_t pc)
{
	const struct cache *cache = search->site->cache;
	uint32_t tag = cache_tag(search->site->image->id, KEY_EXACT);
	const struct cache_entry *entry = cache_home(cache->entries, cache->mask, pc, tag);

	return entry->address == pc && entry->tag == tag && entry->as.rule.flags & RULE_BODY &&
	       rule_same_values(&entry->as.rule, search->rule);
}

static inline bool is_in_window(const struct search *search, uint32_t pc)
{
	return pc - search->spread->start < WINDOW && !((pc ^ search->spread->start) & THUMB);
}

static void put_off(struct search *search, uint32_t pc, bool proved)
{
	struct starts *starts = proved ? &search->proved : &search->unproved;

	if (starts->count < MAX_STARTS && is_in_window(search, pc) && !is_marked(search, pc))
		starts->pcs[starts->count++] = pc;
}

static bool loads_slot(const struct insn *insn, uint32_t value)
{
	return value & VALUE_MEMORY && value_base(value) == insn->rn &&
	       (uint32_t)value_offset(value) - insn->imm < 4 * count_bits(insn->regs);
}

/* To set a frame pointer is to save SP. */
static bool saves_or_restores(const struct search *search, const struct insn *insn)
{
	const struct rule *rule = search->rule;

	if (insn->op == OP_STORE)
		return insn->regs & search->unsaved;
	if (insn->op == OP_LOAD)
		return loads_slot(insn, rule->pc) || loads_slot(insn, rule->r7) ||
		       loads_slot(insn, rule->r11);
	return insn->op == OP_ADD &&
	       (REG(insn->rn) & search->unsaved ||
		((insn->rn == SP || insn->rn == IP) && (insn->rd == R7 || insn->rd == R11)));
}

static bool ends_rule(const struct search *search, const struct insn *insn)
{
	uint32_t written = insn->op == OP_STORE ? 0 : insn->regs;

	if ((insn->op == OP_LOAD || insn->op == OP_STORE) && insn->step)
		written |= REG(insn->rn);
	if (insn->op == OP_CALL)
		return search->used & REG(LR);
	return written & search->used || insn->op == OP_SVC || insn->op > OP_CALL ||
	       saves_or_restores(search, insn);
}

/* What follows a function's last branch may be data, or the next function. */
static bool is_astray(const struct search *search, const struct insn *insn)
{
	return insn->op == OP_INVALID || (insn->op == OP_STORE && insn->regs & REG(LR) &&
					  insn_is_push(insn) && search->rule->pc & VALUE_MEMORY);
}

/* Gives where the path goes on, or 0. It notes any other way that the path could go. */
static uint32_t go_past(struct search *search, uint32_t pc, const struct insn *insn, bool proved)
{
	if (ends_rule(search, insn))
		return 0;
	if (insn->op == OP_BRANCH && insn->cond == COND_ALWAYS)
		return insn->imm;
	/* A switch whose default cannot happen may branch to the end of its function. */
	if (insn->op == OP_BRANCH)
		put_off(search, insn->imm, proved && insn->cond != COND_HIGHER);
	if (insn->op != OP_CALL || !proved)
		return pc + insn->size;
	put_off(search, pc + insn->size, false);
	return 0;
}

static void follow(struct search *search, uint32_t pc, bool proved)
{
	const struct unwind_range *code = search->site->code;
	struct block blocks[MAX_UNPROVED], *block = blocks;
	bool has_joined = false;
	struct insn insn;

	while (pc && !has_joined && is_in_window(search, pc) && search->blocks_left &&
	       block < blocks + MAX_UNPROVED) {
		search->blocks_left--;
		proved = proved || is_waypoint(search, pc);
		block->first = pc;
		pc = unwind_skip_plain(code, pc, search->spread->start + WINDOW - 4);
		block++->last = pc;
		has_joined = is_marked(search, pc);
		if (!has_joined) {
			decode(code, pc, &insn);
			if (is_astray(search, &insn))
				return;
			pc = go_past(search, pc, &insn, proved);
		}
		if (proved)
			mark(search, *--block);
		while ((proved || has_joined) && block != blocks)
			mark_starts(search, *--block);
	}
}

static bool can_spread(const struct search *search)
{
	const struct rule *rule = search->rule;

	return rule->kind == RULE_STEP && !(rule->flags & ~RULE_BODY) &&
	       !(search->used & ~FRAME_REGS) && !rule_saves_r4_to_lr(rule);
}

void unwind_spread_rule(const struct site *site, const struct rule *rule, struct spread *spread)
{
	struct search search;

	search.site = site;
	search.rule = rule;
	search.spread = spread;
	search.used = REG(SP) | REG(PC) | register_in(rule->sp) | register_in(rule->pc) |
		      register_in(rule->r7) | register_in(rule->r11);
	search.unsaved = (rule->pc == value_of(LR) ? REG(LR) : 0) |
			 (rule->r7 == value_of(R7) ? REG(R7) : 0) |
			 (rule->r11 == value_of(R11) ? REG(R11) : 0);
	search.opened = 0;
	search.blocks_left = MAX_BLOCKS;
	search.proved.count = 0;
	search.unproved.count = 0;
	spread->start = (site->pc & ~(STRETCH_SIZE - 2u)) - WINDOW / 2;
	spread->grown = 0;
	if (spread->start > site->pc)
		spread->start = site->pc & THUMB;
	if (spread->start + WINDOW > spread->start && can_spread(&search))
		put_off(&search, site->pc, true);

	while (search.blocks_left && search.proved.count + search.unproved.count) {
		struct starts *starts = search.proved.count ? &search.proved : &search.unproved;
		uint32_t pc = starts->pcs[--starts->count];

		if (!is_marked(&search, pc))
			follow(&search, pc, starts == &search.proved);
	}
	for (uint32_t left = spread->grown; left; left &= left - 1)
		unwind_stretch_add(site->cache, site->image->id,
				   spread->start + lowest_bit(left) * STRETCH_SIZE, rule,
				   spread->halfwords[lowest_bit(left)]);
}
