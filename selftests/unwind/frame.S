/* SPDX-License-Identifier: GPL-2.0 */
/* What the cases share. rules_test finds the words before _start through e_entry. */
#include "expect.inc"

	.text
	thumb_code
	.globl leaf, _start
	.thumb_func
leaf:	movs r0, #0
	bx lr

/* A distinct return address for each word of the test's stack. */
	.thumb_func
callers:
	push {r4, lr}
	.rept 2048
	blx r3
	.endr
	pop {r4, pc}

	.balign 4
	.word leaf, callers + 4, __expect_start, __expect_end
	.thumb_func
_start:	mov fp, #0
	mov lr, #0
	here "process entry", 0, OUTERMOST
	pop {r1}
	push {r0}
	calls "process entry, in its call", 0, OUTERMOST
	udf #0

	.globl __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1, __aeabi_unwind_cpp_pr2
	.set __aeabi_unwind_cpp_pr0, leaf
	.set __aeabi_unwind_cpp_pr1, leaf
	.set __aeabi_unwind_cpp_pr2, leaf
