// SPDX-License-Identifier: GPL-2.0
/* The source that takes its records from armstack.ko, which has put them in order. */
#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/attach.h"
#include "capture/buffers.h"
#include "capture/clock.h"
#include "capture/kernel_symbols.h"
#include "capture/module/events.h"
#include "capture/module/lessons.h"
#include "capture/module/records.h"
#include "capture/thinning.h"
#include "lib/heap/names.h"

#define SAMPLES_IN_RING 128
/* Each read() asks for this much more than the largest record. */
#define READ_SIZE (64 << 10)

struct module {
	struct source source;
	int fd;
	struct armstack_open asked;
	uint8_t ids[ARMSTACK_NR_EVENTS];
	struct armstack_collect collected;
	uint32_t fullest; /* of the rings, a moment ago */
	char *buffer, *at, *end; /* what has been read, and not yet given */
	bool may_have_more;
	bool tasks_changed, stopped, is_ending;
	struct lessons lessons;
	struct thinning thinning;
	uint64_t kept, lost; /* samples */
	uint64_t untold; /* losses that no ring holds */
	uint64_t missed_before;
};

static void tell_module(const struct module *module, unsigned int request, void *argument)
{
	if (ioctl(module->fd, request, argument))
		err(1, "armstack.ko has refused a command");
}

static uint64_t memory_of(const struct armstack_open *asked)
{
	return (uint64_t)(asked->ring_size + ARMSTACK_RECORD_LIMIT(asked->ring_size)) *
	       sysconf(_SC_NPROCESSORS_CONF);
}

static size_t buffer_size(const struct module *module)
{
	return READ_SIZE + ARMSTACK_RECORD_LIMIT(module->asked.ring_size);
}

static void choose_sizes(struct armstack_open *asked, const struct source_request *request)
{
	asked->stack_size = request->stack_size ?: DEFAULT_STACK_SIZE;
	if (!request->stack_size)
		asked->flags |= ARMSTACK_LARGE_COPIES;
	/* With this source, the recorder does not use the half that is for earlier stacks. */
	asked->rules_size = request->memory.caches / 2;
	asked->ring_size = request->buffer_size ?: 1 << 20;
	while (!request->buffer_size && asked->ring_size < asked->stack_size * SAMPLES_IN_RING)
		asked->ring_size *= 2;
	asked->ring_size = min_u64(asked->ring_size, ARMSTACK_MAX_RING_SIZE);
}

/* Returns whether the rings had to shrink. The kernel may also be short of addresses for them. */
static bool open_session(struct module *module, const struct source_request *request)
{
	const struct memory_budget *memory = &request->memory;
	struct armstack_open *asked = &module->asked;

	for (bool shrunk = false;; shrunk = true, asked->ring_size /= 2) {
		bool is_last = request->buffer_size || asked->ring_size == ARMSTACK_MIN_RING_SIZE;

		if (memory_of(asked) > memory->buffers && !is_last)
			continue;
		errno = ENOMEM;
		if (memory_of(asked) <= memory->buffers_at_most &&
		    !ioctl(module->fd, ARMSTACK_OPEN, asked))
			return shrunk;
		if (errno == EUSERS)
			errx(1, "cannot record: armstack.ko serves %d recorders at most",
			     ARMSTACK_MAX_RECORDERS);
		if (errno != ENOMEM)
			err(1, "cannot record: armstack.ko could not install its hooks");
		if (is_last)
			refuse_rings(memory, memory_of(asked),
				     asked->ring_size > ARMSTACK_MIN_RING_SIZE);
	}
}

static int watch_process(const struct module *module, pid_t pid, uint32_t flags)
{
	struct armstack_watch watch = { pid, flags };

	return ioctl(module->fd, ARMSTACK_WATCH, &watch) ? errno : 0;
}

static int watch_thread(struct source *source, struct thread_id id)
{
	return watch_process((struct module *)source, id.pid, 0);
}

static uint64_t module_collect(struct source *source)
{
	struct module *module = (struct module *)source;

	tell_module(module, ARMSTACK_COLLECT, &module->collected);
	module->fullest = module->collected.fullest;
	module->may_have_more = module->fullest;
	return module->collected.time;
}

static uint64_t read_clock(void *source)
{
	return module_collect(source);
}

static struct source *module_open(const struct source_request *request)
{
	struct module *module = xcalloc(1, sizeof(*module));
	struct source *source = &module->source;
	const char *fix = device_open(&module->fd);
	int error;

	if (fix)
		errx(1, "cannot record: %s", fix);
	choose_events(request, source, &module->asked, module->ids);
	choose_sizes(&module->asked, request);
	if (request->all)
		module->asked.flags |= ARMSTACK_ALL_PROCESSES;
	source->stack_size = module->asked.stack_size;
	source->has_one_watch = true;
	source->hides_execs = true;
	kernel_symbols_for_recording(&source->kallsyms);
	if (open_session(module, request))
		tell_rings(&request->memory, memory_of(&module->asked), module->asked.ring_size);

	attach_to_processes(source, request, watch_thread);
	error = request->command ? watch_process(module, request->command, ARMSTACK_FROM_EXEC) : 0;
	if (error)
		errx(1, "cannot record the command: %s", strerror(error));
	module->buffer = xmalloc(buffer_size(module));
	module->missed_before = missed_faults();
	measure_clock_step(read_clock, source);
	return source;
}

