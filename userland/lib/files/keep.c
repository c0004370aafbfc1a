// SPDX-License-Identifier: GPL-2.0
#include <libelf.h>

#include "lib/files/keep.h"
#include "lib/files/zip.h"
#include "lib/heap/names.h"

#define MAX_IN_RECORDING (16 << 20)
/* Of a larger file, only the symbols are kept. */
#define MAX_WITH_CODE (2 << 20)
#define PIECE_SIZE (32 << 10)

/* One pass over the parts of a file. Without a keeper, it only adds up their size. */
struct pass {
	const struct elf_origin *origin;
	Elf *elf;
	struct perfdata_file file;
	const struct keeper *keeper;
	uint64_t total;
};

/* Frees the path, unless it is the file's. */
static bool try_location(struct elf_origin *origin, char *path)
{
	struct stat file;

	if (path && !stat(path, &file) && is_same_file(&file, &origin->file))
		origin->location = path;
	else
		free(path);
	return origin->location;
}

static char *resolved(char *link)
{
	char *path = realpath(link, NULL);

	free(link);
	return path;
}

void origin_locate(struct elf_origin *origin, pid_t pid, const char *path)
{
	bool anonymous = !strcmp(path, ANONYMOUS_PATH);

	if (!origin->path) {
		if (origin->file.st_ino && !try_location(origin, xstrdup(path)) &&
		    !try_location(origin, resolved(format_text("/proc/%d/root%s", pid, path))))
			try_location(origin, resolved(format_text("/proc/%d/exe", pid)));
		origin->path = xstrdup(anonymous && origin->location ? origin->location : path);
	}
	origin->elsewhere |= origin->location && !anonymous && strcmp(origin->location, path);
}

static bool is_zeros(const char *bytes, size_t size)
{
	return !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
}

static void add_range(struct pass *pass, uint64_t offset, uint64_t size)
{
	uint64_t end = min_u64(offset + size, pass->origin->size);

	for (struct perfdata_file piece = pass->file; offset < end; offset += piece.length) {
		const char *bytes = (const char *)pass->origin->bytes + offset;

		piece.offset = offset;
		piece.length = min_u64(end - offset, PIECE_SIZE);
		pass->total += piece.length;
		if (pass->keeper && !is_zeros(bytes, piece.length))
			pass->keeper->write(pass->keeper->context,
					    &(struct perfdata_record){ PERFDATA_FILE_BYTES,
								       .text = bytes,
								       .file = &piece });
	}
}

static bool gives_names(const Elf32_Shdr *section, const char *name)
{
	return section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM ||
	       section->sh_type == SHT_STRTAB || section->sh_type == SHT_NOTE ||
	       (name && (starts_with(name, ".gnu_debug") || strstr(name, ".gopclntab")));
}

/* The headers come last, so that what a cut recording has of a file is not taken for all of it. */
static uint64_t add_parts(struct pass pass)
{
	const Elf32_Ehdr *header = pass.origin->bytes;
	bool with_code = !(pass.file.flags & PERFDATA_FILE_LACKS_CODE);
	Elf_Scn *section = NULL;

	if (!elf_nextscn(pass.elf, NULL))
		add_range(&pass, sizeof(*header), pass.origin->size);
	while ((section = elf_nextscn(pass.elf, section))) {
		const Elf32_Shdr *its = elf32_getshdr(section);

		if (its && its->sh_type != SHT_NOBITS &&
		    ((with_code && (its->sh_flags & SHF_ALLOC)) ||
		     gives_names(its, elf_strptr(pass.elf, header->e_shstrndx, its->sh_name))))
			add_range(&pass, its->sh_offset, its->sh_size);
	}
	add_range(&pass, header->e_shoff, header->e_shnum * sizeof(Elf32_Shdr));
	add_range(&pass, header->e_phoff, header->e_phnum * sizeof(Elf32_Phdr));
	add_range(&pass, 0, sizeof(*header));
	return pass.total;
}

/* A file that was rewritten in place shows its new bytes through the recorder's mapping. */
static bool is_unchanged(const struct elf_image *image)
{
	struct elf_image now;

	return !elf_image_read(&now, 0, image->origin->bytes, image->origin->size) &&
	       perfdata_is_same_id(&now.id, &image->id);
}

static void keep_bytes(const struct elf_image *image, struct perfdata_file file,
		       struct keeper *keeper)
{
	const struct elf_origin *origin = image->origin;
	struct pass pass = { origin, elf_memory((char *)origin->bytes, origin->size), file, NULL,
			     0 };
	uint64_t room = min_u64(keeper->room, MAX_IN_RECORDING - keeper->taken);
	uint64_t size = add_parts(pass);

	if (size > min_u64(room, MAX_WITH_CODE) && elf_nextscn(pass.elf, NULL)) {
		pass.file.flags = PERFDATA_FILE_LACKS_CODE;
		size = add_parts(pass);
	}
	if (size <= room && origin->size <= PERFDATA_MAX_FILE_SIZE) {
		pass.keeper = keeper;
		add_parts(pass);
		keeper->room -= size;
		keeper->taken += size;
	} else {
		notice("%s cannot be found again, and the recording has no room for its symbols",
		       origin->path);
	}
	elf_end(pass.elf);
}

/* A program that is run often is opened again after each sweep. */
static bool is_first_time(struct table *written, const struct elf_image *image, uint32_t kind)
{
	size_t before = written->count;
	uint32_t build;

	memcpy(&build, image->id.build_id, sizeof(build));
	table_get(written, (uint64_t)build << 32 | image->id.checksum, kind, sizeof(struct key));
	return written->count > before;
}

void origin_keep(const struct elf_image *image, struct keeper *keeper)
{
	const struct elf_origin *origin = image->origin;
	struct perfdata_file file = { image->id, .size = origin->size };
	struct stat status;

	if (!origin->used)
		return;
	if (!origin->location || stat(origin->location, &status) ||
	    !is_same_file(&status, &origin->file)) {
		if (is_unchanged(image) &&
		    is_first_time(&keeper->written, image, PERFDATA_FILE_BYTES))
			keep_bytes(image, file, keeper);
	} else if (origin->elsewhere &&
		   is_first_time(&keeper->written, image, PERFDATA_FILE_PATH)) {
		char *path = concat(origin->location, origin->member ? ZIP_SEPARATOR : NULL,
				    origin->member, NULL);

		keeper->write(keeper->context,
			      &(struct perfdata_record){ PERFDATA_FILE_PATH, .text = path,
							 .file = &file });
		free(path);
	}
}

void origin_release(const struct elf_image *image, struct keeper *keeper)
{
	struct elf_origin *origin = image->origin;

	origin_keep(image, keeper);
	free(origin->path);
	free(origin->location);
	free(origin->member);
}
