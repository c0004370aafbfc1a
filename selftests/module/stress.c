// SPDX-License-Identifier: GPL-2.0
/*
 * stress CYCLES SAMPLES: during a storm of faults, forks and hotplug, loads the module, records,
 * kills the recorder and unloads the module that many times, and then records that many samples.
 * The guest fails the run if the kernel warns.
 */
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

#include "client.h"

#define PAGES 16
#define WARM_UP_CYCLES 5
#define ONLINE "/sys/devices/system/cpu/cpu1/online"
#define RECORDING "/tmp/stress.data"

static sigjmp_buf recovery;

static void copy_pages(int file)
{
	char *pages = map_pages(PAGES, MAP_PRIVATE, file);
	pid_t child;

	write_pages(pages, PAGES);
	child = fork_sharer();
	write_pages(pages, PAGES);
	end_child(child);
	munmap(pages, PAGES * PAGE);
}

static void read_forever(int file)
{
	for (;;) {
		char *pages = map_uncached(file, PAGES);

		read_pages(pages, PAGES);
		munmap(pages, PAGES * PAGE);
	}
}

/* The child dies in the middle of a fault. */
static void wait_for_disk(int file)
{
	pid_t child = fork();

	if (!child)
		read_forever(file);
	usleep(5000);
	end_child(child);
	/* QEMU's card is read with interrupts off, which would starve everything else. */
	usleep(50000);
}

static void recover(int signal)
{
	siglongjmp(recovery, signal);
}

static void fail_faults(int file)
{
	char *pages = map_pages(PAGES + 1, MAP_SHARED, file);

	signal(SIGBUS, recover);
	signal(SIGSEGV, recover);
	if (!sigsetjmp(recovery, true))
		read_pages(pages, PAGES + 1);
	munmap(pages, (PAGES + 1) * PAGE);
	if (!sigsetjmp(recovery, true))
		read_pages(pages, 1);
}

static void run_program(int file)
{
	pid_t child = fork();

	if (!child) {
		close(file);
		execl("/bin/true", "true", NULL);
		_exit(1);
	}
	/* The child dies at any stage of its exec. */
	usleep(rand() % 8000);
	end_child(child);
	usleep(20000);
}

static void unplug_cpu(__attribute__((unused)) int file)
{
	if (!access(ONLINE, F_OK)) {
		write_text(ONLINE, "0");
		usleep(rand() % 20000);
		write_text(ONLINE, "1");
	}
	usleep(rand() % 200000);
}

static void (*const storms[])(int file) = { copy_pages, wait_for_disk, fail_faults, run_program,
					    unplug_cpu };

static volatile bool *calm;

/* A pause between its rounds leaves the host's CPUs to the work that is being counted. */
static void start_storm(int pause)
{
	*calm = false;
	for (size_t i = 0; i < ARRAY_SIZE(storms); i++) {
		int file = create_file(PAGES);

		if (!fork()) {
			/* The cycles sleep often enough: they need not queue for a CPU as well. */
			setpriority(PRIO_PROCESS, 0, 15);
			while (!*calm) {
				storms[i](file);
				if (pause)
					usleep(pause);
			}
			_exit(0);
		}
		close(file);
	}
}

static void end_storm(void)
{
	int status;

	*calm = true;
	while (wait(&status) > 0)
		EXPECT(status, 0);
}

/* Tracing is mostly left on, for rmmod to meet. */
static void trace_a_copy(bool stop)
{
	char *page = map_pages(1, MAP_PRIVATE, -1);
	struct listener listener;
	pid_t child;

	write_pages(page, 1);
	child = fork_sharer();
	listener = listen_to("cow");
	write_text(EVENTS "/enable", "1");
	write_pages(page, 1);
	EXPECT(count_events(&listener, page, 1) == 1 ||
		       (kernel_has_kprobes() && atoi(read_text(MISSED))),
	       true);
	end_child(child);
	stop_listening(&listener);
	munmap(page, PAGE);
	if (stop)
		write_text(EVENTS "/enable", "0");
}

static void wait_and_drain(int fd, struct tally *tally, int milliseconds)
{
	poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, milliseconds);
	drain(fd, tally);
}

/* It starts far sooner than armstack does. Returns once it has had a sample. */
static pid_t start_small_recorder(void)
{
	struct tally tally = {};
	int ready[2], fd;
	pid_t child;
	char byte;

	MUST(!pipe(ready));
	child = fork();
	if (!child) {
		fd = started(&everything);
		while (!tally.samples)
			wait_and_drain(fd, &tally, 1);
		MUST(write(ready[1], "", 1) == 1);
		for (;;)
			wait_and_drain(fd, &tally, 1);
	}
	MUST(!close(ready[1]) && read(ready[0], &byte, 1) == 1 && !close(ready[0]));
	return child;
}

static pid_t start_armstack(void)
{
	pid_t child = fork();

	if (!child) {
		dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
		execlp("armstack", "armstack", "record", "--source=module", "-a", "-F100", "-m64",
		       "-ecpu-clock,cs,cow,faults", "-o", RECORDING, NULL);
		_exit(1);
	}
	while (unlink(RECORDING)) {
		EXPECT(waitpid(child, NULL, WNOHANG), 0);
		usleep(20000);
	}
	return child;
}

