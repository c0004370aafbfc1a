/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of a file or a pipe, of which only a small window is in memory. */
#ifndef PERFDATA_INPUT_H
#define PERFDATA_INPUT_H

#include "lib/basics.h"

#define INPUT_MAX_BYTES (64 << 10)

struct input {
	const char *name; /* for messages */
	int fd;
	bool more; /* it is a pipe, and size counts only its first bytes */
	uint64_t size;
	char *window, *spare;
	uint64_t window_start, window_size;
};

/* "-" is the standard input. These exit with a message if it cannot be read. */
void input_open(struct input *input, const char *path);

/* Takes in the rest of a pipe, which goes to a temporary file if there is a folder for one. */
void input_read_to_end(struct input *input);

/*
 * Up to INPUT_MAX_BYTES that lie within the input, until the next call. They are as aligned as the
 * offset is. Going forward is cheap, and so is going a little way back.
 */
const void *input_bytes(struct input *input, uint64_t offset, size_t size);

/* Prepares for going forward from the start again. */
void input_rewind(struct input *input);

/* The offset of the first such bytes at or after from, or the input's size. */
uint64_t input_find(struct input *input, uint64_t from, const void *bytes, size_t size);

#endif
