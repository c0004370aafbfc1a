// SPDX-License-Identifier: MIT
#include <string.h>

#include "lib/procfs/maps.h"
#include "lib/sys/sys.h"

static uint32_t parse_hex(const char *at)
{
	uint32_t value = 0;

	for (; (*at >= '0' && *at <= '9') || (*at >= 'a' && *at <= 'f'); at++)
		value = value << 4 | (*at <= '9' ? *at - '0' : *at - 'a' + 10);
	return value;
}

static const char *next_field(const char *at, char separator)
{
	while (*at && *at != separator)
		at++;
	while (*at == separator)
		at++;
	return at;
}

/* start-end rwxp offset device inode path */
static bool parse_line(const char *line, uint32_t address, struct region *region)
{
	region->start = parse_hex(line);
	region->end = parse_hex(next_field(line, '-'));
	if (address < region->start || address >= region->end)
		return false;
	line = next_field(line, ' ');
	region->executable = line[2] == 'x';
	line = next_field(line, ' ');
	region->offset = parse_hex(line);
	region->path = next_field(next_field(next_field(line, ' '), ' '), ' ');
	return true;
}

static bool search(int fd, struct procmaps_buffer *buffer, uint32_t address, struct region *region)
{
	size_t held = 0;
	ssize_t got;

	while ((got = sys_read(fd, buffer->bytes + held, sizeof(buffer->bytes) - held)) > 0) {
		char *line = buffer->bytes, *end = line + held + got, *newline;

		for (; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
			*newline = '\0';
			if (parse_line(line, address, region))
				return true;
			if (region->start > address)
				return false;
		}
		held = end - line;
		memmove(buffer->bytes, line, held);
	}
	return false;
}

bool procmaps_find(struct procmaps_buffer *buffer, uint32_t address, struct region *region)
{
	int fd = sys_open("/proc/self/maps", O_RDONLY);
	bool found;

	if (fd < 0)
		return false;
	found = search(fd, buffer, address, region);
	sys_close(fd);
	return found;
}
