// SPDX-License-Identifier: GPL-2.0
#include <libelf.h>

#include "capture/memory.h"
#include "cmd/commands.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "agent", cmd_agent },	  { "check", cmd_check }, { "record", cmd_record },
	{ "report", cmd_report }, { "diff", cmd_diff },
};

static const char usage[] =
	"usage: armstack COMMAND [OPTIONS]\n"
	"\n"
	"Complete call stacks on 32-bit ARM Linux.\n"
	"\n"
	"  check     what this kernel can do, and the fix for each thing it cannot\n"
	"  record    record where threads run, wait and fault, into perf.data\n"
	"  report    show a recording, on the device or on the host\n"
	"  diff      show what changed between two recordings\n"
	"\n"
	"  --help    this text; after a command, that command's options\n"
	"  --version\n"
	"\n"
	"Example:\n"
	"  armstack record --adb -a -d 10\n"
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
		/* The recorder does this later, once it has forked its command. */
		if (ON_ARM && commands[i].run != cmd_record && commands[i].run != cmd_agent)
			be_killed_first();
		return commands[i].run(argc - 1, argv + 1);
	}
	errx(EXIT_USAGE, "'%s' is not a command: try check, record, report or diff", argv[1]);
}
