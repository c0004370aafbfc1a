// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "capture/memory.h"
#include "lib/heap/names.h"
#include "lib/procfs/meminfo.h"
#include "lib/procfs/procfs.h"

/* The recorder's own heap and stack, with the kernel's symbols. */
#define OWN_NEEDS (2 << 20)
#define LEAST_TO_SPARE (OWN_NEEDS + (512 << 10))
#define MAX_CACHES (2 << 20)

/*
 * What is left for the device, whatever the user asks. Since 5.0 the kernel may raise its own
 * reserve by a block of 4 MiB at any moment, and it kills a process before it uses that.
 */
static uint64_t reserve(void)
{
	return read_number("/proc/sys/vm/watermark_boost_factor") ? 4608 << 10 : 2 << 20;
}

struct memory_budget make_memory_budget(const char *job)
{
	uint64_t bytes = meminfo_free(), kept = reserve(), spare = bytes - kept;
	uint64_t caches = MAX_CACHES;

	if (bytes < kept + LEAST_TO_SPARE)
		errx(1,
		     "cannot %s: only %s of memory is free, and taking it could get another program killed. At least %s must be free",
		     job, size_text(bytes), size_text(kept + LEAST_TO_SPARE));
	while (caches > spare / 16)
		caches /= 2;
	return (struct memory_budget){
		.is_short = caches < MAX_CACHES,
		.free = bytes,
		.buffers = spare / 4,
		.buffers_at_most = spare - OWN_NEEDS,
		.caches = caches,
		.file = spare / 2,
	};
}

bool can_spare_memory(uint64_t size)
{
	return meminfo_free() >= reserve() + size;
}

bool is_kept_in_memory(int fd)
{
	struct statfs system;
	struct stat file;

	return !fstat(fd, &file) && S_ISREG(file.st_mode) && !fstatfs(fd, &system) &&
	       (system.f_type == TMPFS_MAGIC || (uint32_t)system.f_type == RAMFS_MAGIC);
}

void be_killed_first(void)
{
	write_setting("/proc/self/oom_score_adj", "1000");
}

const char *size_text(uint64_t bytes)
{
	if (bytes < 1 << 20)
		return name_printf("%" PRIu64 " KiB", bytes >> 10);
	return name_printf("%.1f MiB", (double)bytes / (1 << 20));
}
