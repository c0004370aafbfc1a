/* SPDX-License-Identifier: GPL-2.0 */
/* Feeds records to a timeline on a made-up machine, and keeps what it writes. */
#ifndef REPLAY_H
#define REPLAY_H

#include "timeline/timeline.h"

/* The times in a test are milliseconds from the start. */
#define START (5000 * NSEC_PER_MSEC)

/* The id of each event of the recording. */
#define CLOCK_ID 1
#define WAITS_ID 2

/* The machine has one file with code: a system call, and a call of that. */
#define PROGRAM "/bin/app"
#define PROGRAM_START 0x10000
#define AFTER_CALL (PROGRAM_START + 0xc4)
#define AFTER_SVC (PROGRAM_START + 0x104)

/* Its descriptors, in every process. */
enum {
	FD_TERMINAL,
	FD_PIPE,
	FD_FILE,
};

#define THREAD(pid, tid) ((struct thread_id){ pid, tid })
#define MAIN(pid) THREAD(pid, pid)

/* A record of the recording, with what it pointed to. */
struct written {
	struct perfdata_record record;
	struct perfdata_span span;
	struct perfdata_waker waker;
	char text[32];
	uint64_t callchain[16];
};

struct replay {
	struct timeline *timeline;
	struct written *written;
	size_t count;
	pid_t watch; /* that the next records come through */
	/* What /proc shows: the ids below this are running, and they all have these mappings. */
	pid_t first_new_id;
	const char *maps;
};

extern struct replay replay;

/* With a command, that is what is recorded; with 0, the whole system. */
void replay_begin(pid_t command);
void replay_begin_with_min_wait(pid_t command, uint64_t milliseconds);

void feed(uint64_t time, struct thread_id id, struct record record);
#define FEED(time, id, ...) feed(time, id, (struct record){ __VA_ARGS__ })

/* With these kernel functions, innermost first and with spaces between, and no user registers. */
struct sample in_kernel(const char *functions);

/* The same, in a system call of PROGRAM. */
struct sample in_syscall(const char *functions, uint32_t number, uint32_t argument);

/* Gives the stack, and then the switch. */
void block(uint64_t time, struct thread_id id, struct sample sample);
void map_program(uint64_t time, struct thread_id id);
void checkpoint(uint64_t time);
void finish(uint64_t time);

/* The nth written record of a type, or with tid 0 of any thread's; NULL if there are fewer. */
const struct written *nth(uint32_t type, pid_t tid, size_t n);
uint64_t total_lost(void);

#endif
