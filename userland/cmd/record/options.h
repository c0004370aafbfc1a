/* SPDX-License-Identifier: GPL-2.0 */
/* The command line of armstack record. */
#ifndef RECORD_OPTIONS_H
#define RECORD_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define DEFAULT_FREQUENCY 1000
#define DEFAULT_STACK_SIZE (16 << 10)

/* A number that was not given is 0. */
struct record_options {
	char **events;
	size_t nr_events;
	uint64_t frequency;
	uint64_t period;
	bool all;
	pid_t *pids;
	size_t nr_pids;
	char **command; /* or NULL */
	uint64_t duration;
	const char *output;
	uint32_t stack_size;
	uint32_t ring_size;
	bool no_wakers;
};

/* Exits after --help, and on a mistake. */
void parse_record_options(struct record_options *options, int argc, char **argv);

#endif
