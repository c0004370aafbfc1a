// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <jansson.h>

#include "capture/source.h"
#include "cmd/commands.h"

static const char usage[] =
	"usage: armstack check [--json]\n"
	"\n"
	"Takes real samples to see what this kernel lets this user record, and names the patch,\n"
	"option or sysctl for each thing that is missing. Exits with 1 if armstack cannot record\n"
	"whole stacks of waits.\n"
	"\n"
	"  --json    print the answers as JSON\n";

static void print_text(const struct source_ops *source, bool ready)
{
	struct feature feature;

	for (unsigned int i = 0; source->probe(i, &feature); i++) {
		const char *lack = feature.required ? "MISSING" : "no";

		printf("%-8s %-15s %s\n", feature.fix ? lack : "ok", feature.name, feature.meaning);
		if (feature.fix)
			printf("%-8s %-15s -> %s\n", "", "", feature.fix);
	}
	puts(ready ? "\nReady: armstack record can show where each thread waits." :
		     "\nNot ready: armstack record needs what is marked MISSING.");
}

static void print_json(const struct source_ops *source, bool ready)
{
	json_t *features = json_array(), *answer;
	struct feature feature;

	for (unsigned int i = 0; source->probe(i, &feature); i++)
		json_array_append_new(features, json_pack("{s:s, s:s, s:b, s:b, s:s?}", "name",
							  feature.name, "meaning", feature.meaning,
							  "required", feature.required, "ok",
							  !feature.fix, "fix", feature.fix));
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
	struct feature feature;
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
	make_memory_budget("check");

	for (unsigned int i = 0; perf_source.probe(i, &feature); i++)
		if (feature.required && feature.fix)
			ready = false;
	if (json)
		print_json(&perf_source, ready);
	else
		print_text(&perf_source, ready);
	return !ready;
}
