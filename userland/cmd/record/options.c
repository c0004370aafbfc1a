// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "capture/sources.h"
#include "cmd/record/record.h"

#define MAX_STACK_SIZE 65528 /* a record's size has 16 bits */
#define MAX_CPUS 64
#define SPACES " \t\r\n"

#define DEFAULT_LAST (5 * NSEC_PER_SEC)
#define DEFAULT_MAX_FILES 10
#define DEFAULT_MAX_SIZE (16 << 20)

static const char usage[] =
	"usage: armstack record [OPTIONS] -- COMMAND [ARGUMENTS]\n"
	"       armstack record [OPTIONS] -p PID|NAME[,...]\n"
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
	"  -p, --pid LIST        running processes, by number, name or Android package. A name\n"
	"                        is followed when its process restarts\n"
	"      --wait            wait for those names to appear, and for every restart\n"
	"  -t, --tid LIST        only these threads, by number or name\n"
	"  -C, --cpu LIST        only these CPUs, as in 0,2-3. Alone, it implies -a\n"
	"  -d, --duration SECS   stop after this long\n"
	"  -o, --output FILE     perf.data by default; - streams to standard output\n"
	"  -z, --compress        compress the records with zstd, as perf does\n"
	"  -s, --stack-size N    bytes of user stack in each sample (16384, at most 65528)\n"
	"  -m, --mmap-pages N    pages in each CPU's ring of samples, a power of two\n"
	"      --min-wait MS     shorter waits keep their time and reason, but get no stack\n"
	"      --no-wakers       do not record who woke each thread\n"
	"      --source NAME     module (armstack.ko), perf, or auto: the best that can give what\n"
	"                        is asked. The default is $ARMSTACK_SOURCE, or else auto\n"
	"      --progress        show progress even if the output is not a terminal\n"
	"      --ready-fd N      write a newline to this descriptor once recording has begun\n"
	"\n"
	"From the host:\n" REMOTE_USAGE
	"      --detach          leave the recorder running there, and return\n"
	"      --fetch           bring a recording that was left there, and stop its recorder\n"
	"\n"
	"The flight recorder:\n"
	"      --last SECS       keep only the latest seconds, in memory. Save them as FILE.1,\n"
	"                        FILE.2... on SIGUSR2 or a trigger, and as FILE at the end\n"
	"      --when-wait [THREAD:]MS\n"
	"                        a trigger: a thread is held up for this long. THREAD is a name,\n"
	"                        a number or 'main'. It can be repeated, and implies --last 5\n"
	"      --idle            a thread that only waits for work fires it too\n"
	"      --max-files N     save at most this many numbered files (10)\n"
	"      --max-size MIB    the most that is kept in memory, and in each file (16)\n"
	"\n"
	"Examples:\n"
	"  armstack record -- ./server --once       where it ran, where it waited and why\n"
	"  armstack record -a -d 10                 the whole device, for ten seconds\n"
	"  armstack record -e cow -p 1234           which code unshares pages\n"
	"  armstack record -p com.example.mail --when-wait main:500\n"
	"                                           save each freeze of that app\n"
	"  armstack record --adb --module armstack.ko -a -d 5\n"
	"                                           a phone, from the host\n";

enum {
	OPTION_NO_WAKERS = CHAR_MAX + 1,
	OPTION_MIN_WAIT,
	OPTION_SOURCE,
	OPTION_WAIT,
	OPTION_LAST,
	OPTION_WHEN_WAIT,
	OPTION_IDLE,
	OPTION_MAX_FILES,
	OPTION_MAX_SIZE,
	OPTION_PROGRESS,
	OPTION_READY_FD,
	OPTION_DETACH,
	OPTION_FETCH,
};

static const struct option long_options[] = {
	{ "event", required_argument, NULL, 'e' },
	{ "freq", required_argument, NULL, 'F' },
	{ "count", required_argument, NULL, 'c' },
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "pid", required_argument, NULL, 'p' },
	{ "wait", no_argument, NULL, OPTION_WAIT },
	{ "tid", required_argument, NULL, 't' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "duration", required_argument, NULL, 'd' },
	{ "output", required_argument, NULL, 'o' },
	{ "compress", no_argument, NULL, 'z' },
	{ "stack-size", required_argument, NULL, 's' },
	{ "mmap-pages", required_argument, NULL, 'm' },
	{ "min-wait", required_argument, NULL, OPTION_MIN_WAIT },
	{ "no-wakers", no_argument, NULL, OPTION_NO_WAKERS },
	{ "source", required_argument, NULL, OPTION_SOURCE },
	{ "last", required_argument, NULL, OPTION_LAST },
	{ "when-wait", required_argument, NULL, OPTION_WHEN_WAIT },
	{ "idle", no_argument, NULL, OPTION_IDLE },
	{ "max-files", required_argument, NULL, OPTION_MAX_FILES },
	{ "max-size", required_argument, NULL, OPTION_MAX_SIZE },
	{ "progress", no_argument, NULL, OPTION_PROGRESS },
	{ "ready-fd", required_argument, NULL, OPTION_READY_FD },
	{ "detach", no_argument, NULL, OPTION_DETACH },
	{ "fetch", no_argument, NULL, OPTION_FETCH },
	REMOTE_OPTIONS,
	{ "help", no_argument, NULL, 'h' },
	/* Released abbreviations, which later options would make ambiguous. */
	{ "a", no_argument, NULL, 'a' },
	{ "d", required_argument, NULL, 'd' },
	{ "f", required_argument, NULL, 'F' },
	{ "m", required_argument, NULL, 'm' },
	{ "p", required_argument, NULL, 'p' },
	{ "c", required_argument, NULL, 'c' },
	{ "co", required_argument, NULL, 'c' },
	{ "s", required_argument, NULL, 's' },
	{},
};

