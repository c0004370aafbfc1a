// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Tracepoints, wherever tracefs or debugfs is mounted. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/events/events.h"
#include "lib/procfs/procfs.h"

static const char *events_folder(void)
{
	static char *folder;

	if (!folder)
		folder = find_mount("tracefs", "/events") ?:
							    find_mount("debugfs", "/tracing/events");
	return folder;
}

const char *tracepoint_describe(const char *name, struct perfdata_event *event)
{
	const char *colon = name + strcspn(name, ":"), *id;

	*event = (struct perfdata_event){ name, .type = PERF_TYPE_TRACEPOINT,
					  .extra_fields = PERF_SAMPLE_RAW };
	if (!events_folder()) {
		errno = ENOENT;
		return "mount -t debugfs none /sys/kernel/debug (it needs CONFIG_DEBUG_FS)";
	}
	event->format = read_text("%s/%.*s/%s/format", events_folder(), (int)(colon - name), name,
				  colon + !!*colon);
	if (!event->format && (errno == EACCES || errno == EPERM))
		return "run as root: only root can read the tracepoints' formats";
	if (!event->format && access(events_folder(), F_OK))
		return "build the kernel with CONFIG_FTRACE and CONFIG_ENABLE_DEFAULT_TRACERS";
	if (!event->format)
		return "this kernel has no such tracepoint: see tracing/available_events";

	id = strstr(event->format, "\nID: ");
	event->config = id ? strtoull(id + strlen("\nID: "), NULL, 10) : 0;
	errno = EINVAL;
	return id ? NULL : "its format file gives no ID";
}

#define PAGE_HEADER                                                 \
	"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"  \
	"\tfield: local_t commit;\toffset:8;\tsize:4;\tsigned:1;\n" \
	"\tfield: char data;\toffset:12;\tsize:4084;\tsigned:0;\n"

/* libarmstack has no streams. Once memory has run out, the bytes are NULL and the size is not 0. */
struct output {
	char *bytes;
	size_t size;
};

static void put_bytes(struct output *out, const void *bytes, size_t size)
{
	char *larger = out->bytes || !out->size ? realloc(out->bytes, out->size + size) : NULL;

	if (larger)
		memcpy(larger + out->size, bytes, size);
	else
		free(out->bytes);
	*out = (struct output){ larger, out->size + size };
}

static void put_number(struct output *out, uint64_t value, size_t size)
{
	put_bytes(out, &value, size);
}

static void put_text(struct output *out, const char *text)
{
	put_number(out, strlen(text), sizeof(uint64_t));
	put_bytes(out, text, strlen(text));
}

static void put_header_file(struct output *out, const char *name, const char *if_absent)
{
	char *text = events_folder() ? read_text("%s/%s", events_folder(), name) : NULL;

	put_bytes(out, name, strlen(name) + 1);
	put_text(out, text ?: if_absent);
	free(text);
}

/* The layout is that of trace-cmd.dat(5), version 0.6, up to the saved command lines. */
void *make_tracing_data(const struct perfdata_event *events, unsigned int nr, size_t *size)
{
	static const char start[] = "\027\010\104tracing0.6\0\0\4"; /* little-endian, 4-byte long */
	unsigned int nr_tracepoints = 0;
	struct output data = {}, *out = &data;

	for (unsigned int i = 0; i < nr; i++)
		nr_tracepoints += !!events[i].format;
	*size = 0;
	if (!nr_tracepoints)
		return NULL;

	put_bytes(out, start, sizeof(start) - 1);
	put_number(out, getpagesize(), sizeof(uint32_t));
	/* The module's events need no tracefs. perf uses no page header, but refuses an empty one. */
	put_header_file(out, "header_page", PAGE_HEADER);
	put_header_file(out, "header_event", "");
	put_number(out, 0, sizeof(uint32_t)); /* ftrace's own formats */
	put_number(out, nr_tracepoints, sizeof(uint32_t)); /* each as a subsystem of its own */
	for (unsigned int i = 0; i < nr; i++) {
		if (!events[i].format)
			continue;
		put_bytes(out, events[i].name, strcspn(events[i].name, ":"));
		put_number(out, 0, 1);
		put_number(out, 1, sizeof(uint32_t));
		put_text(out, events[i].format);
	}
	put_number(out, 0, sizeof(uint32_t)); /* kallsyms */
	put_number(out, 0, sizeof(uint32_t)); /* printk formats */
	put_number(out, 0, sizeof(uint64_t)); /* command lines */
	put_number(out, 0, -data.size % 8);
	*size = data.bytes ? data.size : 0;
	return data.bytes;
}
