/* SPDX-License-Identifier: GPL-2.0 */
/* The start of a program for a device's own C library, whose start files a firmware does not have. */
	.syntax unified
	.arm
	.text
	.globl _start
	.type _start, %function
_start:
#ifdef BIONIC
	mov	r0, sp
	mov	r1, #0
	ldr	r2, 2f
0:	add	r2, pc, r2
	ldr	r3, 3f
1:	add	r3, pc, r3
	mov	lr, #0
	b	__libc_init
2:	.word	main - (0b + 8)
3:	.word	constructors - (1b + 8)

	.data
constructors:
	.word	none, none, none, none
none:	.word	-1, 0
#else
	mov	lr, #0
	pop	{r1}
	mov	r2, sp
	push	{r2}
	push	{r0}
	push	{lr}
	ldr	r0, =main
	mov	r3, #0
	bl	START_MAIN

	/* uClibc and glibc have this in an archive, which comes only with the toolchain. */
	.globl pthread_atfork
	.type pthread_atfork, %function
pthread_atfork:
	mov	r3, #0
	b	__register_atfork
#endif

	.section .note.GNU-stack, "", %progbits
