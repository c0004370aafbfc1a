/* SPDX-License-Identifier: GPL-2.0 */
/* Calls its argument from a frame of SIZE bytes more. Builds differ in nothing but that and NAME. */
#ifdef __ARM_PCS_VFP
	.eabi_attribute Tag_ABI_VFP_args, 1
#endif
	.text
	.arm
	.global lodge
	.type	lodge, %function
lodge:
	b	NAME
	.size	lodge, . - lodge

	.type	NAME, %function
NAME:
	push	{r4, lr}
	sub	sp, sp, #SIZE
	blx	r0
	add	sp, sp, #SIZE
	pop	{r4, pc}
	.size	NAME, . - NAME
