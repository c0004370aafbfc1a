/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What sys.h declares and C cannot say. */
	.syntax unified
	.arm

	.macro function name
	.section .text.\name, "ax", %progbits
	.balign 4
	.globl \name
	.type \name, %function
\name:
	.endm

	.macro end name
	.size \name, . - \name
	.endm

function sys_call
	push	{r4-r7}
	mov	r7, r0
	mov	r0, r1
	mov	r1, r2
	mov	r2, r3
	add	ip, sp, #16
	ldm	ip, {r3-r5}
	svc	#0
	pop	{r4-r7}
	bx	lr
end sys_call

function thread_pointer
#if __ARM_ARCH >= 7
	mrc	p15, 0, r0, c13, c0, 3
	bx	lr
#else
	ldr	pc, =0xffff0fe0 /* __kuser_get_tls */
	.ltorg
#endif
end thread_pointer

function call_on_stack
	push	{r4, lr}
	mov	r4, sp
	mov	sp, r3
	blx	r2
	mov	sp, r4
	pop	{r4, pc}
end call_on_stack

/*
 * libgcc's handlers of a division by zero would call raise(). Its unwind tables name the other two
 * only to have them linked, and the program's unwinder has its own.
 */
	.text
	.irp name, __aeabi_idiv0, __aeabi_ldiv0, __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1
	.globl \name
	.type \name, %function
\name:
	.endr
	bx	lr

	.section .note.GNU-stack, "", %progbits
