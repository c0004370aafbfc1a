// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/smp.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "rules.h"

/* Interrupts stay off for this many. */
#define LESSONS_AT_ONCE 8

int armstack_rules_create(struct rules *rules, u32 size)
{
	static const arch_spinlock_t unlocked = __ARCH_SPIN_LOCK_UNLOCKED;
	int cpu;

	rules->recent_size = size / ARMSTACK_RULES_PER_CPU;
	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		rules->cpus[cpu].lock = unlocked;
		rules->cpus[cpu].recent = vzalloc(rules->recent_size);
		if (!rules->cpus[cpu].recent)
			return -ENOMEM;
	}
	rules->store = unwind_store_init(vzalloc(size), size);
	return rules->store ? 0 : -ENOMEM;
}

void armstack_rules_destroy(struct rules *rules)
{
	int cpu;

	for (cpu = 0; cpu < nr_cpu_ids; cpu++)
		vfree(rules->cpus[cpu].recent);
	vfree(rules->store);
}

/* Whoever holds one of these locks waits for no other kind. */
static void stop_walks(struct rules *rules)
{
	int cpu;

	for (cpu = 0; cpu < nr_cpu_ids; cpu++)
		arch_spin_lock(&rules->cpus[cpu].lock);
}

static void allow_walks(struct rules *rules)
{
	int cpu;

	for (cpu = 0; cpu < nr_cpu_ids; cpu++)
		arch_spin_unlock(&rules->cpus[cpu].lock);
}

static size_t learn(struct rules *rules, const struct unwind_lesson *lessons, size_t count)
{
	unsigned long flags;
	size_t taken = 0;

	local_irq_save(flags);
	stop_walks(rules);
	while (taken < count && unwind_store_learn(rules->store, &lessons[taken]))
		taken++;
	allow_walks(rules);
	local_irq_restore(flags);
	return taken;
}

ssize_t armstack_rules_learn(struct rules *rules, const char __user *lessons, size_t size)
{
	struct unwind_lesson batch[LESSONS_AT_ONCE];
	size_t done = 0;

	if (size % sizeof(*batch))
		return -EINVAL;
	while (done < size) {
		size_t wanted = min(size - done, sizeof(batch)), taken;

		if (copy_from_user(batch, lessons + done, wanted))
			return done ?: -EFAULT;
		taken = learn(rules, batch, wanted / sizeof(*batch)) * sizeof(*batch);
		done += taken;
		if (taken < wanted)
			return done ?: -EINVAL;
		cond_resched();
	}
	return done;
}

void armstack_rules_remap(struct rules *rules, pid_t pid, u32 start, u32 end)
{
	stop_walks(rules);
	unwind_store_remap(rules->store, pid, start, end);
	allow_walks(rules);
}

void armstack_rules_fork(struct rules *rules, pid_t parent, pid_t pid)
{
	stop_walks(rules);
	unwind_store_fork(rules->store, parent, pid);
	allow_walks(rules);
}
