/* SPDX-License-Identifier: MIT */
/*
 * What goes into a walk and what comes out. This folder only applies rules. armstack.ko compiles it
 * too, so it is gnu89 and includes nothing from the other folders.
 */
#ifndef UNWIND_FRAME_H
#define UNWIND_FRAME_H

#ifdef __KERNEL__
#include <linux/stddef.h>
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#endif

/* Why a walk ended. Recordings hold these numbers: add to the end, never renumber. */
enum unwind_stop {
	UNWIND_WHOLE = 0, /* reached the start of the process, thread or coroutine */
	UNWIND_DEPTH_LIMIT = 1, /* max_frames were filled */
	UNWIND_STACK_CUT = 2, /* the caller's frame is outside the given stack bytes */
	UNWIND_NO_CODE = 3, /* the PC is in no known code: a JIT, a missing file */
	UNWIND_NO_RULE = 4, /* neither tables nor instructions say where the caller is */
	UNWIND_BAD_RETURN = 5, /* the return address does not follow a call in known code */
	UNWIND_NO_REGISTER = 6, /* the rule needs a register whose value is not known */
	UNWIND_BAD_FRAME = 7, /* the caller's SP is misaligned or below the callee's */
	UNWIND_UNKNOWN_MODE = 8, /* the code reads as both ARM and Thumb, with different callers */
	UNWIND_NR_STOPS
};

/* The target's addresses [start, start + size) can be read at bytes, which is as aligned. */
struct unwind_range {
	const void *bytes;
	uint32_t start;
	uint32_t size;
};

enum {
	UNWIND_SP = 13,
	UNWIND_LR = 14,
	UNWIND_PC = 15,
	UNWIND_CPSR = 16
};

#define UNWIND_KNOWN(reg) (1u << (reg))
#define UNWIND_KNOWN_R0_R15 0xffffu

struct unwind_regs {
	uint32_t r[17]; /* r0-r15, then CPSR */
	uint32_t known; /* UNWIND_KNOWN() of each; SP and PC are required */
};

/* Read it through the three functions below. */
struct unwind_frame {
	uint32_t pc; /* bit 0: Thumb, in a return address */
	uint32_t sp; /* bit 0: pc is exact */
};

static inline uint32_t unwind_frame_address(const struct unwind_frame *frame)
{
	return frame->pc & ~1u;
}

/* SP while the frame was at that address: its locals lie from here to the next frame's SP. */
static inline uint32_t unwind_frame_sp(const struct unwind_frame *frame)
{
	return frame->sp & ~1u;
}

/*
 * True for the first frame, a signal trampoline and the frame that a signal interrupted.
 * Otherwise the address is a return address, and the call is just before it.
 */
static inline bool unwind_frame_is_exact(const struct unwind_frame *frame)
{
	return frame->sp & 1;
}

/* What is known of a frame that is waiting for a call to return. 0 stands for unknown. */
struct unwind_caller {
	uint32_t pc, sp, r7, r11;
};

/* How far a walk has come. With no frames, it has yet to leave the sampled registers. */
struct unwind_progress {
	uint32_t nr_frames;
	struct unwind_caller next;
};

#endif
