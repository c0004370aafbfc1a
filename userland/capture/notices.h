/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording lacks is told twice: to the user now, and in the file to its reader. */
#ifndef CAPTURE_NOTICES_H
#define CAPTURE_NOTICES_H

#include "lib/perfdata/writer.h"
#include "lib/heap/heap.h"

void notice(const char *format, ...) __printf(1, 2);

/* Those given since the last call. */
void write_notices(struct perfdata_writer *out);

#endif
