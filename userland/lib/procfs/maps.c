// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "lib/procfs/procfs.h"
#include "lib/sys/sys.h"

/* strtoull() is not signal-safe, and with sscanf() this would be most of the start-up time. */
static uint64_t take_number(char **at, unsigned int base)
{
	uint64_t value = 0;

	for (char c; ((c = **at) >= '0' && c <= '9') || (c >= 'a' && c <= 'f'); ++*at)
		value = value * base + (c <= '9' ? c - '0' : c - 'a' + 10);
	return value;
}

char *proc_skip_fields(const char *at, int count)
{
	while (count--) {
		while (*at && *at != ' ')
			at++;
		while (*at == ' ')
			at++;
	}
	return (char *)at;
}

/* "start-end perms offset device inode path" */
bool proc_next_mapping(char **text, struct perfdata_mapping *mapping, uint64_t *inode)
{
	char *at = *text, *end = at ? strchr(at, '\n') : NULL;

	if (!end)
		return false;
	*end = '\0';
	*text = end + 1;

	*mapping = (struct perfdata_mapping){ .start = take_number(&at, 16) };
	if (*at++ != '-')
		return false;
	mapping->size = take_number(&at, 16) - mapping->start;
	at = proc_skip_fields(at, 1);
	mapping->executable = end - at > 2 && at[2] == 'x';
	at = proc_skip_fields(at, 1);
	mapping->offset = take_number(&at, 16);
	at = proc_skip_fields(at, 2);
	*inode = take_number(&at, 10);
	at = proc_skip_fields(at, 1);
	mapping->path = *at ? at : "//anon";
	return true;
}

bool is_anonymous(const struct perfdata_mapping *mapping)
{
	static const char *const names[] = { ANONYMOUS_PATH, "[anon:",	    "/anon_hugepage",
					     "/dev/zero",    "/dev/ashmem", "/SYSV" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (starts_with(mapping->path, names[i]))
			return true;
	return false;
}

bool may_be_generated(const struct perfdata_mapping *mapping)
{
	return is_anonymous(mapping) || starts_with(mapping->path, "/memfd:");
}

bool procmaps_visit(struct procmaps_buffer *buffer, procmaps_visitor *visit, void *context)
{
	int fd = sys_open("/proc/self/maps", O_RDONLY);
	struct perfdata_mapping mapping;
	bool goes_on = fd >= 0;
	size_t held = 0;
	uint64_t inode;
	ssize_t got = -1;

	while (goes_on &&
	       (got = sys_read(fd, buffer->bytes + held, sizeof(buffer->bytes) - 1 - held)) > 0) {
		char *text = buffer->bytes;

		buffer->bytes[held + got] = '\0';
		while (goes_on && proc_next_mapping(&text, &mapping, &inode))
			goes_on = visit(&mapping, context);
		held = goes_on ? buffer->bytes + held + got - text : 0;
		memmove(buffer->bytes, text, held);
	}
	if (fd >= 0)
		sys_close(fd);
	return !got;
}

/* The context starts as an empty mapping at the address, and becomes the first that ends above it. */
static bool pass_lower(const struct perfdata_mapping *mapping, void *context)
{
	struct perfdata_mapping *found = context;

	if (mapping->start + mapping->size <= found->start)
		return true;
	*found = *mapping;
	return false;
}

bool procmaps_find(struct procmaps_buffer *buffer, uint32_t address,
		   struct perfdata_mapping *mapping)
{
	*mapping = (struct perfdata_mapping){ .start = address };
	procmaps_visit(buffer, pass_lower, mapping);
	return mapping->size && mapping->start <= address;
}
