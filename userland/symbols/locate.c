// SPDX-License-Identifier: GPL-2.0
/* Finds the files of a mapping on this machine, and checks that they are the same build. */
#include <zlib.h>

#include "lib/files/zip.h"
#include "lib/heap/names.h"
#include "symbols/cache.h"
#include "symbols/contents.h"
#include "symbols/detail.h"
#include "symbols/kept.h"
#include "symbols/source.h"

#define DELETED " (deleted)"

struct debug_link {
	const char *name;
	uint32_t crc;
};

struct search {
	struct binary *binary;
	const char *root; /* a --symfs folder, or "" */
	const char *path; /* of the file on the device */
	const char *folder;
	const char *base_name;
	const char *refusal; /* of this machine's own file at that path */
	bool refused;
};

static const char *const stores[] = { "/.build-id/", "/usr/lib/debug/.build-id/" };

static const char **symfs;
static size_t nr_symfs;
static struct table binaries;

void add_symfs(const char *folder)
{
	*APPEND(symfs, nr_symfs) = folder;
}

size_t get_symfs(const char *const **folders)
{
	*folders = symfs;
	return nr_symfs;
}

struct binary *binary_get(const struct perfdata_mapping *mapping)
{
	const struct perfdata_file_id *id = &mapping->id;
	uint64_t build = build_number(id);
	struct binary *binary = table_get(&binaries, (uintptr_t)name_of(mapping->path),
					  2 * build + mapping->executable, sizeof(*binary));
	size_t length = strlen(mapping->path);

	if (binary->path)
		return binary;
	binary->deleted = length > strlen(DELETED) &&
			  !strcmp(mapping->path + length - strlen(DELETED), DELETED);
	binary->is_file = mapping->path[0] == '/' && !starts_with(mapping->path, ANONYMOUS_PATH);
	binary->raw_path =
		starts_with(mapping->path, ANONYMOUS_PATH) ?
			"[anon]" :
			xstrndup(mapping->path, length - binary->deleted * strlen(DELETED));
	binary->path = name_of(binary->raw_path);
	binary->base_name = name_of(lbasename(binary->raw_path));
	binary->id = *id;
	binary->executable = mapping->executable;
	return binary;
}

/* objcopy --only-keep-debug keeps the code's segment, with few or none of its bytes. */
static bool has_code(const struct elf_image *image, size_t size)
{
	elf_for_each_header(segment, image)
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
			return segment->p_filesz == segment->p_memsz &&
			       (uint64_t)segment->p_offset + segment->p_filesz <= size;
	return false;
}

static const char *compare_ids(const struct perfdata_file_id *recorded,
			       const struct perfdata_file_id *found)
{
	if (recorded->size && (recorded->size != found->size ||
			       memcmp(recorded->build_id, found->build_id, found->size)))
		return "its build id does not match the recording";
	if (recorded->checksum && recorded->checksum != found->checksum)
		return "its code does not match the recording";
	return NULL;
}

static void refuse(struct search *search, const char *path, const char *why)
{
	const char *note = name_printf("%s was not used: %s", path, why);

	/* A host has its own /bin/sh: that matters only if the device's is not found. */
	if (*search->root || search->binary->code)
		add_note("%s", note);
	else
		search->refusal = note;
	search->refused = true;
}

static bool lacks_dwarf(const struct binary *binary)
{
	return !binary->dwarf && can_read_dwarf && wants_detail();
}

static bool has_dwarf(Elf *elf)
{
	return section_named(elf, ".debug_info") || section_named(elf, ".zdebug_info");
}

/*
 * With a link, the file is known by its CRC unless it has the build id. The recording's own copy
 * needs no check. Returns why the file is of no use, or NULL.
 */
static const char *adopt(struct binary *binary, Elf *elf, const struct debug_link *link, bool check)
{
	size_t size = 0;
	const void *bytes = elf_rawfile(elf, &size);
	struct elf_image image;
	const char *why = elf_image_read(&image, 1, bytes, size);
	bool code = has_code(&image, size), symbols = !why && find_section(elf, SHT_SYMTAB);
	bool dwarf = !why && lacks_dwarf(binary) && has_dwarf(elf);
	/* Android's links give the file's own name, with its CRC from before it was stripped. */
	bool same_code = code && image.id.checksum == binary->image.id.checksum;

	if (!why && check && (!link || binary->id.size))
		why = compare_ids(&binary->id, &image.id);
	else if (!why && check && !same_code && crc32_z(0, bytes, size) != link->crc)
		why = "its checksum does not match the debug link";
	if (why || (!code && !symbols && !dwarf))
		return why ?: "it is cut short, or has neither code nor symbols";

	if (!binary->code && (code || !binary->debug))
		binary->image = image;
	if (!binary->code && code)
		binary->code = elf;
	if (!binary->debug && symbols)
		binary->debug = elf;
	if (dwarf)
		binary->dwarf = elf;
	return NULL;
}

