/* SPDX-License-Identifier: MIT */
/* The target's words, and the compiler's attributes. */
#ifndef UNWIND_WORDS_H
#define UNWIND_WORDS_H

#include "lib/unwind/plain/frame.h"

#define ALWAYS_INLINE __attribute__((__always_inline__))
#define NOINLINE __attribute__((__noinline__))

#ifdef __KERNEL__
#define MAY_ALIAS /* it is compiled without strict aliasing */
#define HOT NOINLINE
#else
#include "lib/unwind/compiler.h"
#endif

/* Keeps the compiler from merging tests of the value with those before, which costs more. */
#define SEPARATE(value) __asm__ __volatile__("" : "+r"(value))

/* Bit 0 of a code address, as the processor uses it. */
#define THUMB 1u
#define CPSR_THUMB 0x20

typedef uint16_t MAY_ALIAS target_u16;
typedef uint32_t MAY_ALIAS target_u32;

static inline ALWAYS_INLINE uint32_t sign_extend(uint32_t word, unsigned int width)
{
	return (uint32_t)((int32_t)(word << (32 - width)) >> (32 - width));
}

#endif
