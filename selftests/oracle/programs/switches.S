/* SPDX-License-Identifier: GPL-2.0 */
/* Two ways in which small coroutine libraries change stacks. */
	.syntax unified
	.arm
	.text

	.macro function name
	.globl \name
	.type \name, %function
\name:
	.endm

	function swap_registers
	stm r0, {r4-r11, sp, lr}
	ldm r1, {r4-r11, sp, lr}
	bx lr

	function jump_to_stack
	mov sp, r0
	bx r1

	.section .note.GNU-stack, "", %progbits