static void module_start(struct source *source)
{
	tell_module((struct module *)source, ARMSTACK_START, NULL);
}

/* Starting again starts the clock of a CPU on which the thread is running. */
static int module_watch(struct source *source, struct thread_id id)
{
	int error = watch_thread(source, id);

	module_start(source);
	return error;
}

static void module_wait(struct source *source, uint64_t timeout, const sigset_t *signals)
{
	struct module *module = (struct module *)source;
	struct pollfd file = { module->fd, module->tasks_changed ? POLLIN : POLLIN | POLLPRI, 0 };
	uint64_t longest = module->tasks_changed ? TASKS_INTERVAL : LONGEST_SLEEP;

	lessons_flush(&module->lessons, module->fd);
	ppoll(&file, 1, &(struct timespec){ 0, min_u64(timeout, longest) }, signals);
	module->tasks_changed = file.revents & POLLPRI;
}

static void read_more(struct module *module)
{
	ssize_t size = read(module->fd, module->buffer, buffer_size(module));

	if (size < 0)
		err(1, "cannot read armstack.ko's records");
	module->at = module->buffer;
	module->end = module->buffer + size;
	module->may_have_more = size > READ_SIZE;
}

/* Thinning goes by how full the rings are now. What came since the last collection can wait. */
static void look_at_rings(struct module *module)
{
	struct armstack_collect now;

	tell_module(module, ARMSTACK_COLLECT, &now);
	module->fullest = now.fullest;
}

static const struct armstack_record *take(struct module *module)
{
	const struct armstack_record *record;

	if (module->at == module->end && module->may_have_more) {
		if (module->collected.time < module->thinning.until)
			look_at_rings(module);
		lessons_flush(&module->lessons, module->fd);
		read_more(module);
	}
	record = (const void *)module->at;
	if (module->at == module->end ||
	    (int32_t)(record->sequence - module->collected.sequence) > 0)
		return NULL;
	module->at += record->size;
	return record;
}

/* Counts a sample or a loss, and says whether to hand the record on. */
static bool admit(struct module *module, struct record *record, bool is_sample)
{
	if (record->type == RECORD_LOST) {
		module->lost += record->lost;
		thinning_begin(&module->thinning, record->stamp.time);
	}
	if (!is_sample)
		return true;
	if (thinning_applies(&module->thinning, record) && !module->stopped &&
	    !thinning_keeps(&module->thinning, record, module->fullest,
			    module->asked.ring_size / 4 * 3)) {
		module->untold++;
		if (record->type != RECORD_WAITED || !record->resumed)
			return false;
		record->type = RECORD_SWITCHED_IN;
		return true;
	}
	module->kept++;
	return true;
}

static bool module_next(struct source *source, struct record *record)
{
	struct module *module = (struct module *)source;
	const struct armstack_record *from;

	while ((from = take(module))) {
		translate_record(from, source, module->ids, record);
		if (admit(module, record, from->type < ARMSTACK_NR_EVENTS))
			return true;
	}
	if (module->untold) {
		*record = (struct record){ RECORD_LOST, .lost = module->untold };
		module->lost += module->untold;
		module->untold = 0;
		return true;
	}
	if (module->is_ending)
		tell_share_kept(module->kept, module->lost);
	module->is_ending = false;
	return false;
}

/* It fails only if the thread has gone. */
static void module_look(struct source *source, pid_t tid)
{
	ioctl(((struct module *)source)->fd, ARMSTACK_LOOK, &tid);
}

static void module_teach(struct source *source, const struct unwind_lesson *lesson)
{
	struct module *module = (struct module *)source;

	lessons_add(&module->lessons, module->fd, lesson);
}

static void module_expect_java(struct source *source, pid_t pid)
{
	watch_process((struct module *)source, pid, ARMSTACK_JAVA);
}

static size_t module_read_memory(struct source *source, pid_t pid, uint32_t address, void *bytes,
				 size_t size)
{
	struct armstack_read read = { .pid = pid };
	size_t done = 0;

	do {
		read.address = address + done;
		read.size = min_u64(size - done, sizeof(read.bytes));
		if (ioctl(((struct module *)source)->fd, ARMSTACK_READ, &read))
			break;
		memcpy((char *)bytes + done, read.bytes, read.size);
		done += read.size;
	} while (done < size && read.size);
	return done;
}

static void module_stop(struct source *source)
{
	struct module *module = (struct module *)source;

	tell_module(module, ARMSTACK_STOP, NULL);
	module->stopped = true;
}

static void module_tell_losses(struct source *source)
{
	struct module *module = (struct module *)source;

	if (module->ids[ARMSTACK_COW] || module->ids[ARMSTACK_TIMED_FAULT])
		module->untold += tell_missed_faults(module->missed_before);
	module->is_ending = true;
}

const struct source_ops module_source = {
	.name = "module",
	.obstacle = module_obstacle,
	.probe = module_probe,
	.open = module_open,
	.start = module_start,
	.watch = module_watch,
	.wait = module_wait,
	.collect = module_collect,
	.next = module_next,
	.look = module_look,
	.teach = module_teach,
	.expect_java = module_expect_java,
	.read_memory = module_read_memory,
	.stop = module_stop,
	.tell_losses = module_tell_losses,
};
