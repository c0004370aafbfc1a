// SPDX-License-Identifier: GPL-2.0
#include "kernel_rules.h"
#include "kernel_stack.h"
#include "symbols.h"

/* The tables of a module that is coming or going may not be there. */
static bool step_in_module(struct stackframe *frame, struct module *module)
{
	if (module->state != MODULE_STATE_LIVE || !can_unwind_in(module, frame->pc))
		return false;
	return module == THIS_MODULE ? armstack_step_quickly(frame) : armstack_step_slowly(frame);
}

static unsigned int walk_from(struct stackframe *frame, u32 *frames, unsigned int max)
{
	u32 *next = frames, *end = frames + max;
	struct module *module;

	while (max-- && (next = armstack_walk_plain(frame, next, end)) != end) {
		if (is_kernel_code(frame->pc)) {
			*next++ = frame->pc;
			if (!armstack_step_quickly(frame))
				break;
			continue;
		}
		module = within_module_core(frame->pc, THIS_MODULE) ? THIS_MODULE :
								      armstack_module_at(frame->pc);
		if (module && module != THIS_MODULE)
			*next++ = frame->pc;
		if (!module || !step_in_module(frame, module))
			break;
	}
	return next - frames;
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
	struct stackframe frame;

	begin_frame(&frame, current);
	fetch_own_place(&frame.pc, &frame.sp, &frame.fp);
	return walk_from(&frame, frames, max);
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
