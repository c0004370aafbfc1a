// SPDX-License-Identifier: GPL-2.0
/*
 * soak SAMPLES: threads that live in malloc, dlopen and C++ exceptions, until that many samples
 * have been taken. Every round must give the same digests; with 0 it runs one, for comparison.
 */
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>
#include <thread>

#include "work.h"

static uint32_t mix(uint32_t digest, uint32_t value)
{
	return (digest ^ value) * 16777619 + 1;
}

static FRAME uint32_t in_malloc()
{
	armstack_scoped_label label("allocating");
	unsigned char *blocks[64] = {};
	uint32_t digest = 0;
	double sum = 0;

	for (uint32_t i = 0; i < 60000; i++) {
		unsigned char *&block = blocks[digest >> 26];
		size_t size = 1 + (digest >> 8) % (i % 512 ? 2000 : 300000);

		digest = mix(digest, block ? block[0] : i);
		free(block);
		block = static_cast<unsigned char *>(malloc(size));
		errno = i;
		memset(block, i, size < 64 ? size : 64);
		sum += size * 0.37;
		digest = mix(digest, *static_cast<volatile int *>(&errno));
	}
	for (unsigned char *block : blocks)
		free(block);
	return mix(digest, sum / 16);
}

static FRAME int twice(int value)
{
	for (volatile int i = 0; i < 50; i++)
		;
	return 2 * value;
}

/* Only the outermost call maps the file; the others stay in user mode, under the loader's lock. */
static uint32_t use_plugin(const std::string &name, int nested)
{
	void *library = dlopen(("./" + name + ".so").c_str(), RTLD_NOW);

	require(library != nullptr, "dlopen");
	auto call = reinterpret_cast<int (*)(int (*)(int), int)>(dlsym(library, name.c_str()));
	uint32_t digest = call(twice, nested);

	for (int i = 0; i < nested; i++)
		digest = mix(digest, use_plugin(name, 0));
	dlclose(library);
	return digest;
}

static FRAME uint32_t in_dlopen()
{
	uint32_t digest = 0;

	for (int i = 0; i < 10; i++)
		digest = mix(digest, use_plugin(i % 2 ? "plugin_a" : "plugin_b", 300));
	return digest;
}

static FRAME void thrower(int depth)
{
	std::string text(20 + depth, 'x');

	if (!depth)
		throw std::runtime_error(text);
	thrower(depth - 1);
}

static FRAME uint32_t in_exceptions()
{
	uint32_t digest = 0;

	for (int i = 0; i < 300; i++) {
		try {
			thrower(i % 10);
		} catch (const std::exception &error) {
			digest = mix(digest, strlen(error.what()) + i);
		}
	}
	return digest;
}

static void fork_and_wait()
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(twice(0));
	require(waitpid(child, &status, 0) == child && !status, "the child");
}

int main(int argc, char **argv)
{
	uint32_t (*const jobs[])() = { in_malloc, in_dlopen, in_exceptions };
	uint64_t goal = argc > 1 ? strtoull(argv[1], nullptr, 10) : 0;
	uint32_t first[6] = {}, digests[6];

	do {
		std::thread threads[6];

		for (int i = 0; i < 6; i++)
			threads[i] = std::thread([&, i] { digests[i] = jobs[i % 3](); });
		fork_and_wait();
		for (std::thread &thread : threads)
			thread.join();
		if (!first[0])
			memcpy(first, digests, sizeof(first));
		require(!memcmp(first, digests, sizeof(first)), "a round's digests differ");
	} while (stats().samples < goal);

	for (uint32_t digest : digests)
		printf("%08x\n", digest);
	return 0;
}
