// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <jansson.h>

#include "capture/perf/probes.h"
#include "cmd/commands.h"
#include "lib/heap/heap.h"

static const char usage[] =
	"usage: armstack check [--json]\n"
	"\n"
	"Takes real samples to see what this kernel lets this user record, and names the patch,\n"
	"option or sysctl for each thing that is missing. Exits with 1 if armstack cannot record\n"
	"whole stacks of waits.\n"
	"\n"
	"  --json    print the answers as JSON\n";

static void print_text(bool ready)
{
	for (int i = 0; i < NR_FEATURES; i++) {
		const char *fix = feature_fix(i), *lack = probes[i].required ? "MISSING" : "no";

		printf("%-8s %-15s %s\n", fix ? lack : "ok", probes[i].name, probes[i].meaning);
		if (fix)
			printf("%-8s %-15s -> %s\n", "", "", fix);
	}
	puts(ready ? "\nReady: armstack record can show where each thread waits." :
		     "\nNot ready: armstack record needs what is marked MISSING.");
}

static void print_json(bool ready)
{
	json_t *features = json_array(), *answer;

	for (int i = 0; i < NR_FEATURES; i++)
		json_array_append_new(features,
				      json_pack("{s:s, s:s, s:b, s:b, s:s?}", "name",
						probes[i].name, "meaning", probes[i].meaning,
						"required", probes[i].required, "ok",
						!feature_fix(i), "fix", feature_fix(i)));
	answer = json_pack("{s:b, s:o}", "ready", ready, "features", features);
	json_dumpf(answer, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(answer);
}

int cmd_check(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	bool json = false, ready = true;
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option != 'j') {
			fputs(usage, option == 'h' ? stdout : stderr);
			return option == 'h' ? 0 : EXIT_USAGE;
		}
		json = true;
	}
	if (optind < argc)
		errx(EXIT_USAGE, "check takes no argument such as '%s'", argv[optind]);

	for (int i = 0; i < NR_FEATURES; i++)
		if (probes[i].required && feature_fix(i))
			ready = false;
	if (json)
		print_json(ready);
	else
		print_text(ready);
	return !ready;
}
