// SPDX-License-Identifier: GPL-2.0
/*
 * habits NAME: an ordinary thing for a program to do. It knows nothing of the library, and must
 * print the same with it as without it.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "../record/programs/program.h"

#define ROUNDS_PER_MS 150000

static sigset_t all, none;
static volatile int handled;

/* All in user mode, and for about that long when the clock counts instructions. */
static inline __attribute__((always_inline)) void work(int milliseconds)
{
	for (volatile int i = 0; i < milliseconds * ROUNDS_PER_MS; i++)
		;
}

static FRAME void before(void)
{
	work(50);
}

static FRAME void after(void)
{
	work(100);
}

static void count_signal(int signal)
{
	handled += signal;
}

static void work_in_handler(int signal)
{
	handled += signal;
	after();
}

static void handle(int signal, void (*handler)(int), int flags)
{
	MUST(!sigaction(signal, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags },
			NULL));
}

static int is_blocked(int signal)
{
	sigset_t mask;

	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	return sigismember(&mask, signal);
}

static void small_stack(void)
{
	static char heap[8192 + 2048];
	stack_t stack = { heap + 8192, 0, 2048 }, first, second;
	int overwritten = 0;

	memset(heap, 0x55, sizeof(heap));
	handle(SIGUSR1, work_in_handler, SA_ONSTACK);
	MUST(!sigaltstack(&stack, &first) && !sigaltstack(NULL, &second));
	before();
	raise(SIGUSR1);
	for (int i = 0; i < 8192; i++)
		overwritten += heap[i] != 0x55;
	printf("%d %d %d %d\n", overwritten, first.ss_flags, second.ss_sp == stack.ss_sp,
	       (int)second.ss_size);
}

/* Each way to see a blocked signal finds only the program's own. */
static void blocked(void)
{
	struct signalfd_siginfo info;
	sigset_t pending;
	int signal;

	handle(SIGALRM, count_signal, 0);
	sigprocmask(SIG_BLOCK, &all, NULL);
	before();
	sigpending(&pending);
	alarm(1);
	sigwait(&all, &signal);
	before();
	alarm(1);
	MUST(read(signalfd(-1, &all, 0), &info, sizeof(info)) > 0);
	before();
	alarm(1);
	sigsuspend(&none);
	printf("%d %d %d %d %d\n", sigismember(&pending, SIGURG), signal, info.ssi_signo, handled,
	       is_blocked(SIGURG));

	kill(getpid(), SIGURG);
	sigwait(&all, &signal);
	sigprocmask(SIG_SETMASK, &none, NULL);
	after();
	printf("%d %d\n", signal, is_blocked(SIGURG));
}

static void blocked_with_handler(void)
{
	handle(SIGURG, count_signal, 0);
	blocked();
}

static void *work_blocked(void *result)
{
	after();
	*(int *)result = is_blocked(SIGURG);
	return NULL;
}

static void own_action(void)
{
	struct sigaction first, second,
		action = { .sa_handler = count_signal, .sa_flags = SA_NODEFER };
	pthread_t thread;
	int result = 0;

	sigaddset(&action.sa_mask, SIGPIPE);
	sigaction(SIGURG, &action, &first);
	/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	if (!vfork()) {
		/* As a shell's child does. */
		signal(SIGURG, SIG_DFL);
		sigprocmask(SIG_BLOCK, &all, NULL);
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	wait(NULL);
	before();
	raise(SIGURG);
	sigaction(SIGURG, NULL, &second);
	sigprocmask(SIG_BLOCK, &all, NULL);
	pthread_create(&thread, NULL, work_blocked, &result);
	pthread_join(thread, NULL);
	printf("%d %d %d %d %d %d\n", first.sa_handler == SIG_DFL,
	       second.sa_handler == count_signal, !!(second.sa_flags & SA_NODEFER),
	       sigismember(&second.sa_mask, SIGPIPE), handled, result);
}

static void *work_later(void *is_last)
{
	if (!is_last)
		pause();
	after();
	return NULL;
}

static void many_threads(void)
{
	pthread_attr_t small;
	pthread_t thread;
	int opened = 0;

	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 300, 300 });
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 65536);
	for (int i = 1; i <= 400; i++)
		MUST(!pthread_create(&thread, &small, work_later, i == 400 ? &thread : NULL));
	pthread_join(thread, NULL);
	while (opened < 280 && open("/dev/null", O_RDONLY) >= 0)
		opened++;
	printf("%d\n", opened);
}

