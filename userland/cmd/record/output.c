// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/undo.h"
#include "cmd/record/record.h"
#include "lib/heap/names.h"

#define BYTES_BETWEEN_LOOKS (128 << 10)
#define MOST_LOOKS 64

/* From here on the command's output joins the messages, to keep it out of the stream. */
static int take_stdout(void)
{
	int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);

	if (isatty(STDOUT_FILENO))
		errx(EXIT_USAGE,
		     "-o - would write to a terminal, which garbles it: redirect it, and use 'adb exec-out' or 'ssh -T'");
	dup2(STDERR_FILENO, STDOUT_FILENO);
	return fd;
}

/* The name is chosen first, so that its removal is arranged before the file is there. */
static int open_unpublished(struct output *output)
{
	uint32_t number = clock_time(CLOCK_REALTIME) ^ getpid();
	struct stat file;

	do {
		free(output->unpublished);
		output->unpublished = format_text("%s.%06x", output->path, number++ & 0xffffff);
	} while (!lstat(output->unpublished, &file));
	remove_at_end(output->unpublished);
	return open(output->unpublished, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

void output_open(struct output *output, const char *name)
{
	struct stat file;

	*output = (struct output){ .name = name, .stream = true };
	if (!strcmp(name, "-")) {
		output->name = "standard output";
		output->fd = take_stdout();
	} else if (!stat(name, &file) && !S_ISREG(file.st_mode)) {
		output->fd = open(name, O_WRONLY | O_CLOEXEC);
	} else {
		output->stream = false;
		output->path = realpath(name, NULL) ?: xstrdup(name);
		output->fd = open_unpublished(output);
	}
	if (output->fd < 0)
		err(1, "cannot write %s", output->name);
	output->in_memory = is_kept_in_memory(output->fd);
	output->next_look = output->in_memory ? 0 : UINT64_MAX;
}

void output_publish(struct output *output)
{
	if (output->stream)
		return;
	if (!access(output->path, F_OK)) {
		output->earlier = concat(output->path, ".old", NULL);
		for (int n = 2; !access(output->earlier, F_OK); n++) {
			free(output->earlier);
			output->earlier = format_text("%s.old.%d", output->path, n);
		}
		if (rename(output->path, output->earlier))
			err(1, "cannot set the earlier %s aside", output->name);
	}
	if (rename(output->unpublished, output->path))
		err(1, "cannot write %s", output->name);
}

/* Killing the recorder would not free this memory, so the kernel would go on to kill others. */
bool output_is_full(struct output *output, uint64_t size, const struct memory_budget *memory)
{
	uint64_t step = max_u64(BYTES_BETWEEN_LOOKS, memory->file / MOST_LOOKS);

	output->next_look = min_u64(size + step, memory->file);
	if (size < memory->file && can_spare_memory(step))
		return false;
	notice("the recording ended early, at %s: its file is kept in memory, and %s. Write it to a disk, or stream it with -o -",
	       size_text(size),
	       size < memory->file ? "the device has no more to spare" :
				     "may take half of what the device could spare");
	return true;
}

int output_close(struct output *output, int error)
{
	if (close(output->fd) && !error)
		error = errno;
	if (output->earlier && error) {
		warnx("the earlier recording is kept as %s", output->earlier);
	} else if (output->earlier) {
		char *old = concat(output->path, ".old", NULL);

		rename(output->earlier, old);
		free(old);
	}
	return error;
}
