// SPDX-License-Identifier: GPL-2.0
/* The processes and threads that the user has named, as they come and go. */
#include <errno.h>

#include "capture/attach.h"
#include "capture/lookout.h"
#include "capture/named.h"
#include "cmd/record/session.h"
#include "lib/heap/names.h"
#include "timeline/selection.h"

/* Without --wait, a name is followed through a restart that takes no longer than this. */
#define RESTART_TIME (3 * NSEC_PER_SEC)

static bool is_running(void *session, pid_t pid)
{
	return timeline_has_thread(((struct session *)session)->timeline, pid);
}

static void add_process(void *context, pid_t pid, const char *name)
{
	struct session *session = context;
	struct targets *targets = &session->targets;
	struct source *source = session->source;
	int error;

	/* It may be the child of one that is being recorded. */
	drain(session, session->ops->collect(source));
	if (is_running(session, pid))
		return;
	error = attach_to_another(source, session->ops, pid);
	if (error && error != ESRCH && !targets->last_alive && !session->options.waits_for_names)
		errx(1, "%s", attach_refusal(pid, error));
	if (error && error != ESRCH)
		notice("%s", attach_refusal(pid, error));
	if (!error && targets->last_alive) {
		clear_progress();
		warnx("%s has started, as process %d", name_of(name), pid);
	}
	for (size_t i = 0; session->ops->unwatch && i < source->nr_threads; i++)
		*APPEND(targets->late_watches, targets->nr_late_watches) = source->threads[i].tid;
	meet_running_threads(session);
}

static void find_threads(struct session *session)
{
	struct record_options *options = &session->options;
	struct source_request *request = &options->request;

	for (size_t i = 0; i < options->nr_threads; i++) {
		if (is_number(options->threads[i]))
			*APPEND(request->pids, request->nr_pids) =
				strtol(options->threads[i], NULL, 10);
		else
			find_threads_called(options->threads[i], &request->pids, &request->nr_pids);
	}
	request->no_descendants = options->nr_threads;
	session->targets.selection = selection_new(
		request->pids, options->nr_threads ? request->nr_pids : 0, options->cpus);
}

void find_targets(struct session *session)
{
	const struct record_options *options = &session->options;

	if (options->nr_threads || options->cpus)
		find_threads(session);
	for (size_t i = 0; !options->waits_for_names && i < options->nr_names; i++)
		need_process_called(options->names[i]);
	if (options->nr_names)
		session->targets.lookout = lookout_new(&(struct lookout_setup){
			options->names, options->nr_names, add_process, is_running, session });
}

uint64_t follow_targets(struct session *session)
{
	struct targets *targets = &session->targets;
	uint64_t interval =
		targets->lookout ? lookout_poll(targets->lookout, session->now) : UINT64_MAX;

	targets->last_alive = targets->last_alive ?: session->now;
	return interval;
}

void close_unused_watches(struct session *session)
{
	struct targets *targets = &session->targets;
	size_t kept = 0;

	for (size_t i = 0; i < targets->nr_late_watches; i++) {
		pid_t watch = targets->late_watches[i];

		if (timeline_uses_watch(session->timeline, watch))
			targets->late_watches[kept++] = watch;
		else
			session->ops->unwatch(session->source, watch);
	}
	targets->nr_late_watches = kept;
}

bool targets_have_ended(struct session *session)
{
	const struct record_options *options = &session->options;
	struct targets *targets = &session->targets;

	if (targets->selection && selection_has_ended(targets->selection))
		return true;
	if ((!options->request.nr_pids && !options->nr_names) || options->waits_for_names)
		return false;
	if (timeline_has_live_threads(session->timeline)) {
		targets->last_alive = session->now;
		return false;
	}
	return !options->nr_names || session->now - targets->last_alive > RESTART_TIME;
}
