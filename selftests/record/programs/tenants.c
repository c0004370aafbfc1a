// SPDX-License-Identifier: GPL-2.0
/*
 * tenants WAY FIRST SECOND: sleeps in the library FIRST, puts the code of SECOND at the same address
 * in that way, and sleeps there. Both are builds of tenant.c.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "program.h"

#define CODE_SIZE 4096
#define CODE (PROT_READ | PROT_EXEC)

static void (*doze)(const struct timespec *time);
static void *library;
static char *home;

static FRAME void first_tenant(const char *path)
{
	Dl_info found;

	library = dlopen(path, RTLD_NOW);
	MUST(library);
	doze = (typeof(doze))dlsym(library, "doze");
	MUST(dladdr(doze, &found));
	home = found.dli_fbase;
	MUST((char *)doze < home + CODE_SIZE);
	doze(&(struct timespec){ .tv_nsec = 200000000 });
	NO_TAIL_CALL();
}

static void by_dlopen(const char *path)
{
	MUST(!dlclose(library));
	library = dlopen(path, RTLD_NOW);
	MUST(library && dlsym(library, "doze") == doze);
}

static char *map_file(char *address, int protection, int flags, const char *path)
{
	char *code =
		mmap(address, CODE_SIZE, protection, MAP_PRIVATE | flags, open(path, O_RDONLY), 0);

	MUST(code != MAP_FAILED);
	return code;
}

/* The others leave no moment at which the address is free. */
static void by_populating(const char *path)
{
	map_file(home, CODE, MAP_FIXED | MAP_POPULATE, path);
}

static void by_mprotect(const char *path)
{
	MUST(!mprotect(map_file(home, PROT_READ, MAP_FIXED | MAP_POPULATE, path), CODE_SIZE, CODE));
}

static void by_mremap(const char *path)
{
	char *code = map_file(NULL, CODE, MAP_POPULATE, path);

	MUST(mremap(code, CODE_SIZE, CODE_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, home) == home);
}

static void by_copying(const char *path)
{
	MUST(mmap(home, CODE_SIZE, CODE | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		  0) == home);
	MUST(read(open(path, O_RDONLY), home, CODE_SIZE) == CODE_SIZE);
	__builtin___clear_cache(home, home + CODE_SIZE);
}

static const struct way {
	const char *name;
	void (*move_in)(const char *path);
} ways[] = {
	{ "dlopen", by_dlopen },     { "mlockall", by_dlopen }, { "populate", by_populating },
	{ "mprotect", by_mprotect }, { "mremap", by_mremap },	{ "anonymous", by_copying },
};

static FRAME void second_tenant(const struct way *way, const char *path)
{
	way->move_in(path);
	doze(&(struct timespec){ .tv_nsec = 300000000 });
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	MUST(argc == 4);
	if (!strcmp(argv[1], "mlockall"))
		MUST(!mlockall(MCL_CURRENT | MCL_FUTURE));
	first_tenant(argv[2]);
	for (size_t i = 0; i < sizeof(ways) / sizeof(ways[0]); i++) {
		if (!strcmp(argv[1], ways[i].name)) {
			second_tenant(&ways[i], argv[3]);
			/* The first library's destructors may be gone. */
			_exit(0);
		}
	}
	errx(2, "no such way");
}
