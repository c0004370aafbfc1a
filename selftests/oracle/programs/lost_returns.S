/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A function that never returns and saves no LR, as GCC 4.4 compiles it, with several callers.
 * Two of them have frames of one size, and one is the outermost function. CALLER, from 0 to 2,
 * says which one runs.
 */
	.syntax unified
	.arm

	.globl _start
	.type _start, %function
_start:
	mov r8, #CALLER
	b outermost

outermost:
	push {r4, lr}
	cmp r8, #1
	bleq through_first
	blgt through_second
	adr r3, main
	blx r3
	bl never_returns
	udf #0

main:
	bx lr

through_first:
	push {r4, lr}
	bl first
	pop {r4, pc}

through_second:
	push {r4, lr}
	bl second
	pop {r4, pc}

first:
	push {r3-r5, lr}
	cmp r8, #0
	popeq {r3-r5, pc}
	bl never_returns
	udf #0

second:
	push {r3-r5, lr}
	cmp r8, #0
	popeq {r3-r5, pc}
	bl never_returns
	udf #0

never_returns:
	sub sp, sp, #8
	bl work
	mov r0, #0
	mov r7, #248
	svc 0
	udf #0

work:
	mov r0, #0x10000
1:	subs r0, r0, #1
	bne 1b
	bx lr
