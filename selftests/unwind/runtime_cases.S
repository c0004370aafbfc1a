/* SPDX-License-Identifier: GPL-2.0 */
/* The idioms of Go, of linkers, of old compilers and of hand-written assembly. */
#include "expect.inc"

	.text
	arm_code

	here "Go: a leaf that returns by adding to LR", 0, IN_LR
	add r0, r0, #1
	add pc, lr, #0

1:	ldr r1, [r10, #8]
	cmp sp, r1
	here "Go: the check of the stack's limit", 0, IN_LR
	bls 2f
	str lr, [sp, #-44]!
	.word 0
	calls "Go: NOPs that mark inlined calls", 44, 0
	.word 0, 0
	cmp r0, #0
	beq 3f
	here "Go: a return that pops the whole frame", 44, 0
	ldr pc, [sp], #44
3:	calls "Go: a panic, before the code that grows the stack", 44, 0
	.word 0
	here "Go: the code that grows the stack, after a panic", 0, IN_LR
2:	mov r3, lr
	here "Go: the call that grows the stack", 0, IN_LR
	bl 3b
	b 1b

	ldr r11, 1f
	str lr, [sp, r11]!
	calls "Go: a large frame", 6000, 0
	cmp r0, #0
	beq 3f
	ldr r11, 2f
	ldr pc, [sp], r11
3:	calls "Go: a large frame that panics", 6000, 0
	udf #0
1:	.word -6000
2:	.word 6000

	str lr, [sp, #-4]!
	ldr sp, [r2, #28]
	ldr r0, [r0]
	blx r0
	record "Go: a call on the system stack", 1, 0, OUTERMOST
	ldr sp, [r10, #28]
	ldr pc, [sp], #4

	str lr, [r10, #32]
	calls "Go: a switch that keeps LR outside the stack", 0, NO_CALLER
	ldr sp, [r10, #28]
	blx r0
	udf #0

	push {lr}
	ldr lr, [pc, #4]
	add lr, pc, lr
	ldr pc, [lr, #8]!
	.word 0x1000
	here "a position-independent veneer, some way after the PLT", 0, IN_LR
	ldr ip, [pc, #4]
	add ip, pc, ip
	bx ip
	.word 0x3ffec65

	movw ip, #1
	here "lld's veneer", 0, IN_LR
	movt ip, #0x400
	bx ip

	mov ip, r7
	here "bionic's clone, which keeps r7 in IP", 0, IN_LR
	mov r7, #120
	svc 0
	cmp r0, #0
	beq 1f
	mov r7, ip
	bx lr
1:	pop {r0, r1}
	b 2f
	udf #0
2:	push {r4, lr}
	bl leaf
	udf #0

	push {lr}
	here "a switch of coroutines that pushes LR twice", 4, IN_LR
	push {r0, r4-r11, lr}
	here "a switch of coroutines, before it leaves its stack", 44, 40
	mov r0, sp
	mov sp, r1
	pop {r3-r11, lr}
	pop {pc}

	mov r4, r0
	calls "setcontext, whose target is not its caller", 0, NO_CALLER
	add lr, r4, #32
	ldm lr, {r0-r12}
	ldr sp, [lr, #52]
	add lr, lr, #56
	ldm lr, {lr, pc}

	.type read_thread_pointer, %function
read_thread_pointer:
	mvn r0, #0xf000
	sub pc, r0, #31

	push {r0, lr}
	calls "ARMv4T: a return address that is popped with r0", 8, 4
	pop {r0, r3}
	bx r3

	push {r0, r2}
	cmp r3, #2
	addlt sp, sp, #8
	blt 1f
	here "a prologue that goes on after an early exit", 8, IN_LR
	push {r4-r11, lr}
	sub sp, sp, r3, lsl #2
	add sp, r0, r1, lsl #2
	pop {r4-r11, lr}
	add sp, sp, #8
1:	bx lr

	mov ip, r0
	here "uClibc's longjmp, which loads SP next to LR as an APCS return does", 0, NO_CALLER
	movs r0, r1
	ldm ip!, {r4-r11, sp, lr}
	bx lr

2:	bx lr
	.space 8192
	here "two ARM instructions that make a tail call, just before Thumb code", 0, IN_LR
	mov r0, r1
	b 2b
	thumb_code
	push {r4-r11, lr}
	.rept 220
	mov r4, r0
	ldr r0, [r4, #4]
	.endr
	pop {r4-r11, pc}
	arm_code

	push {r4-r12, lr}
	here "a codec's run of NEON instructions, just after its prologue", 40, 36
	.rept 6
	vld1.8 {d22-d23}, [r0], r1
	vext.8 d10, d22, d23, #5
	.endr
	pop {r4-r12, pc}

	push {r2, r3, lr}
	ldr r2, [r0, #8]
	here "a longjmp that branches to an abort with its frame in place", 12, 8
	ldr r3, [r0, #12]
	cmp r2, r3
	bne 1f
	pop {r2, r3, lr}
	ldm r0, {r4-r11, lr}
	ldr sp, [r0, #40]
	eor sp, sp, r2
	bx lr
1:	ldr ip, 2f
	add ip, pc, ip
	bx ip
2:	.word 0x100

	mov sp, r3
	mov lr, r4
	ldm ip!, {r4-r11}
	.rept 12
	add r2, r2, #1
	.endr
	here "soft-float glibc's longjmp, long after it has set SP and LR", 0, NO_CALLER
	movs r0, r1
	bx lr

	thumb_code
	bx pc
	nop
	arm_code
	here "the ARM half of a stub between the modes", 0, IN_LR
	b read_thread_pointer

	thumb_code
	str lr, [r0, #88]
	mov r4, r0
	bl leaf
	here "getcontext, which keeps LR in its argument", 0, NO_CALLER
	ldr lr, [r4, #88]
	ldr r4, [r4, #48]
	bx lr

	ldm ip!, {r4-r11}
	ldm ip!, {r2, lr}
	here "longjmp, at the instruction that sets SP", 0, NO_CALLER
	mov sp, r2
	bx lr

	ldm r0, {r0-r11}
	here "a throw, at the instruction that sets SP", 0, NO_CALLER
	mov sp, ip
	pop {pc}

	str lr, [sp, #444]
1:	ldrd ip, lr, [sp, #64]
	here "an inner routine with LR in its caller's frame", 0, 444
	subs r0, #1
	bne 1b
	ldr pc, [sp, #444]

	push {r4, lr}
	calls "Thumb-1: the call of a switch's helper", 8, 4, byte_case
	.byte 1, 0xbd
	pop {r4, pc}
	.thumb_func
byte_case:
	push {r1}
	mov r1, lr
	lsrs r1, #1
	here "Thumb-1: inside a switch's helper", 4, IN_LR
	lsls r1, #1
	ldrb r1, [r1, r0]
	lsls r1, #1
	add lr, r1
	pop {r1}
	bx lr

/* Last, because a table also covers whatever follows it in its section. */
	arm_code
	.fnstart
	.save {r4, lr}
	push {r4, lr}
	calls "a read of the thread pointer inside a prologue", 8, 4, read_thread_pointer
	.pad #24
	sub sp, sp, #24
	add sp, sp, #24
	pop {r4, pc}
	.fnend
