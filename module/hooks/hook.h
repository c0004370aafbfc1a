/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks: function pointers of the kernel's that lead into the module while someone needs them. */
#ifndef ARMSTACK_HOOKS_HOOK_H
#define ARMSTACK_HOOKS_HOOK_H

#include <linux/atomic.h>
#include <linux/list.h>

#define MAX_SLOTS 12
#define OBSTACLE_SIZE 156

struct slot {
	void **address;
	void *original; /* the kernel's function, which must be there */
	void *ours;
	void **writable; /* another mapping of the address, while ours is or may yet be in it */
};

struct hook {
	const char *what; /* as in "cannot hook ..." */
	/* Adds the slots. Returns NULL, or else what it could not find. */
	const char *(*find)(struct hook *hook);
	/* For a hook that has a proper interface in place of slots. */
	void (*set)(bool installed);

	struct slot slots[MAX_SLOTS];
	unsigned int nr_slots;
	unsigned int users;
	struct list_head
		covered; /* while another module's hook keeps this one from being removed */
};

extern struct hook armstack_thread_hook, armstack_wakeup_hook, armstack_mapping_hook;
extern struct hook armstack_data_hook, armstack_fault_hook, armstack_copy_hook;

/* For find(). Returns false if there is no room. */
bool armstack_add_slot(struct hook *hook, void **address, void *original, void *ours);

/* Whether the hook could be installed now. If not, writes the reason. */
bool armstack_hook_check(struct hook *hook, char obstacle[OBSTACLE_SIZE]);

/* The first user installs it, and the last removes it. */
int armstack_hook_get(struct hook *hook);
void armstack_hook_put(struct hook *hook);

/* Once no hook has a user: waits until no task is in one, or about to enter. */
void armstack_hooks_drain(void);

/* A hook that may sleep or be preempted does its work between these. */
extern atomic_t armstack_tasks_in_hooks;

static inline void hook_begins(void)
{
	atomic_inc(&armstack_tasks_in_hooks);
	barrier();
}

static inline void hook_ends(void)
{
	barrier();
	atomic_dec(&armstack_tasks_in_hooks);
}

/* Writes a word of code or constants, through another mapping of its page. */
int armstack_write_constant(void **address, void *value);

#endif
