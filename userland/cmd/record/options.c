// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <limits.h>
#include <unistd.h>

#include "capture/sources.h"
#include "cmd/record/record.h"

#define MAX_STACK_SIZE 65528 /* a record's size has 16 bits */

static const char usage[] =
	"usage: armstack record [OPTIONS] -- COMMAND [ARGUMENTS]\n"
	"       armstack record [OPTIONS] -p PID[,PID...]\n"
	"       armstack record [OPTIONS] -a [-- COMMAND]\n"
	"\n"
	"Records whole call stacks of a command or process, with its threads and children, or of\n"
	"the whole system. It stops when they end, after -d, or on Ctrl-C.\n"
	"\n"
	"  -e, --event LIST      cpu-clock,context-switches by default. Also page-faults,\n"
	"                        minor-faults, major-faults, cpu-migrations; cycles, instructions,\n"
	"                        cache-misses, branch-misses and perf's other hardware names;\n"
	"                        cow and faults, from armstack.ko; any subsystem:tracepoint\n"
	"  -F, --freq HZ         samples a second of cpu-clock and hardware events (1000)\n"
	"  -c, --count N         a sample every N events, or N ns of cpu-clock. Context switches\n"
	"                        are always all recorded\n"
	"  -a, --all-cpus        the whole system\n"
	"  -p, --pid LIST        running processes\n"
	"  -d, --duration SECS   stop after this long\n"
	"  -o, --output FILE     perf.data by default; - streams to standard output\n"
	"  -z, --compress        compress the records with zstd, as perf does\n"
	"  -s, --stack-size N    bytes of user stack in each sample (16384, at most 65528)\n"
	"  -m, --mmap-pages N    pages in each CPU's ring of samples, a power of two\n"
	"      --min-wait MS     shorter waits keep their time and reason, but get no stack\n"
	"      --no-wakers       do not record who woke each thread\n"
	"      --source NAME     module (armstack.ko), perf, or auto: the best that can give what\n"
	"                        is asked. The default is $ARMSTACK_SOURCE, or else auto\n"
	"\n"
	"Examples:\n"
	"  armstack record -- ./server --once       where it ran, where it waited and why\n"
	"  armstack record -a -d 10                 the whole device, for ten seconds\n"
	"  armstack record -e cow -p 1234           which code unshares pages\n"
	"  adb exec-out 'armstack record -a -d 5 -o - 2>/dev/null' >perf.data\n";

enum {
	OPTION_NO_WAKERS = CHAR_MAX + 1,
	OPTION_MIN_WAIT,
	OPTION_SOURCE,
};

static const struct option long_options[] = {
	{ "event", required_argument, NULL, 'e' },
	{ "freq", required_argument, NULL, 'F' },
	{ "count", required_argument, NULL, 'c' },
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "pid", required_argument, NULL, 'p' },
	{ "duration", required_argument, NULL, 'd' },
	{ "output", required_argument, NULL, 'o' },
	{ "compress", no_argument, NULL, 'z' },
	{ "stack-size", required_argument, NULL, 's' },
	{ "mmap-pages", required_argument, NULL, 'm' },
	{ "min-wait", required_argument, NULL, OPTION_MIN_WAIT },
	{ "no-wakers", no_argument, NULL, OPTION_NO_WAKERS },
	{ "source", required_argument, NULL, OPTION_SOURCE },
	{ "help", no_argument, NULL, 'h' },
	{},
};

/* Spaces separate too, so that -p "$(pidof name)" works. The pieces stay in a copy. */
static char *next_item(const char *option, const char *list)
{
	char *item = strtok(list ? xstrdup(list) : NULL, ", \t\r\n");

	if (list && !item)
		errx(EXIT_USAGE, "%s was given an empty list", option);
	return item;
}

static uint32_t parse_ring_size(const char *text)
{
	uint32_t pages = parse_integer("-m", text, 32, 65536);

	if (pages & (pages - 1))
		errx(EXIT_USAGE, "-m takes a power of two, not %u", pages);
	return pages * getpagesize();
}

static void take_option(struct record_options *options, int option)
{
	struct source_request *request = &options->request;

	switch (option) {
	case 'e':
		for (char *name = next_item("-e", optarg); name; name = next_item("-e", NULL))
			*APPEND(request->events, request->nr_events) = name;
		break;
	case 'p':
		for (char *pid = next_item("-p", optarg); pid; pid = next_item("-p", NULL))
			*APPEND(request->pids, request->nr_pids) =
				parse_integer("-p", pid, 1, INT_MAX);
		break;
	case 'F':
		request->frequency = parse_integer("-F", optarg, 1, 100000);
		break;
	case 'c':
		request->period = parse_integer("-c", optarg, 1, INT64_MAX);
		break;
	case 'a':
		request->all = true;
		break;
	case 'd':
		options->duration = parse_seconds("-d", optarg);
		if (!options->duration)
			errx(EXIT_USAGE, "-d takes a time above 0");
		break;
	case 'o':
		options->output = optarg;
		break;
	case 'z':
		options->compress = true;
		break;
	case 's':
		request->stack_size = (parse_integer("-s", optarg, 8, MAX_STACK_SIZE) + 7) & ~7;
		break;
	case 'm':
		request->buffer_size = parse_ring_size(optarg);
		break;
	case OPTION_MIN_WAIT:
		request->min_wait = parse_milliseconds("--min-wait", optarg);
		break;
	case OPTION_NO_WAKERS:
		request->no_wakers = true;
		break;
	case OPTION_SOURCE:
		options->source = source_named(optarg, "--source");
		break;
	case 'g': /* perf's users type it, and there always are callchains */
		break;
	case 'h':
		fputs(usage, stdout);
		exit(0);
	default:
		errx(EXIT_USAGE, "see 'armstack record --help'");
	}
}

void parse_record_options(struct record_options *options, int argc, char **argv)
{
	const struct source_request *request = &options->request;
	const char *source = getenv("ARMSTACK_SOURCE");
	int option;

	*options = (struct record_options){ .output = "perf.data" };
	if (source && *source)
		options->source = source_named(source, "ARMSTACK_SOURCE");
	while ((option = getopt_long(argc, argv, "+e:F:c:ap:d:o:zs:m:gh", long_options, NULL)) !=
	       -1)
		take_option(options, option);
	if (optind < argc)
		options->command = argv + optind;

	if (request->frequency && request->period)
		errx(EXIT_USAGE, "-F and -c both set the rate: give one");
	if (request->nr_pids && request->all)
		errx(EXIT_USAGE, "-p and -a both say what to record: give one");
	if (!request->nr_pids && !request->all && !options->command)
		errx(EXIT_USAGE, "say what to record: -- COMMAND, -p PID or -a");
	if (!*options->output)
		errx(EXIT_USAGE, "-o was given an empty name");
}
