// SPDX-License-Identifier: GPL-2.0
/*
 * Built twice. NAME has the same address in both, and own_frame() another address and size.
 * No address runs different code in the two: QEMU 7.2 can keep the first one's translation.
 */
#ifndef NAME
#define NAME plugin_a
#define WORDS 4
#endif

static __attribute__((section(".own"))) int own_frame(int (*callback)(int), int value)
{
	volatile int locals[WORDS];

	locals[1] = value;
	return callback(value) + locals[1];
}

static int (*volatile next)(int (*)(int), int) = own_frame;

int NAME(int (*callback)(int), int value)
{
	return next(callback, value) + 1;
}
