// SPDX-License-Identifier: GPL-2.0
/*
 * Mappings and execs. Nothing tells a module of them, so it wraps the system calls that map memory,
 * and the loader of ELF programs. A mapping is thus in the ring before any code can run in it.
 */
#include <linux/binfmts.h>
#include <linux/mman.h>
#include <linux/personality.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>
#include <linux/unistd.h>

#include "compat/files.h"
#include "compat/memory.h"
#include "hooks/hook.h"
#include "hooks/mapping.h"
#include "hooks/stubs.h"
#include "hooks/task.h"
#include "hooks/timer.h"
#include "symbols.h"

/* The mappings of one process, on their way to the sessions. */
struct telling {
	struct task_struct *task;
	struct mm_struct *mm;
	struct session *only; /* or NULL, for all that record the task */
	char *buffer; /* of PATH_MAX, once one is needed */
	unsigned int failed; /* a bit for each place in armstack_sessions that has lost some */
};

enum call {
	CALL_MMAP2,
	CALL_MPROTECT,
	CALL_MREMAP,
	CALL_SHMAT,
	CALL_BRK,
	NR_CALLS
};

static void *originals[NR_CALLS];
static int (*load_elf)(long binary, long regs);
static const char *(*arch_name_of)(struct vm_area_struct *vma);

static bool is_for(const struct telling *telling, const struct session *session, bool code)
{
	return (!telling->only || session == telling->only) && records(session, telling->task) &&
	       (code || session->asked.flags & ARMSTACK_DATA_MAPPINGS);
}

static bool is_wanted(const struct telling *telling, bool code)
{
	struct session *session;
	unsigned long flags;
	bool wanted = false;
	unsigned int i;

	if (!armstack_enter(&flags))
		return false;
	for_each_session(session, i)
		wanted |= is_for(telling, session, code);
	armstack_leave(flags);
	return wanted;
}

/* The names that are no paths are perf's. */
static const char *name_of(struct telling *telling, struct vm_area_struct *vma)
{
	const struct mm_struct *mm = vma->vm_mm;
	const char *name;

	if (vma->vm_file) {
		telling->buffer = telling->buffer ?: kmalloc(PATH_MAX, GFP_KERNEL | __GFP_NOWARN);
		if (!telling->buffer)
			return "//enomem";
		name = d_path(&vma->vm_file->f_path, telling->buffer, PATH_MAX);
		return IS_ERR(name) ? "//toolong" : name;
	}
	name = own_name_of(vma) ?: arch_name_of ? arch_name_of(vma) : NULL;
	if (name)
		return name;
	if (vma->vm_start <= mm->brk && vma->vm_end > mm->start_brk)
		return "[heap]";
	if (vma->vm_start <= mm->start_stack && vma->vm_end >= mm->start_stack)
		return "[stack]";
	return "//anon";
}

static bool add_mapping(struct session *session, const struct task_struct *task,
			const struct vm_area_struct *vma, const char *name)
{
	size_t length = strlen(name) + 1;
	struct armstack_mapping *mapping =
		armstack_begin_record(session, ARMSTACK_MAPPING, task, sizeof(*mapping) + length);

	if (!mapping)
		return false;
	mapping->record.flags = vma->vm_flags & VM_EXEC ? ARMSTACK_EXECUTABLE : 0;
	mapping->start = vma->vm_start;
	mapping->size = vma->vm_end - vma->vm_start;
	mapping->offset = vma->vm_file ? (u64)vma->vm_pgoff << PAGE_SHIFT : 0;
	mapping->inode = vma->vm_file ? vma->vm_file->f_path.dentry->d_inode->i_ino : 0;
	memcpy(mapping + 1, name, length);
	armstack_finish_record(session, &mapping->record, sizeof(*mapping) + length);
	return true;
}

