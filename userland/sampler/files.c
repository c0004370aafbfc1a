// SPDX-License-Identifier: MIT
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "lib/elf/identity.h"
#include "sampler/files.h"
#include "lib/sys/sys.h"

#define MAX_RESIDENT 256

/* These tables only grow, so that handlers can share them without a lock. */
static struct code_file files[MAX_FILES];
static uint32_t nr_files;
static struct placement resident[MAX_RESIDENT];
static uint32_t nr_resident;
static char paths[MAX_FILES * 256];
static uint32_t paths_used;

/* What stat() said of each loaded file: a file that was rewritten in place is another file. */
static struct origin {
	uint64_t device, inode, size, seconds, nanoseconds;
} origins[MAX_FILES];

static struct code_file *new_file(const char *path)
{
	uint32_t size = strlen(path) + 1;
	int text = claim(&paths_used, size, sizeof(paths));
	int index = text < 0 ? -1 : claim(&nr_files, 1, MAX_FILES);

	if (index < 0)
		return NULL;
	files[index].path = memcpy(paths + text, path, size);
	return &files[index];
}

static void publish(struct code_file *file)
{
	store_release(&file->image.id, file - files + 1);
}

static void add_segment(struct code_file *file, const Elf32_Phdr *segment, const void *bytes)
{
	struct unwind_image *image = &file->image;
	uint32_t n = image->nr_segments;

	perfdata_identify(&file->id, segment, bytes);
	if (segment->p_type == PT_ARM_EXIDX) {
		image->exidx = segment->p_vaddr;
		image->exidx_size = segment->p_memsz;
	}
	if (segment->p_type != PT_LOAD || (segment->p_flags & (PF_W | PF_X)) == PF_W ||
	    n == UNWIND_MAX_SEGMENTS)
		return;
	file->offsets[n] = segment->p_offset;
	image->segments[n] = (struct unwind_range){ bytes, segment->p_vaddr, segment->p_filesz };
	image->nr_segments++;
}

static void add_resident(const struct dl_phdr_info *info, struct code_file *file)
{
	for (const Elf32_Phdr *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum;
	     at++) {
		uint32_t start = info->dlpi_addr + at->p_vaddr;

		add_segment(file, at, pointer_to(start));
		if (at->p_type != PT_LOAD)
			continue;
		if (!at->p_offset)
			file->image.entry = ((const Elf32_Ehdr *)pointer_to(start))->e_entry;
		if (at->p_flags & PF_X && nr_resident < MAX_RESIDENT)
			resident[nr_resident++] = (struct placement){
				.start = start & -PAGE,
				.end = (start + at->p_memsz + PAGE - 1) & -PAGE,
				.offset = at->p_offset & -PAGE,
				.bias = info->dlpi_addr,
				.file = file,
			};
	}
	publish(file);
}

static bool holds_this_code(const struct dl_phdr_info *info)
{
	uint32_t address = (uintptr_t)add_resident - info->dlpi_addr;

	for (const Elf32_Phdr *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++)
		if (at->p_type == PT_LOAD && address - at->p_vaddr < at->p_memsz)
			return true;
	return false;
}

/*
 * dlopen() adds to the end of the loader's list, so all up to the loader itself was there at the
 * start, and stays. A static program has no loader, and only itself and the vDSO. Whatever holds
 * this code is there for as long as it can run.
 */
static int visit_object(struct dl_phdr_info *info, size_t size, void *loader)
{
	static struct procmaps_buffer buffer;
	static bool can_unload;
	bool is_vdso = (uintptr_t)info->dlpi_phdr / PAGE == getauxval(AT_SYSINFO_EHDR) / PAGE;
	const char *path = is_vdso ? "[vdso]" : info->dlpi_name;
	struct code_file *file;
	struct region region;

	(void)size;
	if (can_unload && !is_vdso && !holds_this_code(info))
		return 0;
	can_unload |= !loader || info->dlpi_addr == (uintptr_t)loader;
	/* The loader has no name for the program, and others may be relative or links. */
	if (procmaps_find(&buffer, (uintptr_t)info->dlpi_phdr, &region) && *region.path)
		path = region.path;
	file = new_file(path);
	if (file)
		add_resident(info, file);
	return 0;
}

/* Early, so that the program's own constructors can take backtraces. */
__attribute__((constructor(101))) static void list_resident(void)
{
	dl_iterate_phdr(visit_object, (void *)getauxval(AT_BASE));
}

bool files_find_resident(uint32_t address, struct placement *placement)
{
	for (uint32_t i = 0; i < nr_resident; i++) {
		if (address >= resident[i].start && address < resident[i].end) {
			*placement = resident[i];
			return true;
		}
	}
	return false;
}

static void add_mark(struct code_file *file, const Elf32_Phdr *segment, const char *bytes,
		     uint32_t offset)
{
	if (offset > segment->p_filesz || segment->p_filesz - offset < 4 || segment->p_vaddr & 3 ||
	    file->nr_marks == COUNT_OF(file->marks))
		return;
	file->marks[file->nr_marks].address = segment->p_vaddr + offset;
	memcpy(&file->marks[file->nr_marks++].value, bytes + offset, 4);
}

