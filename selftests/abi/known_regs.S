/* SPDX-License-Identifier: GPL-2.0 */
/* Enter the kernel with r0-r14 set from the array in r0. See scene.h. */

	.syntax	unified
	.arm

	.macro	with_known_regs, name, instruction
	.global	\name, \name\()_at
	.type	\name, %function
\name:
	push	{r4-r11, lr}
	ldr	r1, =saved_sp
	str	sp, [r1]
	ldr	sp, [r0, #13 * 4]
	ldr	lr, [r0, #14 * 4]
	ldm	r0, {r0-r12}
\name\()_at:
	\instruction
	ldr	r1, =saved_sp
	ldr	sp, [r1]
	pop	{r4-r11, pc}
	.size	\name, . - \name
	.endm

	.macro	count_down
1:	subs	r0, r0, #1
	bne	1b
	.endm

	.text
	with_known_regs known_load, "ldr r0, [r0]"
	with_known_regs known_syscall, "svc #0"
	with_known_regs known_spin, count_down
	.ltorg

	.lcomm	saved_sp, 4

	.section .note.GNU-stack, "", %progbits
