// SPDX-License-Identifier: GPL-2.0
/*
 * shapes SHAPE [LIBRARY...]: works and sleeps in turn, under a stack that a copy would cut.
 *
 *   ordinary   100 small frames
 *   deep       2,030 of them
 *   large      two frames of 100 KB that are in use
 *   thread     the same in another thread
 *   untouched  four such frames whose pages are never touched
 *   paged      1,100 frames of a page each, which is the most work that a walk can be
 *   alternate  a signal handler on its own stack, above one large frame
 *   lodgers    each of the libraries in turn, at one address
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include "../record/programs/program.h"

#define ROUNDS 40
#define STEPS 500000
#define LARGE 100000
#define PAGE 4096

static FRAME void innermost(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		for (volatile int i = 0; i < STEPS; i++)
			;
		nap(2);
	}
}

static FRAME void small_frames(int count)
{
	count ? small_frames(count - 1) : innermost();
	NO_TAIL_CALL();
}

static FRAME void page_frames(int count)
{
	volatile char bytes[PAGE];

	bytes[0] = 1;
	count ? page_frames(count - 1) : innermost();
	(void)bytes[0];
}

static FRAME void large_frames(int count, int used, void (*next)(void))
{
	volatile char bytes[LARGE];

	for (int i = 0; i < used; i += PAGE / 2)
		bytes[i] = 1;
	count ? large_frames(count - 1, used, next) : next();
	(void)bytes[LARGE - 1];
}

static FRAME void *in_thread(void *unused)
{
	large_frames(1, LARGE, innermost);
	return unused;
}

static FRAME void handler(int number)
{
	small_frames(number);
	NO_TAIL_CALL();
}

static FRAME void take_signal(void)
{
	stack_t stack = { .ss_sp = malloc(64 << 10), .ss_size = 64 << 10 };
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };

	MUST(!sigaltstack(&stack, NULL) && !sigaction(SIGUSR1, &action, NULL) && !raise(SIGUSR1));
}

/* The kernel may choose any address for a library, so each is mapped over the first by hand. */
static FRAME void visit_lodgers(char **paths)
{
	void *library = dlopen(*paths, RTLD_NOW);
	void (*lodge)(void (*)(void)) = library ? dlsym(library, "lodge") : NULL;
	Dl_info found;

	MUST(lodge && dladdr(lodge, &found) && (char *)lodge < (char *)found.dli_fbase + PAGE);
	for (; *paths; paths++) {
		MUST(mmap(found.dli_fbase, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
			  open(*paths, O_RDONLY), 0) != MAP_FAILED);
		lodge(innermost);
	}
}

int main(int argc, char **argv)
{
	const char *shape = argc > 1 ? argv[1] : "";
	pthread_t thread;

	if (!strcmp(shape, "ordinary"))
		small_frames(99);
	else if (!strcmp(shape, "deep"))
		small_frames(2029);
	else if (!strcmp(shape, "large"))
		large_frames(1, LARGE, innermost);
	else if (!strcmp(shape, "thread"))
		MUST(!pthread_create(&thread, NULL, in_thread, NULL) &&
		     !pthread_join(thread, NULL));
	else if (!strcmp(shape, "untouched"))
		large_frames(3, 0, innermost);
	else if (!strcmp(shape, "paged"))
		page_frames(1099);
	else if (!strcmp(shape, "alternate"))
		large_frames(0, LARGE, take_signal);
	else if (!strcmp(shape, "lodgers") && argc > 2)
		visit_lodgers(argv + 2);
	else
		errx(2, "see the top of shapes.c");
	NO_TAIL_CALL();
	_exit(0);
}
