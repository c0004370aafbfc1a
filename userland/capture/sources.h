/* SPDX-License-Identifier: GPL-2.0 */
/* The sources that there are, and the choice among them. */
#ifndef CAPTURE_SOURCES_H
#define CAPTURE_SOURCES_H

#include "capture/source.h"

/* The best comes first, and NULL last. */
extern const struct source_ops *const sources[];

/* NULL for "auto". Exits if there is no such source, and says where the name came from. */
const struct source_ops *source_named(const char *name, const char *origin);

/* That source, or without one the best that can meet the request. Else exits with the reasons. */
const struct source_ops *choose_source(const struct source_ops *named,
				       const struct source_request *request);

#endif
