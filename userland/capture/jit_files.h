/* SPDX-License-Identifier: GPL-2.0 */
/* Copies the files in which JITs name their code into the recording, as they grow. */
#ifndef CAPTURE_JIT_FILES_H
#define CAPTURE_JIT_FILES_H

#include "lib/files/keep.h"

/* Without the path of a jitdump file, it looks for perf-PID.map. */
void jit_files_expect(pid_t pid, const char *dump);
bool jit_files_are_expected(void);

/* Writes what is new. now is the present time on the records' clock. */
void jit_files_copy(const struct keeper *keeper, uint64_t now);

#endif
