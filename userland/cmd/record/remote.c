// SPDX-License-Identifier: GPL-2.0
/* Brings each recording from the device, with the files that a report of it will need. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cmd/record/record.h"
#include "lib/heap/names.h"
#include "remote/symbols.h"

static _Noreturn void fail(const char *name, const char *why)
{
	warnx("cannot fetch %s: %s. It stays on the device: repeat the command with --fetch", name,
	      why);
	remote_finish();
	exit(1);
}

static void fetch(struct output *output, const char *path)
{
	bool is_last = !strcmp(lbasename(path), RECORDING_NAME);
	int error = output->stream ? 0 : output_create(output);
	const char *why = error ? strerror(error) : remote_get(path, output->fd);
	const char *name = output->name;
	size_t nr_cached = 0;

	if (why)
		fail(name, why);
	if (is_last)
		output_publish(output);
	else if (!output->stream)
		name = output_publish_numbered(output);
	if (!name)
		fail(output->name, strerror(errno));
	if (!output->stream)
		nr_cached = fetch_symbols(output->fd);
	error = output->stream ? 0 : output_close(output, fsync(output->fd) ? errno : 0);
	if (error)
		fail(name, strerror(error));
	remote_remove(path);
	warnx("fetched %s, and %zu new file%s for its symbols", name, nr_cached,
	      nr_cached == 1 ? "" : "s");
}

int record_remotely(const struct record_options *options)
{
	enum message_type job = options->fetches  ? MESSAGE_FETCH :
				options->detaches ? MESSAGE_DETACH :
						    MESSAGE_RECORD;
	struct output output;
	int status;

	/* A stream can take only one file. */
	if (job == MESSAGE_RECORD && !options->flight.last && output_is_stream(options->output))
		output_open(&output, options->output);
	else
		output_prepare(&output, options->output);
	remote_start(&options->remote, job, options->for_device, options->flight.last);
	for (const char *path; (path = remote_next_offer());)
		fetch(&output, path);
	status = remote_finish();
	if (job == MESSAGE_DETACH && !status)
		warnx("the recorder goes on, on the device: --fetch stops it, and brings what it has saved");
	return status;
}
