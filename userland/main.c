// SPDX-License-Identifier: GPL-2.0
#include <libelf.h>

#include "capture/memory.h"
#include "cmd/commands.h"

#ifdef __arm__
#define ON_ARM true
#else
#define ON_ARM false
#endif

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	bool needs_arm;
} commands[] = {
	{ "check", cmd_check, true },
	{ "record", cmd_record, true },
	{ "report", cmd_report, false },
};

static const char usage[] =
	"usage: armstack COMMAND [OPTIONS]\n"
	"\n"
	"Complete call stacks on 32-bit ARM Linux.\n"
	"\n"
	"  check     what this kernel can do, and the fix for each thing it cannot\n"
	"  record    record where threads run, wait and fault, into perf.data\n"
	"  report    show a recording, on the device or on the host\n"
	"\n"
	"  --help    this text; after a command, that command's options\n"
	"  --version\n"
	"\n"
	"Example:\n"
	"  armstack record -- ./my-program\n"
	"  armstack report\n";

static bool is_help(const char *word)
{
	return word && (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help"));
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		fputs(usage, stderr);
		return EXIT_USAGE;
	}
	if (is_help(argv[1])) {
		fputs(usage, stdout);
		return 0;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("armstack " ARMSTACK_VERSION);
		return 0;
	}

	xmalloc_set_program_name("armstack");
	elf_version(EV_CURRENT);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(argv[1], commands[i].name))
			continue;
		if (commands[i].needs_arm && !ON_ARM && !is_help(argv[2]))
			errx(1,
			     "%s runs on the ARM device: copy the ARM build there, or use 'make run'",
			     argv[1]);
		/* The recorder does this later, once it has forked its command. */
		if (ON_ARM && commands[i].run != cmd_record)
			be_killed_first();
		return commands[i].run(argc - 1, argv + 1);
	}
	errx(EXIT_USAGE, "'%s' is not a command: try check, record or report", argv[1]);
}
