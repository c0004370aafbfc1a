// SPDX-License-Identifier: GPL-2.0
/* Installing and removing hooks, each slot only if it holds what it should. */
#include <linux/delay.h>
#include <linux/kallsyms.h>
#include <linux/mutex.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>
#include <asm/cacheflush.h>
#include <asm/cachetype.h>

#include "compat/memory.h"
#include "compat/tasks.h"
#include "hooks/drain.h"
#include "hooks/hook.h"
#include "symbols.h"

static unsigned int hooks;
module_param(hooks, uint, 0444);
MODULE_PARM_DESC(hooks, "How many hooks are installed now");

static DEFINE_MUTEX(hooks_lock);
static LIST_HEAD(covered_hooks);
static bool ever_installed;

static void uncover(struct work_struct *work);
static DECLARE_DELAYED_WORK(uncover_work, uncover);

bool armstack_add_slot(struct hook *hook, void **address, void *original, void *ours)
{
	struct slot slot = { address, original, ours, NULL };

	if (hook->nr_slots == MAX_SLOTS)
		return false;
	hook->slots[hook->nr_slots++] = slot;
	return true;
}

/* The page may be read-only where the kernel maps it, and stays so. */
static void **map_writable(void **address)
{
	struct page *page =
		virt_addr_valid(address) ? virt_to_page(address) : vmalloc_to_page(address);
	void *mapped = vmap(&page, 1, VM_MAP, PAGE_KERNEL);

	return mapped ? mapped + offset_in_page(address) : NULL;
}

static void unmap_writable(void **writable)
{
	vunmap((void *)((unsigned long)writable & PAGE_MASK));
}

/* A cache with aliases, which has no other CPU beside it, could keep the word under both addresses. */
static void flush_if_aliasing(void)
{
	if (!cache_is_vipt_nonaliasing())
		__cpuc_flush_kern_all();
}

static bool exchange(void **writable, void *old, void *new)
{
	unsigned long flags;
	bool done;

	local_irq_save(flags);
	flush_if_aliasing();
	done = cmpxchg(writable, old, new) == old;
	flush_if_aliasing();
	local_irq_restore(flags);
	return done;
}

int armstack_write_constant(void **address, void *value)
{
	void **writable = map_writable(address);

	if (!writable)
		return -ENOMEM;
	exchange(writable, READ_ONCE(*address), value);
	unmap_writable(writable);
	return 0;
}

/* Returns false if another module has taken a slot, and so calls this one, or will put it back. */
static bool restore_slots(struct hook *hook)
{
	struct slot *slot;
	bool all = true;

	for (slot = hook->slots; slot < hook->slots + hook->nr_slots; slot++) {
		if (!slot->writable)
			continue;
		if (!exchange(slot->writable, slot->ours, slot->original) &&
		    READ_ONCE(*slot->address) != slot->original) {
			all = false;
			continue;
		}
		unmap_writable(slot->writable);
		slot->writable = NULL;
	}
	return all;
}

static bool is_covered(const struct hook *hook)
{
	return hook->covered.next;
}

static void forget_cover(struct hook *hook)
{
	list_del(&hook->covered);
	hook->covered.next = NULL;
	hooks--;
}

static void uncover(struct work_struct *work)
{
	struct hook *hook, *next;

	mutex_lock(&hooks_lock);
	list_for_each_entry_safe(hook, next, &covered_hooks, covered)
		if (restore_slots(hook))
			forget_cover(hook);
	if (!list_empty(&covered_hooks))
		schedule_delayed_work(&uncover_work, HZ / 4);
	mutex_unlock(&hooks_lock);
}

/* A covered hook stays, and only passes calls on, until the other module has gone. */
static void remove(struct hook *hook)
{
	if (hook->set)
		hook->set(false);
	if (restore_slots(hook)) {
		hooks--;
		return;
	}
	list_add(&hook->covered, &covered_hooks);
	schedule_delayed_work(&uncover_work, HZ / 4);
}

static int check(struct hook *hook, char *obstacle)
{
	char holder[KSYM_SYMBOL_LEN];
	const char *missing = NULL;
	struct slot *slot;

	if (hook->users)
		return 0;
	if (is_covered(hook) && restore_slots(hook))
		forget_cover(hook);
	if (hook->find && !hook->nr_slots)
		missing = hook->find(hook);
	if (missing) {
		hook->nr_slots = 0;
		snprintf(obstacle, OBSTACLE_SIZE, "cannot hook %s: %s was not found as expected",
			 hook->what, missing);
		return -ENOENT;
	}
	for (slot = hook->slots; slot < hook->slots + hook->nr_slots; slot++) {
		void *held = READ_ONCE(*slot->address);

		if (held == slot->original && !slot->writable)
			continue;
		snprintf(obstacle, OBSTACLE_SIZE, "cannot hook %s: it is already hooked, by %.80s",
			 hook->what, armstack_describe(holder, held));
		return -EBUSY;
	}
	return 0;
}

bool armstack_hook_check(struct hook *hook, char obstacle[OBSTACLE_SIZE])
{
	int error;

	mutex_lock(&hooks_lock);
	error = check(hook, obstacle);
	mutex_unlock(&hooks_lock);
	return !error;
}

static int take_slot(struct slot *slot)
{
	void **writable = map_writable(slot->address);

	if (!writable)
		return -ENOMEM;
	if (!exchange(writable, slot->original, slot->ours)) {
		unmap_writable(writable);
		return -EBUSY;
	}
	slot->writable = writable;
	return 0;
}

static int install(struct hook *hook)
{
	char obstacle[OBSTACLE_SIZE];
	int error = check(hook, obstacle);
	unsigned int i;

	if (error)
		return error;
	ever_installed = true;
	hooks++;
	if (hook->set)
		hook->set(true);
	for (i = 0; !error && i < hook->nr_slots; i++)
		error = take_slot(&hook->slots[i]);
	if (error)
		remove(hook);
	return error;
}

int armstack_hook_get(struct hook *hook)
{
	int error;

	mutex_lock(&hooks_lock);
	error = hook->users ? 0 : install(hook);
	hook->users += !error;
	mutex_unlock(&hooks_lock);
	return error;
}

void armstack_hook_put(struct hook *hook)
{
	mutex_lock(&hooks_lock);
	if (!--hook->users)
		remove(hook);
	mutex_unlock(&hooks_lock);
}

void armstack_hooks_drain(void)
{
	if (READ_ONCE(hooks))
		pr_notice(
			"armstack: unloading waits for a module that has hooked the same place\n");
	while (READ_ONCE(hooks))
		msleep(100);
	cancel_delayed_work_sync(&uncover_work);
	if (ever_installed)
		armstack_wait_for_tasks();
}
