// SPDX-License-Identifier: MIT
/* Each runtime keeps its thread in one of bionic's slots of thread-local data. */
#include "lib/unwind/plain/java.h"
#include "lib/unwind/plain/rule.h"

#define NR_SLOTS 148
#define MAX_CANDIDATES 16

/* Dalvik, from Android 4.0 to 4.4. A Thread starts with the state of its innermost interpreter. */
#define DALVIK_FRAME 4
#define DALVIK_NATIVE_SP 24
#define DALVIK_OUTER_STATE 32
#define DALVIK_THREAD_ID 36
#define DALVIK_STACK_END 60
#define DALVIK_MAX_THREADS 0xffff
#define DALVIK_MAX_STACK (256u << 10)
/* These lie below a frame. A frame with no method marks a call from native code. */
#define DALVIK_CALLER 20
#define DALVIK_RETURN 16
#define DALVIK_METHOD 12
#define DALVIK_METHOD_FLAGS 4
#define ACC_NATIVE 0x100

/* ART, in Android 5. A Thread holds the innermost fragment of its stack. */
#define ART_TID 16
#define ART_FRAGMENT 132
#define ART_JNI_ENV 152
#define ART_JNI_ENV_THREAD 4
#define ART_FRAGMENT_FRAME 4
#define ART_FRAME_CALLER 4
#define ART_FRAME_METHOD 8

/* What a frame of Dalvik's has for its SP, until the interpreters are matched with the frames. */
enum {
	INNER_FRAME,
	STARTS_INTERPRETER,
	STARTS_NATIVE
};

static uint32_t add_frame(struct unwind_java_walk *walk, uint32_t method, uint32_t sp)
{
	walk->frames[walk->nr_frames].method = method;
	walk->frames[walk->nr_frames].sp = sp;
	return ++walk->nr_frames;
}

static enum unwind_java walk_art(const struct unwind_live *live, struct unwind_java_walk *walk,
				 uint32_t thread)
{
	uint32_t fragment = thread + ART_FRAGMENT, lowest = live->regs->r[SP], steps;

	if (unwind_live_word(live, thread + ART_TID) != walk->tid ||
	    unwind_live_word(live, unwind_live_word(live, thread + ART_JNI_ENV) +
					   ART_JNI_ENV_THREAD) != thread)
		return UNWIND_JAVA_NONE;
	for (steps = 0; fragment; fragment = unwind_live_word(live, fragment)) {
		uint32_t frame = unwind_live_word(live, fragment + ART_FRAGMENT_FRAME);

		if (++steps > UNWIND_MAX_JAVA_FRAMES)
			return UNWIND_JAVA_TOO_DEEP;
		/* While a fragment is being pushed or popped, two of them have the same frames. */
		for (; frame >= lowest && frame;
		     frame = unwind_live_word(live, frame + ART_FRAME_CALLER)) {
			uint32_t method = unwind_live_word(live, frame + ART_FRAME_METHOD);

			if (!method || method & 3)
				return UNWIND_JAVA_NONE;
			if (add_frame(walk, method | UNWIND_JAVA_ART, frame) ==
			    UNWIND_MAX_JAVA_FRAMES)
				return UNWIND_JAVA_TOO_DEEP;
			lowest = frame + 4;
		}
	}
	return UNWIND_JAVA_FOUND;
}

/* Returns 1 if an interpreter runs the frames that the last one starts. */
static uint32_t end_dalvik_run(const struct unwind_live *live, struct unwind_java_walk *walk)
{
	struct unwind_java_frame *last;

	if (!walk->nr_frames || walk->frames[walk->nr_frames - 1].sp != INNER_FRAME)
		return 0;
	last = &walk->frames[walk->nr_frames - 1];
	last->sp = unwind_live_word(live, last->method + DALVIK_METHOD_FLAGS) & ACC_NATIVE ?
			   STARTS_NATIVE :
			   STARTS_INTERPRETER;
	return last->sp == STARTS_INTERPRETER;
}

