// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <unistd.h>

#include "capture/module/lessons.h"
#include "lib/basics.h"

void lessons_flush(struct lessons *lessons, int fd)
{
	ssize_t size = lessons->count * sizeof(lessons->waiting[0]);

	if (size && write(fd, lessons->waiting, size) != size)
		errx(1, "armstack.ko has refused a rule for unwinding");
	lessons->count = 0;
}

void lessons_add(struct lessons *lessons, int fd, const struct unwind_lesson *lesson)
{
	lessons->waiting[lessons->count++] = *lesson;
	if (lessons->count == ARRAY_SIZE(lessons->waiting))
		lessons_flush(lessons, fd);
}
