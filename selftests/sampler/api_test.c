// SPDX-License-Identifier: GPL-2.0
/* The static library, from inside a process without privileges. */
#include <errno.h>
#include <kselftest.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "work.h"

#define OUTPUT "/tmp/api.data"
#define OPTIONS(...) \
	(&(struct armstack_options){ .size = sizeof(struct armstack_options), __VA_ARGS__ })
#define START(...) require(!armstack_start(OPTIONS(.output = OUTPUT, __VA_ARGS__)), logged)

static char logged[512];

static void keep_message(enum armstack_log_level level, const char *message)
{
	(void)level;
	snprintf(logged, sizeof(logged), "%s", message);
}

static int refuses(const struct armstack_options *options, int error, const char *words)
{
	int result = armstack_start(options);

	if (result == -error && strstr(logged, words))
		return 1;
	ksft_print_msg("wanted %d and \"%s\", got %d: %s\n", -error, words, result, logged);
	return 0;
}

static int bad_options_are_explained(void)
{
	return refuses(&(struct armstack_options){}, EINVAL, "sizeof") &&
	       refuses(OPTIONS(.event = "cycels"), EINVAL, "unknown event \"cycels\"") &&
	       refuses(OPTIONS(.event = "cpu-clock,faults"), EINVAL, "one event") &&
	       refuses(OPTIONS(.event = "context-switches"), ENOTSUP, "armstack record") &&
	       refuses(OPTIONS(.event = "sched:sched_switch"), ENOTSUP, "armstack record") &&
	       refuses(OPTIONS(.period = 1, .frequency = 1), EINVAL, "not both") &&
	       refuses(OPTIONS(.period = 1), EINVAL, "at most 100000") &&
	       refuses(OPTIONS(.max_depth = 2049), EINVAL, "2048") &&
	       refuses(OPTIONS(.signal = SIGSEGV), EINVAL, "signal 11") &&
	       refuses(OPTIONS(.flags = 0x100), EINVAL, "0x100") &&
	       refuses(OPTIONS(.output = "/tmp"), EINVAL, "regular file") &&
	       refuses(OPTIONS(.output = "/none/x"), ENOENT, "/none/x") &&
	       armstack_stop() == -EINVAL;
}

static int minor_faults_are_sampled_or_refused(void)
{
	static volatile char untouched[65 * 4096];
	struct armstack_stats stats = { .size = sizeof(stats) };
	int error = armstack_start(OPTIONS(.output = OUTPUT, .event = "minor-faults"));

	if (error == -ENOSYS)
		return access("/proc/sys/kernel/perf_event_paranoid", F_OK) &&
		       strstr(logged, "CONFIG_PERF_EVENTS");
	if (error)
		return error == -ENOTSUP && strstr(logged, "use page-faults");
	for (size_t i = 0; i < sizeof(untouched); i += 4096)
		untouched[i] = 1;
	return !armstack_stop() && !armstack_get_stats(&stats) && stats.samples + stats.lost >= 64;
}

static int options_can_grow(void)
{
	struct {
		struct armstack_options known;
		uint64_t later;
	} newer = { { .size = sizeof(newer), .output = OUTPUT }, 1 };
	struct armstack_options older = { offsetof(struct armstack_options, flags), NULL, OUTPUT,
					  .signal = SIGKILL };

	if (!refuses(&newer.known, E2BIG, "this version"))
		return 0;
	newer.later = 0;
	return !armstack_start(&newer.known) && refuses(&older, EBUSY, OUTPUT) &&
	       !armstack_stop() && !armstack_start(&older) && !armstack_stop() &&
	       !access(OUTPUT ".old", F_OK);
}

static void *addresses[ARMSTACK_MAX_DEPTH], *returns[3];
static const char *stop;
static int depth;
static volatile char *forbidden;

static FRAME void descend(int level, int max)
{
	volatile char large[3 * PAGE];

	large[0] = 0;
	returns[level] = (void *)((uintptr_t)__builtin_return_address(0) & ~1u);
	if (level)
		descend(level - 1, max);
	else if (max)
		depth = armstack_backtrace(NULL, addresses, max, &stop);
	else
		*forbidden = large[0];
}

static int has_callers(void)
{
	return !stop && depth > 4 && !memcmp(addresses + 1, returns, sizeof(returns));
}

