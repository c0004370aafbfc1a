/* SPDX-License-Identifier: GPL-2.0 */
/* A function that lowers SP in each round of a loop, as old SHA-1 and SHA-512 assembly does. */
	.syntax unified
	.arm

	.globl _start
	.type _start, %function
_start:
	mov r4, #2000
1:	bl caller
	subs r4, r4, #1
	bne 1b
	mov r0, #0
	mov r7, #248
	svc 0
	udf #0

caller:
	push {r4, lr}
	bl rounds
	pop {r4, pc}

rounds:
	push {r4-r12, lr}
	mov lr, sp
	sub sp, sp, #20
1:	str r0, [lr, #-4]!
	add r0, r0, #3
	cmp lr, sp
	bne 1b
	mov r4, #15
2:	sub sp, sp, #4
	str r4, [sp]
	subs r4, r4, #1
	bne 2b
	add sp, sp, #80
	pop {r4-r12, pc}
