// SPDX-License-Identifier: MIT
#include <sys/auxv.h>
#include <sys/mman.h>

#include "lib/files/zip.h"
#include "lib/sys/sys.h"
#include "sampler/files.h"
#include "sampler/program.h"

#define MAX_RESIDENT 256

/* These tables only grow, so that handlers can share them without a lock. */
static struct entry {
	struct stat status; /* of one that was loaded */
	uint32_t offset, size; /* of the ELF file, in that */
	uint32_t ready; /* set last, when the rest can be read */
	struct code_file file;
	struct elf_image image;
} files[MAX_FILES];
static uint32_t nr_files;
static struct placement resident[MAX_RESIDENT];
static uint32_t nr_resident;
static char paths[MAX_FILES * 256];
static uint32_t paths_used;

/* The member is NULL, unless the file at that path is a zip file. */
static struct entry *new_entry(const char *path, const struct zip_member *member)
{
	uint32_t length = strlen(path),
		 inner = member ? strlen(ZIP_SEPARATOR) + member->name_length : 0;
	int text = claim(&paths_used, length + inner + 1, sizeof(paths));
	int index = text < 0 ? -1 : claim(&nr_files, 1, MAX_FILES);

	if (index < 0)
		return NULL;
	files[index].file.image = &files[index].image;
	files[index].file.path = memcpy(paths + text, path, length + 1);
	if (member) {
		memcpy(paths + text + length, ZIP_SEPARATOR, sizeof(ZIP_SEPARATOR));
		memcpy(paths + text + length + strlen(ZIP_SEPARATOR), member->name,
		       member->name_length);
	}
	return &files[index];
}

/* Where the kernel has put these, or 0. */
struct startup {
	uintptr_t loader, vdso;
};

/* Android loads the shared library before its C library is ready, and its getauxval() would crash. */
static struct startup read_startup(void)
{
	typeof(getauxval) *get =
		program_function("__libc_init") ? NULL : PROGRAM_FUNCTION(getauxval);

	return get ? (struct startup){ get(AT_BASE), get(AT_SYSINFO_EHDR) } : (struct startup){};
}

static void add_resident(const struct dl_phdr_info *info, struct entry *entry)
{
	elf_image_read_loaded(&entry->image, entry - files + 1, info->dlpi_phdr, info->dlpi_phnum,
			      info->dlpi_addr);
	elf_for_each_header(segment, &entry->image) {
		uint32_t start = info->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    nr_resident < MAX_RESIDENT)
			resident[nr_resident++] = (struct placement){
				.start = start & -PAGE,
				.end = (start + segment->p_memsz + PAGE - 1) & -PAGE,
				.offset = segment->p_offset & -PAGE,
				.file = &entry->file,
			};
	}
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
static int visit_object(struct dl_phdr_info *info, size_t size __always_unused, void *context)
{
	const struct startup *startup = context;
	static struct procmaps_buffer buffer;
	static bool can_unload;
	bool is_vdso = (uintptr_t)info->dlpi_phdr / PAGE == startup->vdso / PAGE;
	const char *path = is_vdso ? "[vdso]" : info->dlpi_name ?: "";
	struct perfdata_mapping mapping;
	struct entry *entry;

	if (!info->dlpi_phdr || (can_unload && !is_vdso && !holds_this_code(info)))
		return 0;
	can_unload |= !startup->loader || info->dlpi_addr == startup->loader;
	/* The loader has no name for the program, and others may be relative or links. */
	if (!strstr(path, ZIP_SEPARATOR) &&
	    procmaps_find(&buffer, (uintptr_t)info->dlpi_phdr, &mapping) &&
	    !starts_with(mapping.path, "//anon"))
		path = mapping.path;
	entry = new_entry(path, NULL);
	if (entry)
		add_resident(info, entry);
	return 0;
}

