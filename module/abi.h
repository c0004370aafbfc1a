/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * What armstack.ko and the helper say to each other through /dev/armstack. It may change with
 * ARMSTACK_ABI_VERSION, except for ARMSTACK_HELLO.
 *
 * One open file is one recording: HELLO, OPEN, any WATCH, START, and then poll(), COLLECT and
 * read() in turn. write() takes lessons, from which the module learns to walk user stacks.
 * A later WATCH is followed by another START. Closing the file ends it.
 */
#ifndef ARMSTACK_ABI_H
#define ARMSTACK_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "lib/unwind/plain/java.h"

#define ARMSTACK_ABI_VERSION 3

#define ARMSTACK_MAX_RECORDERS 4
#define ARMSTACK_MAX_STACK_SIZE 65528
#define ARMSTACK_MAX_KERNEL_FRAMES 127
#define ARMSTACK_MAX_USER_FRAMES UNWIND_MAX_LIVE_FRAMES
#define ARMSTACK_MAX_PIECES 64
#define ARMSTACK_MAX_RULES_SIZE (4 << 20)
/* Each CPU also keeps the rules that it used last, in this part of that size. */
#define ARMSTACK_RULES_PER_CPU 8
#define ARMSTACK_MIN_RING_SIZE (128 << 10)
#define ARMSTACK_MAX_RING_SIZE (256 << 20)
#define ARMSTACK_MIN_CLOCK_PERIOD 10000
/* A read() of this much has room for the next record; with ARMSTACK_LARGE_COPIES, of the second. */
#define ARMSTACK_MAX_RECORD_SIZE (92u << 10)
#define ARMSTACK_RECORD_LIMIT(ring_size) \
	(ARMSTACK_MAX_RECORD_SIZE + ((ring_size) < 2u << 20 ? (ring_size) / 8 : 256u << 10))

enum armstack_type {
	/* The events. Their records hold a sample, and "value" is as given here. */
	ARMSTACK_CLOCK, /* how many periods it stands for */
	ARMSTACK_WAIT, /* none. The thread is not running, and has been here since it last ran */
	ARMSTACK_WAKEUP, /* the woken thread */
	ARMSTACK_ANY_FAULT, /* the address */
	ARMSTACK_MINOR_FAULT,
	ARMSTACK_MAJOR_FAULT,
	ARMSTACK_COW, /* the page */
	ARMSTACK_TIMED_FAULT,
	ARMSTACK_NR_EVENTS,
	/* These come with ARMSTACK_WAIT. */
	ARMSTACK_SWITCH_OUT = ARMSTACK_NR_EVENTS,
	ARMSTACK_SWITCH_IN,
	/* These always come. */
	ARMSTACK_FORK, /* "value" is the new thread */
	ARMSTACK_EXIT,
	ARMSTACK_NAME,
	ARMSTACK_EXEC, /* with a name */
	ARMSTACK_MAPPING,
	ARMSTACK_LOST, /* "value" samples and switches */
};

/* A record's flags, by its type. */
#define ARMSTACK_RUNNABLE 0x01 /* SWITCH_OUT, WAIT */
#define ARMSTACK_ON_FILE 0x02 /* SWITCH_OUT: it is a struct armstack_file */
#define ARMSTACK_RESUMED 0x02 /* WAIT: it ends now, and this stands for its SWITCH_IN too */
#define ARMSTACK_SHORT 0x80 /* WAIT, WAKEUP: within min_wait, so with no user frames */
#define ARMSTACK_IN_INTERRUPT 0x01 /* WAKEUP */
#define ARMSTACK_OUTSIDER 0x02 /* WAKEUP: by a thread that is not recorded */
#define ARMSTACK_ANON 0x01 /* COW */
#define ARMSTACK_REMOTE 0x02 /* COW */
#define ARMSTACK_WRITE 0x01 /* TIMED_FAULT, with the outcome above it */
#define ARMSTACK_OUTCOME_SHIFT 1
#define ARMSTACK_THREAD 0x01 /* FORK: in the same process */
#define ARMSTACK_EXECUTABLE 0x01 /* MAPPING */
#define ARMSTACK_GAP 0x01 /* LOST: forks, exits, names or mappings too */

struct armstack_record {
	__u32 size; /* with all that follows: a multiple of 8 */
	__u8 type;
	__u8 flags;
	__u16 cpu;
	__u32 sequence; /* the true order, even where the clock is coarse */
	__u32 value;
	__u32 pid, tid;
	__u64 time;
};

/*
 * The kernel's frames follow it, as __u32. If it has registers, any Java frames come next, then the
 * user's frames as struct unwind_frame, and then a miss if the verdict is one.
 */
