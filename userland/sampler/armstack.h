/* SPDX-License-Identifier: MIT */
/*
 * libarmstack: samples this process's call stacks on a perf event, and writes perf.data.
 *
 * Functions that can fail return 0 or a negative errno, and give the reason to the log function.
 * Any thread may call any of them; only those marked so may be called from a signal handler.
 */
#ifndef ARMSTACK_H
#define ARMSTACK_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ARMSTACK_MAX_DEPTH 2048 /* native frames in a stack */
#define ARMSTACK_MAX_LABELS 1024 /* labels on one thread at a time */
#define ARMSTACK_MAX_NAME 255 /* bytes of a label's or a marker's name; the rest is cut off */

/* The most stack that a sample or armstack_backtrace() takes, beyond the kernel's signal frame. */
#define ARMSTACK_STACK_USE 3072

/* Also samples events inside system calls. Their signals can make those calls fail with EINTR. */
#define ARMSTACK_INCLUDE_KERNEL 0x1u
/* The child of a fork() goes on sampling, into the same file. */
#define ARMSTACK_FOLLOW_FORKS 0x2u

/* Zero is the default for every field but size. Later versions add fields at the end. */
struct armstack_options {
	size_t size; /* sizeof(struct armstack_options) */
	const char *event; /* "cpu-clock" */
	const char *output; /* "perf.data" */
	uint32_t flags;
	uint64_t period; /* events between samples; for a clock, nanoseconds */
	uint32_t frequency; /* or samples a second; 1000 for clocks and hardware, else period 1 */
	uint32_t max_depth; /* ARMSTACK_MAX_DEPTH */
	int32_t signal; /* SIGURG */
	uint32_t reserved;
};

/* Registers the calling thread and samples every registered one. options may be NULL. */
int armstack_start(const struct armstack_options *options);

/* Finishes the file, as exit() does. An error means that the file lacks something. */
int armstack_stop(void);

/* The calling thread is sampled in this recording and later ones, until it exits. */
int armstack_register_thread(void);
void armstack_unregister_thread(void);

/* Of the calling process, in the current or the last recording. */
struct armstack_stats {
	size_t size; /* sizeof(struct armstack_stats) */
	uint32_t missed_threads; /* registered, but their event could not be opened */
	uint64_t samples;
	uint64_t incomplete; /* the samples whose stack is cut */
	uint64_t lost;
};

int armstack_get_stats(struct armstack_stats *stats);

/*
 * Until the matching pop, this thread's stacks show name as a frame called by the function that
 * pushed it. The name is copied. These do nothing on a thread that is not registered.
 */
void armstack_label_push(const char *name);
void armstack_label_pop(void);

/* The same on behalf of another function: the one whose frame holds the variable at local. */
void armstack_label_push_at(const char *name, const void *local);

/* Nanoseconds on the recording's clock, which is CLOCK_MONOTONIC. Signal-safe. */
uint64_t armstack_now(void);

/* An instant, or an interval, on the calling thread's timeline. Signal-safe. */
void armstack_mark(const char *name);
void armstack_mark_interval(const char *name, uint64_t start, uint64_t end);

/*
 * Stores up to max addresses, innermost first, and returns their number. It starts at the
 * instruction that a signal interrupted if ucontext is a handler's third argument, and at its own
 * return address if that is NULL. Unless stop is NULL, *stop becomes NULL if the stack is whole,
 * or else a word for why it is cut. Signal-safe, and needs no other call first.
 */
int armstack_backtrace(const void *ucontext, void **addresses, int max, const char **stop);

enum armstack_log_level {
	ARMSTACK_LOG_ERROR, /* why a call failed */
	ARMSTACK_LOG_WARNING, /* what a recording lacks */
};

/* message is one line with no newline. The function must not call into the library. */
typedef void (*armstack_log_fn)(enum armstack_log_level level, const char *message);

/* Returns the previous function; the first writes to stderr. NULL silences the library. */
armstack_log_fn armstack_set_log(armstack_log_fn log);

#ifdef __cplusplus
} /* extern "C" */

/* A label that lasts as long as this local variable. */
struct armstack_scoped_label {
	armstack_scoped_label(const armstack_scoped_label &) = delete;
	explicit armstack_scoped_label(const char *name) noexcept
	{
		armstack_label_push_at(name, this);
	}
	~armstack_scoped_label()
	{
		armstack_label_pop();
	}
};
#endif

#endif
