/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/linkage.h>
#include <asm/assembler.h>
#include <asm/ptrace.h>
#include <asm/unwind.h>

#include "return_hook.h"

	.text
	.align	2
ENTRY(armstack_return_hook)
UNWIND(	.fnstart	)
UNWIND(	.save	{lr}	)		@ return_hook_insert() made this frame
UNWIND(	.pad	#4	)
	@ An unwinder takes a function's first address to mean that it has no frame yet.
	.space	RETURN_HOOK_OFFSET
	ldr	r1, [sp]
	str	r0, [sp]
	bl	armstack_hook_returned
	@ The module may be unloaded as soon as this CPU takes an interrupt. An exception return
	@ turns them on and leaves in one step.
THUMB(	orr	r0, r0, #PSR_T_BIT	)
	msr	spsr_cxsf, r0
	ldmia	sp!, {r0, lr}
THUMB(	bic	lr, lr, #1	)
	movs	pc, lr
UNWIND(	.fnend		)
ENDPROC(armstack_return_hook)

	.section .note.GNU-stack, "", %progbits
