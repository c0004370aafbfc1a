/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a recording by perf or simpleperf into one of armstack's, which everything else can read. */
#ifndef IMPORT_IMPORT_H
#define IMPORT_IMPORT_H

#include "lib/perfdata/input.h"

bool is_foreign(struct input *input);
/* Replaces the input, and keeps its name. It needs the device's files, so --symfs must be known. */
void import_recording(struct input *input);

#endif
