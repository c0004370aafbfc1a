// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/images.h"
#include "capture/memory.h"
#include "lib/files/loaded.h"
#include "lib/files/zip.h"
#include "lib/heap/heap.h"
#include "lib/procfs/procfs.h"

#define SPARE_IMAGES 32

struct image {
	struct elf_image elf; /* empty, if the file is no ARM ELF file */
	struct stat file; /* zeroed, if the bytes came from memory */
	void *bytes;
	size_t size;
	struct elf_origin origin;
	struct image *archive; /* the zip file whose mapping holds the bytes, or NULL */
	bool kept;
};

/* What a file must be like to be the one that was mapped. */
struct wanted {
	uint64_t inode; /* or 0 */
	uint64_t wall_time; /* without the inode: it has not changed since */
};

static struct image **images;
static size_t nr_images, nr_after_sweep;
static htab_t by_file;
static uint32_t last_id;
static uint64_t wall_offset;

static hashval_t hash_file(const void *image)
{
	return ((const struct image *)image)->file.st_ino;
}

static int holds_file(const void *image, const void *file)
{
	return is_same_file(&((const struct image *)image)->file, file);
}

/* A file that is cut short while mapped, as cp does to it, must not end the recording. */
static void read_as_zeros(int number, siginfo_t *info, void *context __always_unused)
{
	void *page = (void *)((uintptr_t)info->si_addr & -(uintptr_t)getpagesize());

	if (info->si_code != BUS_ADRERR ||
	    mmap(page, 1, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != page)
		signal(number, SIG_DFL);
}

void images_init(uint64_t now)
{
	struct sigaction action = { .sa_sigaction = read_as_zeros, .sa_flags = SA_SIGINFO };

	by_file = htab_create(256, hash_file, holds_file, NULL);
	wall_offset = clock_time(CLOCK_REALTIME) - now;
	sigaction(SIGBUS, &action, NULL);
}

/* It takes over the mapping at bytes. */
static struct image *add_image(void *bytes, size_t size)
{
	struct image *image = xcalloc(1, sizeof(*image));

	elf_image_read(&image->elf, ++last_id, bytes, size);
	image->bytes = bytes;
	image->size = size;
	image->origin = (struct elf_origin){ bytes, size, .path = NULL };
	image->elf.origin = &image->origin;
	*APPEND(images, nr_images) = image;
	return image;
}

static struct image *open_file(const char *path, const struct stat *file)
{
	struct image *image = htab_find_with_hash(by_file, file, file->st_ino);
	void *bytes = MAP_FAILED;
	struct stat opened;
	int fd;

	if (image)
		return image;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return NULL;
	if (!fstat(fd, &opened) && is_same_file(&opened, file) && file->st_size <= INT_MAX)
		bytes = mmap(NULL, file->st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (bytes == MAP_FAILED)
		return NULL;

	image = add_image(bytes, file->st_size);
	image->file = *file;
	image->origin.file = *file;
	*htab_find_slot_with_hash(by_file, file, file->st_ino, INSERT) = image;
	return image;
}

/* A time in the future is that of a wrong clock, not of a change. */
static bool changed_since(const struct stat *file, uint64_t wall_time)
{
	return file->st_ctim.tv_sec * NSEC_PER_SEC + file->st_ctim.tv_nsec > wall_time &&
	       file->st_ctim.tv_sec <= time(NULL) + 1;
}

static struct image *try_file(const struct wanted *wanted, char *path)
{
	struct image *image = NULL;
	struct stat file;

	if (!stat(path, &file) && S_ISREG(file.st_mode) &&
	    (wanted->inode ? file.st_ino == wanted->inode :
			     !changed_since(&file, wanted->wall_time)))
		image = open_file(path, &file);
	free(path);
	return image;
}

/* By name, under the process's own root first; then by the links that outlive a name. */
static struct image *find_file(pid_t pid, const struct perfdata_mapping *mapping,
			       struct wanted wanted)
{
	struct image *image = try_file(&wanted, format_text("/proc/%d/root%s", pid, mapping->path));

	image = image ?: try_file(&wanted, xstrdup(mapping->path));
	if (image)
		return image;

	wanted.inode = wanted.inode ?: proc_inode_of(pid, mapping);
	if (!wanted.inode)
		return NULL;
	image = try_file(&wanted, xstrdup(mapping->path));
	image = image ?: try_file(&wanted, format_text("/proc/%d/exe", pid));
	image = image ?:
			try_file(&wanted,
				 format_text("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
					     mapping->start, mapping->start + mapping->size));
	return image ?: try_file(&wanted, loaded_descriptor(pid, wanted.inode));
}

/* Android maps libraries straight from an APK. Any other file is returned as it is. */
static struct image *find_member(struct image *archive, uint64_t offset)
{
	struct zip_member member;
	struct image *image;
	char *bytes;

	if (archive->elf.nr_headers ||
	    !zip_member_at(archive->bytes, archive->size, offset, &member) || member.offset % 4)
		return archive;
	bytes = (char *)archive->bytes + member.offset;
	for (size_t i = 0; i < nr_images; i++)
		if (images[i]->bytes == bytes)
			return images[i];
	image = add_image(bytes, member.size);
	image->archive = archive;
	image->origin.file = archive->file;
	image->origin.member = xstrndup(member.name, member.name_length);
	image->origin.member_offset = member.offset;
	return image;
}

/* The ELF file in a process's memory. Only with any_image may an open file stand in for a copy. */
static struct image *find_loaded(pid_t pid, struct perfdata_mapping memory, bool any_image)
{
	struct perfdata_file_id id;
	size_t size;
	void *bytes;

	if (!loaded_id(pid, &memory, &id))
		return NULL;
	for (size_t i = 0; i < nr_images; i++)
		if ((any_image || !images[i]->origin.file.st_ino) &&
		    perfdata_is_same_id(&images[i]->elf.id, &id))
			return images[i];
	bytes = loaded_copy(pid, memory.start - memory.offset, can_spare_memory, &size);
	return bytes ? add_image(bytes, size) : NULL;
}

static struct image *copy_memory(pid_t pid, uint64_t start, size_t size)
{
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct image *image;

	if (bytes == MAP_FAILED)
		return NULL;
	if (proc_read_memory(pid, start, bytes, size) != size) {
		munmap(bytes, size);
		return NULL;
	}

	for (size_t i = 0; i < nr_images; i++) {
		image = images[i];
		if (!image->file.st_ino && image->size == size &&
		    !memcmp(image->bytes, bytes, size)) {
			munmap(bytes, size);
			return image;
		}
	}
	return add_image(bytes, size);
}

struct elf_image *image_for(pid_t pid, const struct perfdata_mapping *mapping, uint64_t inode,
			    uint64_t time)
{
	struct image *image = NULL;

	if (!strcmp(mapping->path, "[sigpage]") || !strcmp(mapping->path, "[vectors]"))
		return &elf_kernel_page;
	if (!strcmp(mapping->path, "[vdso]")) {
		image = copy_memory(getpid(), getauxval(AT_SYSINFO_EHDR), mapping->size);
	} else if (!strcmp(mapping->path, ANONYMOUS_PATH)) {
		/* If its code was moved before the recording, no mapping has led to the program. */
		try_file(&(struct wanted){ 0, UINT64_MAX }, format_text("/proc/%d/exe", pid));
		image = find_loaded(pid, *mapping, true);
		image = image && loaded_has_code(pid, mapping, &image->elf) ? image : NULL;
	} else if (mapping->path[0] == '/' && mapping->path[1] != '/' &&
		   (!starts_with(mapping->path, "/dev/") ||
		    starts_with(mapping->path, "/dev/shm/"))) {
		image = find_file(pid, mapping, (struct wanted){ inode, time + wall_offset });
		if (image)
			image = find_member(image, mapping->offset);
		else if (proc_inode_of(pid, mapping))
			image = find_loaded(pid, loaded_memory(pid, mapping), false);
	}
	if (image)
		origin_locate(&image->origin, pid, mapping->path);
	return image ? &image->elf : NULL;
}

bool images_want_sweep(void)
{
	return nr_images > nr_after_sweep + SPARE_IMAGES;
}

void images_keep(struct elf_image *image)
{
	if (image == &elf_kernel_page)
		return;
	for (struct image *each = (struct image *)image; each; each = each->archive)
		each->kept = true;
}

void images_show(struct keeper *keeper)
{
	for (size_t i = 0; i < nr_images; i++)
		origin_keep(&images[i]->elf, keeper);
}

void images_sweep(struct keeper *keeper)
{
	size_t kept = 0;

	for (size_t i = 0; i < nr_images; i++)
		if (!images[i]->kept)
			origin_release(&images[i]->elf, keeper);
	for (size_t i = 0; i < nr_images; i++) {
		struct image *image = images[i];

		if (image->kept) {
			image->kept = false;
			images[kept++] = image;
			continue;
		}
		if (image->file.st_ino)
			htab_remove_elt_with_hash(by_file, &image->file, image->file.st_ino);
		if (!image->archive)
			munmap(image->bytes, image->size);
		free(image);
	}
	nr_images = kept;
	nr_after_sweep = kept;
}
