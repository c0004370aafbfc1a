// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "harness.h"

#define RING_SIZE (256 * PAGE)

void must(bool condition, const char *text, int line)
{
	if (condition)
		return;
	ksft_print_msg("line %d: %s failed (%s)\n", line, text, strerror(errno));
	exit(KSFT_FAIL);
}

void expect(long long actual, long long expected, const char *text, int line)
{
	if (actual == expected)
		return;
	ksft_print_msg("line %d: %s is %lld, not %lld\n", line, text, actual, expected);
	exit(KSFT_FAIL);
}

void require_module(void)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	if (!access("/armstack.ko.missing", F_OK))
		ksft_exit_skip("%s", read_text("/armstack.ko.missing"));
}

bool kernel_has_tracepoints(void)
{
	return !access(TRACING "/events", F_OK) &&
	       !access("/proc/sys/kernel/perf_event_paranoid", F_OK);
}

bool kernel_has_kprobes(void)
{
	return !access(KPROBES, F_OK);
}

void need_kprobes(void)
{
	if (!kernel_has_kprobes())
		exit(KSFT_SKIP);
}

void require_tracepoints(void)
{
	require_module();
	if (!kernel_has_tracepoints())
		ksft_exit_skip("the module's tracepoints need a kernel with perf and tracing\n");
	mount_disk();
}

void mount_disk(void)
{
	if (!strstr(read_text("/proc/filesystems"), "ext2"))
		ksft_print_msg("this kernel has no ext2, so no fault will be major\n");
	else if (!strstr(read_text("/proc/mounts"), " /disk "))
		MUST(!system("mount-disk"));
}

static void run_each(const struct test *tests, size_t count, const char *prefix)
{
	for (size_t i = 0; i < count; i++) {
		pid_t child = fork();
		int status;

		if (!child) {
			/* A page still on another CPU's LRU batch looks shared, and is copied. */
			run_on_cpu(0);
			tests[i].run();
			exit(KSFT_PASS);
		}
		MUST(waitpid(child, &status, 0) == child);
		if (WIFEXITED(status) && WEXITSTATUS(status) == KSFT_SKIP)
			ksft_test_result_skip("%s: this kernel has no kprobes\n", tests[i].name);
		else
			ksft_test_result(!status, "%s%s\n", prefix, tests[i].name);
	}
}

static int verdict(void)
{
	ksft_print_cnts();
	return ksft_get_fail_cnt() ? KSFT_FAIL : KSFT_PASS;
}

int run_tests(const struct test *tests, size_t count)
{
	ksft_print_header();
	ksft_set_plan(count);
	run_each(tests, count, "");
	return verdict();
}

int run_tests_each_way(const struct test *tests, size_t count, const char *event)
{
	int ways = kernel_has_kprobes() ? 2 : 1;

	ksft_print_header();
	ksft_set_plan(ways * count);
	for (int plain = 0; plain < ways; plain++) {
		struct listener listener;

		MUST(!load_module(plain ? "kprobes=0" : ""));
		/* Keeps the probes armed: arming stops both CPUs, which is slow on a busy host. */
		listener = listen_to(event);
		run_each(tests, count, plain ? "without kprobes: " : "");
		stop_listening(&listener);
		/* A test's children hold its listeners, and die a moment after it. */
		for (int tries = 0; unload_module(); tries++)
			MUST(errno == EWOULDBLOCK && tries < 1000 && !usleep(10000));
	}
	return verdict();
}

int load_module(const char *parameters)
{
	int fd = open("/armstack.ko", O_RDONLY), error;
	struct stat file;
	void *image;

	MUST(fd >= 0 && !fstat(fd, &file));
	image = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	MUST(image != MAP_FAILED);
	error = syscall(SYS_init_module, image, (size_t)file.st_size, parameters) ? errno : 0;
	munmap(image, file.st_size);
	close(fd);
	return error;
}

int unload_module(void)
{
	return syscall(SYS_delete_module, "armstack", O_NONBLOCK) ? errno : 0;
}

const char *read_text(const char *path)
{
	static char text[1 << 18];
	FILE *file = fopen(path, "r");

	must(file, path, __LINE__);
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	return text;
}

void write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_TRUNC);

	must(fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text), path, __LINE__);
	close(fd);
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void run_on_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu % sysconf(_SC_NPROCESSORS_CONF), &set);
	MUST(!sched_setaffinity(0, sizeof(set), &set));
}

