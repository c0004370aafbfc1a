/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process and threads that start as Android's do: by a jump to an ordinary function, which saves
 * whatever is in LR as if it were a return address. loader.S is this program's dynamic linker.
 */
#define NR_EXIT 1
#define NR_CLONE 120
#define NR_SCHED_YIELD 158
#define NR_EXIT_GROUP 248
#define THREAD_FLAGS 0x50f00
#ifndef ROUNDS
#define ROUNDS 10000
#endif

	.syntax unified
	.arm

	.macro function name
	.type \name, %function
\name:
	.endm

	.macro run_thread clone
	ldr r4, =done
	mov r5, #0
	str r5, [r4]
	ldr r0, =THREAD_FLAGS
	ldr r1, =stack
	bl \clone
1:	mov r7, #NR_SCHED_YIELD
	svc 0
	ldr r5, [r4]
	cmp r5, #0
	beq 1b
	.endm

	.bss
	.balign 8
	.space 8192
stack:	.space 8
done:	.space 4

	.text
	.globl _start
#ifdef ENTRY_IN_C
	function _start
	push {fp, lr}
	add fp, sp, #4
	sub sp, sp, #16
	add r0, fp, #4
	bl initialise
	sub sp, fp, #4
	pop {fp, pc}
#else
_start:	mov r0, sp
	mov r1, #0
	b initialise
#endif

	function initialise
	push {r4, lr}
	bl work
	run_thread clone_and_keep_lr
	run_thread clone_and_clear_lr
	mov r0, #0
	mov r7, #NR_EXIT_GROUP
	svc 0

	function clone_and_keep_lr
	mov ip, r7
	mov r7, #NR_CLONE
	svc 0
	cmp r0, #0
	beq 1f
	mov r7, ip
	bx lr
1:	mov r1, sp
	b thread

	function clone_and_clear_lr
	push {r4, r7}
	mov r7, #NR_CLONE
	svc 0
	cmp r0, #0
	beq 1f
	pop {r4, r7}
	bx lr
1:	mov lr, #0
	b thread

	function thread
	push {r3, lr}
	bl work
	ldr r0, =done
	str r0, [r0]
	mov r0, #0
	mov r7, #NR_EXIT
	svc 0
	udf #0

	function work
	push {r4, lr}
	ldr r4, =ROUNDS
1:	bl leaf
	subs r4, r4, #1
	bne 1b
	pop {r4, pc}

	function leaf
	add r0, r0, #1
	bx lr
