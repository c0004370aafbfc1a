// SPDX-License-Identifier: GPL-2.0
#include "capture/module/events.h"
#include "capture/wanted.h"
#include "lib/events/events.h"
#include "lib/heap/names.h"

/* A recording describes these two as tracepoints, whether or not its kernel has tracing. */
#define COW_ID 1
#define FAULT_ID 2

#define TEXT_OF(number) #number
#define FIELD(declaration, offset, size, is_signed) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"
/* clang-format off */
#define FORMAT_START(name, id)						\
	"name: " name "\nID: " TEXT_OF(id) "\nformat:\n"		\
	FIELD("unsigned short common_type", 0, 2, 0)			\
	FIELD("unsigned char common_flags", 2, 1, 0)			\
	FIELD("unsigned char common_preempt_count", 3, 1, 0)		\
	FIELD("int common_pid", 4, 4, 1) "\n"

static const char cow_format[] = FORMAT_START("cow", COW_ID)
	FIELD("unsigned long address", 8, 4, 0)
	FIELD("u8 anon", 12, 1, 0)
	FIELD("u8 remote", 13, 1, 0)
	"\nprint fmt: \"address=0x%lx anon=%u remote=%u\", REC->address, REC->anon, REC->remote\n";

static const char fault_format[] = FORMAT_START("page_fault", FAULT_ID)
	FIELD("u64 duration", 8, 8, 0)
	FIELD("unsigned long address", 16, 4, 0)
	FIELD("u8 write", 20, 1, 0)
	FIELD("u8 outcome", 21, 1, 0)
	"\nprint fmt: \"address=0x%lx write=%u outcome=%s duration=%llu\", REC->address, REC->write, __print_symbolic(REC->outcome, { 0, \"minor\" }, { 1, \"major\" }, { 2, \"failed\" }), REC->duration\n";
/* clang-format on */

/* With its length before it, perf's raw data fills whole 8-byte words. */
#define COW_RAW_SIZE 20
#define FAULT_RAW_SIZE 28

struct raw {
	uint16_t type;
	uint8_t flags, preempt_count;
	uint32_t pid;
	union {
		struct {
			uint32_t address;
			uint8_t anon, remote;
		} cow;
		struct {
			uint64_t duration;
			uint32_t address;
			uint8_t write, outcome;
		} fault;
		uint8_t padded[FAULT_RAW_SIZE - 8];
	};
};

static const struct module_event {
	const char *name;
	enum armstack_type type;
	const char *format;
	uint16_t format_id;
} module_events[] = {
	{ "cpu-clock", ARMSTACK_CLOCK, NULL, 0 },
	{ "task-clock", ARMSTACK_CLOCK, NULL, 0 },
	{ "context-switches", ARMSTACK_WAIT, NULL, 0 },
	{ "page-faults", ARMSTACK_ANY_FAULT, NULL, 0 },
	{ "minor-faults", ARMSTACK_MINOR_FAULT, NULL, 0 },
	{ "major-faults", ARMSTACK_MAJOR_FAULT, NULL, 0 },
	{ "armstack:cow", ARMSTACK_COW, cow_format, COW_ID },
	{ "armstack:page_fault", ARMSTACK_TIMED_FAULT, fault_format, FAULT_ID },
};

static const struct module_event *event_named(const char *name)
{
	const struct event_type *type = event_type_named(name);

	for (size_t i = 0; type && i < ARRAY_SIZE(module_events); i++)
		if (!strcmp(type->name, module_events[i].name))
			return &module_events[i];
	return NULL;
}

const char *module_obstacle(const struct source_request *request)
{
	const char *name, *fix;

	for (size_t i = 0; (name = wanted_event(request, i)); i++)
		if (!event_named(name))
			return name_printf("cannot record %s: only perf has that event",
					   name_of(name));
	for (size_t i = 0; (name = wanted_event(request, i)); i++) {
		fix = device_obstacle(event_named(name)->type);
		if (fix)
			return name_printf("cannot record %s: %s", event_named(name)->name, fix);
	}
	return NULL;
}

