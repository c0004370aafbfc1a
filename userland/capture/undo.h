/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Changes to the device that are undone however the recorder ends. Each has a guard: a process
 * that sleeps until the recorder is gone, and undoes the change if the recorder has not.
 */
#ifndef CAPTURE_UNDO_H
#define CAPTURE_UNDO_H

#include <stdbool.h>
#include <sys/types.h>

struct undo;

/* Writes to a file in /proc or /sys. NULL, and nothing has changed, if it is refused or unguarded. */
struct undo *change_setting(const char *path, const char *value, const char *old_value);

/* If so, this recorder can make the same change, which then lasts until both have ended. */
bool is_changed_by_another(const char *path);

/* For a temporary file that is about to be made. */
void remove_at_end(const char *path);

/* Otherwise it happens at exit. It takes NULL. */
void undo_now(struct undo *undo);

/* Guards are not recorded, as the recorder is not. */
bool is_guard(pid_t pid);

#endif
