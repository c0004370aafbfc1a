/* SPDX-License-Identifier: GPL-2.0 */
/* Preloaded, this lets Android's sqlite3 start without ICU's data, which copies often lack. */
	.text
	.globl register_localized_collators, register_android_functions
	.type register_localized_collators, %function
	.type register_android_functions, %function
register_localized_collators:
register_android_functions:
	mov r0, #0
	bx lr
