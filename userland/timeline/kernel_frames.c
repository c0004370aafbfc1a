// SPDX-License-Identifier: GPL-2.0
#include "timeline/kernel_frames.h"
#include "timeline/reasons.h"

/* A symbol's mark is set when it is written to the file: its wait reason, and these. */
#define MARK_REASON 0x0f
#define MARK_DROPS_USER_SPACE 0x10
#define MARK_RESUMED_AT_START 0x20 /* entry code, which is returned to without a call */
#define MARK_EXCEPTION 0x40 /* the frame after it is an exact PC */

static uint8_t mark_of(const char *name)
{
	uint8_t mark = reason_of_function(name);

	if (!strcmp(name, "do_exit") || !strcmp(name, "load_elf_binary"))
		mark |= MARK_DROPS_USER_SPACE;
	if (starts_with(name, "ret_") || starts_with(name, "__sys_trace_return"))
		mark |= MARK_RESUMED_AT_START;
	if (starts_with(name, "__") && strstr(name, "_svc"))
		mark |= MARK_EXCEPTION;
	return mark;
}

/* An unknown address may be in a module that has just been loaded. */
static struct kernel_symbol *find_symbol(struct recorder *recorder, uint32_t address)
{
	struct kernel_symbol *symbol = kallsyms_at(&recorder->kallsyms, address);

	if (symbol || !recorder->kallsyms.count ||
	    recorder->time < recorder->kallsyms_checked + NSEC_PER_SEC / 10)
		return symbol;
	recorder->kallsyms_checked = recorder->time;
	kallsyms_update(&recorder->kallsyms);
	return kallsyms_at(&recorder->kallsyms, address);
}

static uint8_t meet_symbol(struct recorder *recorder, struct kernel_symbol *symbol)
{
	if (!symbol)
		return 0;
	if (!symbol->mark) {
		struct perfdata_stamp stamp = { .time = recorder->time, .id = 1 };

		symbol->mark = mark_of(symbol->name);
		perfdata_write_kernel_symbol(recorder->out, &stamp, symbol->start, symbol->size,
					     symbol->name);
	}
	return symbol->mark;
}

struct kernel_frames take_kernel_frames(struct recorder *recorder, const struct sample *sample,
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
		struct kernel_symbol *symbol = find_symbol(recorder, address);
		uint8_t mark = meet_symbol(recorder, symbol);

		/* A call that never returns may end its function, and "return" to the next. */
		if (!exact && symbol && address == symbol->start && !(mark & MARK_RESUMED_AT_START))
			mark = meet_symbol(recorder, find_symbol(recorder, --address));
		callchain[taken.nr++] = address;
		taken.reason = outer_reason(taken.reason, mark & MARK_REASON);
		taken.drops_user_space |= !!(mark & MARK_DROPS_USER_SPACE);
		exact = mark & MARK_EXCEPTION;
	}
	return taken;
}
