// SPDX-License-Identifier: GPL-2.0
#include "capture/advice.h"
#include "capture/sources.h"
#include "capture/wanted.h"
#include "lib/heap/names.h"

const struct source_ops *const sources[] = {
	&module_source,
	&perf_source,
	NULL,
};

const struct source_ops *source_named(const char *name, const char *origin)
{
	if (!strcmp(name, "auto"))
		return NULL;
	for (size_t i = 0; sources[i]; i++)
		if (!strcmp(name, sources[i]->name))
			return sources[i];
	errx(EXIT_USAGE, "%s takes auto, module or perf, not '%s'", origin, name_of(name));
}

const struct source_ops *choose_source(const struct source_ops *named,
				       const struct source_request *request)
{
	const struct source_ops *const *candidates =
		named ? (const struct source_ops *[]){ named, NULL } : sources;
	const char *obstacles[ARRAY_SIZE(sources)];
	size_t failed = 0;

	check_event_names(request);
	while (candidates[failed] && (obstacles[failed] = candidates[failed]->obstacle(request)))
		failed++;

	for (size_t i = 0; i < failed; i++) {
		if (!candidates[failed])
			warnx("%s: %s", candidates[i]->name, obstacles[i]);
		else if (module_is_loaded())
			notice("the source is %s, not %s: %s", candidates[failed]->name,
			       candidates[i]->name, obstacles[i]);
	}
	if (!candidates[failed])
		exit(1);
	return candidates[failed];
}
