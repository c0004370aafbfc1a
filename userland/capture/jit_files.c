// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "capture/jit_files.h"
#include "lib/heap/names.h"

#define MAX_FILES 256
#define MAX_FILE_SIZE (32 << 20)
#define PIECE_SIZE (32 << 10)

struct jit_file {
	struct perfdata_jit_file piece; /* the last */
	char *path;
	int fd; /* or -1, until it is there */
};

static struct jit_file *files;
static size_t nr_files;

void jit_files_expect(pid_t pid, const char *dump)
{
	uint32_t kind = dump ? PERFDATA_JIT_DUMP : PERFDATA_JIT_MAP;

	for (size_t i = 0; i < nr_files; i++)
		if (files[i].piece.pid == (uint32_t)pid && files[i].piece.kind == kind)
			return;
	if (nr_files < MAX_FILES)
		*APPEND(files, nr_files) = (struct jit_file){
			{ .pid = pid, .kind = kind },
			dump ? xstrdup(dump) : format_text("/tmp/perf-%d.map", pid),
			-1,
		};
}

bool jit_files_are_expected(void)
{
	return nr_files;
}

/* Anyone can write to /tmp, so a link must not lead the recorder to another file. Frees the path. */
static int open_plain(char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	struct stat file;

	free(path);
	if (fd < 0 || (!fstat(fd, &file) && S_ISREG(file.st_mode) && file.st_nlink == 1))
		return fd;
	close(fd);
	return -1;
}

/* Returns false once the file is too large. */
static bool copy_news(struct jit_file *file, const struct keeper *keeper, uint64_t now)
{
	static char bytes[PIECE_SIZE];
	struct perfdata_jit_file *piece = &file->piece;
	uint64_t monotonic = clock_time(CLOCK_MONOTONIC);
	ssize_t size;

	if (file->fd < 0)
		file->fd = open_plain(format_text("/proc/%d/root%s", piece->pid, file->path));
	if (file->fd < 0)
		file->fd = open_plain(xstrdup(file->path));
	while (file->fd >= 0 && (size = pread(file->fd, bytes, sizeof(bytes), piece->offset)) > 0) {
		if (piece->offset + (uint64_t)size > min_u64(MAX_FILE_SIZE, keeper->room)) {
			notice("%s is too large, so the code in the rest of it has no names",
			       file->path);
			return false;
		}
		piece->length = size;
		piece->monotonic = clock_time(CLOCK_MONOTONIC);
		piece->until = now + (piece->monotonic - monotonic);
		keeper->write(keeper->context,
			      &(struct perfdata_record){ PERFDATA_JIT_FILE, .text = bytes,
							 .jit_file = piece });
		piece->offset += size;
	}
	piece->since = now;
	return true;
}

void jit_files_copy(const struct keeper *keeper, uint64_t now)
{
	size_t kept = 0;

	for (size_t i = 0; i < nr_files; i++) {
		bool is_alive = !kill(files[i].piece.pid, 0);

		if (copy_news(&files[i], keeper, now) && is_alive) {
			files[kept++] = files[i];
			continue;
		}
		if (files[i].fd >= 0)
			close(files[i].fd);
		free(files[i].path);
	}
	nr_files = kept;
}