/* Frees path. */
static void try_file(struct search *search, char *path, const struct debug_link *link)
{
	struct binary *binary = search->binary;
	Elf *elf = binary->code && binary->debug && !lacks_dwarf(binary) ? NULL : open_elf(path);
	const char *why = elf ? adopt(binary, elf, link, true) : NULL;

	if (why)
		refuse(search, path, why);
	if (elf && elf == binary->code)
		binary->code_path = xstrdup(path);
	if (elf && elf == binary->dwarf)
		binary->dwarf_path = xstrdup(path);
	else if (elf != binary->code && elf != binary->debug)
		elf_end(elf);
	free(path);
}

static void try_names(struct search *search)
{
	const char *root = search->root, *path = search->path;
	const char *archive = strstr(path, ZIP_SEPARATOR);

	try_file(search, concat(root, path, NULL), NULL);
	if (*root)
		try_file(search, concat(root, "/", search->base_name, NULL), NULL);
	try_file(search, concat(root, "/usr/lib/debug", path, NULL), NULL);
	archive = archive ? memrchr(path, '/', archive - path) : NULL;
	if (*root && archive && archive != path)
		try_file(search, concat(root, archive, NULL), NULL);
}

static void try_kept(struct binary *binary, const struct kept_file *kept)
{
	bool had_code = binary->code;
	Elf *elf = elf_memory(kept->bytes, kept->size);
	const char *why = elf ? adopt(binary, elf, NULL, false) : elf_errmsg(-1);

	if (why)
		add_note("the recording's copy of %s was not used: %s", binary->path, why);
	binary->lacks_code = !had_code && kept->lacks_code;
	if (elf && elf == binary->dwarf)
		binary->dwarf_path = binary->raw_path;
}

/* "xx/rest", on the heap. */
static char *build_id_name(const uint8_t *build_id, size_t size)
{
	char *name = xcalloc(2 * size + 2, 1), *end = name;

	for (size_t i = 0; i < size; i++)
		end += sprintf(end, i ? "%02x" : "%02x/", build_id[i]);
	return name;
}

static void try_build_id(struct search *search)
{
	const struct perfdata_file_id *id = &search->binary->id;
	char *name = build_id_name(id->build_id, id->size);

	for (size_t i = 0; id->size && i < ARRAY_SIZE(stores); i++) {
		try_file(search, concat(search->root, stores[i], name, NULL), NULL);
		try_file(search, concat(search->root, stores[i], name, ".debug", NULL), NULL);
	}
	free(name);
}

/* .gnu_debuglink holds a file name, padding, and the CRC of that file. */
static bool read_debug_link(Elf *elf, struct debug_link *link)
{
	Elf_Scn *section = section_named(elf, ".gnu_debuglink");
	const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;

	if (!data || !data->d_buf || data->d_size <= sizeof(link->crc) ||
	    !memchr(data->d_buf, 0, data->d_size))
		return false;
	link->name = data->d_buf;
	memcpy(&link->crc, link->name + data->d_size - sizeof(link->crc), sizeof(link->crc));
	return true;
}

static void try_debug_link(struct search *search)
{
	const char *root = search->root, *folder = search->folder;
	struct debug_link link;

	if (!read_debug_link(search->binary->code, &link))
		return;
	try_file(search, concat(root, folder, link.name, NULL), &link);
	try_file(search, concat(root, folder, ".debug/", link.name, NULL), &link);
	try_file(search, concat(root, "/usr/lib/debug", folder, link.name, NULL), &link);
	if (*root)
		try_file(search, concat(root, "/", link.name, NULL), &link);
}

static void try_roots(struct search *search, void (*try)(struct search *))
{
	for (size_t i = 0; i <= nr_symfs; i++) {
		search->root = i < nr_symfs ? symfs[i] : "";
		try(search);
	}
}

