/* SPDX-License-Identifier: GPL-2.0 */
/* The least that records from /dev/armstack. It checks the form of all that it reads. */
#ifndef MODULE_CLIENT_H
#define MODULE_CLIENT_H

#include "../../module/abi.h"
#include "harness.h"

#define DEVICE "/dev/armstack"
#define ALL_EVENTS ((1 << ARMSTACK_NR_EVENTS) - 1)

struct tally {
	unsigned long of_type[ARMSTACK_LOST + 1];
	unsigned long samples, lost;
};

/* Every event of every process, with small stacks and rings. */
extern const struct armstack_open everything;

/* Returns 0 or an errno. */
int command(int fd, unsigned long number, const void *argument);

/* Each returns a new file, brought to that stage. */
int open_device(void);
int greeted(void);
int opened(const struct armstack_open *request);
int started(const struct armstack_open *request);

/* Adds the records that one read() gave. */
void tally_records(const void *bytes, size_t size, struct tally *tally);
/* Adds all records up to now. */
void drain(int fd, struct tally *tally);

int installed_hooks(void);

#endif
