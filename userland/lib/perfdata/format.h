/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The parts of perf.data that armstack writes, and what it adds in places that perf skips.
 * docs/format.md describes the whole. Everything is little-endian and padded to 8 bytes.
 *
 * Recordings outlive releases: add to the end of an enum or a struct, and never renumber.
 */
#ifndef PERFDATA_FORMAT_H
#define PERFDATA_FORMAT_H

#include <linux/perf_event.h>
#include <stdint.h>

#define PERFDATA_VERSION 1
/* A reader of version 1 would skip the compressed records, and find the recording empty. */
#define PERFDATA_VERSION_COMPRESSED 2

#define PERFDATA_MAGIC 0x32454c4946524550ULL /* "PERFILE2" */

/* The kernel's own records are only word-aligned, which ARMv5's LDRD would not accept. */
typedef uint64_t __attribute__((aligned(4))) record_u64;

/* The record types that perf's tools add to the kernel's, and the bits of their features. */
#define PERFDATA_RECORD_ATTR 64
#define PERFDATA_RECORD_TRACING_DATA 66
#define PERFDATA_RECORD_FINISHED_ROUND 68
#define PERFDATA_RECORD_EVENT_UPDATE 78
#define PERFDATA_RECORD_FEATURE 80
#define PERFDATA_RECORD_COMPRESSED 81
#define PERFDATA_FEATURE_TRACING_DATA 1
#define PERFDATA_FEATURE_COMPRESSED 27

/* The contents of PERFDATA_FEATURE_COMPRESSED. */
struct perfdata_compression {
	uint32_t version;
	uint32_t type; /* 1 is zstd */
	uint32_t level;
	uint32_t ratio;
	uint32_t buffer_size; /* that perf expands each record into */
};

/* The device's build has the code of no higher level: see userland/build.mk. */
#define PERFDATA_COMPRESSION_LEVEL 1
#define PERFDATA_MAX_EXPANDED (256 << 10) /* bytes of records within a compressed one */

struct perfdata_section {
	uint64_t offset;
	uint64_t size;
};

/* A stream has only magic and size, and then a PERFDATA_RECORD_ATTR for each event. */
struct perfdata_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_size;
	struct perfdata_section attrs;
	struct perfdata_section data; /* its size may lag until the recording is finished */
	struct perfdata_section event_types;
	uint64_t features[4];
};

#define PERFDATA_STREAM_HEADER_SIZE offsetof(struct perfdata_header, attr_size)

/* Every event has these, and may add PERF_SAMPLE_ADDR and PERF_SAMPLE_RAW. */
#define PERFDATA_SAMPLE_TYPE                                                            \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

/* Who, when and where: it ends each kernel record other than a sample (sample_id_all). */
struct perfdata_stamp {
	uint32_t pid;
	uint32_t tid;
	uint64_t time;
	uint32_t cpu;
	uint32_t reserved;
	uint64_t id; /* the event's index, plus 1 */
};

/*
 * A callchain is PERF_CONTEXT_KERNEL and the kernel's frames, then
 * PERF_CONTEXT_USER and the user's, each innermost first. A user return address is stored
 * minus 1, so that it lies in its call and every reader can look it up as it is.
 * PERFDATA_LABEL_BASE + n among the user frames is the label numbered n.
 */
#define PERFDATA_LABEL_BASE (1ULL << 32)
/* A label whose number has this bit is a Java method. */
#define PERFDATA_JAVA_LABEL (1U << 31)

/* The stop of a sample that came with no user registers. Lower ones are enum unwind_stop. */
#define PERFDATA_STOP_NO_REGISTERS 128
/* Of any user stack from a kernel that cannot dump one, and can only follow frame pointers. */
#define PERFDATA_STOP_NO_DUMP 129
/* Of a wait or a waker that has no frames, because the wait was shorter than --min-wait. */
#define PERFDATA_STOP_SHORT_WAIT 130

