/* SPDX-License-Identifier: MIT */
/* The frames of the Java methods that the calling thread is interpreting. Signal-safe. */
#ifndef SAMPLER_JAVA_H
#define SAMPLER_JAVA_H

#include "lib/files/java.h"
#include "lib/perfdata/writer.h"

#define JAVA_IS_UNKNOWN \
	"interpreted Java methods have no frames: this version of the runtime is not known"

#define NR_KNOWN_METHODS 1024

struct java_stack {
	uint32_t nr_frames;
	struct unwind_java_frame frames[UNWIND_MAX_JAVA_FRAMES];
	/* Those whose names the file has. */
	struct {
		uint32_t method, recording;
	} known[NR_KNOWN_METHODS];
	uint32_t pages[8]; /* that this walk has found readable */
	uint32_t copy[UNWIND_PAGE / sizeof(uint32_t)];
	char name[JAVA_NAME_SIZE];
};

/* Fills in the frames. False if there are too many. */
bool java_read(struct java_stack *stack, const struct unwind_regs *regs, pid_t tid);

/* Gives the writer each name that is new. If a method has none, the stack loses its frames. */
void java_write_names(struct java_stack *stack, struct perfdata_writer *writer);

/* Whether threads have been read, and none had a known layout. */
bool java_was_missed(void);

#endif
