// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/heap/names.h"
#include "symbols/cache.h"

char *cache_path(const struct binary *binary)
{
	const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	const struct perfdata_file_id *id = &binary->id;
	char build[2 * sizeof(id->build_id) + 1];
	bool has_base = base && *base == '/';

	if ((!id->size && !id->checksum) || (!has_base && !home))
		return NULL;
	snprintf(build, sizeof(build), "%08x", id->checksum);
	for (size_t i = 0; i < id->size; i++)
		snprintf(build + 2 * i, 3, "%02x", id->build_id[i]);
	return concat(has_base ? base : home, has_base ? "" : "/.cache", "/armstack/", build, "/",
		      lbasename(binary->raw_path), NULL);
}

static void make_folders_for(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
}

/* With a binary, the file must be that build. It gets its name only once it is whole. */
static const char *get_file(const char *from, char *to, const struct binary *binary,
			    const char *(*get)(const char *path, int fd))
{
	char *temporary = concat(to, ".XXXXXX", NULL);
	const char *why;
	int fd;

	make_folders_for(to);
	fd = mkostemp(temporary, O_CLOEXEC);
	why = fd < 0 ? name_printf("cannot write %s: %m", to) : get(from, fd);
	if (!why && binary && !is_build_of(binary, temporary))
		why = "it has changed since the recording";
	if (!why && rename(temporary, to))
		why = strerror(errno);
	if (why)
		unlink(temporary);
	close(fd);
	free(temporary);
	return why;
}

static char *vdex_beside(const char *path)
{
	const char *dot = strrchr(lbasename(path), '.');

	if (!dot || (strcmp(dot, ".oat") && strcmp(dot, ".odex") && strcmp(dot, ".dex")))
		return NULL;
	return format_text("%.*s.vdex", (int)(dot - path), path);
}

const char *cache_add(const struct binary *binary, const char *path,
		      const char *(*get)(const char *path, int fd), bool *is_new)
{
	char *cached = cache_path(binary), *vdex = vdex_beside(path);
	char *cached_vdex = cached ? vdex_beside(cached) : NULL;
	const char *why = NULL;

	*is_new = false;
	if (cached && !is_build_of(binary, cached)) {
		/* From Android 8 on, the names of its methods are in that file. Before, there is none. */
		if (vdex && cached_vdex)
			get_file(vdex, cached_vdex, NULL, get);
		why = get_file(path, cached, binary, get);
		*is_new = !why;
	}
	free(cached);
	free(vdex);
	free(cached_vdex);
	return why;
}