enum perfdata_wait {
	PERFDATA_WAIT_NONE, /* the sample is no wait */
	PERFDATA_WAIT_RUNNABLE,
	PERFDATA_WAIT_LOCK,
	PERFDATA_WAIT_IO,
	PERFDATA_WAIT_FAULT,
	PERFDATA_WAIT_SLEEP,
	PERFDATA_WAIT_POLL,
	PERFDATA_WAIT_IPC,
	PERFDATA_WAIT_CHILD,
	PERFDATA_WAIT_OTHER,
	PERFDATA_NR_WAITS
};

#define PERFDATA_BEGAN_EARLIER 1 /* the wait was under way when recording began */
#define PERFDATA_STILL_WAITING 2 /* and this one when it ended */
#define PERFDATA_IDLE 4 /* the recorder took it for a wait for work: see timeline/idle.h */

/* What the thread asked for, where the reason is where the kernel made it wait. */
enum perfdata_awaits {
	PERFDATA_AWAITS_UNKNOWN,
	PERFDATA_AWAITS_MUTEX,
	PERFDATA_AWAITS_CONDITION, /* or a semaphore, or any other futex */
	PERFDATA_AWAITS_JOIN,
	PERFDATA_AWAITS_FILE_LOCK,
	PERFDATA_AWAITS_INPUT, /* read, recv, accept, ioctl */
	PERFDATA_AWAITS_OUTPUT, /* write, send, connect */
	PERFDATA_AWAITS_FILE, /* any other work on a file, such as fsync */
	PERFDATA_NR_AWAITS
};

/* The kernel's number for a priority, plus 1: the lowest is the most urgent, and 0 is unknown. */
#define PERFDATA_PRIORITY(kernels) ((kernels) < 0 ? 1 : (kernels) + 1)
#define PERFDATA_NICE_0 PERFDATA_PRIORITY(120)

/*
 * Follows the last field of every sample; other readers skip it. A context-switch sample
 * stands at the end of its wait, which is [time - period, time].
 */
struct perfdata_trailer {
	uint8_t stop; /* 0: the stack is whole. Else why the last user frame has no caller */
	uint8_t wait; /* enum perfdata_wait */
	uint8_t flags;
	uint8_t awaits; /* enum perfdata_awaits */
	uint8_t priority;
	uint8_t waker_priority; /* with no waker, the holder's */
	uint16_t holder; /* the thread that owns the mutex or is being joined, or 0 */
	uint64_t runnable; /* only in a wait: the last nanoseconds of it, from wake-up to running */
};

enum perfdata_object_type {
	PERFDATA_OBJECT_NONE,
	PERFDATA_OBJECT_FUTEX, /* the number is its address */
	PERFDATA_OBJECT_PATH, /* a string follows */
	PERFDATA_OBJECT_PIPE, /* the number is its inode's */
	PERFDATA_OBJECT_SOCKET, /* the same */
};

/* What a wait waited on. It follows the trailer if it is known. */
struct perfdata_object {
	uint32_t type;
	uint32_t number;
};

/*
 * A file with no build id is told by a checksum of its code, in the ino of PERF_RECORD_MMAP2,
 * with this as ino_generation. See lib/elf/identity.c.
 */
#define PERFDATA_INO_IS_CHECKSUM 0x61726d737461636bULL

/*
 * armstack's own records are PERFDATA_RECORD_EVENT_UPDATE of kinds that perf ignores. Their
 * payloads follow. A reader skips kinds that it does not know.
 */
struct perfdata_update {
	struct perf_event_header header;
	uint64_t kind;
	uint64_t id; /* the event's index, plus 1 */
};

enum perfdata_kind {
	PERFDATA_EVENT_NAME = 2, /* perf's own; a string */
	PERFDATA_START = 0x61730000,
	PERFDATA_PROGRESS,
	PERFDATA_NOTICE, /* a string: something that the recording lacks, for its reader */
	PERFDATA_EVENT_FORMAT, /* a string: the tracepoint's format file */
	PERFDATA_SPAN,
	PERFDATA_WAKER,
	PERFDATA_OPEN_WAIT,
	PERFDATA_LABEL,
	PERFDATA_MARKER,
	PERFDATA_CHECKSUM,
	PERFDATA_FILE_PATH,
	PERFDATA_FILE_BYTES,
	PERFDATA_JIT_FILE,
	PERFDATA_TRIGGER,
	PERFDATA_SESSION, /* for libarmstack alone: see sampler/output.c */
};