/* Spaces separate too. The pieces stay in a copy. */
static char *next_item(const char *option, const char *list)
{
	char *item = strtok(list ? xstrdup(list) : NULL, "," SPACES);

	if (list && !item)
		errx(EXIT_USAGE, "%s was given an empty list", option);
	return item;
}

static char *trimmed(char *text)
{
	size_t length;

	text += strspn(text, SPACES);
	for (length = strlen(text); length && strchr(SPACES, text[length - 1]); length--)
		text[length - 1] = '\0';
	return text;
}

/* Spaces separate numbers, so that -p "$(pidof name)" works, but a name may have them. */
static size_t split_targets(const char *option, const char *list, char ***words)
{
	char *rest = xstrdup(list), *item;
	size_t count = 0;

	*words = NULL;
	while ((item = strsep(&rest, ",\n"))) {
		if (item[strspn(item, "0123456789" SPACES)])
			*APPEND(*words, count) = trimmed(item);
		else
			for (item = strtok(item, SPACES); item; item = strtok(NULL, SPACES))
				*APPEND(*words, count) = item;
	}
	if (!count)
		errx(EXIT_USAGE, "%s was given an empty list", option);
	for (size_t i = 0; i < count; i++)
		if (is_number((*words)[i] + (*(*words)[i] == '-')))
			parse_integer(option, (*words)[i], 1, INT_MAX);
	return count;
}

static void take_targets(struct record_options *options, bool threads)
{
	struct source_request *request = &options->request;
	char **words;
	size_t count = split_targets(threads ? "-t" : "-p", optarg, &words);

	for (size_t i = 0; i < count; i++) {
		if (threads)
			*APPEND(options->threads, options->nr_threads) = words[i];
		else if (is_number(words[i]))
			*APPEND(request->pids, request->nr_pids) = strtol(words[i], NULL, 10);
		else
			*APPEND(options->names, options->nr_names) = words[i];
	}
	free(words);
}

static uint64_t parse_cpus(const char *list)
{
	uint64_t last_cpu = min_u64(IS_DEVICE_HELPER ? sysconf(_SC_NPROCESSORS_CONF) : MAX_CPUS,
				    MAX_CPUS) -
			    1,
		 cpus = 0;

	for (char *item = next_item("-C", list); item; item = next_item("-C", NULL)) {
		uint64_t first = parse_integer("-C", strsep(&item, "-"), 0, last_cpu);
		uint64_t last = item ? parse_integer("-C", item, first, last_cpu) : first;

		while (first <= last)
			cpus |= 1ULL << first++;
	}
	return cpus;
}

/* A thread's name may have colons too, as Android's "Binder:1234_1" has. */
static struct trigger_rule parse_trigger(const char *text)
{
	const char *colon = strrchr(text, ':');
	struct trigger_rule rule = {
		.thread = colon ? xstrndup(text, colon - text) : NULL,
		.threshold = parse_milliseconds("--when-wait", colon ? colon + 1 : text),
	};

	if (!rule.threshold || colon == text)
		errx(EXIT_USAGE, "--when-wait takes MS or THREAD:MS with MS above 0, not '%s'",
		     text);
	return rule;
}

static uint64_t parse_duration(const char *option, const char *text)
{
	uint64_t duration = parse_seconds(option, text);

	if (!duration)
		errx(EXIT_USAGE, "%s takes a time above 0", option);
	return duration;
}

static uint32_t parse_ring_size(const char *text)
{
	uint32_t pages = parse_integer("-m", text, 32, 65536);

	if (pages & (pages - 1))
		errx(EXIT_USAGE, "-m takes a power of two, not %u", pages);
	return pages * getpagesize();
}

