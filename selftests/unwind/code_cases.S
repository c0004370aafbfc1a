/* SPDX-License-Identifier: GPL-2.0 */
/* Code without tables, in shapes that the oracle's programs do not have or rarely run. */
#include "expect.inc"

	.text
	thumb_code

	push {r4, lr}
	calls "a pool after a call that never returns", 8, 4
	ldr r0, 1f
	calls "a pool that reads as a return", 8, 4
	.balign 4
1:	.word 0x0001bdf0

	push {r4-r6, lr}
	vldr d0, 1f
	calls "a double after a call that never returns", 16, 12
	.balign 8
1:	.word 0xbd08bd08, 0x3ff00000

	push {r3, lr}
	calls "the next function after a call that never returns", 8, 4
	push {r4-r7, lr}
	pop {r4-r7, pc}

	push {r3, lr}
	calls "the linker's padding after a call that never returns", 8, 4
	.short 0xd4d4, 0xd4d4

	push {r4-r7, lr}
	movs r4, #1
	cmp r0, #1
	here "an impossible branch into the next function", 20, 16
	bgt 1f
	pop {r4-r7, pc}
1:	push {r3-r5, lr}
	pop {r3-r5, pc}

	push {r4, lr}
	calls "a tail call to a variadic function", 8, 4
	pop {r4, lr}
	b.w 1f
1:	push {r1-r3}
	movs r1, #0
	here "between a variadic function's pushes", 12, IN_LR
	push {r4, lr}
1:	calls "a variadic function that loops for ever", 20, 4
	b 1b

	push {r4, lr}
	pop {r4, pc}
	push {r4, r5}
	sub sp, #8
1:	adds r0, #1
	here "a leaf that loops for ever", 16, IN_LR
	b 1b

	push {r4, lr}
	pop {r4, pc}
1:	adds r0, #1
	here "a leaf with no frame that loops for ever", 0, IN_LR
	b 1b

	push {r4-r6, lr}
	ldr r3, [r0]
	orr r3, r3, #1
	bx r3
	adds r1, #1
	ldr r3, [r0]
	orr r3, r3, #1
	here "a computed goto", 16, 12
	bx r3

	push {r3, lr}
	bl leaf
	ldr r3, [r0]
	here "a thunk after a call that never returns", 0, IN_LR
	ldr r3, [r3, #8]
	bx r3

	push {r4, lr}
	adr r2, 1f
	ldr.w r3, [r2, r0, lsl #2]
	add r2, r3
	here "a table of offsets", 8, 4
	bx r2
	.balign 4
1:	.word 2f + 1 - 1b
2:	pop {r4, pc}

	push {r7, lr}
	mov r7, ip
	here "a system call stub", 8, 4
	svc 0
	pop {r7, pc}

	push {r4, lr}
	ldr r4, 1f
	add sp, r4
	calls "a Thumb-1 large frame", 2056, 2052
	movs r3, #128
	lsls r3, #4
	add sp, r3
	pop {r4}
	pop {r1}
	bx r1
	.balign 4
1:	.word -2048

	push {r4, lr}
	here "a Thumb-1 switch helper", 8, 4
	bl case_helper
	.byte 1, 0xbd
	pop {r4, pc}
	.thumb_func
case_helper:
	push {r1}
	mov r1, lr
	lsrs r1, #1
	lsls r1, #1
	ldrb r1, [r1, r0]
	lsls r1, #1
	add lr, r1
	pop {r1}
	bx lr

	push {r4-r7, lr}
	add r7, sp, #12
	sub sp, r0
	calls "alloca, by Clang", 72, 68
	sub r4, r7, #12
	mov sp, r4
	pop {r4-r7, pc}

	push {r4, r7}
	mov r7, #120
	svc 0
	cmp r0, #0
	here "clone, in the parent", 8, IN_LR
	beq 1f
	pop {r4, r7}
	bx lr
1:	ldr ip, [sp], #8
	here "thread entry", 0, OUTERMOST
	blx ip
	record "thread entry, in its call", 1, 0, OUTERMOST
	mov r7, #1
	svc 0

	.balign 4
	here "a Thumb stub before a PLT entry", 0, IN_LR
	bx pc
	nop
	arm_code
	add ip, pc, #0
	here "a PLT entry", 0, IN_LR
	add ip, ip, #4096
	ldr pc, [ip, #16]!

	push {lr}
	ldr lr, [pc, #4]
	here "the first PLT entry", 4, 0
	add lr, pc, lr
	ldr pc, [lr, #8]!
	.word 0x1000

	here "a long veneer", 0, IN_LR
	ldr pc, [pc, #-4]
	.word leaf

	push {r4, lr}
	mov lr, pc
	here "an ARMv4 call, before it is made", 8, 4
	ldr pc, [r0]
	record "an ARMv4 call", 1, 8, 4
	pop {r4, lr}
	bx lr

	push {r4-r8, lr}
	cmp r0, #0
	here "a conditional tail call", 24, 20
	popeq {r4-r8, lr}
	beq 1f
	pop {r4-r8, pc}
1:	bx lr

	push {r4, lr}
	cmp r0, #0
	popeq {r4, lr}
	here "after a conditional pop, the flags decide", 0, NO_CALLER
	beq 1b
	pop {r4, pc}

	push {r4, lr}
	mov r0, #0
	here "a computed jump into unrolled code", 8, 4
	add pc, pc, ip
	nop
	mov r1, r2
	pop {r4, pc}

	push {fp, lr}
	add fp, sp, #4
	sub sp, sp, r0
1:	calls "alloca in a function that loops for ever", 132, 128
	b 1b

	push {r4, lr}
	add r1, r1, #8
	mov r2, r0
	here "a long run of VFP instructions, in ARM code", 8, 4
	.rept 40
	vldr d0, [r1]
	.endr
	add r1, r1, #8
	sub r2, r2, #8
	pop {r4, pc}

	thumb_code
	push {r3, lr}
	vpush {d8}
	movs r1, #2
	here "VFP instructions that read as ARM, in Thumb code", 16, 12
	movs r0, #10
	vmov.f64 d1, d8
	vmov.f64 d0, d8
	vpop {d8}
	pop {r3, lr}
	bx lr

	.balign 4
	.word 0xb43f8932
	here "a constant that reads as a push", 0, IN_LR
	push {r4, lr}
	pop {r4, pc}
	.balign 4
	.word 0x4005bf0a
	here "a constant that reads as IT", 0, IN_LR
	push {r3-r5, lr}
	pop {r3-r5, pc}

	thumb_code
	here "a throw, about to load the registers of its target", 0, NO_CALLER
	mov ip, r3
	mov lr, r4
	str r5, [ip, #-4]!
	ldm r0, {r0-r11}
	mov sp, ip
	pop {pc}

	thumb_code
	here "longjmp, with SP and LR scrambled in its buffer", 0, NO_CALLER
	ldr r3, [ip], #4
	ldr r4, [ip], #4
	eor r3, r3, r2
	eor r4, r4, r2
	mov sp, r3
	mov lr, r4
	ldm ip!, {r4-r11}
	bx lr

	thumb_code
	push {r4-r11, lr}
	sub r11, sp, #80
	bic r11, r11, #15
	mov ip, sp
	mov sp, r11
	mov r7, ip
	here "an aligned frame, before the old SP is stored in it", 100, 96
	str r7, [sp, #76]
1:	subs r0, #1
	ite ne
	movne r1, sp
	ldreq sp, [sp, #76]
	bne 1b
	pop {r4-r11, pc}