struct perfdata_start {
	uint32_t version; /* PERFDATA_VERSION, or PERFDATA_VERSION_COMPRESSED */
	uint32_t page_size;
	uint64_t time; /* all times are nanoseconds on one clock, whose zero means nothing */
	uint64_t wall_time; /* the same moment, since 1970 */
	char command[]; /* what was recorded, for display */
};

/* Written with every flush. Lost records are counted apart, by PERF_RECORD_LOST. */
struct perfdata_progress {
	uint64_t time; /* the recording is complete up to here */
	uint32_t finished; /* 1 in the last record of a recording that ended in order */
	uint32_t checksum;
};

/*
 * Each write ends in this or in a PERFDATA_PROGRESS. The checksum of either is of all the bytes
 * since the last one, or since the header. It is 0 in recordings that have none.
 */
struct perfdata_checksum {
	uint32_t reserved;
	uint32_t checksum;
};

enum perfdata_state {
	PERFDATA_RUNNING,
	PERFDATA_STARTING, /* created, and runnable for the first time: it has no stack yet */
};

/* With context switches, a thread's spans and waits cover its recorded life. */
struct perfdata_span {
	uint32_t pid;
	uint32_t tid;
	uint64_t start;
	uint64_t end;
	uint32_t cpu;
	uint32_t state; /* enum perfdata_state */
};

#define PERFDATA_WAKER_INTERRUPT 1 /* an interrupt did it: pid and tid are 0 */

/* Who ended a wait. It precedes that wait's sample; of several, the last one holds. */
struct perfdata_waker {
	uint64_t time;
	uint32_t woken_tid;
	uint32_t pid;
	uint32_t tid;
	uint8_t stop; /* as in the trailer */
	uint8_t flags;
	uint16_t nr;
	uint64_t callchain[];
};

/*
 * PERFDATA_OPEN_WAIT holds a whole PERF_RECORD_SAMPLE: a long wait as far as it had come.
 * The thread's next wait sample replaces it. If the recorder died before writing that, the
 * wait lasted until the last PERFDATA_PROGRESS.
 */

/* Precedes the first callchain that uses it. Numbers are those of one process. */
struct perfdata_label {
	uint32_t pid;
	uint32_t number;
	char name[];
};

struct perfdata_marker {
	uint32_t pid;
	uint32_t tid;
	uint64_t start;
	uint64_t end; /* equal to start for an instant */
	char name[];
};

/* The wait for which a flight recorder saved the file. It comes before that wait's sample. */
struct perfdata_trigger {
	uint32_t pid;
	uint32_t tid;
	uint64_t time; /* a moment within the wait: when it passed the threshold */
	uint64_t threshold;
};

/* What tells one build of a file from another: a build id if there is one, else a checksum. */
struct perfdata_file_id {
	uint8_t size; /* of the build id */
	uint8_t build_id[20];
	uint8_t reserved[3];
	uint32_t checksum; /* or 0, if nothing is known of the file */
};

#define PERFDATA_MAX_FILE_SIZE (256 << 20)
#define PERFDATA_FILE_LACKS_CODE 1 /* only its headers and symbols are kept */

/*
 * Of a file that is not at the path of its mapping. It holds for the whole recording. In a
 * PERFDATA_FILE_PATH, the path at which the recorder saw the file follows. In a
 * PERFDATA_FILE_BYTES, one piece of the file does.
 */
struct perfdata_file {
	struct perfdata_file_id id;
	uint32_t size; /* of the whole file */
	uint32_t offset, length; /* of the piece */
	uint32_t flags;
	uint32_t reserved;
};

enum perfdata_jit_kind {
	PERFDATA_JIT_MAP, /* perf-PID.map */
	PERFDATA_JIT_DUMP, /* jit-PID.dump */
};

/* The next piece of a file in which a JIT names its code. The bytes follow. */
struct perfdata_jit_file {
	uint32_t pid;
	uint32_t kind;
	uint32_t offset, length; /* an offset of 0 begins another file */
	uint64_t since, until; /* the piece was written between these times */
	uint64_t monotonic; /* the second of them, on CLOCK_MONOTONIC */
};

#endif
