// SPDX-License-Identifier: MIT
#include "lib/sys/sys.h"
#include "sampler/walker.h"

#define NR_WALKERS 16
#define LIKELY_STACK (64 << 10)

/* The stacks of one walk: the thread's own, a signal's, a coroutine's. */
struct stacks {
	struct unwind_range ranges[4];
	uint32_t count;
};

static struct walker walkers[NR_WALKERS];
static uint32_t claimed[NR_WALKERS];

struct walker *walker_claim(void)
{
	for (int i = 0; i < NR_WALKERS; i++) {
		struct walker *walker = &walkers[i];

		if (__atomic_exchange_n(&claimed[i], 1, __ATOMIC_ACQUIRE))
			continue;
		if (!walker->unwinder) {
			walker->unwinder = unwind_init(walker->memory, sizeof(walker->memory));
			layout_reset(&walker->layout);
		}
		return walker;
	}
	return NULL;
}

void walker_release(struct walker *walker)
{
	store_release(&claimed[walker - walkers], 0);
}

void walkers_reclaim(void)
{
	for (int i = 0; i < NR_WALKERS; i++) {
		if (claimed[i]) {
			memset(&walkers[i], 0, sizeof(walkers[i]));
			claimed[i] = 0;
		}
	}
}

void regs_from_context(struct unwind_regs *regs, const ucontext_t *context)
{
	const char *machine = (const char *)&context->uc_mcontext;

	/* struct sigcontext has r0-r15 and the CPSR in this order too. */
	memcpy(regs->r, machine + offsetof(mcontext_t, arm_r0), sizeof(regs->r));
	regs->known = UNWIND_KNOWN_R0_R15 | UNWIND_KNOWN(UNWIND_CPSR);
}

/* Where a stack's end is not known, its range doubles for as long as the walk needs more. */
static bool grow(struct unwind_range *range)
{
	uint32_t before = range->size;

	while (range->size < 2 * before + PAGE && word_is_readable(range->start + range->size))
		range->size += PAGE;
	return range->size > before;
}

/* A walk starts again each time its range grows, so begin with as much as the last one needed. */
static void reach_for(struct unwind_range *range, uint32_t last_sp)
{
	while (last_sp - range->start < LIKELY_STACK && last_sp - range->start >= range->size &&
	       word_is_readable(range->start + range->size))
		range->size += PAGE;
}

static bool own_stack_holds(struct stack_bounds *own, uint32_t sp)
{
	if (!own || sp < own->bottom || sp >= own->top)
		return false;
	/* An overflow, or a runtime's own guard pages, can put SP below what is readable. */
	while (sp < own->readable && word_is_readable(own->readable - 1))
		own->readable = (own->readable - 1) & -PAGE;
	return sp >= own->readable;
}

/* Makes more of the stack at sp available. False if there is no more. */
static bool widen(struct stacks *stacks, struct stack_bounds *own, uint32_t sp)
{
	struct unwind_range *range = stacks->ranges;
	uint32_t start = sp & -PAGE;

	for (; range < stacks->ranges + stacks->count; range++)
		if (sp - range->start < range->size)
			return !(own && range->start + range->size == own->top) && grow(range);
	if (stacks->count == ARRAY_SIZE(stacks->ranges))
		return false;
	stacks->count++;
	*range = (struct unwind_range){ pointer_to(start), start, 0 };
	if (!own_stack_holds(own, sp))
		return grow(range);
	range->size = own->top - start;
	return true;
}

static void forget_layout(struct walker *walker)
{
	if (layout_reset(&walker->layout))
		unwind_flush(walker->unwinder);
}

/* The search for a JIT's frames is slow, so it waits until such code or Java has been met. */
static const struct unwind_generated *generated_code(struct walker *walker, uint32_t pc)
{
	struct layout *layout = &walker->layout;

	if (!layout->has_met)
		return NULL;
	code_map_update(&layout->code, &layout->buffer, pc);
	return &layout_generated_code;
}

