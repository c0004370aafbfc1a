// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "lib/events/events.h"
#include "lib/sys/sys.h"
#include "sampler/log.h"
#include "sampler/recording.h"

#define APPEND (O_WRONLY | O_APPEND)

struct recording recording;

bool recording_enter(void)
{
	fetch_add(&recording.users, 1);
	if (__atomic_load_n(&recording.active, __ATOMIC_SEQ_CST))
		return true;
	recording_leave();
	return false;
}

void recording_leave(void)
{
	fetch_add(&recording.users, -1);
}

/* A daemon closes every descriptor when it starts. */
static int current_fd(void)
{
	int fd = load_acquire(&recording.fd), reopened;

	if (fd_is_ours(fd, recording.signal))
		return fd;
	reopened = fd_adopt(sys_open(recording.path, APPEND), recording.signal);
	if (reopened < 0 || __atomic_compare_exchange_n(&recording.fd, &fd, reopened, false,
							__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return reopened;
	if (reopened != fd)
		sys_close(reopened);
	return fd;
}

void recording_writer(struct perfdata_writer *writer, void *buffer, size_t size)
{
	perfdata_init(writer, current_fd(), buffer, size);
	/* A failed write may have left part of a record, and nothing can be read after that. */
	writer->error = writer->fd < 0 ? errno : load_acquire(&recording.error);
}

void recording_flush(struct perfdata_writer *writer)
{
	if (perfdata_flush(writer))
		store_release(&recording.error, writer->error);
}

void recording_write(const struct perfdata_record *record)
{
	struct perfdata_writer writer;
	uint64_t buffer[48 + PERFDATA_CHECKSUM_SIZE / sizeof(uint64_t)];

	recording_writer(&writer, buffer, sizeof(buffer));
	perfdata_write(&writer, record);
	recording_flush(&writer);
}

uint64_t armstack_now(void)
{
	return clock_time(CLOCK_MONOTONIC);
}

struct perfdata_stamp recording_stamp(pid_t tid)
{
	return (struct perfdata_stamp){
		.pid = recording.pid, .tid = tid, .time = armstack_now(), .id = 1
	};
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
	return perfdata_flush(&writer);
}

/* As perf does, keeps the previous recording. Others may still be appending to it. */
static int make_room(const char *path)
{
	char old[PATH_MAX + sizeof(".old")];
	struct stat status;

	if (stat(path, &status))
		return 0;
	if (!S_ISREG(status.st_mode))
		return log_error(EINVAL, "cannot write %s: it is not a regular file", path);
	if (!status.st_size || !realpath(path, recording.path))
		return 0;
	snprintf(old, sizeof(old), "%s.old", recording.path);
	if (rename(recording.path, old))
		return log_error(errno, "cannot rename %s to %s: %s", path, old, strerror(errno));
	return 0;
}

int recording_open(const char *path, pid_t owner)
{
	int error = owner ? 0 : make_room(path);

	if (error)
		return error;
	recording.owner = owner ? owner : recording.pid;
	recording.error = 0;
	recording.fd = fd_adopt(sys_open(path, APPEND | (owner ? 0 : O_CREAT)), recording.signal);
	if (recording.fd < 0 || !realpath(path, recording.path))
		error = errno;
	else if (!owner)
		error = write_header();
	if (!error)
		return 0;
	recording_close();
	return log_error(error, "cannot write %s: %s", path, strerror(error));
}

void recording_close(void)
{
	if (fd_is_ours(recording.fd, recording.signal))
		sys_close(recording.fd);
	recording.fd = -1;
}
