/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Marks an instruction with the rule that rules_test must find for it. The test sets r7 to
 * SP + 64 and r11 to SP + 128, and gives no CPSR.
 */
#define IN_LR -1
#define NO_CALLER -2
#define OUTERMOST -3

	.syntax unified
	.arch armv7-a
	.fpu neon

/* While this is 1, the test takes away the entry with which today's linkers end the index. */
	.set old_linker, 0

	.macro record name, is_return, size, slot
8888:	.pushsection .rodata.names, "a"
8889:	.asciz "\name"
	.popsection
	.pushsection .expect, "a"
	.word 8889b, 8888b + \is_return * thumb, \is_return, \size, \slot, old_linker
	.popsection
	.endm

/* At the next instruction, the caller's SP is SP + size and its address is at SP + slot. */
	.macro here name, size, slot
	record "\name", 0, \size, \slot
	.endm

/* The same while a call made here is in progress. */
	.macro calls name, size, slot, target=leaf
	bl \target
	record "\name", 1, \size, \slot
	.endm

	.macro thumb_code
	.thumb
	.set thumb, 1
	.balign 4
	.endm

	.macro arm_code
	.arm
	.set thumb, 0
	.balign 4
	.endm
