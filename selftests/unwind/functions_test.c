// SPDX-License-Identifier: GPL-2.0
/* Compares the function starts found in the code with the symbol tables of static programs. */
#include <fcntl.h>
#include <kselftest.h>
#include <libelf.h>
#include <limits.h>

#include "load.h"
#include "symbols/functions.h"

struct tally {
	unsigned long functions, found, bytes, right_bytes;
};

/* A byte is right if the last start at or before it is that of its function. */
static void judge(const Elf32_Sym *symbol, const uint32_t *starts, size_t count,
		  struct tally *tally)
{
	uint32_t start = symbol->st_value & ~1u, end = start + symbol->st_size;
	size_t i = 0;

	if (ELF32_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_size)
		return;
	tally->functions++;
	tally->bytes += symbol->st_size;
	while (i < count && starts[i] < start)
		i++;
	if (i == count || starts[i] != start)
		return;
	tally->found++;
	tally->right_bytes += (i + 1 < count && starts[i + 1] < end ? starts[i + 1] : end) - start;
}

static void test(const char *name, uint32_t id)
{
	struct tally tally = { 0 };
	struct unwind_image image;
	uint32_t *starts;
	Elf_Scn *section = NULL;
	char path[PATH_MAX];
	struct elf_image file;
	size_t count;
	Elf *elf;
	int fd;

	snprintf(path, sizeof(path), "%s/unwind/%s", getenv("B"), name);
	if (!load_image(path, id, &file))
		ksft_exit_fail_msg("cannot load %s\n", path);
	image = file.parts[0];
	count = find_function_starts(&image, &starts);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	while ((section = elf_nextscn(elf, section))) {
		const Elf_Data *data = elf_getdata(section, NULL);

		if (elf32_getshdr(section)->sh_type == SHT_SYMTAB)
			for (size_t i = 0; i < data->d_size / sizeof(Elf32_Sym); i++)
				judge((const Elf32_Sym *)data->d_buf + i, starts, count, &tally);
	}
	ksft_test_result(tally.functions > 500 && tally.found > 0.97 * tally.functions &&
				 tally.right_bytes > 0.95 * tally.bytes,
			 "%s: %lu of %lu functions found; %lu of %lu bytes in the right one\n",
			 name, tally.found, tally.functions, tally.right_bytes, tally.bytes);
	elf_end(elf);
	close(fd);
	free(starts);
}

int main(void)
{
	elf_version(EV_CURRENT);
	ksft_print_header();
	ksft_set_plan(2);
	test("static-c", 1);
	test("static-c++", 2);
	ksft_finished();
}
