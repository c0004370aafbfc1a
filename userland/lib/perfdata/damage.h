/* SPDX-License-Identifier: GPL-2.0 */
/* What has happened to a file that cannot be read as it is. Each exits with the cause and cure. */
#ifndef PERFDATA_DAMAGE_H
#define PERFDATA_DAMAGE_H

#include "lib/perfdata/input.h"

#define FOREIGN \
	"this perf.data was not recorded by armstack, and only the host's armstack reads those of perf and simpleperf"
#define BAD_HEADER "the recording is cut short or damaged in its header: copy it again"

/* For the reason given, unless converted line ends explain it. */
void refuse(struct input *input, const char *why) __attribute__((noreturn));

/* The bytes before from are sound. */
void refuse_damaged(struct input *input, uint64_t from, uint64_t to) __attribute__((noreturn));

/* The rest return if they find nothing wrong. */
void check_magic(struct input *input);
void check_line_ends(struct input *input);

/* No record can be read at offset. That is the end of a cut file, unless more records follow. */
void check_tail(struct input *input, uint64_t sound, uint64_t offset);

#endif
