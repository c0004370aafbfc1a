/* SPDX-License-Identifier: GPL-2.0 */
/* Code at the start of a page, which runs with wrong registers. For one file of a program. */
#ifndef SELFTESTS_ASTRAY_H
#define SELFTESTS_ASTRAY_H

#include <stdint.h>

/* Takes r7, r11, SP and LR from the array, spins for a while, and puts its own back. */
void spin_astray(const uint32_t *regs);
__asm__(".pushsection .text\n"
	".arm\n"
	".balign 4096\n"
	".type spin_astray, %function\n"
	"spin_astray:\n"
	"	push {r7, r11, lr}\n"
	"	mov r3, sp\n"
	"	ldm r0, {r1, r2, r11, lr}\n"
	"	mov r7, r1\n"
	"	mov sp, r2\n"
	"	mov r0, #8192\n"
	"1:	nop; nop; nop; nop\n"
	"	subs r0, r0, #1\n"
	"	bne 1b\n"
	"	mov sp, r3\n"
	"	pop {r7, r11, pc}\n"
#ifdef __thumb__
	".thumb\n"
#endif
	".popsection\n");

#endif
