/* SPDX-License-Identifier: GPL-2.0 */
/* The recorder's priority: ahead of what it records, but never for long without a break. */
#ifndef CAPTURE_PRIORITY_H
#define CAPTURE_PRIORITY_H

#include <stdbool.h>

/* Where permitted, puts the recorder first, so that no record is lost. Children do not inherit it. */
void run_first(void);

/* Call it before and after each wait for records. */
void note_sleep(bool asleep);

/* Returns to the priority that it had, with a notice if it has had to give way. */
void stop_running_first(void);

#endif
