// SPDX-License-Identifier: GPL-2.0
#include "kernel_stack.h"
#include "symbols.h"

struct walk {
	u32 *frames;
	unsigned int nr;
	unsigned int steps_left;
};

/* Returns whether to stop. */
static int add_frame(struct stackframe *frame, void *data)
{
	struct walk *walk = data;
	struct module *module = NULL;

	if (!is_kernel_code(frame->pc)) {
		module = armstack_module_at(frame->pc);
		if (!module)
			return true;
	}
	if (module != THIS_MODULE)
		walk->frames[walk->nr++] = frame->pc;
	/* The tables of a module that is coming or going may not be there. */
	return !--walk->steps_left || (module && (module->state != MODULE_STATE_LIVE ||
						  !can_unwind_in(module, frame->pc)));
}

static unsigned int walk_from(struct stackframe *frame, u32 *frames, unsigned int max)
{
	struct walk walk = { frames, 0, max };

	walk_stackframe(frame, add_frame, &walk);
	return walk.nr;
}

unsigned int armstack_frames_from(u32 *frames, unsigned int max, const struct pt_regs *regs)
{
	struct stackframe frame;

	begin_frame(&frame, current);
	frame.fp = FRAME_REGISTER(regs->ARM_r7, regs->ARM_fp);
	frame.sp = regs->ARM_sp;
	frame.lr = regs->ARM_lr;
	frame.pc = regs->ARM_pc;
	return walk_from(&frame, frames, max);
}

noinline unsigned int armstack_frames_from_here(u32 *frames, unsigned int max)
{
	struct pt_regs regs;

	fetch_own_regs(&regs);
	return armstack_frames_from(frames, max, &regs);
}

unsigned int armstack_frames_of_waiting(u32 *frames, unsigned int max, struct task_struct *task)
{
	const struct cpu_context_save *saved = &task_thread_info(task)->cpu_context;
	struct stackframe frame;

	begin_frame(&frame, task);
	frame.fp = FRAME_REGISTER(saved->r7, saved->fp);
	frame.sp = saved->sp;
	frame.pc = saved->pc;
	return walk_from(&frame, frames, max);
}
