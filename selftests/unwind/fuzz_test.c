// SPDX-License-Identifier: GPL-2.0
/* Runs the fuzz target on what fuzzing has found, and on damaged pieces of the assembly cases. */
#include <glob.h>
#include <kselftest.h>
#include <limits.h>
#include <string.h>

#include "load.h"
#include "fixture.h"
#include "fuzz.h"

#define NR_INPUTS 5000
#define MAX_CODE 4096

static struct {
	struct fuzz_header header;
	uint8_t code[MAX_CODE];
} input;

static void make_input(const struct unwind_image *image, uint64_t *seed, size_t *size)
{
	const struct unwind_range *cases = image->segments;
	uint32_t length = 1 + next_random(seed) % MAX_CODE;
	uint32_t from = next_random(seed) % (cases->size - length) & ~3u;
	uint8_t *bytes = (uint8_t *)&input;

	for (size_t i = 0; i < sizeof(input.header); i++)
		bytes[i] = next_random(seed);
	memcpy(input.code, (const uint8_t *)cases->bytes + from, length);
	for (uint32_t damage = next_random(seed) % 64; damage; damage--)
		input.code[next_random(seed) % length] = next_random(seed);
	input.header.exidx = image->exidx - cases->start - from;
	input.header.exidx_size = image->exidx_size;
	input.header.regs[UNWIND_SP] = 0xa000 + 4 * (next_random(seed) % 128);
	*size = sizeof(input.header) + length;
}

static size_t replay(const char *pattern)
{
	glob_t found = { 0 };
	size_t count;

	glob(pattern, 0, NULL, &found);
	for (count = 0; count < found.gl_pathc; count++) {
		FILE *file = fopen(found.gl_pathv[count], "re");

		if (!file)
			ksft_exit_fail_msg("cannot read %s\n", found.gl_pathv[count]);
		LLVMFuzzerTestOneInput((uint8_t *)&input, fread(&input, 1, sizeof(input), file));
		fclose(file);
	}
	globfree(&found);
	return count;
}

int main(void)
{
	struct unwind_image image;
	char path[PATH_MAX];
	struct elf_image file;
	uint64_t seed = 1;
	size_t size;

	ksft_print_header();
	ksft_set_plan(2);
	snprintf(path, sizeof(path), "%s/unwind/cases", getenv("B"));
	if (!load_image(path, 1, &file))
		ksft_exit_fail_msg("cannot load %s\n", path);
	image = file.parts[0];
	for (int i = 0; i < NR_INPUTS; i++) {
		make_input(&image, &seed, &size);
		LLVMFuzzerTestOneInput((uint8_t *)&input, size);
	}
	ksft_test_result_pass("%d seeded inputs keep every promise\n", NR_INPUTS);
	if (replay("selftests/unwind/findings/*"))
		ksft_test_result_pass("so do the fuzzer's findings\n");
	else
		ksft_test_result_skip("the fuzzer has left no findings to replay\n");
	ksft_finished();
}
