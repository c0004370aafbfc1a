// SPDX-License-Identifier: GPL-2.0
#include "replay.h"

#define KERNEL_START 0xc0010000
#define FUNCTION_SIZE 0x100

struct replay replay;

static const char *const kernel_functions[] = {
	"__schedule",	      "futex_wait",    "io_schedule", "do_page_fault", "hrtimer_nanosleep",
	"do_sys_poll",	      "pipe_read",     "pipe_write",  "do_wait",       "n_tty_read",
	"try_to_wake_up",     "do_exit",       "ptrace_stop", "copy_process",  "do_fork",
	"finish_task_switch", "scheduler_ipi", "_etext",
};

static struct kallsyms kallsyms;
static struct elf_image program;

static bool machine_stat(pid_t pid __always_unused, pid_t tid, struct proc_stat *stat)
{
	*stat = (struct proc_stat){ .state = 'S' };
	snprintf(stat->comm, sizeof(stat->comm), "old-%d", tid);
	return tid && tid < replay.first_new_id;
}

static char *machine_maps(pid_t pid __always_unused, pid_t tid __always_unused)
{
	return replay.maps ? xstrdup(replay.maps) : NULL;
}

static bool machine_open_file(pid_t pid __always_unused, uint32_t fd, struct proc_file *file)
{
	static const mode_t modes[] = {
		[FD_TERMINAL] = S_IFCHR, [FD_PIPE] = S_IFIFO, [FD_FILE] = S_IFREG
	};

	if (fd >= ARRAY_SIZE(modes))
		return false;
	*file = (struct proc_file){ .mode = modes[fd], .size = 1 };
	return true;
}

static struct elf_image *machine_code(pid_t pid __always_unused,
				      const struct perfdata_mapping *mapping,
				      uint64_t inode __always_unused, uint64_t time __always_unused)
{
	return strcmp(mapping->path, PROGRAM) ? NULL : &program;
}

static struct waited_file machine_waited_file(pid_t pid __always_unused,
					      uint32_t fd __always_unused)
{
	return (struct waited_file){};
}

static size_t machine_read_memory(pid_t pid __always_unused, uint32_t address __always_unused,
				  void *bytes __always_unused, size_t size __always_unused)
{
	return 0;
}

static void machine_expect_jit(pid_t pid __always_unused, const char *dump __always_unused)
{
}

static void machine_update_symbols(struct kallsyms *symbols __always_unused)
{
}

static void make_program(void)
{
	static union {
		struct {
			Elf32_Ehdr header;
			Elf32_Phdr segment;
		};
		uint32_t words[0x80];
	} file = {
		.header = { .e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB },
			    .e_machine = EM_ARM,
			    .e_phoff = sizeof(Elf32_Ehdr),
			    .e_phnum = 1 },
		.segment = { .p_type = PT_LOAD, .p_filesz = sizeof(file), .p_flags = PF_R | PF_X },
	};

	file.words[(AFTER_CALL - PROGRAM_START) / 4 - 1] = 0xeb00000e; /* bl to the svc */
	file.words[(AFTER_SVC - PROGRAM_START) / 4 - 1] = 0xef000000; /* svc 0 */
	file.words[(AFTER_SVC - PROGRAM_START) / 4] = 0xe12fff1e; /* bx lr */
	elf_image_read(&program, 1, &file, sizeof(file));
}

static void make_kernel_symbols(void)
{
	char *text = xcalloc(ARRAY_SIZE(kernel_functions), 64), *end = text;

	for (unsigned int i = 0; i < ARRAY_SIZE(kernel_functions); i++)
		end += sprintf(end, "%x T %s\n", KERNEL_START + i * FUNCTION_SIZE,
			       kernel_functions[i]);
	kallsyms_free(&kallsyms);
	kallsyms_parse(&kallsyms, text, NULL);
}

static void keep(void *context __always_unused, const struct perfdata_record *record)
{
	struct written *written = APPEND(replay.written, replay.count);

	written->record = *record;
	if (record->type == PERFDATA_SPAN)
		written->span = *record->span;
	if (record->type == PERFDATA_WAKER)
		written->waker = *record->waker;
	snprintf(written->text, sizeof(written->text), "%s",
		 record->type == PERF_RECORD_MMAP2 ? record->mapping.path :
		 record->text			   ?:
						     "");
	if (record->nr > ARRAY_SIZE(written->callchain))
		abort();
	perfdata_copy_callchain(written->callchain, record);
}

