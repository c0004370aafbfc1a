// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "cmd/report_options.h"
#include "symbols/detail.h"
#include "symbols/source.h"

static const char shared_usage[] =
	"  -e, --event EVENTS   only these events, named as for record\n"
	"      --symfs DIR      look here for the device's files, by path, base name, build id\n"
	"                       and debug link; may be repeated\n"
	"  -p, --pid LIST       only these processes, by number or name\n"
	"  -t, --tid LIST       only these threads, by number or name\n"
	"      --time FROM,TO   only this part, in seconds from the start; either may be empty\n"
	"      --weight FIELD   weigh a tracepoint by a field; 'time' weighs faults by duration\n"
	"      --split FIELD    end each stack with a tracepoint's field, or with 'mapping'\n"
	"      --inline         show inlined functions as frames (on the host)\n"
	"      --lines          show each frame's file and line (on the host)\n"
	"      --idle           list idle waits and threads among the others, not after them\n"
	"      --top N          rows in each list of the text; 10 by default\n";

enum {
	OPTION_FORMAT = 256,
	OPTION_SYMFS,
	OPTION_TIME,
	OPTION_WEIGHT,
	OPTION_SPLIT,
	OPTION_TOP,
	OPTION_INLINE,
	OPTION_LINES,
	OPTION_FUNCTION,
	OPTION_IDLE,
};

static const struct option shared_options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "output", required_argument, NULL, 'o' },
	{ "event", required_argument, NULL, 'e' },
	{ "pid", required_argument, NULL, 'p' },
	{ "tid", required_argument, NULL, 't' },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "symfs", required_argument, NULL, OPTION_SYMFS },
	{ "time", required_argument, NULL, OPTION_TIME },
	{ "weight", required_argument, NULL, OPTION_WEIGHT },
	{ "split", required_argument, NULL, OPTION_SPLIT },
	{ "top", required_argument, NULL, OPTION_TOP },
	{ "inline", no_argument, NULL, OPTION_INLINE },
	{ "lines", no_argument, NULL, OPTION_LINES },
	{ "function", required_argument, NULL, OPTION_FUNCTION },
	{ "idle", no_argument, NULL, OPTION_IDLE },
	/* Abbreviations of --input and --format, which would be ambiguous. */
	{ "i", required_argument, NULL, 'i' },
	{ "in", required_argument, NULL, 'i' },
	{ "f", required_argument, NULL, OPTION_FORMAT },
	{ "help", no_argument, NULL, 'h' },
};

static void add_words(char ***words, size_t *count, const char *option, char *list)
{
	char *word;

	while ((word = strsep(&list, ","))) {
		word += strspn(word, " ");
		if (!*word)
			errx(EXIT_USAGE, "%s takes a list such as 'a,b', with nothing empty",
			     option);
		*APPEND(*words, *count) = word;
	}
}

static void parse_time(struct filter *filter, char *range)
{
	char *to = strchr(range, ',');

	if (!to)
		errx(EXIT_USAGE, "--time takes FROM,TO in seconds, such as 1.5,2, not '%s'", range);
	*to++ = '\0';
	filter->from = *range ? parse_seconds("--time", range) : 0;
	filter->to = *to ? parse_seconds("--time", to) : UINT64_MAX;
	if (filter->to <= filter->from)
		errx(EXIT_USAGE, "--time must end after it begins");
}

static void parse_symfs(const char *folder)
{
	struct stat status;

	if (stat(folder, &status))
		err(1, "--symfs %s", folder);
	if (!S_ISDIR(status.st_mode))
		errx(1, "--symfs %s: give the folder that holds this file", folder);
	add_symfs(folder);
}

/* Returns whether it is one of the shared options. */
static bool parse_option(struct report_options *options, int option)
{
	struct filter *filter = &options->filter;

	switch (option) {
	case 'i':
		options->input = optarg;
		break;
	case 'o':
		options->output = optarg;
		break;
	case 'e':
		add_words(&options->events, &options->nr_events, "-e", optarg);
		break;
	case 'p':
		add_words(&filter->processes, &filter->nr_processes, "--pid", optarg);
		break;
	case 't':
		add_words(&filter->threads, &filter->nr_threads, "--tid", optarg);
		break;
	case OPTION_FORMAT:
		options->format = optarg;
		break;
	case OPTION_SYMFS:
		parse_symfs(optarg);
		break;
	case OPTION_TIME:
		parse_time(filter, optarg);
		break;
	case OPTION_WEIGHT:
		options->weight = optarg;
		break;
	case OPTION_SPLIT:
		options->split = optarg;
		break;
	case OPTION_TOP:
		options->top = parse_integer("--top", optarg, 1, 1000000);
		break;
	case OPTION_IDLE:
		filter->ranks_idle = true;
		break;
	case OPTION_INLINE:
		wanted_detail.inlined = true;
		break;
	case OPTION_LINES:
		wanted_detail.lines = true;
		break;
	case OPTION_FUNCTION:
		wanted_detail.function = name_of(optarg);
		break;
	default:
		return false;
	}
	return true;
}

static void check_detail(void)
{
	if (!can_read_dwarf && (wanted_detail.inlined || wanted_detail.lines))
		errx(EXIT_USAGE,
		     "%s needs debug information, which only the host's armstack reads: copy the recording there",
		     wanted_detail.inlined ? "--inline" : "--lines");
	/* The function may have been inlined. */
	if (wanted_detail.function)
		wanted_detail.inlined = true;
}

/* On the heap. */
static struct option *all_options(const struct option *own)
{
	struct option *all = NULL;
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(shared_options); i++)
		*APPEND(all, count) = shared_options[i];
	for (; own && own->name; own++)
		*APPEND(all, count) = *own;
	*APPEND(all, count) = (struct option){};
	return all;
}

void parse_report_options(struct report_options *options, const struct report_command *command,
			  int argc, char **argv)
{
	struct option *long_options = all_options(command->own_options);
	int option;

	*options = (struct report_options){ .filter.to = UINT64_MAX, .top = 10 };
	while ((option = getopt_long(argc, argv, ":i:o:e:p:t:h", long_options, NULL)) != -1) {
		if (option == 'h') {
			printf("%s%s%s", command->usage_head, shared_usage, command->usage_tail);
			exit(0);
		}
		if (option >= FIRST_OWN_OPTION)
			command->parse_own(option);
		else if (option == ':')
			errx(EXIT_USAGE, "%s needs a value: see 'armstack %s --help'",
			     argv[optind - 1], command->name);
		else if (!parse_option(options, option))
			errx(EXIT_USAGE, "'%s' is not an option: see 'armstack %s --help'",
			     argv[optind - 1], command->name);
	}
	free(long_options);
	check_detail();
}

bool asks_for_format(const struct report_options *options, const char *name, const char *suffix)
{
	const char *path = options->output;

	if (options->format)
		return !strcmp(options->format, name);
	return path && suffix && strlen(path) >= strlen(suffix) &&
	       !strcasecmp(path + strlen(path) - strlen(suffix), suffix);
}