static unsigned long number_after(const char *event, const char *field, const char *label)
{
	char path[128];
	const char *text;

	snprintf(path, sizeof(path), EVENTS "/%s/format", event);
	text = strstr(read_text(path), field);
	MUST(text && strstr(text, label));
	return strtoul(strstr(text, label) + strlen(label), NULL, 10);
}

struct listener listen_to(const char *event)
{
	bool cow = !strcmp(event, "cow");
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = PERF_ATTR_SIZE_VER0,
		.config = number_after(event, "name:", "ID:"),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW,
	};
	struct listener listener = {
		.fields_offset = number_after(event, cow ? " address;" : " duration;", "offset:"),
		.address_offset = cow ? 0 : offsetof(struct page_fault, address),
	};

	listener.fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	MUST(listener.fd >= 0);
	listener.ring =
		mmap(NULL, PAGE + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, listener.fd, 0);
	MUST(listener.ring != MAP_FAILED);
	return listener;
}

void stop_listening(struct listener *listener)
{
	munmap(listener->ring, PAGE + RING_SIZE);
	close(listener->fd);
}

static void read_ring(const struct listener *listener, size_t offset, void *to, size_t size)
{
	const char *data = (const char *)listener->ring + PAGE;

	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = data[(listener->ring->data_tail + offset + i) % RING_SIZE];
}

/* ARMv5 has no 64-bit atomic load, and needs none: a 32-bit kernel counts in the low word. */
static uint32_t ring_head(const struct perf_event_mmap_page *ring)
{
	uint32_t head = *(const volatile __u64 *)&ring->data_head;

	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return head;
}

bool next_event(struct listener *listener, const char *pages, int count, union event *event)
{
	struct perf_event_mmap_page *ring = listener->ring;

	while (ring->data_tail != ring_head(ring)) {
		struct perf_event_header header;
		size_t chain = sizeof(header) + sizeof(listener->depth), chain_size, fields;
		uint32_t address;

		read_ring(listener, 0, &header, sizeof(header));
		EXPECT(header.type, PERF_RECORD_SAMPLE);
		read_ring(listener, sizeof(header), &listener->depth, sizeof(listener->depth));
		MUST(listener->depth <= ARRAY_SIZE(listener->chain));
		chain_size = listener->depth * sizeof(*listener->chain);
		read_ring(listener, chain, listener->chain, chain_size);
		fields = chain + chain_size + sizeof(uint32_t) + listener->fields_offset;
		read_ring(listener, fields, event, sizeof(*event));
		read_ring(listener, fields + listener->address_offset, &address, sizeof(address));
		ring->data_tail += header.size;
		if (address - (uintptr_t)pages < (size_t)count * PAGE)
			return true;
	}
	return false;
}

int count_events(struct listener *listener, const char *pages, int count)
{
	union event event;
	int events = 0;

	while (next_event(listener, pages, count, &event))
		events++;
	return events;
}

char *map_pages(int count, int flags, int fd)
{
	char *pages = mmap(NULL, (size_t)count * PAGE, PROT_READ | PROT_WRITE,
			   flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	MUST(pages != MAP_FAILED);
	return pages;
}

void write_pages(char *pages, int count)
{
	for (int i = 0; i < count; i++)
		((volatile char *)pages)[i * PAGE + 100] = 1;
}

void read_pages(const char *pages, int count)
{
	for (int i = 0; i < count; i++)
		(void)((const volatile char *)pages)[i * PAGE + 100];
}

int create_file(int count)
{
	char path[] = "/disk/XXXXXX", page[PAGE];
	int fd = mkstemp(path);

	MUST(fd >= 0 && !unlink(path));
	memset(page, 'x', sizeof(page));
	while (count--)
		MUST(write(fd, page, PAGE) == PAGE);
	MUST(!fsync(fd));
	return fd;
}

char *map_uncached(int fd, int count)
{
	char *pages = map_pages(count, MAP_PRIVATE, fd);

	MUST(!posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
	MUST(!madvise(pages, (size_t)count * PAGE, MADV_RANDOM));
	return pages;
}

pid_t fork_sharer(void)
{
	pid_t parent = getpid(), child = fork();

	MUST(child >= 0);
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		while (getppid() == parent)
			pause();
		_exit(0);
	}
	return child;
}

void end_child(pid_t child)
{
	MUST(!kill(child, SIGKILL) && waitpid(child, NULL, 0) == child);
}
