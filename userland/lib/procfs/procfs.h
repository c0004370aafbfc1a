/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What /proc says. See proc(5). */
#ifndef PROCFS_PROCFS_H
#define PROCFS_PROCFS_H

#include <limits.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "lib/perfdata/record.h"
#include "lib/unwind/unwind.h"

/* maps.c: signal-safe */

/* Moves past that many words, and the spaces after each. */
char *proc_skip_fields(const char *at, int count);

/* Reads the next line of a maps file, which it cuts up, and moves *text past it. */
bool proc_next_mapping(char **text, struct perfdata_mapping *mapping, uint64_t *inode);

bool is_anonymous(const struct perfdata_mapping *mapping);
/* Whether it is the kind of memory that JITs put their code in. */
bool may_be_generated(const struct perfdata_mapping *mapping);

struct procmaps_buffer {
	char bytes[PATH_MAX + 128];
};

/* Visits this process's mappings in order, until that gives false. Returns whether it saw all. */
typedef bool procmaps_visitor(const struct perfdata_mapping *mapping, void *context);
bool procmaps_visit(struct procmaps_buffer *buffer, procmaps_visitor *visit, void *context);

/* This process's mapping of an address. Its path is in the buffer. */
bool procmaps_find(struct procmaps_buffer *buffer, uint32_t address,
		   struct perfdata_mapping *mapping);

/* text.c: needs only libc */

/* The whole file as a string on the heap, or NULL and errno. It suits /sys too. */
char *read_text(const char *path_format, ...) __printf(1, 2);

/* The decimal number in a file, or 0. */
uint64_t read_number(const char *path);

/* Gives a setting in /proc or /sys its value. False if the kernel refuses. */
bool write_setting(const char *path, const char *text);

/* Ends a line of a table of mounts after that field, and undoes its escapes in place. */
char *proc_cut_field(char *field);

/* Where a file system of that type is mounted, followed by a path in it; on the heap, or NULL. */
char *find_mount(const char *type, const char *within);

/* process.c */

struct thread_id {
	pid_t pid, tid;
};

struct proc_stat {
	char comm[16];
	char state;
	pid_t parent;
	bool is_kernel_thread;
	uint8_t priority; /* PERFDATA_PRIORITY() */
	uint32_t sp, pc; /* 0 where the kernel does not tell */
};

struct proc_file {
	mode_t mode;
	uint64_t size;
	char kind[16]; /* of a file with no inode of its own, such as "[eventfd]"; else empty */
};

/* What the descriptor of a blocked call is open on. */
struct waited_file {
	struct perfdata_object object; /* or of no type */
	const char *path;
};

static inline struct perfdata_object object_of_file(mode_t mode, uint32_t inode)
{
	if (S_ISFIFO(mode) || S_ISSOCK(mode))
		return (struct perfdata_object){ S_ISFIFO(mode) ? PERFDATA_OBJECT_PIPE :
								  PERFDATA_OBJECT_SOCKET,
						 inode };
	return (struct perfdata_object){ PERFDATA_OBJECT_PATH, 0 };
}

/* The processes, or with a pid its threads. The array is on the heap. */
size_t proc_list(pid_t pid, pid_t **ids);

/* The threads of every process but this one, likewise. */
size_t proc_list_others(struct thread_id **threads);

bool proc_stat(pid_t pid, pid_t tid, struct proc_stat *stat);
bool proc_parse_stat(const char *text, struct proc_stat *stat);

/* The process of a thread, or 0. */
pid_t proc_process_of(pid_t tid);

/* Whether the kernel's short name of a thread is that name, or what is kept of it. */
bool is_comm_of(const char *comm, const char *name);

/* The start of a process's command line, followed by two NULs. It can block, as the process can. */
void proc_arguments(pid_t pid, char *words, size_t size);

/* The id of the newest thread. */
pid_t proc_last_id(void);

/* The text of a thread's maps file, as read_text() gives it. */
char *proc_maps(pid_t pid, pid_t tid);

/* What a descriptor of the process is open on. */
bool proc_open_file(pid_t pid, uint32_t fd, struct proc_file *file);

/* The same, as a wait records it. The path lasts until the next call. */
struct waited_file proc_waited_file(pid_t pid, uint32_t fd);

/* Where the root of the file system on that device is mounted, or NULL. */
const char *proc_mount_point(uint32_t device);

/* A number that grows while the CPU is on line, and can be read while it is not. It is never 0. */
uint64_t proc_cpu_activity(int cpu);

/* The inode that is mapped there now, if it is under that name; else 0. */
uint64_t proc_inode_of(pid_t pid, const struct perfdata_mapping *mapping);

/* How many bytes could be read. Before 3.2, none of another process. */
size_t proc_read_memory(pid_t pid, uint64_t address, void *bytes, size_t size);

/* Adds a blocked thread's registers to regs. In a system call, r7 is its number. */
void proc_syscall(pid_t pid, pid_t tid, struct unwind_regs *regs);

#endif
