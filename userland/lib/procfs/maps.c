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

/* Finds the first mapping that ends above the address. */
static bool search(int fd, char *buffer, size_t size, uint32_t address,
		   struct perfdata_mapping *mapping)
{
	size_t held = 0;
	uint64_t inode;
	ssize_t got;

	while ((got = sys_read(fd, buffer + held, size - 1 - held)) > 0) {
		char *text = buffer;

		buffer[held + got] = '\0';
		while (proc_next_mapping(&text, mapping, &inode))
			if (mapping->start + mapping->size > address)
				return true;
		held = buffer + held + got - text;
		memmove(buffer, text, held);
	}
	return false;
}

bool procmaps_find(struct procmaps_buffer *buffer, uint32_t address,
		   struct perfdata_mapping *mapping)
{
	int fd = sys_open("/proc/self/maps", O_RDONLY);
	bool found;

	if (fd < 0)
		return false;
	found = search(fd, buffer->bytes, sizeof(buffer->bytes), address, mapping);
	sys_close(fd);
	return found && mapping->start <= address;
}
