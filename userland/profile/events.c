// SPDX-License-Identifier: GPL-2.0
/* What each event of a recording is, and the fields of its samples. */
#include <inttypes.h>

#include "profile/profile.h"

#define MAX_ARRAY_BYTES 64

const char *const state_names[NR_STATES] = {
	[STATE_RUNNING] = "running",	 [PERFDATA_WAIT_RUNNABLE] = "runnable",
	[PERFDATA_WAIT_LOCK] = "lock",	 [PERFDATA_WAIT_IO] = "io",
	[PERFDATA_WAIT_FAULT] = "fault", [PERFDATA_WAIT_SLEEP] = "sleep",
	[PERFDATA_WAIT_POLL] = "poll",	 [PERFDATA_WAIT_IPC] = "ipc",
	[PERFDATA_WAIT_CHILD] = "child", [PERFDATA_WAIT_OTHER] = "other",
};

static const char *const outcomes[] = { "minor", "major", "failed" };

static enum event_kind kind_of(const struct event *event)
{
	const struct event_type *type = event_type_named(event->name);

	if (!type || (type->kind == EVENT_FAULTS &&
		      !(event_field(event, "duration") && event_field(event, "outcome"))))
		return EVENT_COUNT;
	return type->kind;
}

void profile_read_events(struct profile *profile)
{
	for (size_t i = 0; i < profile->reader.nr_events; i++) {
		struct event *event = APPEND(profile->events, profile->nr_events);
		const char *format = profile->reader.events[i].format;
		struct trace_field field;

		event->recorded = &profile->reader.events[i];
		event->name = name_of(event->recorded->name);
		if (!(event->recorded->extra_fields & PERF_SAMPLE_RAW))
			format = NULL;
		while (format && trace_next_field(&format, &field))
			if (!starts_with(field.name, "common_"))
				*APPEND(event->fields, event->nr_fields) = field;
		event->kind = kind_of(event);
	}
}

struct event *profile_event(const struct profile *profile, const char *name)
{
	const struct event_type *type = event_type_named(name);
	char *list = NULL;

	for (size_t i = 0; i < profile->nr_events; i++)
		if (!strcmp(profile->events[i].name, name) ||
		    (type && !strcmp(profile->events[i].name, type->name)))
			return &profile->events[i];

	for (size_t i = 0; i < profile->nr_events; i++)
		list = reconcat(list, list ?: "", i ? ", " : "", profile->events[i].name, NULL);
	errx(1, "%s has no event '%s'; it has %s", profile->reader.input.name, name_of(name), list);
}

const struct trace_field *event_field(const struct event *event, const char *name)
{
	for (size_t i = 0; i < event->nr_fields; i++)
		if (!strcmp(event->fields[i].name, name))
			return &event->fields[i];
	return NULL;
}

uint64_t sample_integer(const struct sample *sample, const struct trace_field *field)
{
	return field ? trace_integer(field, sample->raw, sample->raw_size) : 0;
}

static const char *array_text(const struct sample *sample, const struct trace_field *field)
{
	char hex[2 * MAX_ARRAY_BYTES + 1] = "";
	size_t size;
	const uint8_t *bytes = trace_bytes(field, sample->raw, sample->raw_size, &size);

	if (!bytes)
		return name_of("?");
	if (field->is_string)
		return name_printf("%.*s", (int)size, bytes);
	for (size_t i = 0; i < size && i < MAX_ARRAY_BYTES; i++)
		sprintf(hex + 2 * i, "%02x", bytes[i]);
	return name_printf("%s%s", hex, size > MAX_ARRAY_BYTES ? "..." : "");
}

const char *integer_text(const struct event *event, const struct trace_field *field, uint64_t value)
{
	if (event->kind == EVENT_FAULTS && !strcmp(field->name, "outcome") &&
	    value < ARRAY_SIZE(outcomes))
		return name_of(outcomes[value]);
	if (field->is_signed)
		return name_printf("%" PRId64, (int64_t)value);
	/* The format does not say which fields are addresses, but large words nearly always are. */
	if (strstr(field->name, "addr") || (field->size == 4 && value >= 1 << 24))
		return name_printf("0x%" PRIx64, value);
	return name_printf("%" PRIu64, value);
}

const char *sample_text(const struct event *event, const struct sample *sample,
			const struct trace_field *field)
{
	return field->is_array ? array_text(sample, field) :
				 integer_text(event, field, sample_integer(sample, field));
}
