// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/record/record.h"
#include "lib/heap/names.h"

#define BYTES_BETWEEN_LOOKS (128 << 10)

static char *unpublished;

static void remove_unpublished(void)
{
	if (unpublished)
		unlink(unpublished);
}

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
		unpublished = concat(output->path, ".XXXXXX", NULL);
		output->fd = mkostemp(unpublished, O_CLOEXEC);
		if (output->fd >= 0)
			atexit(remove_unpublished);
	}
	if (output->fd < 0)
		err(1, "cannot write %s", output->name);
	output->in_memory = is_kept_in_memory(output->fd);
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
	if (rename(unpublished, output->path))
		err(1, "cannot write %s", output->name);
	free(unpublished);
	unpublished = NULL;
}

/* Killing the recorder would not free this memory, so the kernel would go on to kill others. */
bool output_is_full(struct output *output, uint64_t size, const struct memory_budget *memory)
{
	if (!output->in_memory || size < output->next_look)
		return false;
	output->next_look = min_u64(size + BYTES_BETWEEN_LOOKS, memory->file);
	if (size < memory->file && can_spare_memory(BYTES_BETWEEN_LOOKS))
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
