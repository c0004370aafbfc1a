// SPDX-License-Identifier: GPL-2.0
/* scenes SCENE [ARGUMENT...]: things that programs do, which a recorder must follow. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "program.h"

#define PAGE 4096

static char **arguments;

static FRAME void use_plugin(const char *path, const char *then_move_here, int remove)
{
	void *plugin = dlopen(path, RTLD_NOW);
	void (*run)(int milliseconds);

	MUST(plugin);
	run = (void (*)(int))dlsym(plugin, "run_plugin");
	nap(50);
	if (then_move_here)
		MUST(!rename(then_move_here, path));
	if (remove)
		MUST(!unlink(path));
	run(200);
	dlclose(plugin);
}

/* One after the other, so that the second takes the first one's place in memory. */
static FRAME void load_plugins(void)
{
	use_plugin(arguments[0], NULL, 0);
	use_plugin(arguments[1], NULL, 0);
	NO_TAIL_CALL();
}

static FRAME void replace_plugin(void)
{
	use_plugin(arguments[0], arguments[1], 0);
	use_plugin(arguments[0], NULL, 1);
	NO_TAIL_CALL();
}

static FRAME void nap_once(void)
{
	nap(300);
}

static FRAME void *exec_nap(void *unused)
{
	execl(arguments[-2], "scenes", "nap", NULL);
	return unused;
}

static FRAME void exec_from_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, exec_nap, NULL);
	pause();
}

static FRAME __attribute__((noreturn)) void *block_for_ever(void *name)
{
	prctl(PR_SET_NAME, name);
	for (;;)
		nap(1000000);
}

static FRAME __attribute__((noreturn)) void *tick_for_ever(void *name)
{
	prctl(PR_SET_NAME, name);
	for (;;)
		nap(50);
}

static FRAME void *nap_in_new_thread(void *name)
{
	prctl(PR_SET_NAME, name);
	nap(100);
	return NULL;
}

/* A blocked thread, a ticking one, a ticking child, and ever new threads. */
static FRAME void serve(void)
{
	pthread_t thread;

	if (!fork())
		tick_for_ever("old-child");
	pthread_create(&thread, NULL, block_for_ever, "blocked");
	pthread_create(&thread, NULL, tick_for_ever, "ticking");
	for (;;) {
		pthread_create(&thread, NULL, nap_in_new_thread, "newcomer");
		pthread_join(thread, NULL);
	}
}

static FRAME void stay_blocked(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, block_for_ever, "blocked");
	nap(100);
	tick_for_ever("ticking");
}

static FRAME void burn(void)
{
	spin(strtol(arguments[0], NULL, 10));
}

static FRAME void touch_pages(void)
{
	size_t size = strtol(arguments[0], NULL, 10) * PAGE;
	volatile char *pages =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(pages != MAP_FAILED);
	for (size_t i = 0; i < size; i += PAGE)
		pages[i] = 1;
}

static FRAME void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		touch_pages();
	NO_TAIL_CALL();
}

static FRAME void fault_deep(void)
{
	descend(99);
	NO_TAIL_CALL();
}

/* SP moves to each new page before anything touches it. */
static FRAME void grow(int depth)
{
	volatile char frame[1000];

	frame[0] = depth;
	if (frame[0])
		grow(depth - 1);
	NO_TAIL_CALL();
}

static FRAME void grow_stack(void)
{
	grow(24);
	NO_TAIL_CALL();
}

/* Each nap is two switches on an otherwise idle CPU. */
static FRAME void switch_often(void)
{
	for (long i = strtol(arguments[0], NULL, 10); i; i--)
		usleep(300);
}

static FRAME void start_idlers(void)
{
	for (long i = strtol(arguments[0], NULL, 10); i; i--)
		if (!fork())
			block_for_ever("idler");
}

static FRAME void nap_as(const char *name)
{
	prctl(PR_SET_NAME, name);
	spin(20);
	nap(200);
}

static FRAME void rename_thread(void)
{
	nap_as("early");
	nap_as("late");
	NO_TAIL_CALL();
}

/* Lives for 5 ms. */
static FRAME void live_briefly(void)
{
	spin(2);
	touch_pages();
	nap(2);
}

/* The device is that of module/kernel/stall.c. */
static FRAME void fault_for_ever(void)
{
	volatile char *page =
		mmap(NULL, PAGE, PROT_READ, MAP_SHARED, open("/dev/stall", O_RDONLY), 0);

	MUST(page != MAP_FAILED);
	(void)*page;
}

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
	{ "plugins", load_plugins },
	{ "replace", replace_plugin },
	{ "nap", nap_once },
	{ "exec-from-thread", exec_from_thread },
	{ "serve", serve },
	{ "blocked", stay_blocked },
	{ "burn", burn },
	{ "faults", fault_deep },
	{ "grow", grow_stack },
	{ "switches", switch_often },
	{ "idlers", start_idlers },
	{ "rename", rename_thread },
	{ "brief", live_briefly },
	{ "stall", fault_for_ever },
};

int main(int argc, char **argv)
{
	arguments = argv + 2;
	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	errx(2, "no such scene");
}