/* Two words of the build id. */
static void mark_build_id(struct code_file *file, const Elf32_Phdr *notes, const char *bytes)
{
	if (file->id.size < 8)
		return;
	for (uint32_t at = 0; !file->nr_marks && at + 8 <= notes->p_filesz; at += 4) {
		if (!memcmp(bytes + at, file->id.build_id, 8)) {
			add_mark(file, notes, bytes, at);
			add_mark(file, notes, bytes, at + 4);
		}
	}
}

/* Without one: the place of the section table, which follows all else, and some of the rest. */
static void mark_contents(struct code_file *file, const Elf32_Phdr *segment, const char *bytes)
{
	if (!segment->p_offset)
		add_mark(file, segment, bytes, offsetof(Elf32_Ehdr, e_shoff));
	for (uint32_t eighths = 7; segment->p_flags & PF_X && eighths > 4; eighths--)
		add_mark(file, segment, bytes, segment->p_filesz / 8 * eighths & ~3u);
}

static const Elf32_Phdr *program_headers(const char *bytes, uint64_t size)
{
	const Elf32_Ehdr *header = (const void *)bytes;
	const Elf32_Phdr *segments;

	if (size < sizeof(*header) || memcmp(bytes, ELFMAG, SELFMAG) != 0 ||
	    header->e_machine != EM_ARM || header->e_phoff & 3 ||
	    header->e_phoff + (uint64_t)header->e_phnum * sizeof(*segments) > size)
		return NULL;
	segments = (const void *)(bytes + header->e_phoff);
	for (uint32_t i = 0; i < header->e_phnum; i++)
		if ((uint64_t)segments[i].p_offset + segments[i].p_filesz > size)
			return NULL;
	return segments;
}

static struct code_file *parse(const char *path, const char *bytes, uint64_t size)
{
	const Elf32_Phdr *segments = program_headers(bytes, size);
	const Elf32_Ehdr *header = (const void *)bytes;
	struct code_file *file = segments ? new_file(path) : NULL;
	bool has_build_id;

	if (!file)
		return NULL;
	file->image.entry = header->e_entry;
	for (const Elf32_Phdr *at = segments; at < segments + header->e_phnum; at++) {
		add_segment(file, at, bytes + at->p_offset);
		if (at->p_type == PT_NOTE)
			mark_build_id(file, at, bytes + at->p_offset);
	}
	has_build_id = file->nr_marks;
	for (const Elf32_Phdr *at = segments; at < segments + header->e_phnum; at++)
		if (!has_build_id && at->p_type == PT_LOAD)
			mark_contents(file, at, bytes + at->p_offset);
	return file;
}

static const struct code_file *map_file(int fd, const char *path)
{
	struct code_file *file;
	struct origin origin;
	struct stat status;
	void *bytes;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_size > INT32_MAX)
		return NULL;
	origin = (struct origin){ status.st_dev, status.st_ino, status.st_size,
				  status.st_mtim.tv_sec, status.st_mtim.tv_nsec };
	for (uint32_t i = 0; i < load_acquire(&nr_files) && i < MAX_FILES; i++)
		if (load_acquire(&files[i].image.id) &&
		    !memcmp(&origins[i], &origin, sizeof(origin)))
			return &files[i];

	bytes = (void *)syscall(SYS_mmap2, NULL, (size_t)origin.size, PROT_READ, MAP_PRIVATE, fd,
				0);
	if (bytes == MAP_FAILED)
		return NULL;
	file = parse(path, bytes, origin.size);
	if (!file) {
		syscall(SYS_munmap, bytes, (size_t)origin.size);
		return NULL;
	}
	origins[file - files] = origin;
	publish(file);
	return file;
}

bool files_load(const struct region *region, struct placement *placement)
{
	int fd = region->path[0] == '/' ? sys_open(region->path, O_RDONLY | O_NONBLOCK) : -1;
	const struct code_file *file;

	if (fd < 0)
		return false;
	file = map_file(fd, region->path);
	sys_close(fd);
	/* From the last: a segment's first page can also be the end of the one before it. */
	for (uint32_t i = file && file->nr_marks ? file->image.nr_segments : 0; i--;) {
		uint32_t link_start =
			file->image.segments[i].start + region->offset - file->offsets[i];

		if (region->offset < (file->offsets[i] & -PAGE))
			continue;
		*placement = (struct placement){ region->start, region->end, region->offset,
						 region->start - link_start, file };
		return placement_holds(placement);
	}
	return false;
}

bool placement_holds(const struct placement *placement)
{
	const struct code_file *file = placement->file;

	for (uint32_t i = 0; i < file->nr_marks; i++)
		if (!word_equals(file->marks[i].address + placement->bias, file->marks[i].value))
			return false;
	return true;
}
