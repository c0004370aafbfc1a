/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the host and the agent on the device say to each other. An old adb gives only a terminal,
 * which changes control characters, mixes in other text and has no exit status. So each message is
 * one line with a mark before it, and its control characters are escaped.
 */
#ifndef REMOTE_PROTOCOL_H
#define REMOTE_PROTOCOL_H

#include "lib/heap/heap.h"

/* A line is then short enough for one write() to a pipe to stay whole. */
#define MESSAGE_SIZE 2000

/* In seconds: how often the host is heard from, and after what silence each side gives up. */
#define BEAT_INTERVAL 2
#define LONGEST_SILENCE 15

/* The recorder's output, in its folder on the device. */
#define RECORDING_NAME "perf.data"

enum message_type {
	/* From the host. It says nothing before MESSAGE_HELLO. */
	MESSAGE_BEAT = 'b',
	MESSAGE_ARGUMENTS = 'a', /* the next bytes of the command's words, each with its NUL */
	MESSAGE_LOAD = 'l', /* the path of a module, which is unloaded at the end */
	MESSAGE_CHECK = 'c',
	MESSAGE_RECORD = 'r',
	MESSAGE_DETACH = 'd', /* the same, and the recorder outlives the link */
	MESSAGE_FETCH = 'f', /* offer a recording that was left on the device */
	MESSAGE_INTERRUPT = 'i',
	MESSAGE_SAVE = 's', /* SIGUSR2 */
	MESSAGE_GET = 'g', /* a path */
	MESSAGE_REMOVE = 'x', /* the path of a recording that is now safe on the host */
	MESSAGE_QUIT = 'q',
	/* From the agent. */
	MESSAGE_ALIVE = 'B', /* answers a beat */
	MESSAGE_HELLO = 'H', /* its user id */
	MESSAGE_STDOUT = 'O',
	MESSAGE_STDERR = 'E',
	MESSAGE_OFFER = 'F', /* the path of a finished recording */
	MESSAGE_ENDED = 'X', /* the exit status. No offer follows */
	MESSAGE_SIZE_OF_FILE = 'S', /* these three answer MESSAGE_GET */
	MESSAGE_BYTES = 'D',
	MESSAGE_CHECKSUM = 'Z', /* their CRC-32 */
	MESSAGE_NO_FILE = 'N', /* or this, with the reason */
	MESSAGE_BYE = 'Q', /* it has cleaned up */
	/* A line that is no message, such as a shell's complaint. */
	MESSAGE_NOISE = 0,
};

struct message {
	enum message_type type;
	const char *text; /* with a NUL after it, until the next message is taken */
	size_t size;
};

struct inbox {
	int fd;
	size_t start, end;
	char bytes[16 << 10];
};

/* At most MESSAGE_SIZE bytes. False if the link is down, or a signal came. Signal-safe. */
bool message_send(int fd, enum message_type type, const void *bytes, size_t size);

static inline bool message_send_text(int fd, enum message_type type, const char *text)
{
	return message_send(fd, type, text, strnlen(text, MESSAGE_SIZE));
}

/* Reads once. False at the end of the stream. */
bool inbox_fill(struct inbox *inbox);
/* False if no whole line has been read. */
bool inbox_take(struct inbox *inbox, struct message *message);

#endif
