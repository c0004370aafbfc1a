/* SPDX-License-Identifier: MIT */
/* What plain/words.h takes from today's compilers, outside the kernel. */
#ifndef UNWIND_COMPILER_H
#define UNWIND_COMPILER_H

#define MAY_ALIAS __attribute__((may_alias))

/* ARM mode shifts and tests for free, and so takes fewer instructions in the inner loops. */
#if defined(__thumb__) && defined(__ARM_ARCH_ISA_ARM)
#define HOT __attribute__((noinline, target("arm")))
#else
#define HOT __attribute__((noinline))
#endif

#endif
