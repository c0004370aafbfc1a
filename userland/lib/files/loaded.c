// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <sys/mman.h>

#include "lib/files/loaded.h"
#include "lib/heap/heap.h"
#include "lib/procfs/procfs.h"

#define MAX_HEADERS 32
#define MAX_DYNAMIC_TAGS 64
#define MAX_FILE_SIZE (256 << 20)
#define MAX_COPY (4 << 20)
/* Of a note, and of the end of the code: all that elf_identify() looks at. */
#define IDENTITY_BYTES 4096
/* Code is compared with a file's at this many places, so that little of either is paged in. */
#define NR_PROBES 16
#define PROBE_SIZE 256

/* Its bytes are a mapping of zeros, which costs memory only where it has been filled in. */
struct loaded {
	pid_t pid;
	uint32_t base, bias, span;
	struct {
		Elf32_Ehdr file;
		Elf32_Phdr segments[MAX_HEADERS];
	} start;
	struct elf_image image; /* of the headers alone */
	char *bytes;
	size_t size;
};

char *loaded_descriptor(pid_t pid, uint64_t inode)
{
	char *folder = format_text("/proc/%d/fd/", pid), *path = NULL;
	DIR *descriptors = opendir(folder);
	const struct dirent *entry;
	struct stat file;

	while (descriptors && !path && (entry = readdir(descriptors)))
		if (!fstatat(dirfd(descriptors), entry->d_name, &file, 0) &&
		    S_ISREG(file.st_mode) && file.st_ino == inode && !file.st_nlink)
			path = concat(folder, entry->d_name, NULL);
	if (descriptors)
		closedir(descriptors);
	free(folder);
	return path ?: xstrdup("");
}

/* The ELF header is left out: strip rewrites it, and so does loaded_copy(). */
static bool is_same_code(pid_t pid, const struct perfdata_mapping *code,
			 const struct elf_origin *origin)
{
	uint64_t at = code->offset < sizeof(Elf32_Ehdr) ? sizeof(Elf32_Ehdr) : 0;
	char found[PROBE_SIZE];

	if (code->offset + code->size > origin->size)
		return false;
	for (; at < code->size; at += code->size / NR_PROBES + PROBE_SIZE) {
		size_t size = min_u64(PROBE_SIZE, code->size - at);

		if (proc_read_memory(pid, code->start + at, found, size) != size ||
		    memcmp(found, (const char *)origin->bytes + code->offset + at, size))
			return false;
	}
	return true;
}

bool loaded_has_code(pid_t pid, const struct perfdata_mapping *memory,
		     const struct elf_image *image)
{
	struct perfdata_mapping code;
	bool any = false;

	elf_for_each_header(segment, image) {
		if (!elf_code_in_memory(image, segment, memory, &code))
			continue;
		if (!is_same_code(pid, &code, image->origin))
			return false;
		any = true;
	}
	return any;
}

/* The headers are read once, so the process cannot change them after they have been checked. */
static bool open_loaded(struct loaded *loaded, pid_t pid, uint64_t base)
{
	const Elf32_Phdr *first = NULL;
	uint64_t size = sizeof(loaded->start);

	*loaded = (struct loaded){ pid, base, .span = 0 };
	if (proc_read_memory(pid, base, &loaded->start, size) != size ||
	    elf_check(&loaded->start, size))
		return false;
	loaded->image.headers = (void *)((char *)&loaded->start + loaded->start.file.e_phoff);
	loaded->image.nr_headers = loaded->start.file.e_phnum;
	elf_for_each_header(segment, &loaded->image) {
		size = max_u64(size, (uint64_t)segment->p_offset + segment->p_filesz);
		if (segment->p_type != PT_LOAD)
			continue;
		first = first ?: segment;
		loaded->span = segment->p_vaddr + segment->p_memsz - first->p_vaddr;
	}
	if (!first || first->p_offset || size > MAX_FILE_SIZE)
		return false;
	loaded->bias = base - first->p_vaddr;
	loaded->size = size;
	loaded->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	return loaded->bytes != MAP_FAILED;
}

/* Reads at most that many bytes, from the end of the segment. */
static bool read_segment(const struct loaded *loaded, const Elf32_Phdr *segment, uint32_t limit)
{
	uint32_t size = min_u64(segment->p_filesz, limit), skip = segment->p_filesz - size;

	return proc_read_memory(loaded->pid, loaded->bias + segment->p_vaddr + skip,
				loaded->bytes + segment->p_offset + skip, size) == size;
}

