// SPDX-License-Identifier: GPL-2.0
/* scenes NAME: one situation to be sampled, which test_recordings.py then looks for. */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "work.h"

#define SAMPLES 30

static int open_fault_counter(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER0,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.exclude_kernel = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	require(fd >= 0, "perf_event_open");
	return fd;
}

static unsigned long long read_counter(int fd)
{
	unsigned long long count;

	require(read(fd, &count, sizeof(count)) == sizeof(count), "read");
	return count;
}

static FRAME void calls_memset(char *to, size_t size)
{
	memset(to, 1, size);
}

static FRAME void calls_memcpy(char *to, const char *from, size_t size)
{
	memcpy(to, from, size);
}

/* The kernel's counter sees the handler's own faults too, most of them in its first samples. */
static FRAME void warm_up(void)
{
	calls_memset(fresh_pages(30), 30 * PAGE);
}

/* Prints the kernel's own count of the faults in each. */
static void faults(void)
{
	char *first = fresh_pages(3000), *second = fresh_pages(2000);
	int counter = open_fault_counter();
	unsigned long long start, middle, end;

	warm_up();
	start = read_counter(counter);
	calls_memset(first, 3000 * PAGE);
	middle = read_counter(counter);
	calls_memcpy(second, first, 2000 * PAGE);
	end = read_counter(counter);
	printf("%llu %llu\n", middle - start, end - middle);
}

static void in_kernel(void)
{
	while (stats().samples < 10)
		calls_memset(fresh_pages(100), 100 * PAGE);
}

static FRAME void leaf(void)
{
	spin_for(SAMPLES);
}

static FRAME void inner(void)
{
	char name[] = "script:second";

	armstack_label_push(name);
	memset(name, 'x', sizeof(name) - 1);
	armstack_label_push("script:last é");
	leaf();
	armstack_label_pop();
	armstack_label_pop();
}

static FRAME void between(void)
{
	inner();
}

static FRAME void outer(void)
{
	armstack_label_push("script:first");
	between();
	armstack_label_pop();
}

static FRAME void unlabelled(void)
{
	leaf();
}

static void labels(void)
{
	uint64_t start = armstack_now();

	armstack_mark("an instant");
	outer();
	armstack_mark_interval("an interval", start, armstack_now());
	unlabelled();
}

static FRAME int in_plugin(int samples)
{
	spin_for(samples);
	return 0;
}

static FRAME void *use_plugin(const char *path, const char *name)
{
	void *library = dlopen(path, RTLD_NOW);
	int (*function)(int (*)(int), int) = library ? dlsym(library, name) : NULL;

	require(function != NULL, path);
	function(in_plugin, 5);
	dlclose(library);
	return function;
}

static FRAME void *uses_a(void)
{
	return use_plugin("./plugin_a.so", "plugin_a");
}

static FRAME void *uses_b(void)
{
	return use_plugin("./plugin_b.so", "plugin_b");
}

/* Prints how often the two had the same address. */
static void plugins(void)
{
	int same = 0;

	for (int i = 0; i < 5; i++)
		same += uses_a() == uses_b();
	printf("%d\n", same);
}

/* Maps plugin_a.so from app.apk as Android's loader would, and calls its own_frame(). */
static void in_apk(void)
{
	int fd = open("/app.apk", O_RDONLY);
	char *code = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
			  strtol(getenv("APK_OFFSET") ?: "", NULL, 10));
	uintptr_t thumb = (uintptr_t)in_plugin & 1;

	require(code != MAP_FAILED, "app.apk");
	close(fd);
	((int (*)(int (*)(int), int))(code + 0x700 + thumb))(in_plugin, 5);
}

static FRAME void *in_thread(void *name)
{
	prctl(PR_SET_NAME, name);
	leaf();
	return NULL;
}

static FRAME void in_child(void)
{
	leaf();
}

static void wait_for(pid_t child)
{
	int status;

	require(waitpid(child, &status, 0) == child && !status, "the child");
}

static void family(void)
{
	pthread_t thread;
	pid_t child;

	require(!pthread_create(&thread, NULL, in_thread, "worker"), "pthread_create");
	pthread_join(thread, NULL);
	child = fork();
	if (!child) {
		in_child();
		_exit(0);
	}
	wait_for(child);
	child = fork();
	if (!child) {
		require(!chdir("/"), "chdir");
		execl("/proc/self/exe", "scenes", "labels", NULL);
		_exit(1);
	}
	wait_for(child);
}

static volatile int handled;

static void count_signal(int signal)
{
	handled += signal == SIGURG;
}

static FRAME void own_handler(int signal)
{
	handled += signal == SIGUSR1;
	leaf();
}

static FRAME void interrupted(void)
{
	armstack_label_push("script:raise");
	raise(SIGUSR1);
	armstack_label_pop();
}

static FRAME void in_coroutine(void)
{
	leaf();
}

/* Prints how often its own handler ran. */
static void handlers(void)
{
	struct sigaction action = { .sa_handler = own_handler, .sa_flags = SA_ONSTACK };
	stack_t stack = { .ss_sp = fresh_pages(8), .ss_size = 8 * PAGE };
	ucontext_t here, coroutine;

	signal(SIGURG, count_signal);
	require(!sigaltstack(&stack, NULL) && !sigaction(SIGUSR1, &action, NULL), "sigaction");
	interrupted();
	raise(SIGURG);

	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = fresh_pages(8), .ss_size = 8 * PAGE };
	coroutine.uc_link = &here;
	makecontext(&coroutine, in_coroutine, 0);
	swapcontext(&here, &coroutine);
	printf("%d\n", handled);
}

/* Puts a file of its own on every descriptor, and prints its size. */
static void daemon_like(void)
{
	int fd = open("/tmp/daemon.log", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	struct stat status;

	for (int other = fd + 1; other < 300; other++)
		dup2(fd, other);
	leaf();
	require(!fstat(fd, &status), "fstat");
	printf("%lld\n", (long long)status.st_size);
}

static void touch_blocked(size_t count)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	calls_memset(fresh_pages(count), count * PAGE);
}

/* One loss that the kernel tells of, and one that it has no chance to. */
static void blocked(void)
{
	sigset_t none;

	sigemptyset(&none);
	touch_blocked(2000);
	sigprocmask(SIG_SETMASK, &none, NULL);
	touch_blocked(3000);
}

static void crash(void)
{
	leaf();
	raise(SIGKILL);
}

static FRAME void writes_shared(char *pages, size_t size)
{
	memset(pages, 2, size);
}

static void cow(void)
{
	char *pages = fresh_pages(500);
	pid_t child;

	calls_memset(pages, 500 * PAGE);
	child = fork();
	if (!child) {
		writes_shared(pages, 500 * PAGE);
		_exit(0);
	}
	wait_for(child);
}

/* Prints how many sleeps were cut short. */
static void sleeps(void)
{
	int interruptions = 0;

	for (int i = 0; i < 200; i++) {
		spin();
		interruptions += usleep(1000) != 0;
	}
	printf("%d\n", interruptions);
}

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
	{ "faults", faults },	{ "labels", labels },	  { "plugins", plugins },
	{ "family", family },	{ "handlers", handlers }, { "daemon", daemon_like },
	{ "blocked", blocked }, { "crash", crash },	  { "cow", cow },
	{ "sleeps", sleeps },	{ "apk", in_apk },	  { "kernel", in_kernel },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	fprintf(stderr, "no such scene\n");
	return 2;
}
