/* SPDX-License-Identifier: GPL-2.0 */
/* Every EHABI opcode. The code has no prologue or return, so only the table can give a rule. */
#include "expect.inc"

/* Most cases end with 0x84 0x00, "pop {lr}". */
	.macro opcodes name, size, slot, bytes:vararg
	.fnstart
	.unwind_raw 0, \bytes
	calls "\name", \size, \slot, elsewhere
	udf #0
	.fnend
	.endm

	.text
	thumb_code
	.thumb_func
elsewhere:
	bx lr

	opcodes "vsp += n", 260, 256, 0x3f, 0x84, 0x00
	opcodes "vsp -= n", 12, 8, 0x03, 0x41, 0x84, 0x00
	opcodes "pop under a mask", 16, 12, 0x84, 0x89
	opcodes "pop the PC", 12, 8, 0x8c, 0x01
	opcodes "vsp = r7", 68, 64, 0x97, 0x84, 0x00
	opcodes "vsp = r11", 128, 124, 0x9b, 0x40, 0x84, 0x00
	opcodes "pop a range", 16, 12, 0xa2, 0x84, 0x00
	opcodes "pop a range and LR", 36, 32, 0xaf
	opcodes "finish", 8, 4, 0xa8, 0xb0, 0x3f
	opcodes "pop r0-r3", 16, 0, 0x84, 0x00, 0xb1, 0x0e
	opcodes "vsp += uleb128", 1552, 1548, 0xb2, 0x82, 0x02, 0x84, 0x00
	opcodes "FSTMFDX range", 32, 28, 0xb3, 0x12, 0x84, 0x00
	opcodes "FSTMFDX from d8", 24, 20, 0xb9, 0x84, 0x00
	opcodes "iWMMXt from wR10", 20, 16, 0xc1, 0x84, 0x00
	opcodes "iWMMXt range", 28, 24, 0xc6, 0x12, 0x84, 0x00
	opcodes "iWMMXt control", 12, 8, 0xc7, 0x05, 0x84, 0x00
	opcodes "VPUSH from d16", 20, 16, 0xc8, 0x01, 0x84, 0x00
	opcodes "VPUSH range", 36, 32, 0xc9, 0x83, 0x84, 0x00
	opcodes "VPUSH from d8", 68, 64, 0xd7, 0x84, 0x00
	opcodes "several words", 44, 40, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x84, 0x00

	opcodes "refuse to unwind", 0, NO_CALLER, 0x80, 0x00, 0xa8
	opcodes "reserved: vsp = sp", 0, NO_CALLER, 0x9d, 0xa8
	opcodes "reserved: vsp = pc", 0, NO_CALLER, 0x9f, 0xa8
	opcodes "spare: empty r0-r3 mask", 0, NO_CALLER, 0xb1, 0x00, 0xa8
	opcodes "spare: wide r0-r3 mask", 0, NO_CALLER, 0xb1, 0x10, 0xa8
	opcodes "spare: 0xb4", 0, NO_CALLER, 0xb4, 0xa8
	opcodes "spare: iWMMXt control", 0, NO_CALLER, 0xc7, 0x10, 0xa8
	opcodes "spare: 0xca", 0, NO_CALLER, 0xca, 0xa8
	opcodes "spare: 0xd8", 0, NO_CALLER, 0xd8, 0xa8
	opcodes "operand cut off", 0, NO_CALLER, 0xa8, 0x00, 0xc9
	opcodes "LR not saved at a call", 0, NO_CALLER, 0x03

	.fnstart
	.save {r11, lr}
	calls "a table that leaves out the frame pointer", 136, 132, elsewhere
	mov sp, r11
	pop {r11, pc}
	.fnend

	.fnstart
	.personalityindex 2
	.unwind_raw 0, 0x01, 0xa9
	calls "compact personality 2", 20, 16
	udf #0
	.fnend

	.fnstart
	.personality leaf
	.unwind_raw 0, 0, 0, 0, 0, 0xa9
	calls "generic personality", 28, 24
	udf #0
	.handlerdata
	.word 0x3f3f3f3f
	.fnend

	.fnstart
	.save {r4, lr}
	.pad #8
	here "a table does not hold before the prologue", 0, IN_LR
	push {r4, lr}
	here "nor inside it", 8, 4
	sub sp, #8
	bl leaf
	add sp, #8
	here "nor inside the epilogue", 8, 4
	pop {r4, pc}
	.fnend

	.fnstart
	.cantunwind
	push {r3-r5, lr}
	calls "CANTUNWIND falls back on the code", 16, 12
	pop {r3-r5, pc}
	.fnend

/* A partial link leaves functions with no table in the range of one that has. */
	.fnstart
	.save {r4, r5, r6, lr}
	.pad #8
	push {r4, r5, r6, lr}
	sub sp, #8
	udf #0

	push {r4, lr}
	sub sp, #32
	calls "a function with a larger frame, in the range of another's table", 40, 36
	add sp, #32
	pop {r4, pc}

	push {r4, r5, r6, lr}
	sub sp, #8
	udf #0
	calls "a function with the same frame shares that table", 24, 20, elsewhere
	udf #0
	.fnend

	.set old_linker, 1
	.fnstart
	.save {r4, lr}
	push {r4, lr}
	pop {r4, pc}
	.fnend

	sub sp, #8
	calls "code in a gap of the index does not share the table before it", 0, NO_CALLER, elsewhere
	udf #0

	push {r3-r7, lr}
	calls "its rule comes from its instructions", 24, 20
	pop {r3-r7, pc}
