// SPDX-License-Identifier: GPL-2.0
#include "hooks/task.h"
#include "kernel_stack.h"
#include "sample.h"
#include "user_memory.h"

static unsigned int add_kernel_frames(u32 *frames, const struct sighting *seen)
{
	unsigned int max = ARMSTACK_MAX_KERNEL_FRAMES, nr = 0;

	if (seen->type == ARMSTACK_WAIT)
		return armstack_frames_of_waiting(frames, max, seen->task);
	if (seen->interrupted)
		return user_mode(seen->interrupted) ?
			       0 :
			       armstack_frames_from(frames, max, seen->interrupted);
	if (seen->returned_from)
		frames[nr++] = (unsigned long)seen->returned_from & ~1UL;
	return nr + armstack_frames_from_here(frames + nr, max - nr);
}

/* The bytes above the SP that can hold frames. */
static unsigned long live_size(const struct sighting *seen, unsigned long sp)
{
	unsigned long tls = tls_of(seen->task), end = TASK_SIZE;

	/* The vectors of arguments, above the first SP, prove where a process's stack starts. */
	if (sp <= seen->mm->start_stack)
		end = max(seen->mm->start_stack, seen->mm->arg_start);
	/* Old bionic has the main thread's TLS among its frames. */
	if (sp < tls && tls < end && !thread_group_leader(seen->task))
		end = tls;
	return round_down(end - sp, sizeof(u64)) + sizeof(u64);
}

static void add_user_state(struct armstack_sample *sample, void *stack, u32 room,
			   const struct sighting *seen)
{
	const struct pt_regs *regs = task_pt_regs(seen->task);
	unsigned long sp;

	memcpy(sample->regs, regs->uregs, sizeof(sample->regs));
	sample->has_regs = true;
	sp = sample->regs[13];
	if (sp < TASK_SIZE)
		sample->stack_size = armstack_read_user(
			stack, seen->mm, sp, min_t(unsigned long, room, live_size(seen, sp)));
}

struct armstack_record *armstack_begin_sample(struct session *session, const struct sighting *seen)
{
	u32 room = session->asked.stack_size, *frames;
	bool with_user = seen->mm;
	struct armstack_sample *sample;

	/* With the mappings that the recorder has, it could name the wrong file. */
	if (with_user && test_bit(seen->task->tgid, session->stale)) {
		if (!seen->task->in_execve) {
			armstack_count_loss(session);
			return NULL;
		}
		with_user = false;
	}
	if (with_user || seen->type != ARMSTACK_WAKEUP)
		armstack_note_name(session, seen->task);

	sample = armstack_begin_record(session, seen->type, seen->task,
				       sizeof(*sample) + ARMSTACK_MAX_KERNEL_FRAMES * sizeof(u32) +
					       (with_user ? room : 0));
	if (!sample)
		return NULL;
	frames = (u32 *)(sample + 1);
	sample->record.flags = seen->flags;
	sample->record.value = seen->value;
	sample->duration = seen->duration;
	sample->nr_kernel_frames = add_kernel_frames(frames, seen);
	sample->has_regs = false;
	sample->stack_size = 0;
	sample->reserved = 0;
	if (with_user)
		add_user_state(sample, frames + sample->nr_kernel_frames, room, seen);
	sample->record.size =
		sizeof(*sample) + sample->nr_kernel_frames * sizeof(u32) + sample->stack_size;
	return &sample->record;
}

void armstack_add_sample(struct session *session, const struct sighting *seen)
{
	struct armstack_record *record = armstack_begin_sample(session, seen);

	if (record)
		armstack_finish_record(session, record, record->size);
}

void armstack_sample_fault(struct sighting *seen)
{
	struct session *session;
	unsigned long flags;
	unsigned int i;

	seen->task = current;
	seen->mm = user_mm_of(current);
	if (!armstack_enter(&flags))
		return;
	for_each_session(session, i) {
		u64 *unsampled = &session->cpus[raw_smp_processor_id()].unsampled[seen->type];

		if (!wants(session, seen->type) || !records(session, current) ||
		    ++*unsampled < session->asked.fault_period)
			continue;
		*unsampled = 0;
		armstack_add_sample(session, seen);
		armstack_call_recorder(session);
	}
	armstack_leave(flags);
}
