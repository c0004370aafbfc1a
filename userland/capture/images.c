// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "capture/images.h"
#include "lib/procfs/process.h"

#define SPARE_IMAGES 32
#define MAX_MEMORY_COPY (4 << 20)

struct image kernel_page;

static hashval_t hash_file(const void *image)
{
	return ((const struct image *)image)->file.st_ino;
}

static int same_file(const void *a, const void *b)
{
	const struct stat *left = &((const struct image *)a)->file;
	const struct stat *right = &((const struct image *)b)->file;

	return left->st_ino == right->st_ino && left->st_dev == right->st_dev &&
	       left->st_size == right->st_size &&
	       !memcmp(&left->st_mtim, &right->st_mtim, sizeof(left->st_mtim));
}

/* A file that is cut short while mapped, as cp does to it, must not end the recording. */
static void read_as_zeros(int number, siginfo_t *info, void *context __always_unused)
{
	void *page = (void *)((uintptr_t)info->si_addr & -(uintptr_t)getpagesize());

	if (info->si_code != BUS_ADRERR ||
	    mmap(page, 1, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != page)
		signal(number, SIG_DFL);
}

void images_init(struct images *images)
{
	struct sigaction action = { .sa_sigaction = read_as_zeros, .sa_flags = SA_SIGINFO };

	*images = (struct images){ .by_file = htab_create(256, hash_file, same_file, NULL) };
	sigaction(SIGBUS, &action, NULL);
}

/* It takes over the mapping at bytes. */
static struct image *add_image(struct images *images, void *bytes, size_t size)
{
	struct image *image = xcalloc(1, sizeof(*image));
	Elf *elf = elf_memory(bytes, size);

	elf_image_read(&image->elf, elf);
	elf_end(elf);
	image->elf.code.id = ++images->last_id;
	image->bytes = bytes;
	image->size = size;
	*APPEND(images->all, images->count) = image;
	return image;
}

static struct image *open_file(struct images *images, const char *path, const struct stat *file)
{
	struct image key = { .file = *file }, opened, *image = htab_find(images->by_file, &key);
	void *bytes = MAP_FAILED;
	int fd;

	if (image)
		return image;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return NULL;
	if (!fstat(fd, &opened.file) && same_file(&opened, &key) && file->st_size <= INT_MAX)
		bytes = mmap(NULL, file->st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (bytes == MAP_FAILED)
		return NULL;

	image = add_image(images, bytes, file->st_size);
	image->file = *file;
	*htab_find_slot(images->by_file, image, INSERT) = image;
	return image;
}

/* A time in the future is that of a wrong clock, not of a change. */
static bool changed_since(const struct stat *file, uint64_t wall_time)
{
	return file->st_ctim.tv_sec * NSEC_PER_SEC + file->st_ctim.tv_nsec > wall_time &&
	       file->st_ctim.tv_sec <= time(NULL) + 1;
}

static struct image *try_file(struct images *images, const struct mapped_code *code, char *path)
{
	struct image *image = NULL;
	struct stat file;

	if (!stat(path, &file) && S_ISREG(file.st_mode) &&
	    (code->inode ? file.st_ino == code->inode : !changed_since(&file, code->wall_time)))
		image = open_file(images, path, &file);
	free(path);
	return image;
}

/* By name, under the process's own root first; then by the links that outlive a name. */
static struct image *find_file(struct images *images, const struct mapped_code *code)
{
	const struct perfdata_mapping *mapping = code->mapping;
	struct mapped_code known = *code;
	struct image *image;

	image = try_file(images, code, format_text("/proc/%d/root%s", code->pid, mapping->path)) ?:
			try_file(images, code, xstrdup(mapping->path));
	if (image)
		return image;

	known.inode = code->inode ?: proc_inode_of(code->pid, mapping);
	if (!known.inode)
		return NULL;
	return try_file(images, &known, xstrdup(mapping->path))				?:
		       try_file(images, &known, format_text("/proc/%d/exe", code->pid)) ?:
		       try_file(images, &known,
				format_text("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, code->pid,
					    mapping->start, mapping->start + mapping->size));
}

/* ARM's linkers put the headers, the code and its tables in the first segment. */
static struct image *copy_memory(struct images *images, pid_t pid, uint64_t start, size_t size)
{
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct image *image;

	if (bytes == MAP_FAILED)
		return NULL;
	if (proc_read_memory(pid, start, bytes, size) != size) {
		munmap(bytes, size);
		return NULL;
	}

	for (size_t i = 0; i < images->count; i++) {
		image = images->all[i];
		if (!image->file.st_ino && image->size == size &&
		    !memcmp(image->bytes, bytes, size)) {
			munmap(bytes, size);
			return image;
		}
	}
	return add_image(images, bytes, size);
}

struct image *image_for(struct images *images, const struct mapped_code *code)
{
	const struct perfdata_mapping *mapping = code->mapping;
	struct image *image;

	if (!strcmp(mapping->path, "[sigpage]") || !strcmp(mapping->path, "[vectors]"))
		return &kernel_page;
	if (!strcmp(mapping->path, "[vdso]"))
		return copy_memory(images, getpid(), getauxval(AT_SYSINFO_EHDR), mapping->size);
	if (mapping->path[0] != '/' || mapping->path[1] == '/' ||
	    starts_with(mapping->path, "/dev/"))
		return NULL;

	image = find_file(images, code);
	if (!image && !mapping->offset && mapping->size <= MAX_MEMORY_COPY &&
	    proc_inode_of(code->pid, mapping))
		image = copy_memory(images, code->pid, mapping->start, mapping->size);
	return image;
}

bool images_want_sweep(const struct images *images)
{
	return images->count > images->count_after_sweep + SPARE_IMAGES;
}

void images_sweep(struct images *images)
{
	size_t kept = 0;

	for (size_t i = 0; i < images->count; i++) {
		struct image *image = images->all[i];

		if (image->in_use) {
			image->in_use = false;
			images->all[kept++] = image;
			continue;
		}
		if (image->file.st_ino)
			htab_remove_elt(images->by_file, image);
		munmap(image->bytes, image->size);
		free(image);
	}
	images->count = kept;
	images->count_after_sweep = kept;
}