static int backtrace_gives_the_return_addresses(void)
{
	descend(2, 100);
	if (!has_callers())
		return 0;
	descend(2, 2);
	return depth == 2 && stop && !strcmp(stop, "depth-limit");
}

static sigjmp_buf recovery;

static void on_crash(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	(void)info;
	depth = armstack_backtrace(context, addresses, 100, &stop);
	siglongjmp(recovery, 1);
}

static stack_t use_signal_stack(void)
{
	stack_t stack = { .ss_sp = fresh_pages(4), .ss_size = 4 * PAGE };

	memset(stack.ss_sp, 0xa5, stack.ss_size);
	require(!sigaltstack(&stack, NULL), "sigaltstack");
	return stack;
}

static int backtrace_works_in_a_crash_handler(void)
{
	struct sigaction action = { .sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK };

	use_signal_stack();
	sigaction(SIGSEGV, &action, NULL);
	forbidden = fresh_pages(1);
	mprotect((void *)forbidden, PAGE, PROT_NONE);
	if (!sigsetjmp(recovery, 1))
		descend(2, 0);
	return has_callers();
}

/* An address in code, in or around the stack of junk, or anywhere. */
static uint32_t junk(const uint32_t *stack)
{
	uint32_t choice = random();

	if (choice % 3 == 0)
		return (uintptr_t)descend + random() % 200000;
	return choice % 3 == 1 ? (uintptr_t)stack + (random() % (3 * PAGE) & ~3) - PAGE :
				 (uint32_t)random() * 2;
}

static int backtrace_survives_junk(void)
{
	char *pages = fresh_pages(3);
	uint32_t *stack = (void *)(pages + PAGE);
	int cut = 0;

	mprotect(pages, PAGE, PROT_NONE);
	munmap(pages + 2 * PAGE, PAGE);
	srandom(1);
	for (int round = 0; round < 2000; round++) {
		ucontext_t context = { .uc_mcontext.arm_cpsr = round & 1 ? 0x30 : 0x10 };
		uint32_t regs[16];

		for (int i = 0; round % 50 == 0 && i < PAGE / 4; i++)
			stack[i] = junk(stack);
		for (int i = 0; i < 16; i++)
			regs[i] = junk(stack);
		memcpy((char *)&context.uc_mcontext + offsetof(mcontext_t, arm_r0), regs,
		       sizeof(regs));
		errno = EDOM;
		if (armstack_backtrace(&context, addresses, 100, &stop) < 1 || errno != EDOM)
			return 0;
		cut += stop != NULL;
	}
	return cut > 1900;
}

/* The real SP is kept inverted, or the unwinder would find it. */
static FRAME void spin_without_stack(uintptr_t sp)
{
	uint32_t turns = 1000000, saved;

	__asm__ volatile("mov %1, sp\n\t"
			 "mvn %1, %1\n\t"
			 "mov sp, %2\n"
			 "1:\tsubs %0, #1\n\t"
			 "bne 1b\n\t"
			 "mvn %1, %1\n\t"
			 "mov sp, %1"
			 : "+l"(turns), "=&l"(saved)
			 : "l"(sp)
			 : "cc", "memory");
}

static int sampling_survives_a_bad_sp_and_keeps_errno(void)
{
	START();
	errno = EDOM;
	while (stats().incomplete < 20)
		spin_without_stack(PAGE / 2);
	return *(volatile int *)&errno == EDOM && !armstack_stop();
}

static size_t stack_used(const stack_t *stack)
{
	const unsigned char *bytes = stack->ss_sp;
	size_t clean = 0;

	while (bytes[clean] == 0xa5)
		clean++;
	return stack->ss_size - clean;
}

static volatile int handled;

static void count_signal(int signal, siginfo_t *info, void *context)
{
	(void)info;
	(void)context;
	handled += signal;
}

static void handle_own(int signal)
{
	struct sigaction action = { .sa_sigaction = count_signal,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };

	sigaction(signal, &action, NULL);
}