void replay_begin_with_min_wait(pid_t command, uint64_t milliseconds)
{
	static const struct machine machine = { machine_stat,
						machine_maps,
						machine_open_file,
						machine_code,
						machine_update_symbols,
						.waited_file = machine_waited_file,
						.read_memory = machine_read_memory,
						.expect_jit = machine_expect_jit };
	static const struct perfdata_event events[] = { { .name = "cpu-clock" },
							{ .name = "context-switches" } };
	/* A timeline lasts as long as its program, so it is no leak while it is listed here. */
	static struct timeline **timelines;
	static size_t nr_timelines;

	make_program();
	make_kernel_symbols();
	free(replay.written);
	replay = (struct replay){ .watch = command ?: WATCH_ALL, .first_new_id = 10 };
	replay.timeline = timeline_new(&(struct timeline_setup){
		.cache_size = 2 << 20,
		.machine = &machine,
		.kallsyms = &kallsyms,
		.events = events,
		.waits_id = WAITS_ID,
		.min_wait = milliseconds * NSEC_PER_MSEC,
		.write = keep,
	});
	*APPEND(timelines, nr_timelines) = replay.timeline;
	timeline_start(replay.timeline, START, command);
	if (command)
		timeline_met_all(replay.timeline);
}

void replay_begin(pid_t command)
{
	replay_begin_with_min_wait(command, 0);
}

void feed(uint64_t time, struct thread_id id, struct record record)
{
	record.stamp = (struct perfdata_stamp){ id.pid, id.tid, START + time * NSEC_PER_MSEC,
						.id = CLOCK_ID };
	record.watch = record.watch ?: replay.watch;
	timeline_add(replay.timeline, &record);
}

struct sample in_kernel(const char *functions)
{
	static uint64_t callchain[16] = { PERF_CONTEXT_KERNEL };
	struct sample sample = { .callchain = callchain, .nr = 1 };
	char *names = xstrdup(functions);

	for (char *name = strtok(names, " "); name; name = strtok(NULL, " "))
		callchain[sample.nr++] = kallsyms_named(&kallsyms, name)->start + 8;
	free(names);
	return sample;
}

struct sample in_syscall(const char *functions, uint32_t number, uint32_t argument)
{
	static const uint32_t stack[16];
	struct sample sample = in_kernel(functions);

	sample.regs = (struct unwind_regs){
		.r = { argument, [7] = number, [UNWIND_SP] = 0x7000, [UNWIND_PC] = AFTER_SVC },
		.known = UNWIND_KNOWN_R0_R15,
	};
	sample.stack = (struct unwind_range){ stack, sample.regs.r[UNWIND_SP], sizeof(stack) };
	return sample;
}

void block(uint64_t time, struct thread_id id, struct sample sample)
{
	FEED(time, id, .type = RECORD_WAIT_STACK, .sample = sample);
	FEED(time, id, .type = RECORD_BLOCKED);
}

void map_program(uint64_t time, struct thread_id id)
{
	FEED(time, id, .type = RECORD_MAPPING,
	     .mapping = { PROGRAM_START, 0x1000, .executable = true, .path = PROGRAM });
}

void checkpoint(uint64_t time)
{
	timeline_advance(replay.timeline, START + time * NSEC_PER_MSEC);
	timeline_checkpoint(replay.timeline);
}

void finish(uint64_t time)
{
	timeline_advance(replay.timeline, START + time * NSEC_PER_MSEC);
	timeline_finish(replay.timeline);
}

const struct written *nth(uint32_t type, pid_t tid, size_t n)
{
	for (const struct written *at = replay.written; at < replay.written + replay.count; at++) {
		pid_t owner = at->record.stamp.tid ?: at->span.tid ?: at->waker.woken_tid;

		if (at->record.type == type && (!tid || owner == tid) && !n--)
			return at;
	}
	return NULL;
}

uint64_t total_lost(void)
{
	const struct written *lost;
	uint64_t total = 0;

	for (size_t n = 0; (lost = nth(PERF_RECORD_LOST, 0, n)); n++)
		total += lost->record.lost;
	return total;
}