static void cycle(int number)
{
	static const char *const ways[] = { "max_faults=2", "kprobes=0", "", "kprobes=0" };
	pid_t recorder;
	int status = 0;

	EXPECT(load_module(kernel_has_kprobes() ? ways[number % ARRAY_SIZE(ways)] : ""), 0);
	if (number % 5 == 0 && kernel_has_tracepoints())
		trace_a_copy(number % 3 == 0);
	recorder = number % 100 == 1 ? start_armstack() : start_small_recorder();
	usleep(rand() % 10000);
	MUST(!kill(recorder, SIGKILL) && waitpid(recorder, &status, 0) == recorder);
	EXPECT(status, SIGKILL);
	EXPECT(unload_module(), 0);
}

static void run_cycles(int cycles)
{
	uint64_t start = now_ns();

	start_storm(10000);
	for (int i = 1; i <= cycles; i++) {
		cycle(i);
		if (i % 50 == 0 || i == cycles)
			ksft_print_msg("%d cycles in %d s\n", i,
				       (int)((now_ns() - start) / 1000000000));
	}
	end_storm();
}

static bool has_every_event(const struct tally *tally)
{
	for (int event = 0; event < ARMSTACK_NR_EVENTS; event++)
		if (!tally->of_type[event])
			return false;
	return true;
}

static struct tally take_samples(unsigned long count)
{
	struct armstack_open request = everything;
	struct tally tally = {};
	int fd;

	request.ring_size = 4 << 20;
	EXPECT(load_module(""), 0);
	start_storm(0);
	fd = started(&request);
	while (tally.samples < count)
		wait_and_drain(fd, &tally, 100);
	close(fd);
	end_storm();
	EXPECT(installed_hooks(), 0);
	EXPECT(unload_module(), 0);
	return tally;
}

/*
 * The kernel keeps an object for each area that vmalloc() has freed, until they add up to 32 MiB
 * for each doubling of its CPUs. It copies a module to such an area before it refuses it.
 */
static void purge_freed_areas(void)
{
	const int pages = (16 << 20) / PAGE;
	char *no_module = map_pages(pages, MAP_PRIVATE, -1);

	for (int i = 0; i < 5; i++)
		MUST(syscall(SYS_init_module, no_module, pages * PAGE, "") && errno == ENOEXEC);
	munmap(no_module, pages * PAGE);
}

/* Objects in use in every slab cache, and areas from vmalloc(), which modules are. */
static long kernel_allocations(void)
{
	long count = 0;
	glob_t caches;

	purge_freed_areas();
	/* RCU frees some late, and one cache's objects pin another's. */
	for (int i = 0; i < 3; i++) {
		sync();
		write_text("/proc/sys/vm/drop_caches", "3");
		usleep(300000);
	}
	MUST(!glob("/sys/kernel/slab/*/shrink", 0, NULL, &caches));
	for (size_t i = 0; i < caches.gl_pathc; i++)
		write_text(caches.gl_pathv[i], "1");
	globfree(&caches);

	for (const char *line = read_text("/proc/slabinfo"); *line; line = strchr(line, '\n') + 1)
		count += atol(strchr(line, ' '));
	for (const char *line = read_text("/proc/vmallocinfo"); *line; line++)
		count += *line == '\n';
	return count;
}

/* Names the caches in which to look for a leak. */
static void tell_growth(const char *before)
{
	char name[64];

	for (const char *line = read_text("/proc/slabinfo"); *line; line = strchr(line, '\n') + 1) {
		const char *then;
		long growth;

		snprintf(name, sizeof(name), "\n%.*s ", (int)strcspn(line, " "), line);
		then = strstr(before, name);
		growth = atol(strchr(line, ' ')) - (then ? atol(then + strlen(name)) : 0);
		if (growth >= 20)
			ksft_print_msg("%s%+ld\n", name + 1, growth);
	}
}

static long free_kib(void)
{
	struct sysinfo memory;

	MUST(!sysinfo(&memory));
	return (uint64_t)memory.freeram * memory.mem_unit / 1024;
}

static long count_from(const char *text, const char *what)
{
	char *end;
	long count = strtol(text, &end, 10);

	if (count < 0 || *end || end == text)
		ksft_exit_fail_msg("%s is not a number of %s\n", text, what);
	return count;
}

int main(int argc, char **argv)
{
	long cycles, samples, allocations, memory;
	struct tally tally;
	char *caches;

	if (argc != 3)
		ksft_exit_fail_msg("usage: stress CYCLES SAMPLES\n");
	cycles = count_from(argv[1], "cycles");
	samples = count_from(argv[2], "samples");
	require_module();
	mount_disk();
	calm = (bool *)map_pages(1, MAP_SHARED, -1);
	ksft_print_header();
	ksft_set_plan(3);

	run_cycles(WARM_UP_CYCLES);
	kernel_allocations();
	allocations = kernel_allocations();
	caches = strdup(read_text("/proc/slabinfo"));
	memory = free_kib();
	run_cycles(cycles);
	tally = take_samples(samples);
	allocations = kernel_allocations() - allocations;
	memory -= free_kib();
	tell_growth(caches);
	free(caches);

	ksft_test_result(!samples || has_every_event(&tally),
			 "after %ld cycles, %lu samples of every event, and %lu lost\n", cycles,
			 tally.samples, tally.lost);
	/* The kernel's own caches move by some dozens. A leak is at least one for each cycle. */
	ksft_test_result(allocations < 200 + cycles / 4, "kernel allocations changed by %+ld\n",
			 allocations);
	/* Each CPU keeps some free pages that are not counted as free. */
	ksft_test_result(memory < 2048 + cycles, "used memory changed by %+ld KiB\n", memory);
	ksft_finished();
}
