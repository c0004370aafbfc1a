/* SPDX-License-Identifier: GPL-2.0 */
/* One session's rules for user stacks, and who may use them when. */
#ifndef ARMSTACK_RULES_H
#define ARMSTACK_RULES_H

#include <linux/cache.h>
#include <linux/spinlock.h>
#include <linux/threads.h>

#include "abi.h"

struct rules_cpu {
	arch_spinlock_t lock; /* a walk holds its own CPU's, and a change holds them all */
	void *recent;
	u32 repeats; /* misses that a lesson would have saved, since the recorder was last called */
	u32 credit; /* the bytes that copies may take beyond the usual size */
	u64 credited;
} ____cacheline_aligned;

struct rules {
	struct unwind_store *store;
	u32 recent_size;
	struct rules_cpu cpus[NR_CPUS];
};

/* In zeroed memory. It must be destroyed even if this fails. */
int armstack_rules_create(struct rules *rules, u32 size);
void armstack_rules_destroy(struct rules *rules);

/* Takes whole lessons, up to the first that is malformed. Returns their bytes, or an error. */
ssize_t armstack_rules_learn(struct rules *rules, const char __user *lessons, size_t size);

/* As in the store's own header. With interrupts off, and after the record that tells of it. */
void armstack_rules_remap(struct rules *rules, pid_t pid, u32 start, u32 end);
void armstack_rules_fork(struct rules *rules, pid_t parent, pid_t pid);

#endif
