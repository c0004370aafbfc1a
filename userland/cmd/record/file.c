// SPDX-License-Identifier: GPL-2.0
/* The beginning of a recording's file, and the points up to which it is complete. */
#include "cmd/record/session.h"
#include "lib/events/events.h"
#include "lib/heap/names.h"
#include "lib/perfdata/compress.h"

#define WRITE_BUFFER_SIZE (128 << 10)
#define MAX_COMMAND_TEXT 1000

static void set_up(const struct session *session, struct perfdata_setup *setup)
{
	static char command[MAX_COMMAND_TEXT] = "armstack";
	char **argv = session->argv;

	for (size_t used; *argv && (used = strlen(command)) + 1 < sizeof(command); argv++)
		snprintf(command + used, sizeof(command) - used, " %s", *argv);
	*setup = (struct perfdata_setup){
		.events = session->source->events,
		.nr_events = session->source->nr_events,
		.stream = session->output.stream,
		.command = command,
		.compressor = session->options.compress ? perfdata_compressor_new() : NULL,
	};
	setup->tracing_data =
		make_tracing_data(setup->events, setup->nr_events, &setup->tracing_data_size);
}

const struct perfdata_setup *begin_file(struct session *session, uint64_t time)
{
	static struct perfdata_setup setup;

	if (!setup.command)
		set_up(session, &setup);
	setup.time = time;
	setup.age = session->now - time;
	perfdata_init(&session->writer, session->output.fd,
		      session->writer.buffer ?: xmalloc(WRITE_BUFFER_SIZE), WRITE_BUFFER_SIZE);
	perfdata_begin(&session->writer, &setup);
	session->nr_notices = 0;
	return &setup;
}

int commit_file(struct session *session, bool finished)
{
	const char *const *notices;

	for (size_t count = get_notes(&notices); session->nr_notices < count;)
		perfdata_write(&session->writer,
			       &(struct perfdata_record){ PERFDATA_NOTICE,
							  .text = notices[session->nr_notices++] });
	return perfdata_commit(&session->writer, session->now, finished);
}
