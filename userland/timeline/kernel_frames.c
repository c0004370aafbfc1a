// SPDX-License-Identifier: GPL-2.0
#include "timeline/kernel_frames.h"
#include "timeline/reasons.h"

/* A symbol's mark is set when it is written to the file: its wait reason, and these. */
#define MARK_REASON 0x0f
#define MARK_DROPS_USER_SPACE 0x10
#define MARK_RESUMED_AT_START 0x20 /* entry code, which is returned to without a call */
#define MARK_EXCEPTION 0x40 /* the frame after it is an exact PC */
#define MARK_ENDS_SWITCH 0x80
#define MARK_RELAYS_WAKEUP 0x100

static uint16_t mark_of(const char *name)
{
	uint16_t mark = reason_of_function(name);

	if (!strcmp(name, "do_exit") || !strcmp(name, "load_elf_binary"))
		mark |= MARK_DROPS_USER_SPACE;
	if (starts_with(name, "ret_") || starts_with(name, "__sys_trace_return"))
		mark |= MARK_RESUMED_AT_START;
	if (starts_with(name, "__") && strstr(name, "_svc"))
		mark |= MARK_EXCEPTION;
	if (starts_with(name, "finish_task_switch"))
		mark |= MARK_ENDS_SWITCH;
	if (starts_with(name, "sched_ttwu_") || !strcmp(name, "scheduler_ipi"))
		mark |= MARK_RELAYS_WAKEUP;
	return mark;
}

/* An unknown address may be in a module that has just been loaded. */
static struct kernel_symbol *find_symbol(struct kernel_names *names, uint32_t address)
{
	struct kernel_symbol *symbol = kallsyms_at(names->kallsyms, address);

	if (symbol || !names->kallsyms->count ||
	    names->out->time < names->updated + NSEC_PER_SEC / 10)
		return symbol;
	names->updated = names->out->time;
	names->update(names->kallsyms);
	return kallsyms_at(names->kallsyms, address);
}

static uint16_t meet_symbol(struct kernel_names *names, struct kernel_symbol *symbol)
{
	if (!symbol)
		return 0;
	if (!symbol->mark) {
		symbol->mark = mark_of(symbol->name);
		EMIT(names->out, NULL, PERF_RECORD_KSYMBOL, .text = symbol->name,
		     .symbol = { symbol->start, symbol->size });
	}
	return symbol->mark;
}

struct kernel_frames take_kernel_frames(struct kernel_names *names, const struct sample *sample,
					uint64_t *callchain)
{
	const record_u64 *frames;
	uint32_t nr = sample_frames(sample, PERF_CONTEXT_KERNEL, &frames);
	struct kernel_frames taken = {};
	bool exact = true;

	/* Some kernels store the PC, and then walk from it. */
	if (nr > 1 && frames[0] == frames[1]) {
		frames++;
		nr--;
	}
	if (nr)
		callchain[taken.nr++] = PERF_CONTEXT_KERNEL;

	for (uint32_t i = 0; i < nr && i < MAX_KERNEL_FRAMES && frames[i]; i++) {
		uint32_t address = frames[i];
		struct kernel_symbol *symbol = find_symbol(names, address);
		uint16_t mark = meet_symbol(names, symbol);

		/* A call that never returns may end its function, and "return" to the next. */
		if (!exact && symbol && address == symbol->start && !(mark & MARK_RESUMED_AT_START))
			mark = meet_symbol(names, find_symbol(names, --address));
		callchain[taken.nr++] = address;
		taken.reason = outer_reason(taken.reason, mark & MARK_REASON);
		taken.drops_user_space |= !!(mark & MARK_DROPS_USER_SPACE);
		taken.ends_switch |= !!(mark & MARK_ENDS_SWITCH);
		taken.relays_wakeup |= !!(mark & MARK_RELAYS_WAKEUP);
		exact = mark & MARK_EXCEPTION;
	}
	return taken;
}
