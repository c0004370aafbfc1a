/* SPDX-License-Identifier: MIT */
/*
 * Registers + stack bytes + code -> addresses, for 32-bit little-endian ARM.
 *
 * Freestanding: no libc, heap, locks or writable globals. All memory comes from the caller,
 * and nothing outside the ranges it names is read. docs/unwinding.md explains the method.
 */
#ifndef UNWIND_H
#define UNWIND_H

#include "lib/unwind/plain/java.h"

/* A short stable name such as "stack-cut"; "unknown" for a number from a later version. */
const char *unwind_stop_name(unsigned int stop);

#define UNWIND_MAX_SEGMENTS 4

/*
 * One ELF file, in link-time addresses, so that all processes can share it. The kernel's helper
 * page, the sigpage and the vDSO are images with one segment and nothing else.
 */
struct unwind_image {
	/*
	 * 1 to 2^27 - 1. Rules are cached under this number, so never give it to other contents
	 * without unwind_flush().
	 */
	uint32_t id;
	uint32_t entry; /* e_entry, or 0 */
	uint32_t exidx; /* p_vaddr of PT_ARM_EXIDX */
	uint32_t exidx_size; /* its p_memsz, or 0 */
	uint32_t nr_segments;
	/* p_vaddr and p_filesz of each PT_LOAD that is not writable, or is executable. */
	struct unwind_range segments[UNWIND_MAX_SEGMENTS];
};

struct unwind_mapping {
	const struct unwind_image *image;
	uint32_t bias; /* run-time address minus link-time address */
};

/* One process's layout. */
struct unwind_space {
	/*
	 * 1 to 2^27 - 1, apart from the images' numbers. Take a fresh one whenever code is
	 * unmapped or replaced (munmap, dlclose, exec): that drops what was cached for the old
	 * layout at no cost, and keeps the analysis of each image. New mappings need no new id.
	 */
	uint32_t id;
	/*
	 * Finds the executable mapping that holds a run-time address. Called on cache misses
	 * only. The image must stay valid until unwind() returns.
	 *
	 * If the mapping is the sigpage or the helper page and its bytes cannot be had, answer
	 * with unwind_kernel_page().
	 */
	bool (*find)(void *context, uint32_t address, struct unwind_mapping *mapping);
	void *context;
};

/*
 * Stands in for "[sigpage]" or "[vectors]" mapped at start. It uses no image id. The helper
 * page at 0xffff0000 is assumed even when find() knows nothing of it.
 */
void unwind_kernel_page(uint32_t start, struct unwind_mapping *mapping);

/* The rule cache and the scratch space of the analysis. One walk at a time may use it. */
struct unwinder;

#define UNWIND_MIN_MEMORY (64u << 10)

/*
 * Builds an unwinder in zeroed, 8-byte aligned memory, which it touches only as needed; NULL
 * if that is under UNWIND_MIN_MEMORY. The cache takes the largest power of two that leaves
 * 32 KiB: 288 KiB suits one process, and 1056 KiB a whole system.
 */
struct unwinder *unwind_init(void *zeroed_memory, size_t size);

/* Forgets every rule, so that image and space ids can be used again. */
void unwind_flush(struct unwinder *unwinder);

/* What one thread's earlier samples showed. It resets itself when the space id changes. */
struct unwind_history;

/* Bytes for a history that can hold stacks of max_frames. */
size_t unwind_history_size(uint32_t max_frames);

/* The memory is 8-byte aligned and need not be zeroed. NULL if it is too small for a frame. */
struct unwind_history *unwind_history_init(void *memory, size_t size);

/* A forked child's stack starts as its parent's. The last two are the ids of their spaces. */
void unwind_history_inherit(struct unwind_history *child, const struct unwind_history *parent,
			    uint32_t parent_space, uint32_t child_space);

#define UNWIND_GENERATED_WORDS 32

/* What is known of the code that a JIT has made. Both are given the context of the space. */
struct unwind_generated {
	/* Whether the address is in executable memory that holds no known file. */
	bool (*holds)(void *context, uint32_t address);
	/* UNWIND_GENERATED_WORDS instructions as they are now, until the next call; or NULL. */
	const uint32_t *(*read)(void *context, uint32_t address);
};

struct unwind_request {
	const struct unwind_space *space;
	const struct unwind_regs *regs;
	/*
	 * The readable stack: a dump from SP up, or the live stack's bounds. A handler on an
	 * alternate stack gives both stacks, in any order.
	 */
	const struct unwind_range *stacks;
	uint32_t nr_stacks;
	uint32_t max_frames; /* the depth limit */
	struct unwind_frame *frames; /* receives the frames, innermost first */
	struct unwind_history *history; /* this thread's, or NULL */
	/*
	 * The size at which this thread's stacks get cut, if known. Stacks far smaller than that
	 * are then kept in the history only while it saves time.
	 */
	uint32_t dump_limit;
	/* Or NULL. The walk goes on from there, after the frames that are in place. No history. */
	const struct unwind_progress *progress;
	const struct unwind_generated *generated; /* or NULL, to stop at such code */
	/* If they are known, they say where the frames of Dalvik's interpreters are. */
	const struct unwind_java_frame *java_frames;
	uint32_t nr_java_frames;
};

struct unwind_result {
	uint32_t nr_frames;
	uint32_t nr_borrowed; /* how many of the outermost came from the history, past the dump */
	enum unwind_stop stop;
	uint32_t stop_address; /* of the last frame, whose caller was not found; 0 when whole */
};

/* The most stack that unwind() uses on ARM, apart from what find() does. */
#define UNWIND_STACK_USE 1024

/* Every frame returned has been checked; the first is the PC itself. Async-signal-safe. */
struct unwind_result unwind(struct unwinder *unwinder, const struct unwind_request *request);

#endif
