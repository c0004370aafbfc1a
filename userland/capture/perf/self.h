/* SPDX-License-Identifier: MIT */
/*
 * A thread's event on itself, for libarmstack. Its signal says only that something happened; a
 * one-page ring says what, where, and how much was lost. Signal-safe.
 */
#ifndef CAPTURE_PERF_SELF_H
#define CAPTURE_PERF_SELF_H

#include <sys/types.h>

#include "capture/perf/ring.h"
#include "lib/unwind/unwind.h"

struct self_request {
	struct perfdata_event event;
	bool user_only;
	bool with_stack; /* the kernel is to copy the registers and the stack, if it can */
};

#define SELF_STACK_SIZE 4096
#define SELF_MAX_RECORD 128 /* without those */

struct self_event {
	struct ring ring; /* with no control page while closed */
	const struct perfdata_event *what;
	int fd; /* kept after closing, to know a signal by */
	bool has_fd, has_stacks;
	int signal;
	uint64_t count; /* the counter at the last record */
	uint64_t period;
	bool after_loss;
	bool overrun; /* the program filled the ring, and the kernel has yet to tell of the loss */
	uint32_t overrun_at;
	uint64_t record[(3 * SELF_MAX_RECORD + SELF_STACK_SIZE) / sizeof(uint64_t)];
};

/* A sample as the kernel took it, or else a count of those that did not fit in the ring. */
struct overflow {
	uint64_t lost;
	uint64_t period;
	uint32_t ip;
	uint32_t address;
	uint32_t cpu;
	bool in_kernel;
	uint32_t raw_size;
	uint8_t raw[60];
	struct unwind_regs regs; /* none is known, unless the kernel has copied them */
	struct unwind_range stack; /* until the next record is taken */
};

/*
 * For a thread of this process, and disabled. The period is in place of the request's, which must
 * outlive the event. Returns 0 or an errno.
 */
int self_open(struct self_event *event, const struct self_request *request, uint64_t period,
	      pid_t tid, int signal);
/* Closes the descriptor. The ring keeps the event alive, but it can then only be closed. */
void self_drop_fd(struct self_event *event);
/* Turns its signals on or off, while it goes on counting. False if it has no descriptor. */
bool self_set_signals(const struct self_event *event, bool on);
void self_enable(const struct self_event *event);
void self_disable(const struct self_event *event);
void self_close(struct self_event *event);

/* In the child of a fork(), which has the descriptor but not the ring. */
void self_abandon(struct self_event *event);

static inline bool self_is_open(const struct self_event *event)
{
	return event->ring.control;
}

/* Where its records end now. Changes no memory, so it causes no copy-on-write. */
static inline uint32_t self_position(const struct self_event *event)
{
	return ring_head(&event->ring);
}

/* Call it on the program's records: a loss counts only if they filled the ring, and not ours. */
void self_note_overrun(struct self_event *event, uint32_t head);

/* Takes the next record before head. */
bool self_next(struct self_event *event, uint32_t head, struct overflow *overflow);

/* The kernel tells of a loss with the next record that fits. This finds one that had no next. */
uint64_t self_untold_loss(const struct self_event *event);

/* Whether this kernel signals at the event, not at the next tick. Block the signal first. */
bool self_signals_promptly(const struct self_request *request, int signal);

/*
 * Has armstack.ko send this process and its children the signals of faults at once, until exec or
 * the second call. False if the module is not there to do it.
 */
bool self_hurry_signals(void);
void self_stop_hurrying(void);

/* ARM's early kernels open that event, but never count it. */
bool kernel_counts_minor_faults(void);

#endif
