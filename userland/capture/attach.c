// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "capture/attach.h"
#include "lib/heap/names.h"
#include "lib/heap/table.h"

/* A process that keeps making threads would keep the search going for ever. */
#define MAX_PASSES 4

/* The ids that have been met are kept in one table, under these. */
enum {
	PROCESS,
	THREAD
};

struct search {
	struct source *source;
	int (*watch)(struct source *source, struct thread_id id);
	struct table met;
	bool is_late; /* a recording is under way, which a failure must not end */
};

const char *attach_refusal(pid_t pid, int error)
{
	const char *why = strerror(error);

	if (error == EACCES || error == EPERM)
		why = "it belongs to another user, or has privileges. Run as root";
	else if (error == EMFILE)
		why = "its threads need more open files than ulimit -n allows. Raise that, or use -a";
	return name_printf("cannot record process %d: %s", pid, why);
}

/* Returns the first error other than that a thread has exited. */
static int watch_new_threads(struct search *search, pid_t pid)
{
	struct source *source = search->source;
	struct table *met = &search->met;
	pid_t *tids;
	size_t count = proc_list(pid, &tids);
	int error = 0;

	table_get(met, PROCESS, pid, sizeof(struct key));
	for (size_t i = 0; !error && i < count; i++) {
		struct thread_id id = { pid, tids[i] };

		if (table_find(met, THREAD, tids[i]))
			continue;
		table_get(met, THREAD, tids[i], sizeof(struct key));
		error = search->watch(source, id);
		if (!error)
			*APPEND(source->threads, source->nr_threads) = id;
		if (error == ESRCH)
			error = 0;
	}
	free(tids);
	return error;
}

static void watch_children(struct search *search)
{
	struct table *met = &search->met;
	pid_t *pids;
	size_t count = proc_list(0, &pids);

	for (size_t i = 0; i < count; i++) {
		struct proc_stat stat;
		int error;

		if (pids[i] == getpid() || !proc_stat(pids[i], pids[i], &stat) ||
		    !(table_find(met, PROCESS, pids[i]) || table_find(met, PROCESS, stat.parent)))
			continue;
		error = watch_new_threads(search, pids[i]);
		if (error == EACCES || error == EPERM)
			notice("process %d is left out: it belongs to another user", pids[i]);
		else if (error && search->is_late)
			notice("%s", attach_refusal(pids[i], error));
		else if (error)
			errx(1, "%s", attach_refusal(pids[i], error));
	}
	free(pids);
}

/* Threads made by one that is watched inherit the watch; those made earlier need another pass. */
static void watch_descendants(struct search *search)
{
	size_t before = 0;

	for (int pass = 0; pass < MAX_PASSES && search->source->nr_threads > before; pass++) {
		before = search->source->nr_threads;
		watch_children(search);
	}
}

void attach_to_processes(struct source *source, const struct source_request *request,
			 int (*watch)(struct source *source, struct thread_id id))
{
	struct search search = { source, watch, .met = {} };

	for (size_t i = 0; i < request->nr_pids; i++) {
		pid_t pid = proc_process_of(request->pids[i]);
		int error = pid ? watch_new_threads(&search, pid) : ESRCH;

		if (error || !source->nr_threads)
			errx(1, "%s", attach_refusal(request->pids[i], error ?: ESRCH));
	}
	if (!request->no_descendants)
		watch_descendants(&search);
	table_clear(&search.met);
}

int attach_to_another(struct source *source, const struct source_ops *ops, pid_t pid)
{
	struct search search = { source, ops->watch, .is_late = true };
	int error;

	source->nr_threads = 0;
	error = watch_new_threads(&search, pid);
	if (!error)
		watch_descendants(&search);
	table_clear(&search.met);
	return error ?: source->nr_threads ? 0 : ESRCH;
}