static void tell_mapping(struct telling *telling, struct vm_area_struct *vma)
{
	bool code = vma->vm_flags & VM_EXEC;
	struct session *session;
	unsigned long flags;
	const char *name;
	unsigned int i;

	if (!is_wanted(telling, code))
		return;
	name = name_of(telling, vma);
	if (!armstack_enter(&flags))
		return;
	for_each_session(session, i) {
		if (!is_for(telling, session, code))
			continue;
		if (!add_mapping(session, telling->task, vma, name)) {
			telling->failed |= BIT(i);
			mark_stale(session, telling->task->tgid);
		}
		if (code)
			armstack_rules_remap(&session->rules, telling->task->tgid, vma->vm_start,
					     vma->vm_end);
		/* The recorder should open the file while it is still there. */
		if (code && vma->vm_file)
			armstack_hurry_recorder(session);
		armstack_call_recorder(session);
	}
	armstack_leave(flags);
}

/* The caller holds the address space's lock. */
static void tell_range(struct telling *telling, unsigned long start, unsigned long end)
{
	struct vm_area_struct *vma;

	for (vma = find_vma(telling->mm, start); vma && vma->vm_start < end;
	     vma = find_vma(telling->mm, vma->vm_end))
		tell_mapping(telling, vma);
	kfree(telling->buffer);
	telling->buffer = NULL;
}

static void tell_all(struct telling *telling)
{
	struct session *session;
	unsigned long flags;
	unsigned int i;

	tell_range(telling, 0, ULONG_MAX);
	if (!armstack_enter(&flags))
		return;
	/* An exec since the scan began marks the process anew, after it has changed its mm. */
	for_each_session(session, i) {
		if (!is_for(telling, session, true) || telling->failed & BIT(i) ||
		    !test_and_clear_bit(telling->task->tgid, session->stale))
			continue;
		if (telling->task != current && READ_ONCE(telling->task->mm) != telling->mm)
			mark_stale(session, telling->task->tgid);
	}
	armstack_leave(flags);
}

static void tell_own(unsigned long start, unsigned long size, bool may_be_code)
{
	struct telling telling = { current, current->mm };

	if (!is_wanted(&telling, may_be_code))
		return;
	mmap_read_lock(telling.mm);
	tell_range(&telling, start, start + size);
	mmap_read_unlock(telling.mm);
}

void armstack_tell_if_stack_grew(unsigned long address, unsigned long pages_before)
{
	struct telling telling = { current, current->mm };

	/* A fault in the kernel may come with the lock held. */
	if (telling.mm->stack_vm == pages_before || !is_wanted(&telling, false) ||
	    !mmap_read_trylock(telling.mm))
		return;
	tell_range(&telling, address, address + 1);
	mmap_read_unlock(telling.mm);
}

/* The leader may have exited before the other threads. */
static struct task_struct *get_live_thread(pid_t pid)
{
	struct task_struct *leader, *task, *found = NULL;

	rcu_read_lock();
	leader = pid_task(find_pid_ns(pid, &init_pid_ns), PIDTYPE_PID);
	for (task = leader; task && !found && pid_alive(task) && pid_alive(leader);) {
		if (task->mm && task->tgid == pid)
			found = task;
		task = next_thread(task);
		if (task == leader)
			break;
	}
	if (found)
		get_task_struct(found);
	rcu_read_unlock();
	return found;
}

/* Returns false if it must be tried again. The recorder never waits for a process. */
static bool mend(struct session *session, pid_t pid)
{
	struct telling telling = { get_live_thread(pid), NULL, session };

	if (!telling.task) {
		clear_bit(pid, session->stale);
		return true;
	}
	telling.mm = get_task_mm(telling.task);
	smp_rmb(); /* an exec has begun before it changes the mm */
	if (telling.mm && !telling.task->in_execve && mmap_read_trylock(telling.mm)) {
		tell_all(&telling);
		mmap_read_unlock(telling.mm);
	}
	if (telling.mm)
		mmput(telling.mm);
	put_task_struct(telling.task);
	return !test_bit(pid, session->stale);
}

void armstack_mend_mappings(struct session *session)
{
	unsigned int pid;

	if (!session->started || !test_and_clear_bit(NEWS_STALE, &session->news))
		return;
	for_each_set_bit(pid, session->stale, PID_MAX_LIMIT)
		if (!mend(session, pid))
			set_bit(NEWS_STALE, &session->news);
}

