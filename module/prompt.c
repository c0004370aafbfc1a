// SPDX-License-Identifier: GPL-2.0
/*
 * The request is a mapping, so it needs no descriptor, passes to a child, and ends with exec or exit.
 * It has no argument and shows nothing, so any user may make it.
 */
#include <linux/fs.h>
#include <linux/hardirq.h>
#include <linux/hash.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "compat/tasks.h"
#include "hooks/hook.h"
#include "prompt.h"
#include "symbols.h"

#define BUCKET_BITS 6

struct client {
	struct client *next;
	struct mm_struct *mm;
	unsigned int nr_mappings;
};

static void (*run_irq_work)(void);
static DEFINE_SPINLOCK(clients_lock);
static struct client *clients[1 << BUCKET_BITS];

static struct client **bucket_of(struct mm_struct *mm)
{
	return &clients[hash_ptr(mm, BUCKET_BITS)];
}

/* With the lock held. The link leads to NULL if there is no such client. */
static struct client **link_to(struct mm_struct *mm)
{
	struct client **link = bucket_of(mm);

	while (*link && (*link)->mm != mm)
		link = &(*link)->next;
	return link;
}

void armstack_send_held_signals(void)
{
	unsigned long flags;
	bool is_client;

	if (!READ_ONCE(*bucket_of(current->mm)))
		return;
	spin_lock(&clients_lock);
	is_client = *link_to(current->mm);
	spin_unlock(&clients_lock);
	if (!is_client)
		return;
	/* The tick could do the same here. Before Linux 3.17, the function insists on an interrupt. */
	local_irq_save(flags);
	current_thread_info()->preempt_count += HARDIRQ_OFFSET;
	run_irq_work();
	current_thread_info()->preempt_count -= HARDIRQ_OFFSET;
	local_irq_restore(flags);
}

/* In a fork, the mapping is the child's. */
static void add_mapping(struct vm_area_struct *vma)
{
	struct client *spare = kzalloc(sizeof(*spare), GFP_KERNEL), **link;

	spin_lock(&clients_lock);
	link = link_to(vma->vm_mm);
	if (!*link && spare) {
		spare->mm = vma->vm_mm;
		swap(*link, spare);
	}
	vma->vm_private_data = *link;
	if (*link)
		(*link)->nr_mappings++;
	spin_unlock(&clients_lock);
	kfree(spare);
}

static void remove_mapping(struct vm_area_struct *vma)
{
	struct client *client = vma->vm_private_data;

	spin_lock(&clients_lock);
	if (client && !--client->nr_mappings)
		*link_to(client->mm) = client->next;
	else
		client = NULL;
	spin_unlock(&clients_lock);
	kfree(client);
}

static const struct vm_operations_struct mapping_operations = {
	.open = add_mapping,
	.close = remove_mapping,
};

/* It has no pages, and nothing can make it accessible. */
static int on_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (vma->vm_end - vma->vm_start != PAGE_SIZE ||
	    vma->vm_flags & (VM_READ | VM_WRITE | VM_EXEC | VM_MAYSHARE))
		return -EINVAL;
	vma->vm_flags &= ~(VM_MAYREAD | VM_MAYWRITE | VM_MAYEXEC);
	vma->vm_flags |= VM_IO | VM_DONTEXPAND;
	vma->vm_ops = &mapping_operations;
	add_mapping(vma);
	return vma->vm_private_data ? 0 : -ENOMEM;
}

static int on_open(struct inode *inode, struct file *file)
{
	return armstack_hook_get(&armstack_fault_hook);
}

static int on_release(struct inode *inode, struct file *file)
{
	armstack_hook_put(&armstack_fault_hook);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = on_open,
	.release = on_release,
	.mmap = on_mmap,
	.llseek = no_llseek,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "armstack-signals",
	.fops = &operations,
	.mode = 0666,
};

/* A kernel that lacks the function has no perf events either. */
int __init armstack_prompt_init(void)
{
	run_irq_work = armstack_find_function("irq_work_run");
	return run_irq_work ? misc_register(&device) : 0;
}

void armstack_prompt_exit(void)
{
	if (run_irq_work)
		misc_deregister(&device);
}
