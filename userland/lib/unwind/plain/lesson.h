/* SPDX-License-Identifier: MIT */
/* What the recorder hands in to a store of rules. The layout is part of the module's interface. */
#ifndef UNWIND_LESSON_H
#define UNWIND_LESSON_H

#include "lib/unwind/plain/frame.h"

/* From start to end, a process maps a file from offset. */
struct unwind_place {
	uint32_t start, end, offset;
	uint32_t file; /* an image's id, or one of these */
};

#define UNWIND_NO_FILE 0 /* there are no rules for this code, as for a JIT's */
#define UNWIND_KERNEL_PAGE ((1u << 27) - 1) /* its offsets are its addresses */

/* The key and the kind are those of cache.h and rule.h. RULE_NONE says to hand the walk back. */
struct unwind_file_rule {
	uint32_t offset;
	uint16_t key, kind;
	uint32_t sp, pc, r7, r11;
};

/* The rule for exact PCs at some halfwords of a stretch. It is always a step. */
struct unwind_file_stretch {
	uint32_t offset; /* with the Thumb bit */
	uint32_t halfwords;
	uint32_t sp, pc, r7, r11;
};

/* A stack starts with the frame at inner, if that has the return address pc. */
struct unwind_start {
	uint32_t inner, pc;
	uint32_t sp; /* only if the caller would have this SP; 0 for any */
};

enum unwind_lesson_type {
	UNWIND_LESSON_RULE = 1,
	UNWIND_LESSON_PLACE,
	UNWIND_LESSON_START,
	UNWIND_LESSON_STRETCH
};

struct unwind_lesson {
	uint32_t type;
	uint32_t owner; /* of a rule or a stretch, its file; of the others, their process */
	uint32_t epoch; /* the store's, at a time when the process's mappings were so */
	union {
		struct unwind_file_rule rule;
		struct unwind_file_stretch stretch;
		struct unwind_place place;
		struct unwind_start start;
	} as;
};

#endif
