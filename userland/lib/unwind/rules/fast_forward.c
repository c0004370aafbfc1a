// SPDX-License-Identifier: MIT
/*
 * Four instructions in five only compute in ordinary registers. Skipping them, which forgets the
 * register written, costs a fraction of decoding and running them.
 */
#include "lib/unwind/rules/explore.h"

#define MAX_DISTANCE 256

/* What the top five bits of a first halfword say. */
enum {
	LOW = 0, /* writes the register in bits 2-0 */
	HIGH = 8, /* writes the register in bits 10-8 */
	STORE, /* writes none */
	STACK_STORE,
	COMPARE,
	MIXED, /* data processing, high registers and BX */
	INDEXED, /* loads and stores with a register offset */
	WIDE,
	STOP,
};

/* The registers written, or with FRAME_REGS among them if the instruction needs decoding. */
static inline ALWAYS_INLINE uint32_t wide_writes(uint32_t first, uint32_t second)
{
	uint32_t rt = REG(second >> 12), rd = REG(bits(second, 8, 4));

	if ((first & 0xff80) == 0xf880) /* load or store with a 12-bit offset */
		return first & 0x10 ? rt : rt & FRAME_REGS;
	if (second & 0x8000)
		return FRAME_REGS;
	if (first >> 11 == 0x1e || first >> 9 == 0x75) /* arithmetic */
		return rd;
	return FRAME_REGS;
}

static inline ALWAYS_INLINE uint32_t mixed_writes(uint32_t half)
{
	uint32_t rd = REG((half & 7) | bits(half, 7, 1) << 3);

	if (half < 0x4400)
		return bits(half, 8, 2) == 2 && bits(half, 6, 2) != 1 ? 0 : REG(half & 7);
	if (half >> 8 == 0x46)
		return rd | (REG(bits(half, 3, 4)) & (REG(R7) | REG(R11) | REG(LR)));
	return half >> 8 == 0x44 ? rd : half >> 8 == 0x45 ? 0 : FRAME_REGS;
}

/* Gives the new PC. The machine may be NULL. */
static inline ALWAYS_INLINE uint32_t skip(const struct unwind_range *code, uint32_t pc,
					  uint32_t goal, struct machine *machine)
{
	static const uint8_t classes[32] = {
		LOW,  LOW,   LOW,  LOW,	  HIGH, COMPARE, HIGH, HIGH,	    MIXED, HIGH, INDEXED,
		LOW,  STORE, LOW,  STORE, LOW,	STORE,	 LOW,  STACK_STORE, HIGH,  HIGH, HIGH,
		STOP, STOP,  STOP, STOP,  STOP, STOP,	 STOP, WIDE,	    WIDE,  WIDE,
	};
	uint32_t at = pc - THUMB, written = 0;
	const target_u16 *start, *next, *end;

	if (at & 1 || !range_has(code, at, MAX_DISTANCE + 2))
		return pc;
	start = range_bytes(code, at);
	end = start + (goal - pc < MAX_DISTANCE ? goal - pc : MAX_DISTANCE) / 2;
	for (next = start; next < end; next++) {
		uint32_t half = *next, class = classes[half >> 11], regs = 0;

		if (class <= HIGH)
			regs = half ? REG(half >> class & 7) : FRAME_REGS;
		else if (class == STOP)
			break;
		else if (class == MIXED)
			regs = mixed_writes(half);
		else if (class == WIDE)
			regs = wide_writes(half, next[1]);
		else if (class == COMPARE && machine)
			machine->compared = (half & 0xff) + 1;
		else if (class == INDEXED)
			regs = half >= 0x5600 ? REG(half & 7) : 0;
		else if (class == STACK_STORE)
			regs = REG(bits(half, 8, 3)) & FRAME_REGS;
		if (regs & FRAME_REGS)
			break;
		written |= regs;
		next += class == WIDE;
	}
	if (machine)
		unwind_machine_clobber(machine, written);
	return pc + 2 * (uint32_t)(next - start);
}

void unwind_fast_forward(const struct unwind_range *code, struct path *path, uint32_t goal)
{
	path->pc = skip(code, path->pc, goal, &path->machine);
}

uint32_t unwind_skip_plain(const struct unwind_range *code, uint32_t pc, uint32_t goal)
{
	return pc < goal ? skip(code, pc, goal, NULL) : pc;
}