bool module_probe(unsigned int index, struct feature *feature)
{
	static const struct {
		struct feature feature;
		enum armstack_type type;
	} features[] = {
		{ { "cpu-clock", "CPU time, with whole stacks", true, NULL }, ARMSTACK_CLOCK },
		{ { "waits", "waits, with whole stacks and reasons", true, NULL }, ARMSTACK_WAIT },
		{ { "wakers", "who woke each thread", false, NULL }, ARMSTACK_WAKEUP },
		{ { "page-faults", "page faults", false, NULL }, ARMSTACK_ANY_FAULT },
		{ { "cow", "copy-on-write", false, NULL }, ARMSTACK_COW },
		{ { "faults", "the time that faults take", false, NULL }, ARMSTACK_TIMED_FAULT },
	};

	if (index >= ARRAY_SIZE(features))
		return false;
	*feature = features[index].feature;
	feature->fix = device_obstacle(features[index].type);
	return true;
}

static struct perfdata_event describe(const struct module_event *known)
{
	struct perfdata_event event = { known->name, known->format, PERF_TYPE_TRACEPOINT,
					known->format_id, .extra_fields = PERF_SAMPLE_RAW };

	if (!known->format)
		describe_wanted(known->name, &event);
	return event;
}

/* Without high-resolution timers, the module can still sample at every tick. */
static bool settle_on_tick(struct perfdata_event *event, const struct source_request *request)
{
	uint64_t wanted =
		request->period ?: NSEC_PER_SEC / (request->frequency ?: DEFAULT_FREQUENCY);
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC, &tick);
	if (wanted > (uint64_t)tick.tv_nsec || wanted < MIN_CLOCK_PERIOD)
		return false;
	event->period = tick.tv_nsec;
	if (wanted < event->period)
		notice("cpu-clock samples at %ld Hz, the tick rate: build the kernel with CONFIG_HIGH_RES_TIMERS",
		       (long)NSEC_PER_SEC / tick.tv_nsec);
	return true;
}

static void ask_wakers(struct armstack_open *asked)
{
	const char *fix = device_obstacle(ARMSTACK_WAKEUP);

	if (fix)
		notice("no wakers, and waits include the time from wake-up to running: %s", fix);
	else
		asked->events |= 1 << ARMSTACK_WAKEUP;
}

void choose_events(const struct source_request *request, struct source *source,
		   struct armstack_open *asked, uint8_t ids[ARMSTACK_NR_EVENTS])
{
	const char *name;

	for (size_t i = 0; (name = wanted_event(request, i)); i++) {
		const struct module_event *known = event_named(name);
		struct perfdata_event event = describe(known);

		if (known->type != ARMSTACK_CLOCK || !settle_on_tick(&event, request))
			settle_rate(&event, request, NULL);
		if (!source_add_event(source, &event))
			continue;
		ids[known->type] = source->nr_events;
		asked->events |= 1 << known->type;
		if (known->type == ARMSTACK_CLOCK)
			asked->clock_period = event.period;
	}
	asked->min_wait = request->min_wait;
	asked->fault_period = request->period ?: 1;
	if (source->waits_id && !request->no_wakers)
		ask_wakers(asked);
	if (source->data_mappings)
		asked->flags |= ARMSTACK_DATA_MAPPINGS;
}

void add_raw_fields(const struct armstack_sample *from, struct sample *sample)
{
	const struct armstack_record *record = &from->record;
	static struct raw raw;

	memset(&raw, 0, sizeof(raw));
	raw.pid = record->tid;
	sample->raw = &raw;
	if (record->type == ARMSTACK_COW) {
		raw.type = COW_ID;
		raw.cow.address = record->value;
		raw.cow.anon = !!(record->flags & ARMSTACK_ANON);
		raw.cow.remote = !!(record->flags & ARMSTACK_REMOTE);
		sample->raw_size = COW_RAW_SIZE;
	} else {
		raw.type = FAULT_ID;
		raw.fault.duration = from->duration;
		raw.fault.address = record->value;
		raw.fault.write = !!(record->flags & ARMSTACK_WRITE);
		raw.fault.outcome = record->flags >> ARMSTACK_OUTCOME_SHIFT;
		sample->raw_size = FAULT_RAW_SIZE;
	}
}