static int stack_use_is_as_stated(void)
{
	stack_t stack = use_signal_stack();
	size_t frame, used;

	handle_own(SIGUSR1);
	raise(SIGUSR1);
	frame = stack_used(&stack);
	START();
	armstack_label_push("label");
	while (stats().samples < 200)
		snprintf(logged, sizeof(logged), "%f", strtod("1.5e300", NULL));
	used = stack_used(&stack) - frame;
	ksft_print_msg("%zu bytes, after the kernel's %zu\n", used, frame);
	return used > 0 && used <= ARMSTACK_STACK_USE;
}

static int an_earlier_handler_gets_only_its_own_signals(void)
{
	handle_own(SIGPROF);
	START(.signal = SIGPROF);
	spin_for(20);
	raise(SIGPROF);
	return !armstack_stop() && handled == SIGPROF;
}

static int a_later_handler_is_reported(void)
{
	START(.signal = SIGRTMIN + 1);
	spin_for(5);
	handle_own(SIGRTMIN + 1);
	return !armstack_stop() && strstr(logged, "replaced the handler");
}

static sem_t registered;

static void *register_and_spin(void *unused)
{
	require(!armstack_register_thread(), logged);
	sem_post(&registered);
	for (;;) {
		spin();
		armstack_mark("turn");
		pthread_testcancel();
	}
	return unused;
}

static int open_descriptors(void)
{
	int count = 0;

	for (int fd = 0; fd < 1024; fd++)
		count += lseek(fd, 0, SEEK_CUR) >= 0 || errno != EBADF;
	return count;
}

static int threads_are_sampled_across_recordings_and_leak_nothing(void)
{
	int before = open_descriptors(), alone;
	pthread_t threads[3];

	/* The file's, and the event's unless the clock is a timer. */
	START();
	alone = open_descriptors();
	require(alone - before <= 2 && !armstack_stop(), "one thread");
	sem_init(&registered, 0, 0);
	for (int i = 0; i < 3; i++) {
		pthread_create(&threads[i], NULL, register_and_spin, NULL);
		sem_wait(&registered);
	}
	for (int round = 0; round < 10; round++) {
		START();
		armstack_unregister_thread();
		while (stats().samples < 10)
			usleep(1000);
		require(!armstack_stop(), logged);
	}
	START();
	for (int i = 0; i < 3; i++) {
		pthread_cancel(threads[i]);
		pthread_join(threads[i], NULL);
	}
	return open_descriptors() == alone && !armstack_stop() && open_descriptors() == before;
}

static int passes_in_child(int (*test)(void))
{
	int status;
	pid_t child;

	fflush(stdout);
	child = fork();
	if (!child) {
		alarm(120);
		exit(!test());
	}
	return waitpid(child, &status, 0) == child && !status;
}

static int records_by_itself(void)
{
	int was_idle = armstack_stop() == -EINVAL;

	START();
	spin_for(5);
	return was_idle;
}

static int a_child_is_not_followed_unless_asked(void)
{
	START();
	return passes_in_child(records_by_itself) && !armstack_stop();
}

static int a_full_disk_is_an_error_with_a_count(void)
{
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 2000, 2000 });
	START();
	while (stats().lost < 5)
		spin();
	return armstack_stop() == -EFBIG && strstr(logged, "samples were lost");
}

#define TEST(function)              \
	{                           \
#function, function \
	}

static const struct {
	const char *name;
	int (*run)(void);
} tests[] = {
	TEST(bad_options_are_explained),
	TEST(minor_faults_are_sampled_or_refused),
	TEST(options_can_grow),
	TEST(backtrace_gives_the_return_addresses),
	TEST(backtrace_works_in_a_crash_handler),
	TEST(backtrace_survives_junk),
	TEST(sampling_survives_a_bad_sp_and_keeps_errno),
	TEST(stack_use_is_as_stated),
	TEST(an_earlier_handler_gets_only_its_own_signals),
	TEST(a_later_handler_is_reported),
	TEST(threads_are_sampled_across_recordings_and_leak_nothing),
	TEST(a_child_is_not_followed_unless_asked),
	TEST(a_full_disk_is_an_error_with_a_count),
};

int main(void)
{
	require(getuid() || !setuid(1000), "setuid");
	armstack_set_log(keep_message);
	ksft_print_header();
	ksft_set_plan(ARRAY_SIZE(tests));
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++)
		ksft_test_result(passes_in_child(tests[i].run), "%s\n", tests[i].name);
	ksft_finished();
}
