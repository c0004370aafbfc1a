/* SPDX-License-Identifier: GPL-2.0 */
/* What the addresses of a process mean, at the point that the reading has reached. */
#ifndef PROFILE_SPACE_H
#define PROFILE_SPACE_H

#include "symbols/binary.h"
#include "timeline/tasks.h"

/* A process's maps are of struct binary. */
void space_map(struct tasks *tasks, const struct perfdata_record *record);
void define_kernel_symbol(struct tasks *tasks, const struct perfdata_record *record);
void define_label(const struct perfdata_record *record);

/* Drops the kernel's symbols and the labels, at the end of a reading. */
void space_forget(void);

/* The record's callchain. By its stop, it gets [incomplete] or [short-wait] as its root. */
struct stack *space_stack(const struct process *process, const struct perfdata_record *record,
			  uint8_t stop);

/* Names: "libfoo.so+0x1f2 in bar" for code, and "[heap]" or "libfoo.so bss" for data. */
const char *space_describe_code(const struct process *process, uint64_t address, uint64_t time);
const char *space_describe_data(const struct process *process, uint64_t address);

/* Such as "settings_lock" or "state+0x18", if the address is in a variable with a symbol; or NULL. */
const char *space_name_variable(const struct process *process, uint64_t address);

#endif
