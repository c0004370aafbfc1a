/* SPDX-License-Identifier: GPL-2.0 */
/* A dynamic linker that jumps to the program and leaves its own return address in LR. */
#define AT_ENTRY 9

	.syntax unified
	.arm
	.text
	.globl _start
_start:	mov r0, sp
	mov r1, #0
	blx find_entry
	mov pc, r0

	.thumb
	.type find_entry, %function
find_entry:
	push {r4, lr}
	ldr r4, [r0], #8
	add r0, r0, r4, lsl #2
1:	ldr r4, [r0], #4
	cmp r4, #0
	bne 1b
2:	ldm r0!, {r2, r3}
	cmp r2, #AT_ENTRY
	bne 2b
	mov r0, r3
	pop {r4, pc}
