// SPDX-License-Identifier: GPL-2.0
/* The flight recorder's files: when each is saved, and from what time. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "capture/images.h"
#include "cmd/record/session.h"
#include "flight/window.h"
#include "lib/heap/names.h"

/* Of a file, for its header, its threads and their open waits. */
#define RESERVE(size) ((size) / 8)

static uint64_t size_limit(const struct session *session)
{
	return min_u64(session->options.flight.max_size, session->options.request.memory.file);
}

void flight_start(struct session *session)
{
	const struct flight_options *options = &session->options.flight;
	uint64_t limit = size_limit(session);

	if (options->triggers.count && !session->source->waits_id)
		errx(1,
		     "--when-wait needs the event context-switches, which is not being recorded");
	if (limit < options->max_size)
		notice("memory is short, so the flight recorder keeps at most %s",
		       size_text(limit));
	session->flight.window = window_new(session->start, limit - RESERVE(limit));
	session->flight.triggers =
		(struct triggers){ options->triggers, .timeline = session->timeline };
}

static uint64_t before(uint64_t time, uint64_t length)
{
	return time - min_u64(time, length);
}

void flight_let_go(struct session *session)
{
	const struct flight_options *options = &session->options.flight;

	window_advance(session->flight.window,
		       before(session->now, options->last + triggers_delay(&options->triggers)),
		       session->now);
	/* A file whose bytes the window has let go may be needed again. */
	table_clear(&session->keeper.written);
	session->keeper.taken = 0;
}

/* Leaves the file open and unpublished. Returns 0 or an errno. */
static int write_file(struct session *session, const struct stall *stall)
{
	struct flight *flight = &session->flight;
	uint64_t wanted = before(stall ? stall->start : session->now, session->options.flight.last);
	uint64_t from = min_u64(max_u64(wanted, window_start(flight->window)), session->now);
	struct keeper keeper = { session->keeper.write, session, .room = 0 };
	const struct perfdata_setup *setup;
	int error = output_create(&session->output);

	if (error)
		return error;
	if (session->output.in_memory && !can_spare_memory(window_size(flight->window)))
		return ENOMEM;
	if (from > max_u64(wanted, session->start))
		notice("files hold less than --last asks for, because %s did not hold that much: raise --max-size, or lower the rate",
		       size_text(size_limit(session)));
	setup = begin_file(session, from);
	if (stall)
		perfdata_write(
			&session->writer,
			&(struct perfdata_record){ PERFDATA_TRIGGER, .trigger = &stall->trigger });
	window_write(flight->window, from, setup, &session->writer);
	flight->from = from ?: 1;
	timeline_finish(session->timeline);
	keeper.room =
		before(size_limit(session), session->writer.written + session->writer.used) / 2;
	images_show(&keeper);
	table_clear(&keeper.written);
	flight->from = 0;
	return commit_file(session, true);
}

static void save_numbered(struct session *session, const struct stall *stall)
{
	struct flight *flight = &session->flight;
	struct output *output = &session->output;
	unsigned int most = session->options.flight.max_files;
	const char *name = NULL;
	int error;

	clear_progress();
	if (flight->nr_files == most) {
		warnx("no file is saved for this: --max-files is %u", most);
		return;
	}
	look_at_waits(session, false);
	error = write_file(session, stall);
	/* The device may be reset before the kernel would write it by itself. */
	if (!error)
		sync_file_range(output->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	name = error ? NULL : output_publish_numbered(output);
	if (!name)
		warnx("cannot save a file beside %s: %s", output->name, strerror(error ?: errno));
	else if (stall)
		warnx("saved %s: thread %u waited for over %.0f ms", name, stall->trigger.tid,
		      (double)stall->trigger.threshold / NSEC_PER_MSEC);
	else
		warnx("saved %s", name);
	flight->nr_files += !!name;
	flight->has_failed |= !name;
	output_discard(output);
}

static void save_stall(struct session *session)
{
	struct stall stall = session->flight.triggers.fired;

	save_numbered(session, &stall);
	triggers_rearm(&session->flight.triggers, session->now);
}

void flight_poll(struct session *session, bool is_asked)
{
	if (triggers_are_due(&session->flight.triggers, session->now))
		save_stall(session);
	if (is_asked)
		save_numbered(session, NULL);
}

int flight_finish(struct session *session)
{
	int error;

	triggers_are_due(&session->flight.triggers, session->now);
	if (session->flight.triggers.fired.trigger.tid)
		save_stall(session);
	error = write_file(session, NULL);
	if (!error)
		output_publish(&session->output);
	return error;
}