/* A walk may have been cut at code that is newer than the map. */
static bool met_new_code(struct walker *walker, enum unwind_stop stop)
{
	struct layout *layout = &walker->layout;

	return stop == UNWIND_BAD_RETURN && layout->has_met &&
	       code_map_renew(&layout->code, &layout->buffer);
}

static struct unwind_result walk_stacks(struct walker *walker, const struct unwind_regs *regs,
					struct stack_bounds *stack, uint32_t max_frames,
					bool list_files)
{
	struct stacks stacks;
	/* With every field given, the compiler does not call memset(). */
	struct unwind_request request = {
		.space = &walker->layout.space,
		.regs = regs,
		.stacks = stacks.ranges,
		.nr_stacks = 0,
		.max_frames = max_frames,
		.frames = walker->frames,
		.history = NULL,
		.dump_limit = 0,
		.progress = NULL,
		.generated = generated_code(walker, regs->r[UNWIND_PC]),
		.java_frames = walker->java.frames,
		.nr_java_frames = walker->java.nr_frames,
	};
	struct unwind_result result;

	stacks.count = 0;
	if (widen(&stacks, stack, regs->r[UNWIND_SP]) && !stack)
		reach_for(stacks.ranges, walker->outermost_sp);
	for (int attempt = 0; attempt < 2; attempt++) {
		do {
			request.nr_stacks = stacks.count;
			result = unwind(walker->unwinder, &request);
		} while (result.stop == UNWIND_STACK_CUT &&
			 widen(&stacks, stack,
			       unwind_frame_sp(&walker->frames[result.nr_frames - 1])));

		if (result.nr_frames)
			walker->outermost_sp =
				unwind_frame_sp(&walker->frames[result.nr_frames - 1]);
		if (!attempt && met_new_code(walker, result.stop))
			continue;
		/* The walk may have ended on an address that an unloaded file once had. */
		if (result.stop == UNWIND_BAD_RETURN)
			layout_check_all(&walker->layout);
		if ((!list_files && !walker->layout.can_unload && !walker->layout.outdated) ||
		    layout_check(&walker->layout, walker->frames, result.nr_frames))
			return result;
		forget_layout(walker);
	}
	return (struct unwind_result){ .nr_frames = 1, .stop = UNWIND_NO_CODE };
}

/* A walk that is the first to meet a JIT or a runtime is done again, with what those need. */
struct unwind_result walker_walk(struct walker *walker, const struct unwind_regs *regs,
				 struct stack_bounds *stack, uint32_t max_frames, pid_t tid)
{
	struct unwind_result result;
	bool is_too_deep;
	uint32_t had_met;

	do {
		had_met = walker->layout.has_met;
		walker->java.nr_frames = 0;
		is_too_deep =
			tid && had_met & MET_JAVA_RUNTIME && !java_read(&walker->java, regs, tid);
		result = walk_stacks(walker, regs, stack, max_frames, tid);
	} while (had_met != walker->layout.has_met);
	if (is_too_deep)
		result.stop = UNWIND_DEPTH_LIMIT;
	return result;
}

struct unwind_result walker_walk_copy(struct walker *walker, const struct unwind_regs *regs,
				      const struct unwind_range *copy, uint32_t max_frames)
{
	struct unwind_request request = { &walker->layout.space,
					  regs,
					  copy,
					  1,
					  max_frames,
					  .frames = walker->frames,
					  .generated = generated_code(walker, regs->r[UNWIND_PC]) };

	for (int attempt = 0; attempt < 2; attempt++) {
		struct unwind_result result = unwind(walker->unwinder, &request);

		if (!attempt && met_new_code(walker, result.stop))
			continue;
		if (layout_check(&walker->layout, walker->frames, result.nr_frames))
			return result;
		forget_layout(walker);
	}
	return (struct unwind_result){ .nr_frames = 1, .stop = UNWIND_NO_CODE };
}

void walker_place(struct walker *walker, uint32_t address)
{
	walker->frames[0] = (struct unwind_frame){ address, 1 };
	if (layout_check(&walker->layout, walker->frames, 1))
		return;
	forget_layout(walker);
	layout_check(&walker->layout, walker->frames, 1);
}
