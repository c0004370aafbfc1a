// SPDX-License-Identifier: MIT
#include "lib/sys/sys.h"
#include "sampler/output.h"
#include "sampler/recording.h"

struct recording recording;

void recording_count_anew(void)
{
	recording.id++;
	recording.pid = sys_getpid();
	recording.samples = 0;
	recording.incomplete = 0;
	recording.lost = 0;
	recording.missed_threads = 0;
}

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
int recording_descriptor(void)
{
	int fd = load_acquire(&recording.fd), reopened;

	if (fd_is_ours(fd, recording.signal))
		return fd;
	reopened = fd_adopt(sys_open(recording.path, OUTPUT_FLAGS), recording.signal);
	if (reopened < 0 || __atomic_compare_exchange_n(&recording.fd, &fd, reopened, false,
							__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return reopened;
	if (reopened != fd)
		sys_close(reopened);
	return fd;
}

void recording_writer(struct perfdata_writer *writer, void *buffer, size_t size)
{
	perfdata_init(writer, recording_descriptor(), buffer, size);
	/* A failed write may have left part of a record, and nothing can be read after that. */
	writer->error = writer->fd < 0 ? -writer->fd : load_acquire(&recording.error);
}

void recording_flush(struct perfdata_writer *writer)
{
	if (!perfdata_flush(writer))
		return;
	output_raise_flag();
	/* A file that could not be opened may be there again later. */
	if (writer->fd >= 0)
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

void recording_note_once(uint32_t *told, const char *text)
{
	if (__atomic_exchange_n(told, recording.id, __ATOMIC_RELAXED) != recording.id)
		RECORDING_WRITE(PERFDATA_NOTICE, .text = text);
}
