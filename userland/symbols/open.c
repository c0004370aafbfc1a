// SPDX-License-Identifier: GPL-2.0
/* A path -> an ELF file, which may lie in a zip file. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/files/zip.h"
#include "lib/heap/names.h"
#include "symbols/binary.h"

/* A recording can name any path, so only regular files are opened. */
static int open_regular(const char *path, struct stat *status)
{
	int fd;

	if (stat(path, status) || !S_ISREG(status->st_mode))
		return -1;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		add_note("%s was not used: %m", path);
	return fd;
}

char *map_file(const char *path, size_t *size)
{
	static char empty[1];
	struct stat status;
	int fd = open_regular(path, &status);
	char *bytes;

	if (fd < 0)
		return NULL;
	*size = status.st_size;
	bytes = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
	close(fd);
	if (!*size)
		return empty;
	return bytes == MAP_FAILED ? NULL : bytes;
}

/* libelf writes to a member's headers, and reads them in place, so they must be aligned. */
static Elf *open_member(const char *archive, const char *name)
{
	struct zip_member member;
	size_t size = 0;
	char *bytes = map_file(archive, &size);
	Elf *elf = NULL;

	if (!bytes)
		return NULL;
	if (zip_member_named(bytes, size, name, &member)) {
		bytes += member.offset;
		elf = elf_memory(member.offset % 8 ? xmemdup(bytes, member.size, member.size) :
						     bytes,
				 member.size);
	} else {
		munmap(bytes, size);
	}
	if (!elf)
		add_note("%s was not used: it is damaged, or does not hold %s uncompressed",
			 archive, name);
	return elf;
}

Elf *open_elf(const char *path)
{
	const char *separator = strstr(path, ZIP_SEPARATOR);
	struct stat status;
	int fd = open_regular(path, &status);
	Elf *elf;

	if (fd < 0 && separator) {
		char *archive = xstrndup(path, separator - path);

		elf = open_member(archive, separator + strlen(ZIP_SEPARATOR));
		free(archive);
		return elf;
	}
	if (fd < 0)
		return NULL;
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf)
		elf_cntl(elf, ELF_C_FDREAD);
	else
		add_note("%s was not used: %s", path, elf_errmsg(-1));
	close(fd);
	return elf;
}
