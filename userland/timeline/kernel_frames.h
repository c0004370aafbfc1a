/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's half of a callchain: the kernel has walked it, and its names say the rest. */
#ifndef TIMELINE_KERNEL_FRAMES_H
#define TIMELINE_KERNEL_FRAMES_H

#include "lib/events/record.h"
#include "lib/procfs/kallsyms.h"
#include "timeline/thread.h"

#define MAX_KERNEL_FRAMES 255
#define NR_KNOWN_FRAMES 1024

struct known_frame {
	uint32_t address;
	uint32_t mark; /* of its symbol */
};

struct kernel_names {
	const struct output *out;
	struct kallsyms *kallsyms;
	void (*update)(struct kallsyms *kallsyms);
	uint64_t updated;
	struct known_frame known[NR_KNOWN_FRAMES];
};

struct kernel_frames {
	uint32_t nr; /* entries of the callchain, with PERF_CONTEXT_KERNEL */
	enum perfdata_wait reason; /* PERFDATA_WAIT_NONE if the frames have no names */
	bool drops_user_space; /* in exec or exit, where the user stack ceases to exist */
	bool ends_switch; /* the thread has just been given the CPU */
	bool relays_wakeup; /* which the waker, on another CPU, has left for this one to finish */
};

/* Fills callchain, and writes each symbol that the file does not have yet. */
struct kernel_frames take_kernel_frames(struct kernel_names *names, const struct sample *sample,
					uint64_t *callchain);

#endif
