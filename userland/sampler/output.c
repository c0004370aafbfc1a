// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "lib/events/events.h"
#include "lib/sys/sys.h"
#include "sampler/log.h"
#include "sampler/output.h"
#include "sampler/recording.h"

/* The session record lies within this much of the file's start. */
#define HEAD_SIZE (4 * PAGE)
#define LAST_INHERITED_FD (FIRST_FD + 64)

/* One write by itself. Readers skip it, until output_raise_flag() has made it a notice. */
struct session_record {
	struct perfdata_update update;
	char text[120];
	uint64_t owner;
	char event[sizeof(recording.spec.name)];
	struct perfdata_update checksum_update;
	struct perfdata_checksum checksum;
};

static const char missing[] =
	"samples are missing: a process could no longer write this file, as after setuid or chroot, or on a full disk";

/* Each process maps it, since one that can no longer open the file still has that. */
static char *head;
static struct session_record *session;

static void seal(struct session_record *record, enum perfdata_kind kind)
{
	record->update.kind = kind;
	record->checksum.checksum =
		perfdata_sum(0, record, sizeof(*record) - sizeof(uint32_t)) ?: 1;
}

void output_raise_flag(void)
{
	/* The file may have been cut short. */
	if (session && word_is_readable((uintptr_t)&session->checksum) &&
	    session->update.kind == PERFDATA_SESSION)
		seal(session, PERFDATA_NOTICE);
}

/* Returns where it is in the file's first bytes, or 0. */
static size_t find_session(const char *bytes, size_t size)
{
	for (size_t at = 0; at + sizeof(*session) <= size; at += sizeof(uint64_t))
		if (!memcmp(bytes + at + offsetof(struct session_record, text), missing,
			    sizeof(missing)))
			return at;
	return 0;
}

/* Copies the record too, as some file systems cannot map a file for writing. */
static bool read_session(struct session_record *copy)
{
	char *bytes = malloc(HEAD_SIZE);
	long size = bytes ? sys_call(SYS_pread64, recording.fd, bytes, HEAD_SIZE, 0, 0, 0) : 0;
	size_t at = size > 0 ? find_session(bytes, size) : 0;

	if (at) {
		memcpy(copy, bytes + at, sizeof(*copy));
		head = sys_map(HEAD_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, recording.fd, 0);
		session = head ? (void *)(head + at) : NULL;
	}
	free(bytes);
	return at;
}

static int write_session(void)
{
	struct session_record record = {
		{ { PERFDATA_RECORD_EVENT_UPDATE, 0,
		    offsetof(struct session_record, checksum_update) },
		  .id = 1 },
		.owner = recording.owner,
		.checksum_update = { { PERFDATA_RECORD_EVENT_UPDATE, 0, PERFDATA_CHECKSUM_SIZE },
				     PERFDATA_CHECKSUM,
				     1 },
	};

	memcpy(record.text, missing, sizeof(missing));
	memcpy(record.event, recording.spec.name, sizeof(record.event));
	seal(&record, PERFDATA_SESSION);
	errno = ENOSPC;
	if (write(recording.fd, &record, sizeof(record)) != sizeof(record))
		return errno;
	read_session(&record);
	return 0;
}

static void read_command(char *command, size_t capacity)
{
	int fd = sys_open("/proc/self/cmdline", O_RDONLY);
	ssize_t size = 0;

	if (fd >= 0) {
		size = sys_read(fd, command, capacity);
		sys_close(fd);
	}
	size = size > 0 ? size - 1 : 0;
	command[size] = '\0';
	while (size--)
		if (!command[size])
			command[size] = ' ';
}

static int write_header(void)
{
	static uint64_t buffer[PAGE / sizeof(uint64_t)];
	char command[512];
	struct perfdata_setup setup = {
		.events = &recording.spec.request.event,
		.nr_events = 1,
		.stream = true,
		.time = armstack_now(),
		.command = command,
	};
	struct perfdata_writer writer;

	read_command(command, sizeof(command));
	setup.tracing_data = make_tracing_data(setup.events, 1, &setup.tracing_data_size);
	recording_writer(&writer, buffer, sizeof(buffer));
	perfdata_begin(&writer, &setup);
	free((void *)setup.tracing_data);
	return perfdata_flush(&writer) ?: write_session();
}

/* Sets the recording's path to a whole one, with its links followed if /proc is there to do that. */
static void resolve(const char *path, int fd)
{
	char link[32];
	long length;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	length = sys_call(SYS_readlinkat, AT_FDCWD, link, recording.path, PATH_MAX - 1);
	if (length > 0) {
		recording.path[length] = '\0';
		return;
	}
	length = *path == '/' || sys_call(SYS_getcwd, recording.path, PATH_MAX) < 0 ?
			 0 :
			 strlen(recording.path);
	snprintf(recording.path + length, PATH_MAX - length, "%s%s", length ? "/" : "", path);
}

/* As perf does, keeps the previous recording. Others may still be appending to it. */
static int make_room(const char *path)
{
	static char old[PATH_MAX + sizeof(".old")];
	struct stat status;
	int fd, error;

	if (sys_call(SYS_fstatat64, AT_FDCWD, path, &status, 0))
		return 0;
	if (!S_ISREG(status.st_mode))
		return log_error(EINVAL, "cannot write %s: it is not a regular file", path);
	if (!status.st_size)
		return 0;
	fd = sys_open(path, O_PATH);
	resolve(path, fd);
	sys_close(fd);
	snprintf(old, sizeof(old), "%s.old", recording.path);
	error = -sys_call(SYS_renameat, AT_FDCWD, recording.path, AT_FDCWD, old);
	return error ? log_error(error, "cannot rename %s to %s: %s", path, old, strerror(error)) :
		       0;
}

static int refuse(const char *path, int error)
{
	output_close();
	return log_error(error, "cannot write %s: %s", path, strerror(error));
}

int output_begin(const char *path)
{
	int error = make_room(path);

	if (error)
		return error;
	recording.owner = recording.pid;
	recording.error = 0;
	recording.fd = fd_adopt(sys_open(path, OUTPUT_FLAGS | O_CREAT), recording.signal);
	if (recording.fd < 0)
		return refuse(path, -recording.fd);
	resolve(path, recording.fd);
	error = write_header();
	return error ? refuse(path, error) : 0;
}

/* A process that can no longer open the file leaves it open for the programs that it runs. */
static int find_inherited(int signal)
{
	for (int fd = LAST_INHERITED_FD; fd > STDERR_FILENO; fd--)
		if (fd_is_ours(fd, signal))
			return fd;
	return -1;
}

int output_join(const char *path, int signal, const char **event)
{
	static struct session_record record;
	int fd = sys_open(path, OUTPUT_FLAGS);

	recording.signal = signal;
	recording.fd = fd < 0 ? find_inherited(signal) : fd_adopt(fd, signal);
	if (recording.fd < 0)
		return refuse(path, -fd);
	if (!read_session(&record)) {
		output_close();
		return log_error(EINVAL, "%s is no longer the recording that was begun there",
				 path);
	}
	snprintf(recording.path, sizeof(recording.path), "%s", path);
	recording.owner = record.owner;
	record.event[sizeof(record.event) - 1] = '\0';
	*event = record.event;
	return 0;
}

void output_close(void)
{
	if (fd_is_ours(recording.fd, recording.signal))
		sys_close(recording.fd);
	recording.fd = -1;
	session = NULL;
	if (head)
		sys_call(SYS_munmap, head, HEAD_SIZE);
	head = NULL;
}
