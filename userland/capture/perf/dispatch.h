/* SPDX-License-Identifier: GPL-2.0 */
/* Takes each kernel record apart, and hands it to the part that it concerns. */
#ifndef CAPTURE_PERF_DISPATCH_H
#define CAPTURE_PERF_DISPATCH_H

#include "timeline/recorder.h"

/* Where a record came from. */
struct origin {
	enum ring_kind ring;
	const struct source *source; /* NULL for the recorder's own events */
	pid_t root; /* the thread whose tap it is, or -1 */
};

void dispatch(struct recorder *recorder, const struct perf_event_header *record,
	      const struct perfdata_stamp *stamp, const struct origin *origin);

#endif
