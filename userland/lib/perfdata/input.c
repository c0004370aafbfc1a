// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/heap/heap.h"
#include "lib/perfdata/input.h"

#define WINDOW_SIZE (1 << 20)
#define KEPT_BEHIND (WINDOW_SIZE / 4)

/* Fills the window from the pipe, after the bytes that it already holds. */
static void read_pipe(struct input *input, size_t capacity)
{
	ssize_t got = 1;

	while (input->window_size < capacity && got) {
		got = read(input->fd, input->window + input->window_size,
			   capacity - input->window_size);
		if (got < 0)
			err(1, "%s", input->name);
		input->window_size += got;
		input->size += got;
	}
	input->more = got;
}

void input_open(struct input *input, const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat status;

	*input = (struct input){
		.name = is_stdin ? "standard input" : path,
		.window = xmalloc(WINDOW_SIZE),
		.spare = xmalloc(INPUT_MAX_BYTES + sizeof(uint64_t)),
		.fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC),
	};
	if (input->fd < 0 || fstat(input->fd, &status))
		err(1, "%s", input->name);
	if (isatty(input->fd))
		errx(1, "%s: it is a terminal, not a recording", input->name);
	if (S_ISREG(status.st_mode) && status.st_size)
		input->size = status.st_size;
	else
		read_pipe(input, WINDOW_SIZE);
}

static void copy_to_file(struct input *input, FILE *copy)
{
	signal(SIGXFSZ, SIG_IGN);
	while (input->window_size) {
		if (!fwrite(input->window, input->window_size, 1, copy) || fflush(copy))
			err(1, "cannot keep %s in %s (set TMPDIR, or give -i a file)", input->name,
			    choose_tmpdir());
		input->window_size = 0;
		if (input->more)
			read_pipe(input, WINDOW_SIZE);
	}
	input->fd = fileno(copy);
}

void input_read_to_end(struct input *input)
{
	char *path;
	int fd;

	if (!input->more)
		return;
	path = concat(choose_tmpdir(), "armstack-XXXXXX", NULL);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0) {
		unlink(path);
		copy_to_file(input, fdopen(fd, "w+"));
	}
	free(path);
	while (input->more) {
		if (input->size > SIZE_MAX / 2)
			errx(1, "%s: too large for this machine: give -i a file", input->name);
		input->window = xrealloc(input->window, 2 * input->size);
		read_pipe(input, 2 * input->size);
	}
}

static void read_at(const struct input *input, char *bytes, uint64_t offset, size_t size)
{
	for (ssize_t got; size; bytes += got, offset += got, size -= got) {
		got = pread(input->fd, bytes, size, offset);
		if (got < 0)
			err(1, "%s", input->name);
		if (!got)
			errx(1, "%s: it changed while it was being read", input->name);
	}
}

const void *input_bytes(struct input *input, uint64_t offset, size_t size)
{
	if (offset < input->window_start) {
		read_at(input, input->spare + offset % 8, offset, size);
		return input->spare + offset % 8;
	}
	if (offset + size > input->window_start + input->window_size) {
		input->window_start = (offset - min_u64(offset, KEPT_BEHIND)) / 8 * 8;
		input->window_size = min_u64(WINDOW_SIZE, input->size - input->window_start);
		read_at(input, input->window, input->window_start, input->window_size);
	}
	return input->window + (offset - input->window_start);
}

void input_rewind(struct input *input)
{
	if (input->window_start)
		input->window_size = 0;
	input->window_start = 0;
}

uint64_t input_find(struct input *input, uint64_t from, const void *bytes, size_t size)
{
	for (; from < input->size; from += INPUT_MAX_BYTES - size) {
		size_t length = min_u64(INPUT_MAX_BYTES, input->size - from);
		const char *piece = input_bytes(input, from, length);
		const char *found = memmem(piece, length, bytes, size);

		if (found)
			return from + (found - piece);
	}
	return input->size;
}
