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

static struct known_frame *known_frame(struct kernel_names *names, uint32_t address)
{
	return &names->known[address / 4 % NR_KNOWN_FRAMES];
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
	memset(names->known, 0, sizeof(names->known));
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

/* Writes the symbol if it is new. An address that has one is kept at hand. */
static __attribute__((noinline)) const struct known_frame *meet_frame(struct kernel_names *names,
								      uint32_t address, bool exact)
{
	struct kernel_symbol *symbol = find_symbol(names, address);
	static struct known_frame frame;

	frame = (struct known_frame){ address, meet_symbol(names, symbol) };
	if (symbol && (address != symbol->start || frame.mark & MARK_RESUMED_AT_START))
		*known_frame(names, address) = frame;
	/* A call that never returns may end its function, and "return" to the next. */
	else if (symbol && !exact)
		frame.mark = meet_symbol(names, find_symbol(names, --frame.address));
	return &frame;
}

struct kernel_frames take_kernel_frames(struct kernel_names *names, const struct sample *sample,
					uint64_t *callchain)
{
	const record_u64 *frames = sample->callchain, *end = frames + sample->nr;
	enum perfdata_wait reason = PERFDATA_WAIT_NONE;
	uint32_t marks = 0, mark = MARK_EXCEPTION; /* no symbol has that alone */
	uint64_t *next = callchain + 1;

	if (frames == end || *frames++ != (uint64_t)PERF_CONTEXT_KERNEL)
		return (struct kernel_frames){};
	/* Some kernels store the PC, and then walk from it. */
	if (end - frames > 1 && frames[0] == frames[1])
		frames++;
	if (end - frames > MAX_KERNEL_FRAMES)
		end = frames + MAX_KERNEL_FRAMES;

	for (; frames != end && *frames && *frames <= UINT32_MAX; frames++) {
		const struct known_frame *frame = known_frame(names, *frames);

		if (frame->address != (uint32_t)*frames)
			frame = meet_frame(names, *frames, mark & MARK_EXCEPTION);
		*next++ = frame->address;
		if (frame->mark == mark)
			continue;
		mark = frame->mark;
		marks |= mark;
		reason = outer_reason(reason, mark & MARK_REASON);
	}
	*callchain = PERF_CONTEXT_KERNEL;
	return (struct kernel_frames){ next > callchain + 1 ? next - callchain : 0, reason,
				       marks & MARK_DROPS_USER_SPACE, marks & MARK_ENDS_SWITCH,
				       marks & MARK_RELAYS_WAKEUP };
}
