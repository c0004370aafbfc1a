// SPDX-License-Identifier: GPL-2.0
/* neighbour SCENE NUMBER: programs beside the recorder, which it must not harm. */
#include <fcntl.h>
#include <sys/mman.h>

#include "program.h"

#define CHUNK (64 << 10)

static long free_kib(void)
{
	char text[256] = "";
	int fd = open("/proc/meminfo", O_RDONLY);

	MUST(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	return strtol(strstr(text, "MemFree:") + strlen("MemFree:"), NULL, 10);
}

static void *take(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(memory != MAP_FAILED);
	return memset(memory, 1, size);
}

/* Takes all the memory but so many KiB, says so, and then needs a little more for each request. */
static FRAME void serve(long left)
{
	while (free_kib() > left)
		take(CHUNK);
	dprintf(STDOUT_FILENO, "%ld\n", free_kib());
	for (;;) {
		munmap(take(CHUNK), CHUNK);
		nap(10);
	}
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "serve"))
		serve(strtol(argv[2], NULL, 10));
	errx(2, "no such scene");
}
