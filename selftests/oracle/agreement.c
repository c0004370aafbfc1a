// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "../unwind/partners.h"
#include "agreement.h"
#include "layout.h"
#include "shadow.h"

#define STORE_SIZE (1u << 20)
#define RECENT_SIZE (64u << 10)
/* The recorder hands in its lessons some samples after the miss. */
#define SAMPLES_PER_ROUND 16
#define MOST_SHOWN 10

static struct partners *partners;
static __thread struct unwind_range alternate;
static unsigned long long nr_compared, nr_different, nr_unaided;

static const void *read_page(void *context, uint32_t address)
{
	struct unwind_range range = layout_stack(address, UNWIND_PAGE);

	(void)context;
	return range.size ? range.bytes : NULL;
}

/* The emulator does not say where the kernel would find a stack's end, so its mapping's is used. */
static void set_bounds(const struct unwind_request *request)
{
	const struct unwind_range *first = request->stacks, *last = first + request->nr_stacks - 1;

	partners->bounds = (struct unwind_bounds){
		.arguments = last->start + last->size,
		.thread_pointer = first->start + first->size,
		.alternate_start = alternate.start,
		.alternate_size = alternate.size,
		.usual_size = UNWIND_MAX_SPAN,
	};
}

void agreement_check(struct unwinder *unwinder, const struct unwind_request *request,
		     const struct unwind_result *result)
{
	static struct unwind_frame frames[SHADOW_MAX_DEPTH + 2];
	struct unwind_request again = *request;
	struct unwind_result ours;

	if (!partners) {
		partners = partners_new(STORE_SIZE, RECENT_SIZE, layout_place);
		partners->live.page = read_page;
	}
	set_bounds(request);
	again.frames = frames;
	ours = partners_walk(partners, unwinder, &again);
	nr_unaided += partners->outcome.verdict <= UNWIND_LIVE_FULL;
	if ((ours.stop != result->stop || ours.nr_frames != result->nr_frames ||
	     memcmp(frames, request->frames, ours.nr_frames * sizeof(frames[0])) != 0) &&
	    nr_different++ < MOST_SHOWN)
		fprintf(stderr, "at %#x: %u frames, %s; by the module's walk %u, %s\n",
			request->regs->r[UNWIND_PC], result->nr_frames,
			unwind_stop_name(result->stop), ours.nr_frames,
			unwind_stop_name(ours.stop));
	if (++nr_compared % SAMPLES_PER_ROUND == 0)
		partners_hand_in(partners);
}

void agreement_remap(uint32_t start, uint32_t size)
{
	if (partners && size)
		unwind_store_remap(partners->live.store, 0, start, start + size);
}

void agreement_alternate_stack(uint32_t start, uint32_t size)
{
	alternate = (struct unwind_range){ NULL, start, size };
}

void agreement_write(FILE *out)
{
	fprintf(out, "count compared %llu\ncount different %llu\ncount unaided %llu\n", nr_compared,
		nr_different, nr_unaided);
}
