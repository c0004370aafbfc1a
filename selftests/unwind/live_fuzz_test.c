// SPDX-License-Identifier: GPL-2.0
/*
 * The module's walk under ASan, with wrong rules, registers and stacks. Only the page that it last
 * asked for can be read, and the frames are a block of exactly their size.
 */
#include <kselftest.h>
#include <sanitizer/asan_interface.h>
#include <string.h>

#include "fixture.h"
#include "lib/unwind/plain/live.h"
#include "nonsense.h"

#define ROUNDS 1000
#define WALKS 1000
#define NR_PAGES 4
#define MAX_FRAMES 40
/* A slow step opens the page of its frame, and those of four values or of a signal's frame. */
#define MAX_PAGES_PER_FRAME 8

static struct nonsense nonsense = { .seed = 1, .pid = 5, .code = 0x10000 };
static uint32_t *pages[NR_PAGES], *open_page;
static unsigned int nr_opened, verdicts[UNWIND_LIVE_NO_CODE + 1], nr_long, nr_refused;

static void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		abort();
	return memory;
}

static const void *read_page(void *context, uint32_t address)
{
	uint32_t index = (address - nonsense.stack) / UNWIND_PAGE;

	(void)context;
	if (address % UNWIND_PAGE)
		abort();
	nr_opened++;
	if (open_page)
		ASAN_POISON_MEMORY_REGION(open_page, UNWIND_PAGE);
	open_page = index < NR_PAGES && index != 2 ? pages[index] : NULL;
	if (open_page)
		ASAN_UNPOISON_MEMORY_REGION(open_page, UNWIND_PAGE);
	return open_page;
}

static void fill_stack(void)
{
	for (int i = 0; i < NR_PAGES; i++) {
		ASAN_UNPOISON_MEMORY_REGION(pages[i], UNWIND_PAGE);
		for (uint32_t word = 0; word < UNWIND_PAGE / 4; word++)
			pages[i][word] = nonsense_word(&nonsense);
		ASAN_POISON_MEMORY_REGION(pages[i], UNWIND_PAGE);
	}
}

static bool spans_are_bounded(const struct unwind_live *live, const struct unwind_outcome *outcome)
{
	struct unwind_bounds bounds;
	struct unwind_span spans[2];

	bounds.arguments = nonsense_word(&nonsense);
	bounds.thread_pointer = nonsense_word(&nonsense);
	bounds.alternate_start = nonsense_word(&nonsense);
	bounds.alternate_size = nonsense_word(&nonsense) % (NR_PAGES * UNWIND_PAGE);
	bounds.usual_size = nonsense_word(&nonsense);
	for (uint32_t i = unwind_live_rest(live, outcome, &bounds, spans); i--;)
		if (spans[i].end < spans[i].start || (spans[i].start | spans[i].end) & 3 ||
		    spans[i].end - spans[i].start > UNWIND_MAX_SPAN + UNWIND_PAGE)
			return false;
	return true;
}

static bool walk_once(struct unwind_live live)
{
	struct unwind_outcome outcome;
	struct unwind_regs regs;
	bool right;

	for (int i = 0; i <= UNWIND_CPSR; i++)
		regs.r[i] = nonsense_word(&nonsense);
	if (next_random(&nonsense.seed) % 8)
		regs.r[UNWIND_SP] =
			nonsense.stack + (next_random(&nonsense.seed) % nonsense.stack_size & ~3u);
	live.regs = &regs;
	live.max_frames = next_random(&nonsense.seed) % MAX_FRAMES;
	live.frames = allocate(live.max_frames * sizeof(*live.frames));
	nr_opened = 0;
	unwind_live(&live, &outcome);
	right = outcome.verdict < ARRAY_SIZE(verdicts) &&
		outcome.progress.nr_frames <= live.max_frames &&
		nr_opened <= MAX_PAGES_PER_FRAME * (outcome.progress.nr_frames + 2) &&
		(outcome.verdict <= UNWIND_LIVE_FULL || spans_are_bounded(&live, &outcome));
	verdicts[right ? outcome.verdict : 0]++;
	nr_long += outcome.progress.nr_frames > 4;
	free(live.frames);
	return right;
}

static bool run_round(uint32_t stack)
{
	struct unwind_live live = {
		.store = unwind_store_init(allocate(UNWIND_MIN_STORE), UNWIND_MIN_STORE),
		.recent = allocate(UNWIND_PAGE),
		.recent_size = UNWIND_PAGE,
		.page = read_page,
		.pid = nonsense.pid,
	};
	bool right = true;

	nonsense.stack = stack;
	fill_stack();
	for (int i = 0; i < WALKS; i++) {
		for (int lessons = i ? 2 : 500; lessons--;) {
			struct unwind_lesson lesson;

			nonsense.epoch = unwind_store_epoch(live.store) - i % 3;
			lesson = nonsense_lesson(&nonsense);
			nr_refused += !unwind_store_learn(live.store, &lesson);
		}
		if (i % 100 == 99)
			unwind_store_fork(live.store, nonsense.pid, nonsense_word(&nonsense) % 64);
		right &= walk_once(live);
	}
	free(live.store);
	free(live.recent);
	return right;
}

int main(void)
{
	static const uint32_t stacks[] = { 0x7e000000, 0, -NR_PAGES * UNWIND_PAGE };
	bool right = true, varied = true;

	ksft_print_header();
	ksft_set_plan(2);
	nonsense.stack_size = NR_PAGES * UNWIND_PAGE;
	for (int i = 0; i < NR_PAGES; i++)
		pages[i] = allocate(UNWIND_PAGE);
	for (int round = 0; round < ROUNDS; round++) {
		nonsense.calm = round % NONSENSE_MAX_CALM;
		right &= run_round(stacks[round % ARRAY_SIZE(stacks)]);
	}
	ksft_test_result(right, "every walk stays within its bounds\n");
	for (size_t i = 0; i < ARRAY_SIZE(verdicts); i++) {
		ksft_print_msg("verdict %zu: %u walks\n", i, verdicts[i]);
		varied &= verdicts[i] > 0;
	}
	ksft_print_msg("%u walks of 5 frames or more, %u lessons refused\n", nr_long, nr_refused);
	ksft_test_result(varied && nr_long > 1000 && nr_refused, "the walks end in every way\n");
	ksft_finished();
}
