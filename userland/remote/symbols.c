// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "profile/listener.h"
#include "remote/remote.h"
#include "remote/symbols.h"
#include "symbols/cache.h"

static size_t nr_new;

static void fetch_binary(const struct binary *binary, const char *path)
{
	bool is_new;
	const char *why = cache_add(binary, path, remote_get, &is_new);

	if (why)
		warnx("%s was not fetched: %s", binary->path, why);
	nr_new += is_new;
}

/* To read the recording is to look for each file that its stacks pass through. */
size_t fetch_symbols(int fd)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	perfdata_open(&profile->reader, name_printf("/proc/self/fd/%d", fd));
	profile_read_events(profile);
	profile->filter.to = UINT64_MAX;
	for (size_t i = 0; i < profile->nr_events; i++)
		profile->events[i].selected = true;
	profile_load(profile, &(struct listener){});
	close(profile->reader.input.fd);
	nr_new = 0;
	visit_missing_binaries(fetch_binary);
	return nr_new;
}
