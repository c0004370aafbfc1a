// SPDX-License-Identifier: GPL-2.0
/*
 * fuzz_test [STEPS [SEED]]: two threads send commands, good and spoilt, to the same few files of
 * /dev/armstack. The guest fails the run if the kernel warns.
 */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "client.h"

#define FIRST_FD 100
#define NR_FDS (ARMSTACK_MAX_RECORDERS + 1)

struct fuzzer {
	pthread_t thread;
	unsigned int seed;
	long steps, accepted, refused;
	struct tally tally;
	uint64_t buffer[ARMSTACK_MAX_RECORD_SIZE / 8];
};

union argument {
	struct armstack_hello hello;
	struct armstack_explain explain;
	struct armstack_read read;
	struct armstack_open open;
	struct armstack_watch watch;
	uint32_t words[8];
};

/* A process to record. */
static pid_t subject;

static uint32_t below(struct fuzzer *fuzzer, uint32_t limit)
{
	return (rand_r(&fuzzer->seed) >> 4) % limit;
}

static uint32_t awkward_word(struct fuzzer *fuzzer)
{
	uint32_t bit = 1U << below(fuzzer, 32), any = below(fuzzer, 1 << 16);
	uint32_t words[] = { 0, bit, bit - 1, bit + 1, -bit, any << 16 | any };

	return words[below(fuzzer, ARRAY_SIZE(words))];
}

static void *maybe_bad(struct fuzzer *fuzzer, void *pointer)
{
	void *bad[] = { NULL, (void *)0xc0008000, (void *)0xffff0000, (void *)-4 };

	return below(fuzzer, 16) ? pointer : bad[below(fuzzer, ARRAY_SIZE(bad))];
}

static union argument plausible(struct fuzzer *fuzzer, unsigned long number)
{
	uint32_t pid = below(fuzzer, 2) ? (uint32_t)subject : below(fuzzer, subject + 50);
	union argument argument = { .watch = { pid, below(fuzzer, 3) } };

	if (number == ARMSTACK_HELLO) {
		argument.hello.helper_version = ARMSTACK_ABI_VERSION;
	} else if (number == ARMSTACK_EXPLAIN) {
		argument.explain.event = below(fuzzer, ARMSTACK_NR_EVENTS);
	} else if (number == ARMSTACK_READ) {
		argument.read.address = (uintptr_t)fuzzer + below(fuzzer, 1 << 20);
		argument.read.size = below(fuzzer, sizeof(argument.read.bytes) + 8);
	} else if (number == ARMSTACK_OPEN) {
		argument.open = everything;
		argument.open.events = below(fuzzer, ALL_EVENTS + 1);
		argument.open.flags = below(fuzzer, 4);
		argument.open.stack_size = below(fuzzer, 2) ? 64 : 8 * below(fuzzer, 8192);
		argument.open.fault_period = 1 + below(fuzzer, 3);
	}
	return argument;
}

/* Requests that are right, but would only make the run slow. */
static void spare_the_guest(struct armstack_open *request)
{
	if (request->ring_size > (1 << 20) && request->ring_size <= ARMSTACK_MAX_RING_SIZE)
		request->ring_size--;
	if (request->clock_period >= ARMSTACK_MIN_CLOCK_PERIOD && request->clock_period < 1000000)
		request->clock_period += 1000000;
}

static void count(struct fuzzer *fuzzer, int error)
{
	if (error == EINVAL || error == EFAULT || error == EPROTO || error == ENOTTY ||
	    error == ESRCH || error == ENXIO || error == EALREADY || error == EUSERS ||
	    error == EMSGSIZE) {
		fuzzer->refused++;
	} else {
		EXPECT(error, 0);
		fuzzer->accepted++;
	}
}

/* An old kernel can find no file while the other thread replaces it, and then calls no driver. */
static bool met_replacement(int error, int *tries)
{
	return error == EBADF && ++*tries < 3;
}

static void send(struct fuzzer *fuzzer, int fd, unsigned long number)
{
	union argument argument = plausible(fuzzer, number);
	int error, tries = 0;
	void *pointer;

	if (!below(fuzzer, 4))
		argument.words[below(fuzzer, ARRAY_SIZE(argument.words))] = awkward_word(fuzzer);
	if (number == ARMSTACK_OPEN)
		spare_the_guest(&argument.open);
	/* The type stays, or the command could be one that the kernel has for every file. */
	if (!below(fuzzer, 16))
		number = (awkward_word(fuzzer) & ~0xff00) | (number & 0xff00);
	pointer = maybe_bad(fuzzer, &argument);
	do {
		error = command(fd, number, pointer);
	} while (met_replacement(error, &tries));
	count(fuzzer, error);
}