struct armstack_sample {
	struct armstack_record record;
	__u64 duration; /* of a TIMED_FAULT. Of a WAIT or a WAKEUP, the priority of its task */
	__u16 nr_kernel_frames;
	__u16 nr_user_frames;
	__u8 verdict;
	__u8 java; /* enum unwind_java */
	__u16 nr_java_frames;
	struct unwind_regs regs; /* all are known, or none */
};

/* The pieces of the stack follow it. */
struct armstack_miss {
	struct unwind_outcome outcome;
	__u32 epoch; /* for the lessons that come of it */
	__u32 nr_pieces;
};

/* The bytes follow it. */
struct armstack_piece {
	__u32 start, size; /* multiples of 4 */
};

/* The most that follows the kernel's frames, without ARMSTACK_LARGE_COPIES. */
#define ARMSTACK_PIECES_SIZE(stack_size) \
	((stack_size) + UNWIND_NEAR_FRAMES + ARMSTACK_MAX_PIECES * sizeof(struct armstack_piece))
#define ARMSTACK_USER_SIZE(stack_size)                                                           \
	(ARMSTACK_MAX_USER_FRAMES * sizeof(struct unwind_frame) + sizeof(struct armstack_miss) + \
	 ARMSTACK_PIECES_SIZE(stack_size))

#define ARMSTACK_JAVA_SIZE (UNWIND_MAX_JAVA_FRAMES * sizeof(struct unwind_java_frame))

#define ARMSTACK_MAX_NAMES 255

/* "value" is the inode's number. Of a pipe or a socket, nothing after the mode is set. */
struct armstack_file {
	struct armstack_record record;
	__u16 mode;
	__u16 is_whole; /* the names reach the root of the file system */
	__u32 device;
	char names[]; /* the file's, then its folder's and so on, and then an empty one */
};

struct armstack_name {
	struct armstack_record record;
	char name[16];
};

/* The path follows it, with its NUL. */
struct armstack_mapping {
	struct armstack_record record;
	__u32 start, size;
	__u64 offset;
	__u64 inode;
};

/* Fails with EPROTO unless the two are equal. Either way, it fills in the second. */
struct armstack_hello {
	__u32 helper_version;
	__u32 module_version;
};

/* Why the module could not record an event now: empty if it could. */
struct armstack_explain {
	__u32 event;
	char obstacle[156];
};

#define ARMSTACK_ALL_PROCESSES 0x01
#define ARMSTACK_DATA_MAPPINGS 0x02
#define ARMSTACK_LARGE_COPIES 0x04 /* a miss may exceed stack_size, while there is room and time */

struct armstack_open {
	__u32 events; /* a bit for each */
	__u32 flags;
	__u32 stack_size; /* the bytes that go with a miss: a multiple of 8 */
	__u32 ring_size; /* for each CPU: a power of two */
	__u64 clock_period; /* in nanoseconds */
	__u64 fault_period; /* a sample for this many faults or copies */
	__u64 min_wait; /* in nanoseconds: see ARMSTACK_SHORT */
	__u32 rules_size; /* a power of two, from UNWIND_MIN_STORE; 0 for that */
	__u32 reserved;
};

#define ARMSTACK_FROM_EXEC 0x01
#define ARMSTACK_JAVA 0x02 /* it is watched already, and runs Java until it calls exec */

/* A process, and all that it starts from now on. */
struct armstack_watch {
	__u32 pid;
	__u32 flags;
};

/* read() then gives the records up to this moment, in order, and 0 after the last. */
struct armstack_collect {
	__u64 time;
	__u32 fullest; /* the bytes in the ring that holds most */
	__u32 sequence; /* of the last of those records */
};

/* Of a watched process, which /proc shows only to its debugger before Linux 3.2. */
struct armstack_read {
	__u32 pid, address;
	__u32 size; /* that is wanted, and then that could be read */
	__u8 bytes[244];
};

#define ARMSTACK_HELLO _IOWR(0xa5, 0, struct armstack_hello)
#define ARMSTACK_EXPLAIN _IOWR(0xa5, 1, struct armstack_explain)
#define ARMSTACK_OPEN _IOW(0xa5, 2, struct armstack_open)
#define ARMSTACK_WATCH _IOW(0xa5, 3, struct armstack_watch)
#define ARMSTACK_START _IO(0xa5, 4)
#define ARMSTACK_STOP _IO(0xa5, 5)
#define ARMSTACK_COLLECT _IOR(0xa5, 6, struct armstack_collect)
/* Adds an ARMSTACK_WAIT record of that thread, unless it is running. */
#define ARMSTACK_LOOK _IOW(0xa5, 7, __u32)
#define ARMSTACK_READ _IOWR(0xa5, 8, struct armstack_read)

/*
 * poll() gives POLLIN once a ring is filling or lessons are wanted, and POLLPRI once code has been
 * mapped or a watched process has ended.
 */

#endif
