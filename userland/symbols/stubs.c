// SPDX-License-Identifier: GPL-2.0
/*
 * A stub may change no register but IP (AAPCS, 6.3.1.1), so GNU ld, gold and lld all build theirs
 * from the same few instructions. Following IP through them gives the target.
 */
#include "symbols/stubs.h"

/* In bytes, with a change of mode before it. */
#define LONGEST_STUB 20

#define THUMB_BX_PC 0x4778
#define THUMB_BX_IP 0x4760
#define THUMB_ADD_IP_PC 0x44fc
#define THUMB_ADD_PC_IP 0x44e7

enum step {
	STEP_NO_STUB,
	STEP_SETS_IP,
	STEP_JUMPS,
};

struct run {
	const struct unwind_range *code;
	uint32_t at, ip;
	bool has_ip;
	struct stub *stub;
};

static enum step set_ip(struct run *run, uint32_t value, bool uses_ip)
{
	if (uses_ip != run->has_ip)
		return STEP_NO_STUB;
	run->ip = value;
	run->has_ip = true;
	return STEP_SETS_IP;
}

static enum step jump(struct run *run, uint32_t target, bool uses_ip, bool indirect)
{
	*run->stub = (struct stub){ run->at, target & ~THUMB, indirect };
	return uses_ip == run->has_ip ? STEP_JUMPS : STEP_NO_STUB;
}

static uint32_t rotated_immediate(uint32_t word)
{
	uint32_t value = bits(word, 0, 8), by = 2 * bits(word, 8, 4);

	return by ? value >> by | value << (32 - by) : value;
}

static enum step step_arm(struct run *run)
{
	uint32_t word = word_at(run->code, run->at), pc = run->at + 8;
	uint32_t offset = bits(word, 0, 12), wide = bits(word, 16, 4) << 12 | offset;

	run->at += 4;
	switch (word & ~0xfffu) {
	case 0xe28fc000: /* add ip, pc, #n */
		return set_ip(run, pc + rotated_immediate(word), false);
	case 0xe28cc000: /* add ip, ip, #n */
		return set_ip(run, run->ip + rotated_immediate(word), true);
	case 0xe59fc000: /* ldr ip, [pc, #n], with the word right after the stub */
		return offset > 4 ? STEP_NO_STUB :
				    set_ip(run, word_at(run->code, pc + offset), false);
	case 0xe5bcf000: /* ldr pc, [ip, #n]! */
	case 0xe59cf000:
		return jump(run, run->ip + offset, true, true);
	}
	switch (word) {
	case 0xe08cc00f: /* add ip, ip, pc */
	case 0xe08fc00c:
		return set_ip(run, run->ip + pc, true);
	case 0xe08cf00f: /* add pc, ip, pc */
	case 0xe08ff00c:
		return jump(run, run->ip + pc, true, false);
	case 0xe12fff1c: /* bx ip */
		return jump(run, run->ip, true, false);
	case 0xe51ff004: /* ldr pc, [pc, #-4] */
		return jump(run, word_at(run->code, pc - 4), false, false);
	}
	if ((word & 0xfff0f000) == 0xe300c000) /* movw ip, #n */
		return set_ip(run, wide, false);
	if ((word & 0xfff0f000) == 0xe340c000) /* movt ip, #n */
		return set_ip(run, wide << 16 | bits(run->ip, 0, 16), true);
	return STEP_NO_STUB;
}

static enum step step_thumb(struct run *run)
{
	uint32_t first = half_at(run->code, run->at), pc = run->at + 4;
	uint32_t word = first << 16 | half_at(run->code, run->at + 2);
	uint32_t wide = bits(word, 16, 4) << 12 | bits(word, 26, 1) << 11 | bits(word, 12, 3) << 8 |
			bits(word, 0, 8);

	run->at += 2;
	if (first == THUMB_ADD_IP_PC)
		return set_ip(run, run->ip + pc, true);
	if (first == THUMB_BX_IP || first == THUMB_ADD_PC_IP)
		return jump(run, run->ip + (first == THUMB_BX_IP ? 0 : pc), true, false);
	run->at += 2;
	if ((word & 0xfbf08f00) == 0xf2400c00) /* movw ip, #n */
		return set_ip(run, wide, false);
	if ((word & 0xfbf08f00) == 0xf2c00c00) /* movt ip, #n */
		return set_ip(run, wide << 16 | bits(run->ip, 0, 16), true);
	if ((word & ~0x800000u) == 0xf85ff000) /* ldr.w pc, [pc, #0] */
		return jump(run, word_at(run->code, pc & ~3u), false, false);
	return STEP_NO_STUB;
}

static bool follow(struct run run, enum step (*step)(struct run *run))
{
	uint32_t start = run.at;
	enum step last;

	do
		last = step(&run);
	while (last == STEP_SETS_IP && run.at - start < LONGEST_STUB);
	return last == STEP_JUMPS;
}

static bool stub_starts_at(const struct unwind_range *code, uint32_t start, struct stub *stub)
{
	struct run run = { code, start, .stub = stub };
	uint32_t next = word_at(code, start + 4);

	if (start % 4 || half_at(code, start) != THUMB_BX_PC)
		return follow(run, step_arm) || follow(run, step_thumb);
	/* Thumb code enters ARM code through "bx pc". Only here is a plain branch a veneer. */
	if (next >> 24 == 0xea) {
		*stub = (struct stub){ start + 8, start + 12 + 4 * sign_extend(next, 24), false };
		return true;
	}
	run.at += 4;
	return follow(run, step_arm);
}

bool find_stub(const struct unwind_range *code, uint32_t address, struct stub *stub)
{
	for (uint32_t back = 0; back < LONGEST_STUB; back += 2)
		if (stub_starts_at(code, (address & ~THUMB) - back, stub))
			return address < stub->end;
	return false;
}