static void take_records(struct fuzzer *fuzzer, int fd)
{
	size_t room = below(fuzzer, 2) ? sizeof(fuzzer->buffer) : below(fuzzer, 2000);
	void *pointer = maybe_bad(fuzzer, fuzzer->buffer);
	int tries = 0;
	ssize_t size;

	do {
		size = read(fd, pointer, room);
	} while (size < 0 && met_replacement(errno, &tries));
	count(fuzzer, size < 0 ? errno : 0);
	EXPECT(size <= (ssize_t)room, true);
	if (size > 0)
		tally_records(fuzzer->buffer, size, &fuzzer->tally);
}

/* The old file closes here, or in the other thread if that is using it. */
static void replace_file(int fd)
{
	int fresh = open_device();

	MUST(dup2(fresh, fd) == fd && !close(fresh));
}

static void cause_events(void)
{
	for (int round = 0;; round++) {
		char *pages = map_pages(2, MAP_PRIVATE, -1);

		write_pages(pages, 2);
		if (round % 4 == 0)
			end_child(fork_sharer());
		mprotect(pages, PAGE, PROT_READ | PROT_EXEC);
		munmap(pages, 2 * PAGE);
		usleep(700);
	}
}

static void *fuzz(void *argument)
{
	static const unsigned long commands[] = {
		ARMSTACK_HELLO,	  ARMSTACK_OPEN,    ARMSTACK_WATCH, ARMSTACK_START, ARMSTACK_LOOK,
		ARMSTACK_COLLECT, ARMSTACK_EXPLAIN, ARMSTACK_READ,  ARMSTACK_STOP,
	};
	struct fuzzer *fuzzer = argument;

	for (long step = 0; step < fuzzer->steps; step++) {
		int fd = FIRST_FD + below(fuzzer, NR_FDS);
		uint32_t choice = below(fuzzer, 100);

		if (choice < 3) {
			replace_file(fd);
			/* Chance alone would seldom get as far as a recording. */
			for (uint32_t i = 0, stage = below(fuzzer, 16); i < stage && i < 4; i++)
				send(fuzzer, fd, commands[i]);
		} else if (choice < 10) {
			usleep(500);
		} else if (choice < 15) {
			poll(&(struct pollfd){ fd, POLLIN | POLLPRI, 0 }, 1, 0);
		} else if (choice < 40) {
			if (choice % 2)
				send(fuzzer, fd, ARMSTACK_COLLECT);
			take_records(fuzzer, fd);
		} else {
			send(fuzzer, fd,
			     commands[below(fuzzer, ARRAY_SIZE(commands) - (choice > 50))]);
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	static struct fuzzer fuzzers[2];
	long steps = argc > 1 ? atol(argv[1]) : 5000, accepted = 0, refused = 0, samples = 0;
	unsigned int seed = argc > 2 ? atoi(argv[2]) : 1;

	require_module();
	ksft_print_header();
	ksft_set_plan(2);
	MUST(!load_module(""));
	subject = fork();
	if (!subject)
		cause_events();
	for (int i = 0; i < NR_FDS; i++)
		replace_file(FIRST_FD + i);
	for (size_t i = 0; i < ARRAY_SIZE(fuzzers); i++) {
		fuzzers[i].seed = 2 * seed + i;
		fuzzers[i].steps = steps / 2;
		MUST(!pthread_create(&fuzzers[i].thread, NULL, fuzz, &fuzzers[i]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(fuzzers); i++) {
		MUST(!pthread_join(fuzzers[i].thread, NULL));
		accepted += fuzzers[i].accepted;
		refused += fuzzers[i].refused;
		samples += fuzzers[i].tally.samples;
	}
	for (int i = 0; i < NR_FDS; i++)
		close(FIRST_FD + i);
	end_child(subject);

	ksft_test_result(accepted && refused && samples,
			 "seed %u: %ld calls accepted, %ld refused, %ld samples well formed\n",
			 seed, accepted, refused, samples);
	ksft_test_result(!installed_hooks() && !unload_module(),
			 "no hook is left, and the module unloads\n");
	ksft_finished();
}
