// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "capture/named.h"
#include "capture/undo.h"
#include "lib/heap/near.h"

/* A process whose first thread has exited looks like a zombie too. */
static bool has_ended(pid_t pid, const struct proc_stat *stat)
{
	pid_t *tids;
	size_t count;

	if (stat->state != 'Z' && stat->state != 'X')
		return false;
	count = proc_list(pid, &tids);
	free(tids);
	return count <= 1;
}

bool read_process_names(pid_t pid, struct process_names *names)
{
	struct proc_stat stat;

	if (pid == getpid() || is_guard(pid) || !proc_stat(pid, pid, &stat) ||
	    has_ended(pid, &stat))
		return false;
	memcpy(names->comm, stat.comm, sizeof(names->comm));
	names->is_kernel_thread = stat.is_kernel_thread;
	proc_arguments(pid, names->arguments, sizeof(names->arguments));
	return true;
}

static bool is_path_of(const char *path, const char *name)
{
	return !strcmp(path, name) || !strcmp(lbasename(path), name);
}

/* Android names a package's other processes as in "com.example.mail:sync". */
static bool is_in_package(const char *process, const char *package)
{
	return strchr(package, '.') && starts_with(process, package) &&
	       process[strlen(package)] == ':';
}

/* An interpreter takes the short name of its script, which is one of its arguments. */
static bool runs_script(const struct process_names *names, const char *name)
{
	if (!is_comm_of(names->comm, lbasename(name)))
		return false;
	for (const char *word = names->arguments; *word; word += strlen(word) + 1)
		if (is_path_of(word, name))
			return true;
	return false;
}

/* Two long names can have the same short one, so that decides only where there is no other. */
bool process_is_called(const struct process_names *names, const char *name)
{
	return !strcmp(names->comm, name) || is_path_of(names->arguments, name) ||
	       is_in_package(names->arguments, name) || runs_script(names, name) ||
	       (names->is_kernel_thread && is_comm_of(names->comm, name));
}

static _Noreturn void refuse_name(const char *what, const struct near_names *near,
				  const char *advice)
{
	if (near->count)
		errx(1, "no %s is called '%s'. Did you mean %s?%s", what, name_of(near->wanted),
		     near_text(near), advice);
	errx(1, "no %s is called '%s', or anything like it.%s", what, name_of(near->wanted),
	     advice);
}

void need_process_called(const char *name)
{
	struct near_names near = { .wanted = name };
	struct process_names names;
	pid_t *pids;
	size_t count = proc_list(0, &pids);

	for (size_t i = 0; i < count; i++) {
		if (!read_process_names(pids[i], &names))
			continue;
		if (process_is_called(&names, name)) {
			free(pids);
			return;
		}
		near_offer(&near, lbasename(names.arguments));
		if (!is_comm_of(names.comm, lbasename(names.arguments)))
			near_offer(&near, names.comm);
	}
	refuse_name("process", &near, " To wait for it to start, add --wait");
}

void find_threads_called(const char *name, pid_t **tids, size_t *count)
{
	struct near_names near = { .wanted = name };
	struct thread_id *ids;
	size_t nr_ids = proc_list_others(&ids), before = *count;
	struct proc_stat stat;

	for (size_t i = 0; i < nr_ids; i++) {
		if (!proc_stat(ids[i].pid, ids[i].tid, &stat) || stat.state == 'Z')
			continue;
		if (is_comm_of(stat.comm, name))
			*APPEND(*tids, *count) = ids[i].tid;
		else
			near_offer(&near, stat.comm);
	}
	free(ids);
	if (*count == before)
		refuse_name("thread", &near, "");
}
