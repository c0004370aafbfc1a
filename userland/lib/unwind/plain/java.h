/* SPDX-License-Identifier: MIT */
/* The methods that Android's interpreters are running, which have no native frames of their own. */
#ifndef UNWIND_JAVA_H
#define UNWIND_JAVA_H

#include "lib/unwind/plain/live.h"

#define UNWIND_MAX_JAVA_FRAMES 1024
#define UNWIND_JAVA_ART 1u

struct unwind_java_frame {
	uint32_t
		method; /* the address of Dalvik's Method, or of an ArtMethod plus UNWIND_JAVA_ART */
	uint32_t sp; /* an address within the native frame that runs it */
};

enum unwind_java {
	UNWIND_JAVA_NONE, /* the thread belongs to no runtime of a known layout */
	UNWIND_JAVA_FOUND,
	UNWIND_JAVA_TOO_DEEP
};

struct unwind_java_walk {
	uint32_t thread_pointer, tid;
	struct unwind_java_frame *frames; /* receives them, innermost first */
	uint32_t nr_frames;
	uint32_t slot; /* the thread-local slot that leads to the runtime, or 0 to try all */
};

/* Of the live walk, it uses only the pages and SP. */
enum unwind_java unwind_java(const struct unwind_live *live, struct unwind_java_walk *walk);

#endif