static void take_flight_option(struct flight_options *flight, int option)
{
	switch (option) {
	case OPTION_LAST:
		flight->last = parse_duration("--last", optarg);
		break;
	case OPTION_WHEN_WAIT:
		*APPEND(flight->triggers.all, flight->triggers.count) = parse_trigger(optarg);
		break;
	case OPTION_IDLE:
		flight->triggers.counts_idle = true;
		break;
	case OPTION_MAX_FILES:
		flight->max_files = parse_integer("--max-files", optarg, 1, 10000);
		break;
	case OPTION_MAX_SIZE:
		flight->max_size = parse_integer("--max-size", optarg, 1, 1024) << 20;
		break;
	default:
		errx(EXIT_USAGE, "see 'armstack record --help'");
	}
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
	case 't':
		take_targets(options, option == 't');
		break;
	case OPTION_WAIT:
		options->waits_for_names = true;
		break;
	case 'C':
		options->cpus |= parse_cpus(optarg);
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
		options->duration = parse_duration("-d", optarg);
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
	case OPTION_PROGRESS:
		always_shows_progress = true;
		break;
	case OPTION_READY_FD:
		options->ready_fd = parse_integer("--ready-fd", optarg, 3, INT_MAX);
		if (fcntl(options->ready_fd, F_SETFD, FD_CLOEXEC))
			err(EXIT_USAGE, "--ready-fd %s", optarg);
		break;
	case 'g': /* perf's users type it, and there always are callchains */
		break;
	case 'h':
		fputs(usage, stdout);
		exit(0);
	default:
		take_flight_option(&options->flight, option);
	}
}

/* Returns whether the option is for the host alone. Any other goes to the device, by its long name. */
static bool take_for_host(struct record_options *options, int option)
{
	const struct option *known = long_options;

	options->detaches |= option == OPTION_DETACH;
	options->fetches |= option == OPTION_FETCH;
	if (option == OPTION_DETACH || option == OPTION_FETCH ||
	    take_remote_option(&options->remote, option))
		return true;
	while (known->name && known->val != option)
		known++;
	if (known->name && option != 'o' && option != OPTION_READY_FD)
		*APPEND(options->for_device, options->nr_for_device) =
			concat("--", known->name, known->has_arg ? "=" : NULL, optarg, NULL);
	return false;
}

static void settle_device(struct record_options *options)
{
	if ((options->detaches || options->fetches) && !is_remote(&options->remote))
		errx(EXIT_USAGE,
		     "--detach and --fetch apply to --adb or --ssh, which was not given");
	if (options->ready_fd >= 0 && is_remote(&options->remote))
		errx(EXIT_USAGE, "--ready-fd applies only on the device itself");
	if (!options->detaches && isatty(STDERR_FILENO))
		*APPEND(options->for_device, options->nr_for_device) = "--progress";
	*APPEND(options->for_device, options->nr_for_device) = "--";
	for (char **word = options->command; word && *word; word++)
		*APPEND(options->for_device, options->nr_for_device) = *word;
	*APPEND(options->for_device, options->nr_for_device) = NULL;
}

static void settle_targets(struct record_options *options)
{
	struct source_request *request = &options->request;
	bool has_processes = request->nr_pids || options->nr_names;

	if (has_processes && options->nr_threads)
		errx(EXIT_USAGE, "-p and -t both say what to record: give one");
	if ((has_processes || options->nr_threads) && request->all)
		errx(EXIT_USAGE, "%s and -a both say what to record: give one",
		     has_processes ? "-p" : "-t");
	if (options->waits_for_names && !options->nr_names)
		errx(EXIT_USAGE, "--wait waits for a name: give one with -p");
	if (has_processes || options->nr_threads)
		return;
	request->all |= options->cpus != 0;
	if (!request->all && !options->command)
		errx(EXIT_USAGE, "say what to record: -- COMMAND, -p PID|NAME, -t THREAD or -a");
}

static void settle_flight(struct flight_options *flight)
{
	if (flight->triggers.counts_idle && !flight->triggers.count)
		errx(EXIT_USAGE, "--idle applies to --when-wait, which was not given");
	if (flight->triggers.count && !flight->last)
		flight->last = DEFAULT_LAST;
	if ((flight->max_files || flight->max_size) && !flight->last)
		errx(EXIT_USAGE, "--max-files and --max-size apply to --last, which was not given");
	flight->max_files = flight->max_files ?: DEFAULT_MAX_FILES;
	flight->max_size = flight->max_size ?: DEFAULT_MAX_SIZE;
}

void parse_record_options(struct record_options *options, int argc, char **argv)
{
	const struct source_request *request = &options->request;
	const char *source = getenv("ARMSTACK_SOURCE");
	int option;

	*options = (struct record_options){ .output = "perf.data", .ready_fd = -1 };
	if (source && *source)
		options->source = source_named(source, "ARMSTACK_SOURCE");
	while ((option = getopt_long(argc, argv, "+e:F:c:ap:t:C:d:o:zs:m:gh", long_options,
				     NULL)) != -1)
		if (!take_for_host(options, option))
			take_option(options, option);
	if (optind < argc)
		options->command = argv + optind;

	if (request->frequency && request->period)
		errx(EXIT_USAGE, "-F and -c both set the rate: give one");
	if (!options->fetches)
		settle_targets(options);
	settle_device(options);
	settle_flight(&options->flight);
	if (!*options->output)
		errx(EXIT_USAGE, "-o was given an empty name");
}
