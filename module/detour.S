/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/linkage.h>
#include <asm/assembler.h>
#include <asm/ptrace.h>
#include <asm/unwind.h>

#include "detour.h"

	.text
	.align	2
ENTRY(armstack_detour)
UNWIND(	.fnstart	)
UNWIND(	.save	{lr}	)		@ detour_insert() made this frame
UNWIND(	.pad	#4	)
	@ An unwinder takes a function's first address to mean that it has no frame yet.
	.space	DETOUR_RETURN_OFFSET
	ldr	r1, [sp]
	str	r0, [sp]
	bl	armstack_detour_taken
	@ The module may be unloaded as soon as this CPU takes an interrupt. An exception return
	@ turns them on and leaves in one step.
THUMB(	orr	r0, r0, #PSR_T_BIT	)
	msr	spsr_cxsf, r0
	ldmia	sp!, {r0, lr}
THUMB(	bic	lr, lr, #1	)
	movs	pc, lr
UNWIND(	.fnend		)
ENDPROC(armstack_detour)

	.section .note.GNU-stack, "", %progbits
