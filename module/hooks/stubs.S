/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/linkage.h>
#include <asm/assembler.h>
#include <asm/unwind.h>

	.text
	.align	2
ENTRY(armstack_make_call)
UNWIND(	.fnstart	)
UNWIND(	.save	{r4-r6, lr}	)
	stmfd	sp!, {r4-r6, lr}
	mov	ip, r0
	ldmia	r1, {r0-r5}
UNWIND(	.pad	#8	)
	stmfd	sp!, {r4, r5}
	blx	ip
	add	sp, sp, #8
	ldmfd	sp!, {r4-r6, pc}
UNWIND(	.fnend		)
ENDPROC(armstack_make_call)

	@ Aligned so that the code and its two words are in one page.
	.align	5
ENTRY(armstack_translation_stub)
UNWIND(	.fnstart	)
	ldr	ip, 1f
	cmp	r0, ip
	ldr	ip, 2f
	blo	3f
	bx	ip
3:	b	armstack_on_translation_fault
	.align	2
	.globl	armstack_translation_limit, armstack_translation_original
armstack_translation_limit:
1:	.word	0
armstack_translation_original:
2:	.word	0
UNWIND(	.fnend		)
ENDPROC(armstack_translation_stub)

	.section .note.GNU-stack, "", %progbits