static enum unwind_java read_dalvik_frames(const struct unwind_live *live,
					   struct unwind_java_walk *walk, uint32_t thread,
					   uint32_t *nr_runs)
{
	uint32_t end = unwind_live_word(live, thread + DALVIK_STACK_END), lowest = end, steps = 0;
	uint32_t frame = unwind_live_word(live, thread + DALVIK_FRAME), repeated = 0, method = 1;

	if (!end || !frame ||
	    unwind_live_word(live, thread + DALVIK_THREAD_ID) - 1 >= DALVIK_MAX_THREADS)
		return UNWIND_JAVA_NONE;
	for (*nr_runs = 0; frame; frame = unwind_live_word(live, frame - DALVIK_CALLER)) {
		if (frame <= lowest || frame - end > DALVIK_MAX_STACK || frame & 3)
			return UNWIND_JAVA_NONE;
		if (++steps > UNWIND_MAX_JAVA_FRAMES)
			return UNWIND_JAVA_TOO_DEEP;
		lowest = frame;
		method = unwind_live_word(live, frame - DALVIK_METHOD);
		if (method & 3)
			return UNWIND_JAVA_NONE;
		/* A native method gets a second frame, with no return address, for more references. */
		if (method && method != repeated)
			add_frame(walk, method, INNER_FRAME);
		repeated = unwind_live_word(live, frame - DALVIK_RETURN) ? 0 : method;
		if (!method)
			*nr_runs += end_dalvik_run(live, walk);
	}
	return method ? UNWIND_JAVA_NONE : UNWIND_JAVA_FOUND;
}

struct interpreters {
	uint32_t state, lowest, steps;
};

/* The native SP of the next interpreter outwards, or 0. One that is starting has its caller's. */
static uint32_t next_interpreter(const struct unwind_live *live, struct interpreters *at)
{
	while (at->state && at->steps++ < UNWIND_MAX_JAVA_FRAMES) {
		uint32_t sp = unwind_live_word(live, at->state + DALVIK_NATIVE_SP);

		at->state = unwind_live_word(live, at->state + DALVIK_OUTER_STATE);
		if (sp >= at->lowest && sp) {
			at->lowest = sp + 4;
			return sp;
		}
	}
	return 0;
}

/*
 * Dalvik's frames are on a stack of their own, in runs that native code has started. The innermost
 * run may not have its interpreter yet, and the innermost interpreter may have finished its run.
 */
static enum unwind_java walk_dalvik(const struct unwind_live *live, struct unwind_java_walk *walk,
				    uint32_t thread)
{
	struct interpreters at = { thread, live->regs->r[SP], 0 }, counting = at;
	uint32_t nr_runs, nr_interpreters = 0, first = 0, kept = 0, i;
	enum unwind_java found = read_dalvik_frames(live, walk, thread, &nr_runs);

	if (found != UNWIND_JAVA_FOUND)
		return found;
	while (next_interpreter(live, &counting))
		nr_interpreters++;
	if (nr_interpreters - nr_runs + 1 > 2)
		return UNWIND_JAVA_NONE;
	if (nr_interpreters > nr_runs)
		next_interpreter(live, &at);
	for (i = 0; i < walk->nr_frames; i++) {
		uint32_t kind = walk->frames[i].sp, sp = 0;

		if (kind == INNER_FRAME)
			continue;
		if (kind == STARTS_INTERPRETER && nr_runs-- <= nr_interpreters)
			sp = next_interpreter(live, &at);
		for (; sp && first <= i; first++, kept++) {
			walk->frames[kept].method = walk->frames[first].method;
			walk->frames[kept].sp = sp;
		}
		first = i + 1;
	}
	walk->nr_frames = kept;
	return UNWIND_JAVA_FOUND;
}

enum unwind_java unwind_java(const struct unwind_live *live, struct unwind_java_walk *walk)
{
	uint32_t candidates[MAX_CANDIDATES], count = 0, i;
	uint32_t end = walk->slot ? walk->slot + 1 : NR_SLOTS;
	uint8_t slots[MAX_CANDIDATES];
	enum unwind_java found = UNWIND_JAVA_NONE;

	for (i = walk->slot ?: 1; walk->thread_pointer && i < end && count < MAX_CANDIDATES; i++) {
		uint32_t word = unwind_live_word(live, walk->thread_pointer + 4 * i);

		if (word < UNWIND_PAGE || word & 7)
			continue;
		slots[count] = i;
		candidates[count++] = word;
	}
	for (i = 0; i < count && found == UNWIND_JAVA_NONE; i++) {
		walk->nr_frames = 0;
		found = walk_art(live, walk, candidates[i]);
		if (found == UNWIND_JAVA_NONE && !walk->nr_frames)
			found = walk_dalvik(live, walk, candidates[i]);
		if (found != UNWIND_JAVA_NONE)
			walk->slot = slots[i];
		/* A thread that starts well and then fails has had all the time that it may. */
		if (walk->nr_frames)
			break;
	}
	if (found != UNWIND_JAVA_FOUND)
		walk->nr_frames = 0;
	return found;
}
