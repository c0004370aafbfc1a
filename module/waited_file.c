// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler's locks are held here, so no other can be taken. Another thread may close or rename
 * the file meanwhile. So each pointer is checked before it is followed, and what was read counts
 * only if the descriptor still has the same file afterwards.
 */
#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/pipe_fs_i.h>

#include "lib/unwind/plain/file_calls.h"
#include "waited_file.h"

#define IS_READABLE(pointer) is_readable(pointer, sizeof(*(pointer)))

static bool is_readable(const void *start, size_t size)
{
	return !((unsigned long)start & 3) && virt_addr_valid(start) &&
	       virt_addr_valid(start + size - 1);
}

/* With interrupts off, this CPU holds up the grace period after which an old table is freed. */
static struct file *file_of(unsigned long fd)
{
	struct fdtable *table = current->files ? rcu_dereference_raw(current->files->fdt) : NULL;

	return table && fd < table->max_fds ? rcu_dereference_raw(table->fd[fd]) : NULL;
}

/* Returns the end of the names. */
static char *add_names(struct armstack_file *to, struct dentry *entry)
{
	char *at = to->names, *end = at + ARMSTACK_MAX_NAMES;

	while (IS_READABLE(entry)) {
		const unsigned char *name = READ_ONCE(entry->d_name.name);
		unsigned int length = READ_ONCE(entry->d_name.len);
		struct dentry *parent = READ_ONCE(entry->d_parent);

		to->is_whole = parent == entry;
		if ((to->is_whole && at != to->names) || length >= end - at ||
		    !virt_addr_valid(name) || !virt_addr_valid(name + length))
			break;
		memcpy(at, name, length);
		at += length;
		*at++ = '\0';
		entry = parent;
	}
	*at = '\0';
	return at + 1;
}

bool armstack_block_on_file(struct session *session)
{
	const struct pt_regs *regs = task_pt_regs(current);
	struct armstack_file *record;
	struct super_block *system;
	struct dentry *entry;
	struct inode *inode;
	struct file *file;
	char *end;

	if (current->flags & (PF_KTHREAD | PF_EXITING) ||
	    file_call_kind(regs->ARM_r7) == NO_FILE_CALL)
		return false;
	file = file_of(regs->ARM_r0);
	entry = file ? READ_ONCE(file->f_path.dentry) : NULL;
	inode = IS_READABLE(entry) ? READ_ONCE(entry->d_inode) : NULL;
	if (!IS_READABLE(inode))
		return false;
	record = armstack_begin_record(session, ARMSTACK_SWITCH_OUT, current,
				       sizeof(*record) + ARMSTACK_MAX_NAMES + 1);
	if (!record)
		return true;
	record->record.flags = ARMSTACK_ON_FILE;
	record->record.value = inode->i_ino;
	record->mode = inode->i_mode;
	end = record->names;
	system = READ_ONCE(inode->i_sb);
	/* A named pipe is known by its path, as a file is. */
	if (S_ISFIFO(record->mode) && IS_READABLE(system) && system->s_magic != PIPEFS_MAGIC)
		record->mode = S_IFREG;
	if (!S_ISFIFO(record->mode) && !S_ISSOCK(record->mode)) {
		record->device = IS_READABLE(system) ? new_encode_dev(system->s_dev) : 0;
		end = add_names(record, entry);
	}
	smp_rmb(); /* the file's contents, then the descriptor again */
	if (file_of(regs->ARM_r0) != file)
		record->record.flags = 0;
	armstack_finish_record(session, &record->record, end - (char *)record);
	return true;
}
