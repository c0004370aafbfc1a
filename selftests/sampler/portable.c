// SPDX-License-Identifier: GPL-2.0
/*
 * portable SAMPLES: the soak for C libraries that have no C++ here. Threads live in malloc, dlopen
 * and longjmp, and it forks, until that many samples have been taken. It calls only what has one
 * ABI in all C libraries, so one object links with each. With 0 it runs one round, for comparison.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

#define NR_THREADS 4

int _setjmp(void *buffer) __attribute__((returns_twice));
void _longjmp(void *buffer, int value) __attribute__((noreturn));

static uint32_t mix(uint32_t digest, uint32_t value)
{
	return (digest ^ value) * 16777619 + 1;
}

static FRAME void *in_malloc(void *result)
{
	unsigned char *blocks[64] = {};
	uint32_t digest = 0;

	armstack_register_thread();
	armstack_label_push("allocating");
	for (uint32_t i = 0; i < 20000; i++) {
		unsigned char **block = &blocks[digest >> 26];

		digest = mix(digest, *block ? **block : i);
		free(*block);
		*block = malloc(1 + (digest >> 8) % (i % 512 ? 2000 : 300000));
		**block = i;
	}
	for (int i = 0; i < 64; i++)
		free(blocks[i]);
	armstack_label_pop();
	*(uint32_t *)result = digest;
	return NULL;
}

static FRAME int leap(int value)
{
	uint64_t place[64];

	for (volatile int i = 0; i < 20; i++)
		if (!_setjmp(place))
			_longjmp(place, 1);
	return 2 * value;
}

static FRAME void *in_dlopen(void *result)
{
	uint32_t digest = 0;

	armstack_register_thread();
	for (int i = 0; i < 300; i++) {
		void *library = dlopen(i % 2 ? "/kselftest/sampler/plugin_a.so" :
					       "/kselftest/sampler/plugin_b.so",
				       RTLD_NOW);
		int (*call)(int (*)(int), int) =
			library ? dlsym(library, i % 2 ? "plugin_a" : "plugin_b") : NULL;

		require(call != NULL, call ? "" : dlerror());
		digest = mix(digest, call(leap, i));
		dlclose(library);
	}
	*(uint32_t *)result = digest;
	return NULL;
}

int main(int argc, char **argv)
{
	uint32_t goal = argc > 1 ? strtoul(argv[1], NULL, 10) : 0, first[NR_THREADS] = {},
		 digests[NR_THREADS];
	pthread_t threads[NR_THREADS];
	int status;

	/* The archive does not start from the environment. */
	if (argc > 2)
		require(!armstack_start(&(struct armstack_options){ sizeof(struct armstack_options),
								    .output = argv[2],
								    .frequency = 10000 }),
			"start");
	do {
		for (int i = 0; i < NR_THREADS; i++)
			require(!pthread_create(&threads[i], NULL, i ? in_malloc : in_dlopen,
						&digests[i]),
				"thread");
		if (!fork())
			_exit(leap(0));
		require(wait(&status) > 0 && !status, "the child");
		for (int i = 0; i < NR_THREADS; i++)
			pthread_join(threads[i], NULL);
		if (!first[0])
			memcpy(first, digests, sizeof(first));
		require(!memcmp(first, digests, sizeof(first)), "a round's digests differ");
	} while (stats().samples < goal);
	printf("%08x %08x\n", first[0], first[1]);
	exit(argc > 2 && armstack_stop());
}