static void tell_exec(void)
{
	struct telling telling = { current, current->mm };
	struct session *session;
	unsigned long flags;
	unsigned int i;

	if (!armstack_enter(&flags))
		return;
	for_each_session(session, i) {
		if (session->command == current->tgid) {
			session->command = 0;
			mark_stale(session, current->tgid);
			set_bit(current->tgid, session->watched);
			armstack_clock_follow(session, current);
		}
		if (records(session, current))
			armstack_tell_exec(session);
	}
	armstack_leave(flags);

	if (!is_wanted(&telling, true))
		return;
	mmap_read_lock(telling.mm);
	tell_all(&telling);
	mmap_read_unlock(telling.mm);
}

/* Old kernels pass the registers too. */
static int on_load_elf(long binary, long regs)
{
	struct mm_struct *before = current->mm;
	int result;

	hook_begins();
	result = load_elf(binary, regs);
	if (result >= 0 && current->mm && current->mm != before)
		tell_exec();
	hook_ends();
	return result;
}

static bool may_give_code(unsigned long protection)
{
	return protection & PROT_EXEC || current->personality & READ_IMPLIES_EXEC;
}

static unsigned long pass_on(enum call call, const unsigned long *args)
{
	unsigned long result;

	hook_begins();
	result = armstack_make_call(originals[call], args);
	if (IS_ERR_VALUE(result))
		;
	else if (call == CALL_MMAP2)
		tell_own(result, args[1], may_give_code(args[2]));
	else if (call == CALL_MPROTECT)
		tell_own(args[0], args[1], may_give_code(args[2]));
	else if (call == CALL_MREMAP)
		tell_own(result, args[2], true);
	else if (call == CALL_SHMAT)
		tell_own(result, 1, true);
	else if (args[0])
		tell_own(result - 1, 1, false);
	hook_ends();
	return result;
}

#define DEFINE_CALL(name, call)                                                          \
	static asmlinkage long on_##name(long a, long b, long c, long d, long e, long f) \
	{                                                                                \
		unsigned long args[] = { a, b, c, d, e, f };                             \
		return pass_on(call, args);                                              \
	}

DEFINE_CALL(mmap2, CALL_MMAP2)
DEFINE_CALL(mprotect, CALL_MPROTECT)
DEFINE_CALL(mremap, CALL_MREMAP)
DEFINE_CALL(shmat, CALL_SHMAT)
DEFINE_CALL(brk, CALL_BRK)

static const struct {
	const char *name;
	unsigned int number;
	void *ours;
} calls[NR_CALLS] = {
	[CALL_MMAP2] = { "sys_mmap2", __NR_mmap2, on_mmap2 },
	[CALL_MPROTECT] = { "sys_mprotect", __NR_mprotect, on_mprotect },
	[CALL_MREMAP] = { "sys_mremap", __NR_mremap, on_mremap },
	[CALL_SHMAT] = { "sys_shmat", __NR_shmat, on_shmat },
	[CALL_BRK] = { "sys_brk", __NR_brk, on_brk },
};

static const char *add_calls(struct hook *hook, enum call first, enum call last)
{
	void **table = armstack_find_symbol("sys_call_table");
	enum call call;

	if (!table)
		return "sys_call_table";
	for (call = first; call <= last; call++) {
		void **slot = &table[calls[call].number - __NR_SYSCALL_BASE];

		originals[call] = armstack_find_function(calls[call].name);
		if (!originals[call] ||
		    !armstack_add_slot(hook, slot, originals[call], calls[call].ours))
			return calls[call].name;
	}
	return NULL;
}

/* The caller is a program that the same loader has loaded. */
static const char *find_mapping_slots(struct hook *hook)
{
	struct linux_binfmt *format = current->mm ? current->mm->binfmt : NULL;

	arch_name_of = armstack_find_function("arch_vma_name");
	load_elf = armstack_find_function("load_elf_binary");
	if (!load_elf || !armstack_is_in_image(format, sizeof(*format)))
		return "load_elf_binary";
	armstack_add_slot(hook, (void **)&format->load_binary, load_elf, on_load_elf);
	return add_calls(hook, CALL_MMAP2, CALL_SHMAT);
}

static const char *find_data_slots(struct hook *hook)
{
	return add_calls(hook, CALL_BRK, CALL_BRK);
}

struct hook armstack_mapping_hook = { .what = "mmap and exec", .find = find_mapping_slots };
struct hook armstack_data_hook = { .what = "brk", .find = find_data_slots };
