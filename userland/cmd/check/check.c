// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <jansson.h>
#include <unistd.h>

#include "capture/advice.h"
#include "capture/sources.h"
#include "cmd/remote_options.h"

static const char usage[] =
	"usage: armstack check [OPTIONS]\n"
	"\n"
	"Tries what each source of samples, armstack.ko and perf, lets this user record, and names\n"
	"the cure for each thing that is missing. Exits with 1 if no source can record whole stacks\n"
	"of waits.\n"
	"\n"
	"      --json            print the answers as JSON\n" REMOTE_USAGE;

static bool is_ready(const struct source_ops *source)
{
	struct feature feature;

	for (unsigned int i = 0; source->probe(i, &feature); i++)
		if (feature.required && feature.fix)
			return false;
	return true;
}

/* Whether it can record something, if not all that it should. */
static bool is_usable(const struct source_ops *source)
{
	return !source->obstacle(&(struct source_request){});
}

static const struct source_ops *first_source(bool (*is_wanted)(const struct source_ops *source))
{
	for (size_t i = 0; sources[i]; i++)
		if (is_wanted(sources[i]))
			return sources[i];
	return NULL;
}

/* For when no source is ready. */
static const char *advice(void)
{
	if (geteuid())
		return "Run as root, or do what is marked MISSING under perf.";
	if (module_is_loaded())
		return "Do what is marked MISSING under module, or else under perf.";
	if (kernel_takes_module())
		return "Build armstack.ko for this kernel and insmod it. Patch and reflash the kernel only if it will not load.";
	return "This kernel cannot take armstack.ko, so do what is marked MISSING under perf.";
}

static void print_text(const struct source_ops *ready)
{
	struct feature feature;

	for (const struct source_ops *const *source = sources; *source; source++) {
		printf("Source %s: %s\n", (*source)->name,
		       is_ready(*source) ? "ready" : "not ready");
		for (unsigned int i = 0; (*source)->probe(i, &feature); i++) {
			const char *lack = feature.required ? "MISSING" : "no";

			printf("%-8s %-15s %s\n", feature.fix ? lack : "ok", feature.name,
			       feature.meaning);
			if (feature.fix)
				printf("%-8s %-15s -> %s\n", "", "", feature.fix);
		}
		putchar('\n');
	}
	if (ready) {
		puts("Ready: armstack record can show where each thread waits.");
		return;
	}
	puts("Not ready: armstack record needs what is marked MISSING.");
	puts(advice());
	if (first_source(is_usable))
		puts("Until then, it can show which functions use the CPU.");
}

static bool any_source_has(const char *name)
{
	struct feature feature;

	for (const struct source_ops *const *source = sources; *source; source++)
		for (unsigned int i = 0; (*source)->probe(i, &feature); i++)
			if (!feature.fix && !strcmp(feature.name, name))
				return true;
	return false;
}

static json_t *features_of(const struct source_ops *source, bool with_others)
{
	json_t *features = json_array();
	struct feature feature;

	for (unsigned int i = 0; source->probe(i, &feature); i++) {
		if (with_others && any_source_has(feature.name))
			feature.fix = NULL;
		json_array_append_new(features, json_pack("{s:s, s:s, s:b, s:b, s:s?}", "name",
							  feature.name, "meaning", feature.meaning,
							  "required", feature.required, "ok",
							  !feature.fix, "fix", feature.fix));
	}
	return features;
}

static void print_json(const struct source_ops *ready)
{
	const struct source_ops *usable = first_source(is_usable);
	json_t *list = json_array(), *answer;

	for (const struct source_ops *const *source = sources; *source; source++)
		json_array_append_new(list, json_pack("{s:s, s:b, s:o}", "name", (*source)->name,
						      "ready", is_ready(*source), "features",
						      features_of(*source, false)));
	answer = json_pack("{s:b, s:s?, s:s?, s:o, s:o}", "ready", !!ready, "source",
			   usable ? usable->name : NULL, "advice", ready ? NULL : advice(),
			   "features", features_of(&perf_source, true), "sources", list);
	json_dumpf(answer, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(answer);
}

int cmd_check(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		REMOTE_OPTIONS,
		{},
	};
	static struct remote_options remote;
	const struct source_ops *ready;
	bool json = false;
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (take_remote_option(&remote, option))
			continue;
		if (option != 'j') {
			fputs(usage, option == 'h' ? stdout : stderr);
			return option == 'h' ? 0 : EXIT_USAGE;
		}
		json = true;
	}
	if (optind < argc)
		errx(EXIT_USAGE, "check takes no argument such as '%s'", argv[optind]);
	settle_remote_options(&remote, "check");
	if (!IS_DEVICE_HELPER && is_remote(&remote)) {
		remote_start(&remote, MESSAGE_CHECK, (char *[]){ json ? "--json" : NULL, NULL },
			     false);
		remote_next_offer();
		return remote_finish();
	}
	make_memory_budget("check");

	ready = first_source(is_ready);
	if (json)
		print_json(ready);
	else
		print_text(ready);
	return !ready;
}
