// SPDX-License-Identifier: GPL-2.0
/* lodgings WAY FILE [MORE]: sleeps in code that is not simply a file at its path. */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "program.h"

#define PAGE 4096
#define CODE (PROT_READ | PROT_EXEC)
#define DATA (PROT_READ | PROT_WRITE)
#define LIBRARY_SPAN (1 << 20)

static const struct timespec stay = { .tv_nsec = 600000000 };

static FRAME void visit(void *function)
{
	MUST(function);
	((void (*)(const struct timespec *))function)(&stay);
	NO_TAIL_CALL();
}

static char *anonymous(size_t size, int protection)
{
	char *memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(memory != MAP_FAILED);
	return memory;
}

/* As a loader does. With copy, it reads the segments into anonymous memory. Returns the entry. */
static void *load(int fd, off_t offset, int copy)
{
	char *base = anonymous(LIBRARY_SPAN, PROT_NONE);
	struct {
		Elf32_Ehdr file;
		Elf32_Phdr segments[16];
	} start;

	MUST(pread(fd, &start, sizeof(start), offset) == sizeof(start));
	for (Elf32_Phdr *segment = start.segments; segment < start.segments + start.file.e_phnum;
	     segment++) {
		size_t before = segment->p_vaddr % PAGE, size = before + segment->p_filesz;
		off_t from = offset + segment->p_offset - before;
		int protection = segment->p_flags & PF_X ? CODE : PROT_READ;
		char *at = base + segment->p_vaddr - before;

		if (segment->p_type != PT_LOAD)
			continue;
		if (!copy) {
			MUST(mmap(at, size, protection, MAP_PRIVATE | MAP_FIXED, fd, from) == at);
			continue;
		}
		MUST(!mprotect(at, size, DATA) && pread(fd, at, size, from) == (ssize_t)size);
		__builtin___clear_cache(at, at + size);
		MUST(!mprotect(at, size, protection));
	}
	return base + start.file.e_entry;
}

static void *open_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		errx(1, "%s", dlerror());
	return dlsym(library, "exported_top");
}

static int copy_to(int to, int from)
{
	char bytes[PAGE];
	ssize_t size;

	MUST(to >= 0 && from >= 0);
	while ((size = read(from, bytes, sizeof(bytes))) > 0)
		MUST(write(to, bytes, size) == size);
	return to;
}

/* MORE is the offset of the library. */
static void *in_archive(const char *path, const char *more)
{
	return load(open(path, O_RDONLY), strtol(more, NULL, 10), 0);
}

/* MORE is the root, and FILE is within it. */
static void *in_chroot(const char *path, const char *more)
{
	MUST(!chroot(more));
	return open_library(path);
}

/* FILE is copied to a file system at MORE that only this process has. */
static void *in_namespace(const char *path, const char *more)
{
	MUST(!unshare(CLONE_NEWNS) && !mount("", "/", NULL, MS_REC | MS_PRIVATE, NULL));
	MUST(!mount("none", more, "ramfs", 0, NULL));
	MUST(!chdir(more));
	close(copy_to(creat("private.so", 0755), open(path, O_RDONLY)));
	return open_library("./private.so");
}

/* The recorder has no time to open it. */
static void *deleted_first(const char *path, const char *more __attribute__((unused)))
{
	int fd = open(path, O_RDONLY);
	char link[32];
	void *function;

	MUST(!unlink(path));
	sprintf(link, "/proc/self/fd/%d", fd);
	function = open_library(link);
	close(fd);
	return function;
}

static void *in_memfd(const char *path, const char *more __attribute__((unused)))
{
	int fd = syscall(SYS_memfd_create, "plugin", 0);

	if (fd < 0)
		exit(77);
	return load(copy_to(fd, open(path, O_RDONLY)), 0, 0);
}

static void *unpacked(const char *path, const char *more __attribute__((unused)))
{
	return load(open(path, O_RDONLY), 0, 1);
}

static void *plainly(const char *path, const char *more __attribute__((unused)))
{
	return open_library(path);
}

static FRAME void own_leaf(const struct timespec *time)
{
	nanosleep(time, NULL);
	spin(100);
}

/* It puts a copy of its own code in place of the file's, as huge-page loaders do. */
static void *moved(const char *path __attribute__((unused)), const char *more)
{
	const Elf32_Phdr *segment = (const void *)getauxval(AT_PHDR);
	char *home = (char *)((uintptr_t)segment & -PAGE), *copy;
	size_t size;

	while (segment->p_type != PT_LOAD)
		segment++;
	size = (segment->p_filesz + PAGE - 1) & -PAGE;
	copy = memcpy(anonymous(size, DATA), home, size);
	__builtin___clear_cache(copy, copy + size);
	MUST(segment->p_flags & PF_X && !mprotect(copy, size, CODE));
	MUST(mremap(copy, size, size, MREMAP_FIXED | MREMAP_MAYMOVE, home) == home);
	MUST(!mprotect(home, size, CODE | PROT_WRITE) && !mprotect(home, size, CODE));
	/* With MORE, it waits for a recorder to attach. */
	while (more && access(more, F_OK))
		nap(20);
	return own_leaf;
}

static const struct way {
	const char *name;
	void *(*move_in)(const char *path, const char *more);
} ways[] = {
	{ "archive", in_archive },    { "chroot", in_chroot }, { "namespace", in_namespace },
	{ "deleted", deleted_first }, { "memfd", in_memfd },   { "unpacked", unpacked },
	{ "plain", plainly },	      { "moved", moved },
};

int main(int argc, char **argv)
{
	MUST(argc >= 3);
	for (size_t i = 0; i < sizeof(ways) / sizeof(ways[0]); i++) {
		if (!strcmp(argv[1], ways[i].name)) {
			visit(ways[i].move_in(argv[2], argv[3]));
			return 0;
		}
	}
	errx(2, "no such way");
}
