// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "compat/tasks.h"
#include "fault_pool.h"

#define BUCKET_BITS 6
#define MAX_FAULTS_LIMIT 16384

static unsigned int max_faults = 1024;
module_param(max_faults, uint, 0444);
MODULE_PARM_DESC(max_faults, "How many faults can be under way at once (default 1024)");

static unsigned long missed;
module_param(missed, ulong, 0444);
MODULE_PARM_DESC(missed, "Faults that went untraced because max_faults were under way");

static struct fault *pool;

/* Guards missed and all below. A bare lock: lockdep is not told that the hook ends atomic. */
static arch_spinlock_t lock = __ARCH_SPIN_LOCK_UNLOCKED;
static struct hlist_head buckets[1 << BUCKET_BITS];
/* Free entries, then parked ones, oldest first: their task may never come back for them. */
static LIST_HEAD(spares);
static unsigned int held;

static struct hlist_head *current_bucket(void)
{
	return &buckets[hash_32(current->pid, BUCKET_BITS)];
}

static struct fault *find_own(bool parked)
{
	struct hlist_node *node;

	hlist_for_each(node, current_bucket())
	{
		struct fault *fault = hlist_entry(node, struct fault, by_task);

		if (fault->pid == current->pid && list_empty(&fault->spare) != parked)
			return fault;
	}
	return NULL;
}

static struct fault *find_spare(void)
{
	struct fault *fault;

	if (list_empty(&spares))
		return NULL;
	fault = list_first_entry(&spares, struct fault, spare);
	if (!hlist_unhashed(&fault->by_task) && fault->state == FAULT_RETRYING)
		missed++;
	return fault;
}

struct fault *armstack_pool_get(bool *parked, bool counted)
{
	struct fault *fault;

	arch_spin_lock(&lock);
	fault = find_own(true);
	*parked = fault;
	if (!fault)
		fault = find_spare();
	if (fault) {
		list_del_init(&fault->spare);
		hlist_del_init(&fault->by_task);
		hlist_add_head(&fault->by_task, current_bucket());
		fault->pid = current->pid;
		held++;
	} else if (!counted) {
		missed++;
	}
	arch_spin_unlock(&lock);
	return fault;
}

struct fault *armstack_pool_current(void)
{
	struct fault *fault;

	arch_spin_lock(&lock);
	fault = find_own(false);
	arch_spin_unlock(&lock);
	return fault;
}

void armstack_pool_put(struct fault *fault)
{
	arch_spin_lock(&lock);
	hlist_del_init(&fault->by_task);
	list_add(&fault->spare, &spares);
	held--;
	arch_spin_unlock(&lock);
}

void armstack_pool_park(struct fault *fault)
{
	arch_spin_lock(&lock);
	list_add_tail(&fault->spare, &spares);
	held--;
	arch_spin_unlock(&lock);
}

int armstack_pool_create(void)
{
	unsigned int i;

	if (!max_faults || max_faults > MAX_FAULTS_LIMIT) {
		pr_err("max_faults must be from 1 to %d\n", MAX_FAULTS_LIMIT);
		return -EINVAL;
	}
	pool = kcalloc(max_faults, sizeof(*pool), GFP_KERNEL);
	if (!pool)
		return -ENOMEM;
	for (i = 0; i < max_faults; i++)
		list_add_tail(&pool[i].spare, &spares);
	return 0;
}

static void do_nothing(void *unused)
{
}

void armstack_pool_destroy(void)
{
	while (READ_ONCE(held))
		msleep(20);
	/*
	 * A task gives up its entry and leaves the module with interrupts off, so it has gone once
	 * its CPU has taken one.
	 */
	on_each_cpu(do_nothing, NULL, true);
	kfree(pool);
}
