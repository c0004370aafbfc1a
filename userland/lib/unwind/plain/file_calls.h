/* SPDX-License-Identifier: MIT */
/* The system calls that block on one descriptor, their first argument. The numbers are ARM's. */
#ifndef UNWIND_FILE_CALLS_H
#define UNWIND_FILE_CALLS_H

/* A call with two descriptors, such as sendfile(), may be waiting for either, and is none of these. */
enum file_call {
	NO_FILE_CALL,
	FILE_CALL_LOCK,
	FILE_CALL_INPUT,
	FILE_CALL_OUTPUT,
	FILE_CALL_OTHER
};

static inline enum file_call file_call_kind(unsigned long number)
{
	/* clang-format off */
	switch (number) {
	case 3: case 145: case 180: case 361: case 392: /* the reads */
	case 291: case 292: case 297: case 365: case 417: /* the recvs */
	case 285: case 366: case 277: case 419: case 54: /* the accepts, mq_timedreceive, ioctl */
		return FILE_CALL_INPUT;
	case 4: case 146: case 181: case 362: case 393: /* the writes */
	case 289: case 290: case 296: case 374: /* the sends */
	case 283: case 276: case 418: /* connect, mq_timedsend */
		return FILE_CALL_OUTPUT;
	case 118: case 148: case 341: case 373: /* fsync, fdatasync, by range, syncfs */
	case 93: case 194: case 352: case 225: case 270: /* ftruncate, fallocate, reading ahead */
	case 141: case 217: /* getdents */
		return FILE_CALL_OTHER;
	case 143: case 55: case 221: /* flock, fcntl */
		return FILE_CALL_LOCK;
	default:
		return NO_FILE_CALL;
	}
	/* clang-format on */
}

#endif
