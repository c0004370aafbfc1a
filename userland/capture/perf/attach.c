// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "capture/perf/attach.h"
#include "capture/notices.h"
#include "lib/procfs/process.h"

/* A process that keeps making threads would keep the search going for ever. */
#define MAX_PASSES 4

struct attachment {
	struct taps *taps;
	splay_tree processes, threads; /* sets */
	struct running_threads tapped;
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
static int tap_new_threads(struct attachment *attachment, pid_t pid)
{
	pid_t *tids;
	size_t count = proc_list(pid, &tids);
	int error = 0;

	splay_tree_insert(attachment->processes, pid, 0);
	for (size_t i = 0; !error && i < count; i++) {
		if (splay_tree_lookup(attachment->threads, tids[i]))
			continue;
		splay_tree_insert(attachment->threads, tids[i], 0);
		error = taps_open_thread(attachment->taps, tids[i], false);
		if (!error)
			*APPEND(attachment->tapped.all, attachment->tapped.count) =
				(struct running_thread){ pid, tids[i] };
		if (error == ESRCH)
			error = 0;
	}
	free(tids);
	return error;
}

static void tap_descendants(struct attachment *attachment)
{
	pid_t *pids;
	size_t count = proc_list(0, &pids);

	for (size_t i = 0; i < count; i++) {
		struct proc_stat stat;
		int error;

		if (pids[i] == getpid() || !proc_stat(pids[i], pids[i], &stat) ||
		    !(splay_tree_lookup(attachment->processes, pids[i]) ||
		      splay_tree_lookup(attachment->processes, stat.parent)))
			continue;
		error = tap_new_threads(attachment, pids[i]);
		if (error == EACCES || error == EPERM)
			notice("process %d is left out: it belongs to another user", pids[i]);
		else if (error)
			refuse(pids[i], error);
	}
	free(pids);
}

/* Threads made by one that is tapped inherit the tap; those made earlier need another pass. */
struct running_threads attach_to(struct taps *taps, const pid_t *pids, size_t nr_pids)
{
	struct attachment attachment = {
		.taps = taps,
		.processes = splay_tree_new(splay_tree_compare_ints, NULL, NULL),
		.threads = splay_tree_new(splay_tree_compare_ints, NULL, NULL),
	};
	size_t before = 0;

	for (size_t i = 0; i < nr_pids; i++) {
		pid_t pid = proc_process_of(pids[i]);
		int error = pid ? tap_new_threads(&attachment, pid) : ESRCH;

		if (error || !attachment.tapped.count)
			refuse(pids[i], error ?: ESRCH);
	}
	for (int pass = 0; pass < MAX_PASSES && attachment.tapped.count > before; pass++) {
		before = attachment.tapped.count;
		tap_descendants(&attachment);
	}
	splay_tree_delete(attachment.processes);
	splay_tree_delete(attachment.threads);
	return attachment.tapped;
}

struct running_threads list_all_threads(void)
{
	struct running_threads threads = {};
	pid_t *pids, *tids;
	size_t nr_pids = proc_list(0, &pids);

	for (size_t i = 0; i < nr_pids; i++) {
		size_t nr_tids = proc_list(pids[i], &tids);

		for (size_t j = 0; j < nr_tids && pids[i] != getpid(); j++)
			*APPEND(threads.all, threads.count) =
				(struct running_thread){ pids[i], tids[j] };
		free(tids);
	}
	free(pids);
	return threads;
}
