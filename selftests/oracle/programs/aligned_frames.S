/* SPDX-License-Identifier: GPL-2.0 */
/* A function that aligns SP and keeps the old one in r3 during a call, as AES-XTS assembly does. */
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
	bl aligned
	pop {r4, pc}

aligned:
	push {r4-r6, lr}
	mov r3, sp
	sub r0, sp, #200
	bic r0, r0, #63
	mov sp, r0
	mov r5, #3
1:	bl inner
	subs r5, r5, #1
	bne 1b
	mov sp, r3
	pop {r4-r6, pc}

inner:
	mov r1, #8
1:	subs r1, r1, #1
	bne 1b
	bx lr