/* lld maps a small file's first page several times, so a header alone does not show the base. */
bool loaded_id(pid_t pid, const struct perfdata_mapping *memory, struct perfdata_file_id *id)
{
	struct perfdata_mapping code;
	bool in_memory = false;
	struct loaded loaded;

	*id = (struct perfdata_file_id){};
	if (!open_loaded(&loaded, pid, memory->start - memory->offset))
		return false;
	elf_for_each_header(segment, &loaded.image) {
		bool is_code = segment->p_type == PT_LOAD && (segment->p_flags & PF_X);
		bool is_note = segment->p_type == PT_NOTE && segment->p_filesz <= IDENTITY_BYTES;

		in_memory |= elf_code_in_memory(&loaded.image, segment, memory, &code);
		if ((is_code || is_note) && read_segment(&loaded, segment, IDENTITY_BYTES))
			elf_identify(id, segment, loaded.bytes + segment->p_offset);
	}
	munmap(loaded.bytes, loaded.size);
	return in_memory && id->checksum;
}

struct perfdata_mapping loaded_memory(pid_t pid, const struct perfdata_mapping *mapping)
{
	char *maps = proc_maps(pid, pid), *text = maps;
	struct perfdata_mapping other, tried = *mapping, memory = {};
	struct perfdata_file_id id;
	uint64_t inode;

	while (proc_next_mapping(&text, &other, &inode) && other.start <= mapping->start) {
		tried.offset = mapping->start - other.start;
		/* It may have gained " (deleted)" since. */
		if (!other.offset && starts_with(other.path, mapping->path) &&
		    loaded_id(pid, &tried, &id))
			memory = tried;
	}
	free(maps);
	return memory;
}

static bool leads_to_symbols(const Elf32_Dyn *tag)
{
	return tag->d_tag == DT_SYMTAB || tag->d_tag == DT_STRTAB || tag->d_tag == DT_HASH ||
	       tag->d_tag == DT_GNU_HASH || tag->d_tag == DT_JMPREL || tag->d_tag == DT_PLTRELSZ;
}

/* glibc's loader adds the bias to the addresses in place, and others do not. */
static void read_dynamic(const struct loaded *loaded, const Elf32_Phdr *segment)
{
	char *next = loaded->bytes + segment->p_offset;
	Elf32_Dyn tags[MAX_DYNAMIC_TAGS];
	size_t size = proc_read_memory(loaded->pid, loaded->bias + segment->p_vaddr, tags,
				       min_u64(sizeof(tags), segment->p_filesz));

	for (Elf32_Dyn *tag = tags; tag < tags + size / sizeof(*tag) && tag->d_tag; tag++) {
		if (tag->d_tag != DT_PLTRELSZ && tag->d_un.d_ptr - loaded->base < loaded->span)
			tag->d_un.d_ptr -= loaded->bias;
		if (leads_to_symbols(tag))
			next = mempcpy(next, tag, sizeof(*tag));
	}
}

static bool is_copied(const Elf32_Phdr *segment)
{
	return segment->p_type == PT_LOAD && (segment->p_flags & (PF_W | PF_X)) != PF_W;
}

void *loaded_copy(pid_t pid, uint64_t base, bool (*may_take)(uint64_t size), size_t *size)
{
	struct loaded loaded;
	uint64_t needed = 0;
	bool copied;

	if (!open_loaded(&loaded, pid, base))
		return NULL;
	elf_for_each_header(segment, &loaded.image)
		needed += is_copied(segment) ? segment->p_filesz : 0;
	copied = needed <= MAX_COPY && may_take(2 * needed);
	elf_for_each_header(segment, &loaded.image) {
		if (copied && is_copied(segment))
			copied = read_segment(&loaded, segment, MAX_COPY);
		else if (copied && segment->p_type == PT_DYNAMIC)
			read_dynamic(&loaded, segment);
	}
	if (!copied) {
		munmap(loaded.bytes, loaded.size);
		return NULL;
	}
	/* Sections are not loaded. */
	loaded.start.file.e_shoff = 0;
	loaded.start.file.e_shnum = 0;
	loaded.start.file.e_shstrndx = 0;
	memcpy(loaded.bytes, &loaded.start.file, sizeof(loaded.start.file));
	*size = loaded.size;
	return loaded.bytes;
}
