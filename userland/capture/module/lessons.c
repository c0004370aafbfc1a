// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <unistd.h>

#include "capture/module/lessons.h"
#include "lib/basics.h"

void lessons_flush(struct lessons *lessons, int fd)
{
	const char *at = (const char *)lessons->waiting;

	for (ssize_t left = lessons->count * sizeof(lessons->waiting[0]), size; left;
	     left -= size) {
		size = write(fd, at, left);
		if (size <= 0)
			err(1, "armstack.ko has refused a rule for unwinding");
		at += size;
	}
	lessons->count = 0;
}

void lessons_add(struct lessons *lessons, int fd, const struct unwind_lesson *lesson)
{
	lessons->waiting[lessons->count++] = *lesson;
	if (lessons->count == ARRAY_SIZE(lessons->waiting))
		lessons_flush(lessons, fd);
}
