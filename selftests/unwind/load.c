// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "load.h"

bool load_image(const char *path, uint32_t id, struct elf_image *image)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t size = lseek(fd, 0, SEEK_END);
	const void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	close(fd);
	return bytes != MAP_FAILED && !elf_image_read(image, id, bytes, size);
}