/* The mapping's path is the process's own. From a chroot, the recorder saw the file at another. */
static void try_everywhere(struct search *search)
{
	struct binary *binary = search->binary;
	const struct kept_file *kept = kept_find(&binary->id);
	char *folder, *cached;

	if (binary->is_file)
		try_roots(search, try_names);
	if (kept && kept->path && !binary->code) {
		search->path = kept->path;
		search->base_name = lbasename(kept->path);
		try_roots(search, try_names);
	}
	try_roots(search, try_build_id);
	cached = cache_path(binary);
	if (cached)
		try_file(search, cached, NULL);
	if (kept && kept->bytes && !(binary->code && binary->debug))
		try_kept(binary, kept);
	folder = xstrndup(search->path, search->base_name - search->path);
	search->folder = folder;
	try_roots(search, try_debug_link);
	free(folder);
}

static void search_once(struct binary *binary)
{
	struct search search = { binary, .path = binary->raw_path,
				 .base_name = lbasename(binary->raw_path) };
	bool identified = binary->id.size || binary->id.checksum;

	if (!identified && !binary->is_file)
		return;
	if (!identified && binary->deleted) {
		add_note("%s was deleted before it could be identified, so it has no symbols",
			 binary->path);
		return;
	}
	try_everywhere(&search);
	if (binary->code || binary->debug) {
		if (!identified)
			add_note("the recording does not identify %s: its symbols are unchecked",
				 binary->path);
	} else if (binary->is_file) {
		if (search.refusal)
			add_note("%s", search.refusal);
		add_note("%s: %s, so it has no symbols; give its folder with --symfs", binary->path,
			 search.refused ? "no matching file was found" : "not found");
	}
}

bool binary_search(struct binary *binary)
{
	if (!binary->searched)
		search_once(binary);
	binary->searched = true;
	return binary->code || binary->debug;
}

/* Frees path. Such a file has no segments, so its id is in a section alone. */
static Elf *open_if_build(char *path, const void *build_id, size_t size)
{
	Elf *elf = open_elf(path);
	Elf_Scn *section = section_named(elf, ".note.gnu.build-id");
	const Elf_Data *note = section ? elf_rawdata(section, NULL) : NULL;

	free(path);
	if (note && note->d_buf && memmem(note->d_buf, note->d_size, build_id, size))
		return elf;
	elf_end(elf);
	return NULL;
}

Elf *find_shared_debug_file(const struct binary *binary, const char *path, const void *build_id,
			    size_t size)
{
	const char *beside = binary->dwarf_path;
	char *name = build_id_name(build_id, size);
	Elf *elf = open_if_build(
		format_text("%.*s%s", (int)(lbasename(beside) - beside), beside, path), build_id,
		size);

	for (size_t i = 0; i <= nr_symfs; i++) {
		const char *root = i < nr_symfs ? symfs[i] : "";

		elf = elf ?: open_if_build(concat(root, "/", path, NULL), build_id, size);
		elf = elf   ?:
			      open_if_build(concat(root, "/", lbasename(path), NULL), build_id,
					    size);
		for (size_t n = 0; !elf && n < ARRAY_SIZE(stores); n++)
			elf = open_if_build(concat(root, stores[n], name, ".debug", NULL), build_id,
					    size);
	}
	free(name);
	return elf;
}

bool is_build_of(const struct binary *binary, const char *path)
{
	Elf *elf = open_elf(path);
	size_t size = 0;
	const void *bytes = elf_rawfile(elf, &size);
	struct elf_image image;
	bool is_same = bytes && !elf_image_read(&image, 1, bytes, size) &&
		       !compare_ids(&binary->id, &image.id);

	elf_end(elf);
	return is_same;
}

void visit_missing_binaries(void (*visit)(const struct binary *binary, const char *path))
{
	for (size_t i = 0; i < binaries.count; i++) {
		const struct binary *binary = binaries.entries[i];
		const struct kept_file *kept = kept_find(&binary->id);

		if (!binary->searched || binary->code)
			continue;
		if (kept && kept->path)
			visit(binary, kept->path);
		else if (binary->is_file && !binary->deleted)
			visit(binary, binary->raw_path);
	}
}

void note_nameless_files(void)
{
	for (size_t i = 0; i < binaries.count; i++) {
		const struct binary *binary = binaries.entries[i];

		if (binary->gave_offset && !binary->gave_name && strcmp(binary->path, "[vdso]"))
			add_note(
				"%s has no symbols for the code that ran, so its frames are offsets; give the folder of an unstripped copy or a debug file with --symfs",
				binary->path);
	}
}
