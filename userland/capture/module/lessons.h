/* SPDX-License-Identifier: GPL-2.0 */
/* Gathers lessons for the module, and writes them to it in batches. */
#ifndef CAPTURE_MODULE_LESSONS_H
#define CAPTURE_MODULE_LESSONS_H

#include "lib/unwind/plain/lesson.h"

struct lessons {
	uint32_t count;
	struct unwind_lesson waiting[256];
};

void lessons_add(struct lessons *lessons, int fd, const struct unwind_lesson *lesson);
void lessons_flush(struct lessons *lessons, int fd);

#endif
