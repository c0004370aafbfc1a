// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/formats.h"

static const char *name = "standard output";
static char *target, *temporary;

static void remove_temporary(void)
{
	if (temporary)
		unlink(temporary);
}

static void die_of(int number)
{
	if (temporary)
		unlink(temporary);
	signal(number, SIG_DFL);
	raise(number);
}

static bool is_standard_output(const char *path)
{
	return !path || !strcmp(path, "-");
}

void report_spare(const char *path, const char *input)
{
	struct stat status, output;

	if (is_standard_output(path) ? fstat(STDOUT_FILENO, &output) : stat(path, &output))
		return;
	if (strcmp(input, "-") ? stat(input, &status) : fstat(STDIN_FILENO, &status))
		return;
	if (S_ISREG(status.st_mode) && status.st_dev == output.st_dev &&
	    status.st_ino == output.st_ino)
		errx(1, "%s is the recording itself: name another output",
		     is_standard_output(path) ? name : path);
}

static FILE *open_temporary(mode_t mode)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM };
	char *pattern = concat(target, ".XXXXXX", NULL);
	int fd = mkstemp(pattern);

	if (fd < 0)
		err(1, "cannot write %s", name);
	temporary = pattern;
	atexit(remove_temporary);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signal(signals[i], die_of) == SIG_IGN)
			signal(signals[i], SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* An SD card's FAT has no modes to set. */
	fchmod(fd, mode);
	return fdopen(fd, "w");
}

FILE *report_open(const char *path, const char *input)
{
	mode_t mask = umask(0);
	struct stat status;
	bool exists;
	FILE *out;

	umask(mask);
	report_spare(path, input);
	if (is_standard_output(path))
		return stdout;
	name = path;
	exists = !stat(path, &status);
	if (exists && access(path, W_OK))
		err(1, "cannot write %s", name);
	if (exists && (!S_ISREG(status.st_mode) || !strcmp(path, "/dev/stdout"))) {
		out = fopen(path, "a");
	} else {
		target = lrealpath(path);
		out = open_temporary(exists ? status.st_mode & 0777 : 0666 & ~mask);
	}
	if (!out)
		err(1, "cannot write %s", name);
	return out;
}

void report_close(FILE *out)
{
	if (fflush(out) || ferror(out) || fclose(out) || (temporary && rename(temporary, target)))
		err(1, "cannot write %s", name);
	temporary = NULL;
}
