// SPDX-License-Identifier: MIT
/* Rules from .ARM.exidx and .ARM.extab. Sections are those of the EHABI (ARM IHI 0038). */
#include "lib/unwind/rules/sources.h"

#define EXIDX_CANTUNWIND 1
#define COMPACT 0x80000000u
#define FINISH 0xb0

/* The unwinding instructions: bytes packed into words, most significant first. */
struct opcodes {
	const struct unwind_range *segment;
	uint32_t function; /* the first that they are for */
	uint32_t word; /* address of the current word */
	uint32_t left_in_word;
	uint32_t left;
	bool truncated;
};

static uint32_t prel31(const struct unwind_range *segment, uint32_t at)
{
	return at + sign_extend(word_at(segment, at), 31);
}

static uint32_t next_byte(struct opcodes *ops)
{
	if (!ops->left) {
		ops->truncated = true;
		return 0;
	}
	if (!ops->left_in_word) {
		ops->word += 4;
		ops->left_in_word = 4;
	}
	ops->left--;
	return bits(word_at(ops->segment, ops->word), 8 * --ops->left_in_word, 8);
}

/* Section 6: the address of the last entry that starts at or before at, or 0. */
static uint32_t find_entry(const struct unwind_image *image, const struct unwind_range *segment,
			   uint32_t at)
{
	uint32_t low = 0, high = image->exidx_size / 8;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if ((prel31(segment, image->exidx + 8 * middle) & ~THUMB) <= at)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? image->exidx + 8 * (low - 1) : 0;
}

/* Sections 7.2, 7.3 and 10.2 */
static bool open_opcodes(const struct unwind_image *image, uint32_t at, struct opcodes *ops)
{
	uint32_t entry, word, more_words;

	ops->segment = image_segment(image, image->exidx);
	if (!ops->segment || !range_has(ops->segment, image->exidx, image->exidx_size))
		return false;
	/*
	 * Old linkers do not mark code that has no table, so it seems to share the one before it.
	 * A linker that marks those gaps marks the end too.
	 */
	if (word_at(ops->segment, image->exidx + image->exidx_size - 4) != EXIDX_CANTUNWIND)
		return false;
	entry = find_entry(image, ops->segment, at);
	ops->function = prel31(ops->segment, entry) & ~THUMB;
	ops->word = entry + 4;
	word = word_at(ops->segment, ops->word);
	if (!entry || !word || word == EXIDX_CANTUNWIND)
		return false;
	if (!(word & COMPACT)) {
		ops->word = prel31(ops->segment, ops->word);
		ops->segment = image_segment(image, ops->word);
		if (!ops->segment)
			return false;
		word = word_at(ops->segment, ops->word);
	}
	if (!(word & COMPACT)) {
		/* The generic model, as GCC and Clang lay it out after the personality routine. */
		ops->word += 4;
		more_words = word_at(ops->segment, ops->word) >> 24;
		ops->left_in_word = 3;
	} else if (word >> 24 == 0x80) {
		more_words = 0;
		ops->left_in_word = 3;
	} else if (word >> 24 <= 0x82) {
		more_words = bits(word, 16, 8);
		ops->left_in_word = 2;
	} else {
		return false;
	}
	ops->left = ops->left_in_word + 4 * more_words;
	ops->truncated = false;
	return !(ops->word & 3) && range_has(ops->segment, ops->word, 4 + 4 * more_words);
}

static bool pop(uint32_t *regs, uint32_t mask)
{
	uint32_t vsp = regs[SP];

	for (uint32_t left = mask; left; left &= left - 1) {
		regs[lowest_bit(left)] = value_load(vsp);
		vsp = value_add(vsp, 4);
	}
	if (!(mask & REG(SP)))
		regs[SP] = vsp;
	return mask;
}

static bool skip(uint32_t *regs, uint32_t size)
{
	regs[SP] = value_add(regs[SP], size);
	return true;
}

static bool skip_uleb128(struct opcodes *ops, uint32_t *regs)
{
	uint32_t words = 0;

	for (uint32_t shift = 0; shift < 28; shift += 7) {
		uint32_t byte = next_byte(ops);

		words |= (byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return skip(regs, 0x204 + 4 * words);
	}
	return false;
}

/* Section 10.3, table 4. False for "refuse to unwind" and for spare and reserved opcodes. */
static bool run_opcode(struct opcodes *ops, uint32_t op, uint32_t *regs)
{
	uint32_t operand;

	switch (op) {
	case 0x00 ... 0x3f:
		return skip(regs, 4 * op + 4);
	case 0x40 ... 0x7f:
		return skip(regs, -(4 * (op & 0x3f) + 4));
	case 0x80 ... 0x8f:
		return pop(regs, ((op & 0xf) << 8 | next_byte(ops)) << 4);
	case 0x90 ... 0x9c:
	case 0x9e:
		regs[SP] = regs[op & 0xf];
		return true;
	case 0xa0 ... 0xaf:
		return pop(regs, ((2u << (op & 7)) - 1) << 4 | (op & 8 ? REG(LR) : 0));
	case 0xb1:
		operand = next_byte(ops);
		return operand < 0x10 && pop(regs, operand);
	case 0xb2:
		return skip_uleb128(ops, regs);
	case 0xb3: /* FSTMFDX stores one more word than VPUSH */
		return skip(regs, 8 * (next_byte(ops) & 0xf) + 12);
	case 0xb8 ... 0xbf:
		return skip(regs, 8 * (op & 7) + 12);
	case 0xc0 ... 0xc5: /* iWMMXt data registers */
	case 0xd0 ... 0xd7:
		return skip(regs, 8 * (op & 7) + 8);
	case 0xc6:
	case 0xc8:
	case 0xc9:
		return skip(regs, 8 * (next_byte(ops) & 0xf) + 8);
	case 0xc7: /* iWMMXt control registers */
		operand = next_byte(ops);
		return operand && operand < 0x10 && skip(regs, 4 * count_bits(operand));
	default:
		return false;
	}
}

static NOINLINE bool read_rule(const struct unwind_image *image, uint32_t at, struct rule *rule,
			       uint32_t *function)
{
	struct opcodes ops;
	uint32_t regs[16];

	if (!image->exidx_size || !open_opcodes(image, at, &ops))
		return false;
	for (uint32_t reg = 0; reg <= PC; reg++)
		regs[reg] = value_of(reg);
	while (ops.left) {
		uint32_t op = next_byte(&ops);

		if (op == FINISH)
			break;
		if (!run_opcode(&ops, op, regs) || ops.truncated)
			return false;
	}
	*function = ops.function;
	rule->sp = regs[SP];
	rule->pc = regs[PC] == value_of(PC) ? regs[LR] : regs[PC];
	rule->r7 = regs[R7];
	rule->r11 = regs[R11];
	return rule->sp != VALUE_UNKNOWN && rule->pc != VALUE_UNKNOWN;
}

/*
 * An entry's range may hold several functions. The linker merges equal entries, but in a partial
 * link, as of glibc, old ones also left code that has no table in the range before it.
 */
bool unwind_rule_from_tables(const struct site *site, struct rule *rule)
{
	uint32_t function, prologue;

	if (!read_rule(site->image, site->is_return ? site->pc - 2 : site->pc & ~THUMB, rule,
		       &function))
		return false;
	prologue = unwind_find_prologue(site, site->pc);
	return prologue < function || unwind_find_prologue(site, prologue) < function ||
	       unwind_prologue_fits(site->code, prologue, rule);
}
