/* SPDX-License-Identifier: GPL-2.0 */
/* What the user is told during a recording, and after it. */
#ifndef RECORD_SUMMARY_H
#define RECORD_SUMMARY_H

#include "timeline/recorder.h"

/* On a terminal only. */
void show_progress(const struct recorder *recorder);
void clear_progress(void);

void show_summary(const struct recorder *recorder, const char *output);

#endif
