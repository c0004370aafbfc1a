/* SPDX-License-Identifier: GPL-2.0 */
/* What the addresses of a process mean, at the point that the reading has reached. */
#ifndef PROFILE_SPACE_H
#define PROFILE_SPACE_H

#include "lib/perfdata/reader.h"
#include "symbols/stacks.h"
#include "timeline/maps.h"

struct space {
	struct key key;
	uint32_t pid;
	uint32_t parent_pid; /* 0 once it has called exec */
	uint64_t layout; /* changes with the code that is mapped */
	struct maps maps; /* of struct binary */
};

struct space *space_of(uint32_t pid);
void space_fork(uint32_t pid, uint32_t parent_pid);
void space_exec(uint32_t pid);
void space_map(uint32_t pid, const struct perfdata_mapping *mapping);
void define_kernel_symbol(const struct perfdata_record *record);
void define_label(const struct perfdata_record *record);

/* A callchain, of the record at offset. One that was cut gets [incomplete] as its root. */
struct stack *space_stack(struct space *space, const uint64_t *callchain, size_t nr, bool cut,
			  size_t offset);

/* Names: "libfoo.so+0x1f2 in bar" for code, and "[heap]" or "libfoo.so bss" for data. */
const char *space_describe_code(struct space *space, uint64_t address);
const char *space_describe_data(const struct space *space, uint64_t address);

/* jit.c */

/* perf-PID.map is also looked for beside this file. */
void jit_look_beside(const char *recording);
const struct frame *jit_frame(uint32_t pid, uint64_t address);

#endif
