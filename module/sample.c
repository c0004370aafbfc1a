// SPDX-License-Identifier: GPL-2.0
#include "hooks/task.h"
#include "kernel_stack.h"
#include "sample.h"
#include "walk.h"

static unsigned int add_kernel_frames(u32 *frames, const struct sighting *seen)
{
	unsigned int max = ARMSTACK_MAX_KERNEL_FRAMES, nr = 0;

	if (seen->type == ARMSTACK_WAIT)
		return armstack_frames_of_waiting(frames, max, seen->task);
	if (seen->flags & ARMSTACK_SHORT)
		return 0;
	if (seen->interrupted)
		return user_mode(seen->interrupted) ?
			       0 :
			       armstack_frames_from(frames, max, seen->interrupted);
	if (seen->returned_from)
		frames[nr++] = (unsigned long)seen->returned_from & ~1UL;
	return nr + armstack_frames_from_here(frames + nr, max - nr);
}

/* The walk reads this copy, which no other CPU can change. */
static void copy_regs(struct unwind_regs *to, const struct pt_regs *from)
{
	/* This much the compiler copies without a call. */
	struct sixteen {
		u32 words[16];
	};

	*(struct sixteen *)to->r = *(const struct sixteen *)from->uregs;
	to->r[UNWIND_CPSR] = from->ARM_cpsr;
	to->known = UNWIND_KNOWN_R0_R15 | UNWIND_KNOWN(UNWIND_CPSR);
}

struct armstack_record *armstack_begin_sample(struct session *session, const struct sighting *seen)
{
	/* A mapping that this has counted is thus before the sample among the records. */
	u32 epoch = unwind_store_epoch(session->rules.store), *frames;
	u32 room = ARMSTACK_USER_SIZE(session->asked.stack_size);
	bool with_user = seen->mm, with_java = test_bit(seen->task->tgid, session->java);
	struct armstack_sample *sample;
	void *end;

	/* With the mappings that the recorder has, it could name the wrong file. */
	if (with_user && test_bit(seen->task->tgid, session->stale)) {
		if (!seen->task->in_execve) {
			armstack_count_loss(session);
			return NULL;
		}
		with_user = false;
	}
	if (with_java)
		room += ARMSTACK_JAVA_SIZE;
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
	sample->duration =
		seen->type == ARMSTACK_TIMED_FAULT ? seen->duration : max(seen->task->prio, 0);
	sample->nr_kernel_frames = add_kernel_frames(frames, seen);
	sample->nr_user_frames = 0;
	sample->verdict = UNWIND_LIVE_WHOLE;
	sample->java = UNWIND_JAVA_NONE;
	sample->nr_java_frames = 0;
	sample->regs.known = 0;
	end = frames + sample->nr_kernel_frames;
	if (with_user)
		copy_regs(&sample->regs, task_pt_regs(seen->task));
	if (with_user && !(seen->flags & ARMSTACK_SHORT))
		end = armstack_walk(session, seen, epoch, with_java, sample, end);
	if (!end) {
		armstack_count_loss(session);
		return NULL;
	}
	sample->record.size = end - (void *)sample;
	return &sample->record;
}

u32 armstack_add_sample(struct session *session, const struct sighting *seen)
{
	struct armstack_record *record = armstack_begin_sample(session, seen);

	if (!record)
		return 0;
	armstack_finish_record(session, record, record->size);
	return record->size;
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
