/* SPDX-License-Identifier: GPL-2.0 */
/* Records with stacks. All of this is for use after armstack_enter(). */
#ifndef ARMSTACK_SAMPLE_H
#define ARMSTACK_SAMPLE_H

#include "session.h"

/* What a hook has seen. */
struct sighting {
	enum armstack_type type;
	u8 flags;
	u32 value;
	u64 duration;
	struct task_struct *task; /* the current one, except for ARMSTACK_WAIT */
	struct mm_struct *mm; /* the task's, or NULL to leave its user stack out */
	const struct pt_regs *interrupted; /* or NULL, for the kernel frames of the hook's caller */
	const void *returned_from; /* a kernel function to put before those, or NULL */
};

/* Each field is set apart, since an initializer costs a call of memset(). */
static inline void begin_sighting(struct sighting *seen, enum armstack_type type,
				  struct task_struct *task, struct mm_struct *mm)
{
	seen->type = type;
	seen->flags = 0;
	seen->value = 0;
	seen->duration = 0;
	seen->task = task;
	seen->mm = mm;
	seen->interrupted = NULL;
	seen->returned_from = NULL;
}

/* Returns the record, still to be finished with its size, or NULL if it was lost. */
struct armstack_record *armstack_begin_sample(struct session *session, const struct sighting *seen);

/* Returns its size, or 0 if it was lost. */
u32 armstack_add_sample(struct session *session, const struct sighting *seen);

/* An event of the current task, for each session that wants it. This one enters by itself. */
void armstack_sample_fault(struct sighting *seen);

/* A kernel thread may have borrowed an address space, but has no user stack. */
static inline struct mm_struct *user_mm_of(const struct task_struct *task)
{
	return task->flags & PF_KTHREAD ? NULL : task->mm;
}

#endif
