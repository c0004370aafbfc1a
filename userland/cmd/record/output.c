// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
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
static void choose_names(struct output *output)
{
	uint32_t number = clock_time(CLOCK_REALTIME) ^ getpid();
	struct stat file;

	output->path = realpath(output->name, NULL) ?: xstrdup(output->name);
	do {
		free(output->unpublished);
		output->unpublished = format_text("%s.%06x", output->path, number++ & 0xffffff);
	} while (!lstat(output->unpublished, &file));
	remove_at_end(output->unpublished);
}

int output_create(struct output *output)
{
	output->fd = open(output->unpublished, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (output->fd < 0)
		return errno;
	output->in_memory = is_kept_in_memory(output->fd);
	return 0;
}

bool output_is_stream(const char *name)
{
	struct stat file;

	return !strcmp(name, "-") || (!stat(name, &file) && !S_ISREG(file.st_mode));
}

void output_prepare(struct output *output, const char *name)
{
	char *copy;

	if (output_is_stream(name))
		errx(EXIT_USAGE,
		     "there may be several files, so -o must name a regular file, not '%s'",
		     name_of(name));
	*output = (struct output){ .name = name, .fd = -1, .next_look = UINT64_MAX };
	choose_names(output);
	copy = xstrdup(output->path);
	if (access(dirname(copy), W_OK | X_OK))
		err(1, "cannot write %s", name);
	free(copy);
}

void output_open(struct output *output, const char *name)
{
	*output = (struct output){ .name = name, .stream = true };
	if (!strcmp(name, "-")) {
		output->name = "standard output";
		output->fd = take_stdout();
	} else if (output_is_stream(name)) {
		output->fd = open(name, O_WRONLY | O_CLOEXEC);
	} else {
		output->stream = false;
		choose_names(output);
		output_create(output);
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

const char *output_publish_numbered(struct output *output)
{
	const char *name;
	struct stat file;
	char *path = NULL;

	do {
		free(path);
		path = format_text("%s.%u", output->name, ++output->number);
	} while (!lstat(path, &file));
	name = name_of(path);
	if (rename(output->unpublished, path))
		name = NULL;
	free(path);
	return name;
}

void output_discard(struct output *output)
{
	close(output->fd);
	output->fd = -1;
	unlink(output->unpublished);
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
