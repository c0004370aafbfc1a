// SPDX-License-Identifier: GPL-2.0
/*
 * What the recorder reads from a device's files and processes, which it cannot trust: zip files,
 * loaded libraries, and the files that it keeps. FUZZ_RUNS and FUZZ_SEED make it mutate for longer.
 */
#include <fcntl.h>
#include <libelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/files/keep.h"
#include "lib/files/loaded.h"
#include "lib/files/zip.h"
#include "lib/heap/names.h"

#include <kselftest.h>

#define BASE 0x30000000
#define SPAN (1 << 20)
#define HEADER_BYTES 400

struct file {
	char *bytes;
	size_t size;
};

static unsigned long runs;
static struct file library, archive;

static struct file read_file(const char *name)
{
	char *path = format_text("%s/%s", getenv("B"), name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct file file = { NULL, lseek(fd, 0, SEEK_END) };

	file.bytes = mmap(NULL, file.size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (file.bytes == MAP_FAILED)
		ksft_exit_fail_msg("cannot read %s\n", path);
	close(fd);
	free(path);
	return file;
}

/* On the heap, where ASan guards its ends. */
static struct file copy_of(struct file file)
{
	return (struct file){ xmemdup(file.bytes, file.size, file.size), file.size };
}

/* Headers and directories are at the two ends of a file. */
static void mutate(char *bytes, size_t size)
{
	static const uint32_t edges[] = { 0, 1, 4, 0xffff, INT32_MAX, 1u << 31, -4u, -1u };

	for (int changes = 1 + random() % 6; changes; changes--) {
		uint32_t value =
			random() % 2 ? edges[random() % ARRAY_SIZE(edges)] : random() % size;
		size_t at = random() % HEADER_BYTES & ~1;

		memcpy(bytes + (random() % 2 ? at : size - 4 - at), &value, 1 << random() % 3);
	}
}

static bool each_byte_of_a_member_leads_to_it(void)
{
	struct zip_member named, found;
	bool right = zip_member_named(archive.bytes, archive.size, "lld.so", &named) &&
		     named.size == library.size &&
		     !memcmp(archive.bytes + named.offset, library.bytes, library.size);

	for (size_t at = 0; right && at < archive.size + 9; at++)
		right = (zip_member_at(archive.bytes, archive.size, at, &found) &&
			 found.offset == named.offset) == (at - named.offset < named.size);
	return right && !zip_member_named(archive.bytes, archive.size, "lld.s", &found);
}

static bool mutated_archive_gives_only_its_own_bytes(void)
{
	size_t nr_found = 0;
	bool right = true;

	for (unsigned long run = 0; run < runs; run++) {
		struct file file = copy_of(archive);
		struct zip_member member;

		mutate(file.bytes, file.size);
		if (run % 2 ? zip_member_at(file.bytes, file.size, random() % file.size, &member) :
			      zip_member_named(file.bytes, file.size, "lld.so", &member)) {
			right &= member.offset + member.size <= file.size &&
				 member.name + member.name_length <= file.bytes + file.size;
			nr_found++;
		}
		free(file.bytes);
	}
	return right && nr_found && nr_found < runs;
}

static struct elf_image read_image(struct file file, struct elf_origin *origin)
{
	struct elf_image image;

	elf_image_read(&image, 1, file.bytes, file.size);
	*origin = (struct elf_origin){ file.bytes, file.size, .used = true };
	image.origin = origin;
	return image;
}

static const struct perfdata_mapping memory = { BASE, SPAN, .offset = 0 };

/* Returns where the code is. */
static char *load(const struct elf_image *image)
{
	char *base = mmap((void *)BASE, SPAN, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	char *code = NULL;

	elf_for_each_header(segment, image) {
		if (segment->p_type != PT_LOAD)
			continue;
		memcpy(base + segment->p_vaddr, library.bytes + segment->p_offset,
		       segment->p_filesz);
		code = segment->p_flags & PF_X ? base + segment->p_vaddr : code;
	}
	return code;
}

static bool has_room(uint64_t size __always_unused)
{
	return true;
}

static bool has_no_room(uint64_t size __always_unused)
{
	return false;
}

static bool loaded_library_is_known_only_with_its_own_code(void)
{
	struct elf_origin origin, copy_origin;
	struct elf_image image = read_image(library, &origin), copied;
	char *code = load(&image);
	struct perfdata_file_id id;
	struct file copy = {};
	bool right;

	copy.bytes = loaded_copy(getpid(), BASE, has_room, &copy.size);
	copied = read_image(copy, &copy_origin);
	right = code && loaded_id(getpid(), &memory, &id) && perfdata_is_same_id(&id, &image.id) &&
		perfdata_is_same_id(&copied.id, &image.id) &&
		loaded_has_code(getpid(), &memory, &image) &&
		!loaded_copy(getpid(), BASE, has_no_room, &copy.size);
	if (right)
		code[8]++;
	return right && !loaded_has_code(getpid(), &memory, &image);
}

static bool mutated_library_is_copied_or_refused(void)
{
	struct elf_origin origin, copy_origin;
	struct elf_image image = read_image(library, &origin), copied;
	struct perfdata_file_id id;
	size_t nr_copied = 0;

	for (unsigned long run = 0; run < runs; run++) {
		struct file copy;

		load(&image);
		mutate((char *)BASE, HEADER_BYTES + 4);
		loaded_id(getpid(), &memory, &id);
		copy.bytes = loaded_copy(getpid(), BASE, has_room, &copy.size);
		if (!copy.bytes)
			continue;
		copied = read_image(copy, &copy_origin);
		nr_copied += loaded_has_code(getpid(), &memory, &copied);
		munmap(copy.bytes, copy.size);
	}
	return nr_copied && nr_copied < runs;
}

struct kept {
	struct file whole;
	size_t size;
	bool right;
	uint32_t flags;
};

static void take_piece(void *context, const struct perfdata_record *record)
{
	const struct perfdata_file *piece = record->file;
	struct kept *kept = context;

	kept->right &= (uint64_t)piece->offset + piece->length <= kept->whole.size &&
		       !memcmp(record->text, kept->whole.bytes + piece->offset, piece->length);
	kept->size += piece->length;
	kept->flags = piece->flags;
}

/* Each gets another build id, as one build is kept only once. change may alter it once it is open. */
static struct kept keep(struct file elf, uint64_t room, char *change)
{
	static uint32_t build;
	struct kept kept = { elf, 0, true, 0 };
	struct keeper keeper = { take_piece, &kept, .room = room };
	struct elf_origin origin;
	struct elf_image image;
	char *note = memmem(elf.bytes, elf.size - 8, "GNU", 4);

	build++;
	if (note)
		memcpy(note + 4, &build, sizeof(build));
	image = read_image(elf, &origin);
	origin.used = image.nr_headers;
	origin_locate(&origin, getpid(), "/gone.so");
	if (change)
		++*change;
	origin_release(&image, &keeper);
	table_clear(&keeper.written);
	return kept;
}

static bool less_is_kept_in_less_room(void)
{
	struct file file = copy_of(library);
	struct kept all = keep(file, SPAN, NULL), symbols = keep(file, all.size - 1, NULL);
	struct kept none = keep(file, symbols.size - 1, NULL);
	const char *const *notes;

	free(file.bytes);
	return all.right && !all.flags && symbols.right && symbols.size &&
	       symbols.size < all.size && symbols.flags == PERFDATA_FILE_LACKS_CODE && !none.size &&
	       get_notes(&notes) == 1 && strstr(notes[0], "/gone.so cannot be found again");
}

static bool file_rewritten_in_place_is_not_kept(void)
{
	struct file file = copy_of(library);
	size_t size = keep(file, SPAN, (char *)memmem(file.bytes, file.size, "GNU", 4) + 4).size;

	free(file.bytes);
	return !size;
}

static bool mutated_file_gives_only_its_own_bytes(void)
{
	size_t nr_kept = 0;
	bool right = true;

	for (unsigned long run = 0; run < runs; run++) {
		struct file file = copy_of(library);
		struct kept kept;

		mutate(file.bytes, file.size);
		kept = keep(file, SPAN, NULL);
		right &= kept.right;
		nr_kept += !!kept.size;
		free(file.bytes);
	}
	return right && nr_kept;
}

int main(void)
{
	elf_version(EV_CURRENT);
	runs = strtoul(getenv("FUZZ_RUNS") ?: "2000", NULL, 10);
	srandom(strtoul(getenv("FUZZ_SEED") ?: "1", NULL, 10));
	library = read_file("tests-root/kselftest/elf/lld.so");
	archive = read_file("elf/libraries.zip");

	ksft_print_header();
	ksft_set_plan(7);
	ksft_test_result(each_byte_of_a_member_leads_to_it(), "a member of a zip file\n");
	ksft_test_result(mutated_archive_gives_only_its_own_bytes(), "mutated zip files\n");
	ksft_test_result(loaded_library_is_known_only_with_its_own_code(), "a loaded library\n");
	ksft_test_result(mutated_library_is_copied_or_refused(), "mutated loaded libraries\n");
	ksft_test_result(less_is_kept_in_less_room(), "less of a file is kept in less room\n");
	ksft_test_result(file_rewritten_in_place_is_not_kept(), "a file rewritten in place\n");
	ksft_test_result(mutated_file_gives_only_its_own_bytes(), "mutated files to keep\n");
	ksft_finished();
}
