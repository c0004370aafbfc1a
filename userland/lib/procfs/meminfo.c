// SPDX-License-Identifier: GPL-2.0
#include <ftw.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>

#include "lib/procfs/meminfo.h"
#include "lib/procfs/procfs.h"

#define PLENTY (64 << 20)

static uint64_t field(const char *text, const char *name)
{
	const char *line = strstr(text, name);

	return line ? strtoull(line + strlen(name), NULL, 10) << 10 : 0;
}

static uint64_t less(uint64_t amount, uint64_t taken)
{
	return amount - min_u64(amount, taken);
}

/*
 * MemAvailable came in 3.14, and counts the code that programs are running as free. A device that
 * has to read its code again and again is as good as hung, so mapped pages count as used here.
 */
uint64_t meminfo_parse_free(const char *text, uint64_t reserve, uint64_t in_ramfs)
{
	uint64_t cache = field(text, "\nActive(file):") + field(text, "\nInactive(file):");

	/* The pages of a ramfs pass for cache until the kernel first tries to drop them. */
	cache = less(cache, less(in_ramfs, field(text, "\nUnevictable:")));
	cache = less(cache, field(text, "\nMapped:") + field(text, "\nDirty:"));
	return less(field(text, "\nMemFree:") + cache, reserve);
}

static uint64_t file_bytes;

static int add_file(const char *path __always_unused, const struct stat *file, int type,
		    struct FTW *place __always_unused)
{
	if (type == FTW_F && S_ISREG(file->st_mode))
		file_bytes += file->st_size / (file->st_nlink ?: 1);
	return 0;
}

static uint64_t bytes_in_ramfs(void)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	struct mntent *mount;
	struct statfs about;

	file_bytes = 0;
	while (mounts && (mount = getmntent(mounts)))
		/* A rootfs may be a tmpfs, or lie under the real root. */
		if ((!strcmp(mount->mnt_type, "ramfs") || !strcmp(mount->mnt_type, "rootfs")) &&
		    !statfs(mount->mnt_dir, &about) && (uint32_t)about.f_type == RAMFS_MAGIC)
			nftw(mount->mnt_dir, add_file, 16, FTW_MOUNT | FTW_PHYS);
	if (mounts)
		endmntent(mounts);
	return file_bytes;
}

uint64_t meminfo_free(void)
{
	uint64_t reserve = read_number("/proc/sys/vm/min_free_kbytes") << 10, bytes = UINT64_MAX;
	char *text = read_text("/proc/meminfo");

	if (text) {
		bool may_matter = field(text, "\nMemFree:") < PLENTY;

		bytes = meminfo_parse_free(text, reserve, may_matter ? bytes_in_ramfs() : 0);
	}
	free(text);
	return bytes;
}