static void close_all(void)
{
	for (int fd = 3; fd < 1024; fd++)
		close(fd);
}

static void close_and_drop(void)
{
	before();
	close_all();
	MUST(!setuid(1000));
	after();
}

static void drop_and_close(void)
{
	before();
	MUST(!setuid(1000));
	close_all();
	after();
}

static void drop_and_exec(void)
{
	before();
	MUST(!setuid(1000));
	execl("/proc/self/exe", "habits", "plain", NULL);
}

static void change_root(void)
{
	before();
	close_all();
	MUST(!chroot("/tmp"));
	after();
}

/* Only read, write, exit and sigreturn are left. */
static void strict_seccomp(void)
{
	before();
	MUST(!prctl(PR_SET_SECCOMP, 1, 0, 0, 0));
	after();
	MUST(write(STDOUT_FILENO, "alive\n", 6) == 6);
	syscall(1, 0);
}

static void no_files(void)
{
	before();
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, 0 });
	after();
}

static void sleeps(void)
{
	int interruptions = 0;

	for (int i = 0; i < 3000; i++) {
		for (volatile int n = 0; n < i * 7 % 20000; n++)
			;
		interruptions += i % 2 ? usleep(100) != 0 : poll(NULL, 0, 1) != 0;
	}
	after();
	printf("%d\n", interruptions);
}

static FRAME void three_parts(int rounds)
{
	for (volatile int i = 0; i < 3 * rounds; i++)
		;
}

static FRAME void one_part(int rounds)
{
	for (volatile int i = 0; i < rounds; i++)
		;
}

/* A timer can misplace a tick at each change of function, so each runs for many ticks. */
static void three_to_one(void)
{
	unsigned int seed = 1;

	for (int i = 0; i < 8; i++) {
		int rounds = (150 + rand_r(&seed) % 100) * ROUNDS_PER_MS;

		three_parts(rounds);
		one_part(rounds);
	}
	fprintf(stderr, "%llu\n", (unsigned long long)nanoseconds(CLOCK_THREAD_CPUTIME_ID));
}

static FRAME void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		after();
	NO_TAIL_CALL();
}

static void deep(void)
{
	descend(1500);
}

static FRAME void *was_there_first(void *gate)
{
	pthread_barrier_wait(gate);
	after();
	return NULL;
}

/* The library is not preloaded for these two. With a name, they start it by its call. */
static void load_late(const char *start)
{
	pthread_barrier_t gate;
	pthread_t thread;
	void *library;
	int result;

	pthread_barrier_init(&gate, NULL, 2);
	pthread_create(&thread, NULL, was_there_first, &gate);
	nap(10);
	library = dlopen("/usr/lib/libarmstack.so", RTLD_NOW);
	MUST(library && !(start && ((int (*)(void *))dlsym(library, start))(NULL)));
	dlclose(library);
	pthread_barrier_wait(&gate);
	pthread_join(thread, NULL);
	pthread_create(&thread, NULL, work_blocked, &result);
	work(400);
	pthread_join(thread, NULL);
}

static void late(void)
{
	load_late(NULL);
}

static void late_by_call(void)
{
	load_late("armstack_start");
}

/* clang-format off */
#define HABIT(function) { #function, function }
/* clang-format on */

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*show)(void);
	} habits[] = {
		HABIT(small_stack),    HABIT(blocked),	     HABIT(blocked_with_handler),
		HABIT(own_action),     HABIT(many_threads),  HABIT(close_and_drop),
		HABIT(drop_and_close), HABIT(drop_and_exec), HABIT(change_root),
		HABIT(strict_seccomp), HABIT(no_files),	     HABIT(sleeps),
		HABIT(three_to_one),   HABIT(deep),	     HABIT(late),
		HABIT(late_by_call),   { "plain", after },
	};

	sigfillset(&all);
	for (size_t i = 0; argc == 2 && i < sizeof(habits) / sizeof(habits[0]); i++) {
		if (!strcmp(argv[1], habits[i].name)) {
			habits[i].show();
			return 0;
		}
	}
	errx(2, "no such habit");
}
