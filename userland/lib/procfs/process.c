// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/heap/heap.h"
#include "lib/procfs/procfs.h"

#define PF_KTHREAD 0x00200000
#define COMM_LENGTH 15

/* Fields of the stat file, numbered as in proc(5). */
enum {
	STAT_STATE = 3,
	STAT_PPID = 4,
	STAT_FLAGS = 9,
	STAT_PRIORITY = 18,
	STAT_KSTKESP = 29,
	STAT_KSTKEIP = 30
};

size_t proc_list(pid_t pid, pid_t **ids)
{
	char *path = pid ? format_text("/proc/%d/task", pid) : xstrdup("/proc");
	DIR *folder = opendir(path);
	struct dirent *entry;
	size_t count = 0;

	free(path);
	*ids = NULL;
	if (!folder)
		return 0;
	while ((entry = readdir(folder))) {
		pid_t id = strtol(entry->d_name, NULL, 10);

		if (id > 0)
			*APPEND(*ids, count) = id;
	}
	closedir(folder);
	return count;
}

size_t proc_list_others(struct thread_id **threads)
{
	pid_t *pids, *tids;
	size_t nr_pids = proc_list(0, &pids), count = 0;

	*threads = NULL;
	for (size_t i = 0; i < nr_pids; i++) {
		size_t nr_tids = proc_list(pids[i], &tids);

		for (size_t j = 0; j < nr_tids && pids[i] != getpid(); j++)
			*APPEND(*threads, count) = (struct thread_id){ pids[i], tids[j] };
		free(tids);
	}
	free(pids);
	return count;
}

/* The name may hold anything, brackets too, so the fields are counted from the last one. */
bool proc_parse_stat(const char *text, struct proc_stat *stat)
{
	const char *open = strchr(text, '('), *close = strrchr(text, ')'), *fields;
	long priority;

	if (!open || !close || close < open)
		return false;
	fields = proc_skip_fields(close, 1);
	priority = 100 + strtol(proc_skip_fields(fields, STAT_PRIORITY - STAT_STATE), NULL, 10);
	*stat = (struct proc_stat){
		.state = *fields,
		.parent = strtol(proc_skip_fields(fields, STAT_PPID - STAT_STATE), NULL, 10),
		.is_kernel_thread =
			strtoul(proc_skip_fields(fields, STAT_FLAGS - STAT_STATE), NULL, 10) &
			PF_KTHREAD,
		.priority = PERFDATA_PRIORITY(priority),
		.sp = strtoul(proc_skip_fields(fields, STAT_KSTKESP - STAT_STATE), NULL, 10),
		.pc = strtoul(proc_skip_fields(fields, STAT_KSTKEIP - STAT_STATE), NULL, 10),
	};
	snprintf(stat->comm, sizeof(stat->comm), "%.*s", (int)(close - open - 1), open + 1);
	return true;
}

bool proc_stat(pid_t pid, pid_t tid, struct proc_stat *stat)
{
	char *text = read_text("/proc/%d/task/%d/stat", pid, tid);
	bool found = text && proc_parse_stat(text, stat);

	free(text);
	return found;
}

pid_t proc_process_of(pid_t tid)
{
	char *text = read_text("/proc/%d/status", tid);
	char *line = text ? strstr(text, "\nTgid:") : NULL;
	pid_t pid = line ? strtol(line + strlen("\nTgid:"), NULL, 10) : 0;

	free(text);
	return pid;
}

/* The kernel keeps the start of a long name, and Android gives it the end. */
bool is_comm_of(const char *comm, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(comm, name, COMM_LENGTH) ||
	       (length > COMM_LENGTH && !strcmp(comm, name + length - COMM_LENGTH));
}

void proc_arguments(pid_t pid, char *words, size_t size)
{
	char *path = format_text("/proc/%d/cmdline", pid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = 0;

	free(path);
	if (fd >= 0) {
		got = read(fd, words, size - 2);
		close(fd);
	}
	memset(words + (got > 0 ? got : 0), 0, 2);
}

pid_t proc_last_id(void)
{
	char *text = read_text("/proc/loadavg");
	pid_t id = text ? strtol(proc_skip_fields(text, 4), NULL, 10) : 0;

	free(text);
	return id;
}

char *proc_maps(pid_t pid, pid_t tid)
{
	return read_text("/proc/%d/task/%d/maps", pid, tid);
}

bool proc_open_file(pid_t pid, uint32_t fd, struct proc_file *file)
{
	static const char prefix[] = "anon_inode:";
	char path[48], link[sizeof(prefix) + sizeof(file->kind) - 1] = "";
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d/fd/%u", pid, fd);
	if (stat(path, &status))
		return false;
	*file = (struct proc_file){ .mode = status.st_mode, .size = status.st_size };
	/* An anonymous inode has no type, or passes for an empty file. */
	if (!status.st_size && (!(status.st_mode & S_IFMT) || S_ISREG(status.st_mode)) &&
	    readlink(path, link, sizeof(link) - 1) > 0 && starts_with(link, prefix))
		memcpy(file->kind, link + strlen(prefix), sizeof(file->kind));
	return true;
}

uint64_t proc_inode_of(pid_t pid, const struct perfdata_mapping *mapping)
{
	char *maps = read_text("/proc/%d/maps", pid), *text = maps;
	uint64_t inode, found = 0;
	struct perfdata_mapping now;

	/* It may have gained " (deleted)" since. */
	while (!found && proc_next_mapping(&text, &now, &inode))
		if (now.start == mapping->start && starts_with(now.path, mapping->path))
			found = inode;
	free(maps);
	return found;
}

size_t proc_read_memory(pid_t pid, uint64_t address, void *bytes, size_t size)
{
	char *path = format_text("/proc/%d/mem", pid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = -1;

	free(path);
	if (fd >= 0) {
		got = pread(fd, bytes, size, address);
		close(fd);
	}
	return got > 0 ? got : 0;
}

/* "number r0 ... r5 sp pc", or "-1 sp pc" outside a system call, or "running". */
void proc_syscall(pid_t pid, pid_t tid, struct unwind_regs *regs)
{
	char *text = read_text("/proc/%d/task/%d/syscall", pid, tid), *at;

	if (text && !starts_with(text, "running")) {
		int number = strtol(text, &at, 10);

		if (number >= 0) {
			regs->r[7] = number;
			for (int i = 0; i < 6; i++)
				regs->r[i] = strtoull(at, &at, 16);
			regs->known |= UNWIND_KNOWN(7) | (UNWIND_KNOWN(6) - 1);
		}
		regs->r[UNWIND_SP] = strtoull(at, &at, 16);
		regs->r[UNWIND_PC] = strtoull(at, &at, 16);
	}
	free(text);
}

/* Of the counters in /proc, only these have a column for each CPU that is off line too. */
uint64_t proc_cpu_activity(int cpu)
{
	char *text = read_text("/proc/softirqs");
	uint64_t sum = 1;

	for (char *at = text; at && (at = strchr(at, ':'));) {
		uint64_t count = 0;

		at++;
		for (int column = 0; column <= cpu; column++)
			count = strtoull(at, &at, 10);
		sum += count;
	}
	free(text);
	return sum;
}