/* Early, so that the program's own constructors can take backtraces. */
__attribute__((constructor(101))) static void list_resident(void)
{
	typeof(dl_iterate_phdr) *iterate = PROGRAM_FUNCTION(dl_iterate_phdr);
	struct startup startup = read_startup();

	/* Without it, all files are found as later ones are. */
	if (iterate)
		iterate(visit_object, &startup);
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
	    file->nr_marks == ARRAY_SIZE(file->marks))
		return;
	file->marks[file->nr_marks].address = segment->p_vaddr + offset;
	memcpy(&file->marks[file->nr_marks++].value, bytes + offset, 4);
}

/* Two words of the build id. */
static void mark_build_id(struct code_file *file, const Elf32_Phdr *notes, const char *bytes)
{
	if (file->image->id.size < 8)
		return;
	for (uint32_t at = 0; !file->nr_marks && at + 8 <= notes->p_filesz; at += 4) {
		if (!memcmp(bytes + at, file->image->id.build_id, 8)) {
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

/* A file that is cut short gets none, and so is never used. */
static void choose_marks(struct code_file *file, const char *bytes)
{
	if (file->image->cut_short)
		return;
	elf_for_each_header(segment, file->image)
		if (segment->p_type == PT_NOTE)
			mark_build_id(file, segment, bytes + segment->p_offset);
	if (file->nr_marks)
		return;
	elf_for_each_header(segment, file->image)
		if (segment->p_type == PT_LOAD)
			mark_contents(file, segment, bytes + segment->p_offset);
}

static struct entry *find_entry(const struct stat *status, uint64_t offset)
{
	for (uint32_t i = 0; i < load_acquire(&nr_files) && i < MAX_FILES; i++)
		if (load_acquire(&files[i].ready) && is_same_file(&files[i].status, status) &&
		    offset - files[i].offset < files[i].size)
			return &files[i];
	return NULL;
}

/* The ELF file that holds the offset: all of the file, or a library in an APK. */
static const struct entry *map_file(int fd, const char *path, uint64_t offset)
{
	struct zip_member member = {};
	struct entry *entry;
	struct stat status;
	char *bytes;

	if (sys_call(SYS_fstat64, fd, &status) || !S_ISREG(status.st_mode) ||
	    status.st_size > INT32_MAX)
		return NULL;
	entry = find_entry(&status, offset);
	bytes = entry ? NULL : sys_map(status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (!bytes)
		return entry;
	if (!elf_check(bytes, status.st_size) ||
	    !zip_member_at(bytes, status.st_size, offset, &member))
		member = (struct zip_member){ .size = status.st_size };
	if (member.offset % 4 == 0 && !elf_check(bytes + member.offset, member.size))
		entry = new_entry(path, member.name ? &member : NULL);
	if (!entry) {
		sys_call(SYS_munmap, bytes, (size_t)status.st_size);
		return NULL;
	}
	elf_image_read(&entry->image, entry - files + 1, bytes + member.offset, member.size);
	choose_marks(&entry->file, bytes + member.offset);
	entry->status = status;
	entry->offset = member.offset;
	entry->size = member.size;
	store_release(&entry->ready, 1);
	return entry;
}

bool files_load(const struct perfdata_mapping *mapping, uint32_t address,
		struct placement *placement)
{
	bool is_file =
		mapping->path[0] == '/' && mapping->path[1] != '/' &&
		(!starts_with(mapping->path, "/dev/") || starts_with(mapping->path, "/dev/shm/"));
	int fd = is_file ? sys_open(mapping->path, O_RDONLY | O_NONBLOCK) : -1;
	const struct entry *entry;
	uint32_t linked, offset;

	if (fd < 0)
		return false;
	entry = map_file(fd, mapping->path, mapping->offset);
	sys_close(fd);
	offset = entry ? mapping->offset - entry->offset : 0;
	if (!entry || !entry->file.nr_marks ||
	    !elf_image_address(&entry->image, offset + (address - mapping->start), &linked))
		return false;
	*placement = (struct placement){ mapping->start, mapping->start + mapping->size, offset,
					 address - linked, &entry->file };
	return placement_holds(placement);
}

bool placement_holds(const struct placement *placement)
{
	const struct code_file *file = placement->file;

	for (uint32_t i = 0; i < file->nr_marks; i++)
		if (!word_equals(file->marks[i].address + placement->bias, file->marks[i].value))
			return false;
	return true;
}
