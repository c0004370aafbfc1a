// SPDX-License-Identifier: GPL-2.0
/* The threads that are already running when a recording of some processes begins. */
#include <errno.h>
#include <unistd.h>

#include "capture/perf/watches.h"
#include "lib/heap/names.h"
#include "lib/heap/table.h"

/* A process that keeps making threads would keep the search going for ever. */
#define MAX_PASSES 4

/* The ids that have been met are kept in one table, under these. */
enum {
	PROCESS,
	THREAD
};

static void refuse(pid_t pid, int error)
{
	if (error == EACCES || error == EPERM)
		errx(1,
		     "cannot record process %d: it belongs to another user, or has privileges. Run as root",
		     pid);
	if (error == EMFILE)
		errx(1,
		     "cannot record process %d: its threads need more open files than ulimit -n allows. Raise that, or use -a",
		     pid);
	errx(1, "cannot record process %d: %s", pid, strerror(error));
}

/* Returns the first error other than that a thread has exited. */
static int watch_new_threads(struct watches *watches, struct table *met, pid_t pid)
{
	struct source *source = watches->plan->source;
	pid_t *tids;
	size_t count = proc_list(pid, &tids);
	int error = 0;

	table_get(met, PROCESS, pid, sizeof(struct key));
	for (size_t i = 0; !error && i < count; i++) {
		if (table_find(met, THREAD, tids[i]))
			continue;
		table_get(met, THREAD, tids[i], sizeof(struct key));
		error = watches_open_thread(watches, tids[i], false);
		if (!error)
			*APPEND(source->threads, source->nr_threads) =
				(struct thread_id){ pid, tids[i] };
		if (error == ESRCH)
			error = 0;
	}
	free(tids);
	return error;
}

static void watch_descendants(struct watches *watches, struct table *met)
{
	pid_t *pids;
	size_t count = proc_list(0, &pids);

	for (size_t i = 0; i < count; i++) {
		struct proc_stat stat;
		int error;

		if (pids[i] == getpid() || !proc_stat(pids[i], pids[i], &stat) ||
		    !(table_find(met, PROCESS, pids[i]) || table_find(met, PROCESS, stat.parent)))
			continue;
		error = watch_new_threads(watches, met, pids[i]);
		if (error == EACCES || error == EPERM)
			notice("process %d is left out: it belongs to another user", pids[i]);
		else if (error)
			refuse(pids[i], error);
	}
	free(pids);
}

/* Threads made by one that is watched inherit the watch; those made earlier need another pass. */
void attach_to_processes(struct watches *watches)
{
	const struct source_request *request = watches->plan->request;
	const struct source *source = watches->plan->source;
	struct table met = {};
	size_t before = 0;

	for (size_t i = 0; i < request->nr_pids; i++) {
		pid_t pid = proc_process_of(request->pids[i]);
		int error = pid ? watch_new_threads(watches, &met, pid) : ESRCH;

		if (error || !source->nr_threads)
			refuse(request->pids[i], error ?: ESRCH);
	}
	for (int pass = 0; pass < MAX_PASSES && source->nr_threads > before; pass++) {
		before = source->nr_threads;
		watch_descendants(watches, &met);
	}
	table_clear(&met);
}
