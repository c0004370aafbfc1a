// SPDX-License-Identifier: GPL-2.0
/* The module's walk, its store of rules and its misses, on stacks built for a small Thumb program. */
#include <kselftest.h>
#include <string.h>

#include "fixture.h"
#include "lib/unwind/plain/apply.h"
#include "lib/unwind/plain/spaces.h"
#include "partners.h"

#define CODE 0x10000u
#define STACK 0x7e000000u
#define STACK_SIZE (10u << 20)
#define STACK_END (STACK + STACK_SIZE)
#define ALTERNATE_SIZE (32u << 10)
#define MAX_FRAMES 2048
#define LARGE_FRAME 102400
#define PID 7

#define PUSH_R4_LR 0xb510
#define POP_R4_PC 0xbd10
#define BLX_R3 0x4798
#define NOP 0xbf00

/* clang-format off */
#define PROGRAM(grow, shrink) { \
	/*  0 leaf */      0x2000, 0x4770, \
	/*  2 entry */     BLX_R3, 0xde00, \
	/*  4 small */     PUSH_R4_LR, grow, BLX_R3, shrink, POP_R4_PC, \
	/*  9 with r7 */   0xb580, 0xaf00, BLX_R3, 0x46bd, 0xbd80, \
	/* 14 large */     PUSH_R4_LR, 0xf5ad, 0x3dc8, BLX_R3, 0xf50d, 0x3dc8, POP_R4_PC, \
	/* 21 page */      PUSH_R4_LR, 0xf5ad, 0x5d80, BLX_R3, 0xf50d, 0x5d80, POP_R4_PC, \
	/* 28 restorer */  0x27ad, 0xdf00, \
	/* 30 itt eq; addeq sp, #8; popeq; add sp, #8; pop */ \
	0xbf04, 0xb002, POP_R4_PC, 0xb002, POP_R4_PC, \
}
/* clang-format on */

/* Two files that differ only in the size of one frame. */
static const uint16_t code[2][36]
	__attribute__((aligned(4))) = { PROGRAM(NOP, NOP), PROGRAM(0xb082, 0xb002) };

#define AT(half) (CODE + 2 * (half) + 1)

enum {
	LEAF = AT(0),
	ENTRY = AT(2),
	IN_ENTRY = AT(3),
	IN_SMALL = AT(7),
	IN_WITH_R7 = AT(12),
	IN_LARGE = AT(18),
	IN_PAGE = AT(25),
	RESTORER = AT(28),
	CONDITIONAL_POP = AT(32),
};

static const struct unwind_image images[2] = {
	{ 1, ENTRY, .nr_segments = 1, .segments = { { code[0], CODE, sizeof(code[0]) } } },
	{ 2, ENTRY, .nr_segments = 1, .segments = { { code[1], CODE, sizeof(code[1]) } } },
};

static uint32_t stack[STACK_SIZE / 4];
static bool touched[STACK_SIZE / UNWIND_PAGE];
static struct unwind_frame frames[MAX_FRAMES];
static struct fixture *fixture;
static struct partners *partners;
static unsigned int nr_pages_read;

/* The stack being built: its SP, the innermost return address, r7, and what a walk must find. */
static uint32_t sp, lr, r7, depth, returns[2 * MAX_FRAMES];

static const void *read_page(void *context, uint32_t address)
{
	(void)context;
	nr_pages_read++;
	if (address - STACK >= STACK_SIZE || !touched[(address - STACK) / UNWIND_PAGE])
		return NULL;
	return &stack[(address - STACK) / 4];
}

static bool place(void *context, uint32_t address, struct unwind_place *found)
{
	uint32_t start = CODE + fixture->mapping.bias;

	(void)context;
	*found = (struct unwind_place){ start, start + UNWIND_PAGE, 0, fixture->mapping.image->id };
	return address - start < UNWIND_PAGE;
}

static void store(uint32_t address, uint32_t word)
{
	touched[(address - STACK) / UNWIND_PAGE] = true;
	stack[(address - STACK) / 4] = word;
}

static void begin(void)
{
	sp = STACK_END - 8;
	lr = IN_ENTRY + fixture->mapping.bias;
	r7 = 0;
	returns[0] = lr;
	depth = 1;
}

static void call(uint32_t return_address, int times)
{
	while (times--) {
		sp -= 8;
		store(sp, return_address == IN_WITH_R7 ? r7 : 0);
		store(sp + 4, lr);
		if (return_address == IN_WITH_R7)
			r7 = sp;
		if (return_address == IN_SMALL && fixture->mapping.image == &images[1]) {
			/* The other file's rule would take this for the caller. */
			sp -= 8;
			store(sp + 4, IN_ENTRY + fixture->mapping.bias);
		}
		sp -= return_address == IN_LARGE ? LARGE_FRAME : 0;
		sp -= return_address == IN_PAGE ? UNWIND_PAGE : 0;
		lr = return_address + fixture->mapping.bias;
		returns[depth++] = lr;
	}
}

/* As the kernel lays out a real-time signal's frame, at the top of the alternate stack. */
static void take_signal(void)
{
	uint32_t frame = STACK + ALTERNATE_SIZE - SIGINFO_SIZE - 744 - 16;
	uint32_t context = frame + SIGINFO_SIZE, regs = context + UCONTEXT_R0;

	partners->bounds.alternate_start = STACK;
	partners->bounds.alternate_size = ALTERNATE_SIZE;
	store(context + 8, STACK);
	store(regs + 4 * R7, r7);
	store(regs + 4 * SP, sp);
	store(regs + 4 * LR, lr);
	store(regs + 4 * PC, LEAF - 1);
	store(regs + 4 * UNWIND_CPSR, CPSR_USER | CPSR_THUMB);
	returns[depth++] = LEAF - 1;
	returns[depth++] = RESTORER;
	sp = frame;
	lr = RESTORER;
}

static struct unwind_result sample_at(uint32_t pc, uint32_t flags)
{
	fixture_start(fixture, pc + fixture->mapping.bias, sp, lr);
	fixture->regs.r[R7] = r7;
	fixture->regs.r[UNWIND_CPSR] = flags | CPSR_USER | CPSR_THUMB;
	fixture->regs.known |= UNWIND_KNOWN(UNWIND_CPSR);
	nr_pages_read = 0;
	return partners_walk(partners, fixture->unwinder, &fixture->request);
}

static bool is_right(enum unwind_verdict verdict)
{
	struct unwind_result result = sample_at(LEAF, 0);
	bool fits = depth < MAX_FRAMES;

	for (uint32_t i = 1; i < result.nr_frames; i++)
		if (frames[i].pc != returns[depth - i])
			return false;
	return partners->outcome.verdict == verdict &&
	       result.stop == (fits ? UNWIND_WHOLE : UNWIND_DEPTH_LIMIT) &&
	       result.nr_frames == (fits ? depth + 1 : MAX_FRAMES);
}

static bool misses_and_learns(void)
{
	bool right = is_right(UNWIND_LIVE_UNKNOWN);

	partners_hand_in(partners);
	return right && is_right(UNWIND_LIVE_WHOLE);
}

static void remap(uint32_t start, uint32_t end)
{
	unwind_store_remap(partners->live.store, partners->live.pid, start, end);
}

static void replace_file(void)
{
	remap(CODE, CODE + UNWIND_PAGE);
	fixture->mapping.image = &images[1];
	fixture->space.id++;
	begin();
	call(IN_SMALL, 3);
}

static void become(uint32_t pid, uint32_t bias)
{
	partners->live.pid = pid;
	fixture->space.id++;
	fixture->mapping.bias = bias;
	begin();
}

static bool a_miss_is_finished_and_not_repeated(void)
{
	call(IN_SMALL, 5);
	call(IN_WITH_R7, 5);
	return misses_and_learns() && !partners->nr_copied && nr_pages_read == 1;
}

static bool a_miss_further_out_keeps_the_frames_before_it(void)
{
	call(IN_WITH_R7, 200);
	if (!misses_and_learns())
		return false;
	begin();
	call(IN_SMALL, 1);
	call(IN_WITH_R7, 200);
	return is_right(UNWIND_LIVE_UNKNOWN) && partners->outcome.progress.nr_frames == 201 &&
	       partners->nr_copied < 64;
}

static bool large_frames_with_untouched_pages(void)
{
	call(IN_LARGE, 2);
	call(IN_SMALL, 1);
	call(IN_LARGE, 1);
	return is_right(UNWIND_LIVE_UNKNOWN) && partners->nr_copied <= 3 * UNWIND_PAGE &&
	       misses_and_learns();
}

static bool the_deepest_stack(void)
{
	call(IN_SMALL, MAX_FRAMES - 2);
	if (!misses_and_learns())
		return false;
	call(IN_SMALL, 1);
	return is_right(UNWIND_LIVE_FULL);
}

static bool a_handler_on_the_alternate_stack(void)
{
	call(IN_WITH_R7, 2);
	take_signal();
	call(IN_SMALL, 2);
	return misses_and_learns();
}

static bool a_miss_beyond_a_signal_frame(void)
{
	call(IN_SMALL, 1);
	take_signal();
	if (!misses_and_learns())
		return false;
	begin();
	call(IN_WITH_R7, 1);
	take_signal();
	return misses_and_learns();
}

static bool a_conditional_return_goes_by_the_flags(void)
{
	const uint32_t equal = 1u << 30;
	bool right = true;

	call(IN_SMALL, 4);
	for (int round = 0; round < 2; round++) {
		right &= sample_at(CONDITIONAL_POP, equal).nr_frames == 5;
		right &= sample_at(CONDITIONAL_POP, 0).nr_frames == 4;
		partners_hand_in(partners);
	}
	return right && partners->outcome.verdict == UNWIND_LIVE_WHOLE;
}

static bool a_walk_has_a_bound_on_its_work(void)
{
	call(IN_PAGE, 1);
	if (!misses_and_learns())
		return false;
	call(IN_PAGE, UNWIND_MAX_SLOW_STEPS + 10);
	return is_right(UNWIND_LIVE_DECLINED) &&
	       partners->outcome.progress.nr_frames == UNWIND_MAX_SLOW_STEPS + 1;
}

static bool an_unreadable_frame_is_cut(void)
{
	call(IN_PAGE, 3);
	if (!misses_and_learns())
		return false;
	touched[(sp + 2 * UNWIND_PAGE + 8 - STACK) / UNWIND_PAGE] = false;
	return sample_at(LEAF, 0).stop == UNWIND_STACK_CUT;
}

static bool processes_share_a_files_rules(void)
{
	call(IN_SMALL, 1);
	call(IN_WITH_R7, 1);
	if (!misses_and_learns())
		return false;
	become(PID + 1, 0x5000);
	if (!misses_and_learns())
		return false;
	call(IN_WITH_R7, 1);
	call(IN_SMALL, 1);
	return is_right(UNWIND_LIVE_WHOLE);
}

static bool a_reused_address_gets_no_old_rule(void)
{
	call(IN_SMALL, 3);
	if (!misses_and_learns())
		return false;
	replace_file();
	return misses_and_learns();
}

static bool a_lesson_about_a_replaced_mapping_is_ignored(void)
{
	call(IN_SMALL, 3);
	sample_at(LEAF, 0);
	replace_file();
	partners_hand_in(partners);
	return misses_and_learns();
}

static bool so_it_is_when_the_log_of_changes_has_overflowed(void)
{
	call(IN_SMALL, 3);
	sample_at(LEAF, 0);
	replace_file();
	for (int i = 0; i < NR_CHANGES; i++)
		remap(0x900000, 0x901000);
	partners_hand_in(partners);
	return misses_and_learns();
}

static bool other_mappings_leave_the_rules_alone(void)
{
	call(IN_SMALL, 3);
	sample_at(LEAF, 0);
	remap(CODE + UNWIND_PAGE, CODE + 2 * UNWIND_PAGE);
	partners_hand_in(partners);
	remap(CODE - UNWIND_PAGE, CODE);
	return is_right(UNWIND_LIVE_WHOLE);
}

static bool an_ignored_lesson_is_given_again(void)
{
	call(IN_SMALL, 3);
	sample_at(LEAF, 0);
	remap(CODE, CODE + UNWIND_PAGE);
	partners_hand_in(partners);
	return misses_and_learns();
}

static bool a_child_starts_with_its_parents_mappings(void)
{
	call(IN_SMALL, 3);
	if (!misses_and_learns())
		return false;
	unwind_store_fork(partners->live.store, PID, PID + 1);
	partners->live.pid = PID + 1;
	if (!is_right(UNWIND_LIVE_WHOLE))
		return false;
	replace_file();
	if (!misses_and_learns())
		return false;
	fixture->mapping.image = &images[0];
	become(PID, 0);
	call(IN_SMALL, 3);
	return is_right(UNWIND_LIVE_WHOLE);
}

static bool a_reused_pid_gets_no_old_mapping(void)
{
	call(IN_SMALL, 3);
	if (!misses_and_learns())
		return false;
	unwind_store_fork(partners->live.store, 1, PID);
	fixture->mapping.image = &images[1];
	become(PID, 0);
	call(IN_SMALL, 3);
	return misses_and_learns();
}

static bool more_processes_than_the_store_holds(void)
{
	bool right = true;

	for (uint32_t i = 0; i < 3 * 200; i++) {
		fixture->mapping.image = &images[i % 2];
		become(100 + i % 200, 0);
		call(IN_SMALL, 3);
		right &= misses_and_learns();
	}
	return right;
}

static bool takes(uint32_t file, struct unwind_file_rule rule)
{
	struct unwind_lesson lesson = { UNWIND_LESSON_RULE, file, .as.rule = rule };

	return unwind_store_learn(partners->live.store, &lesson);
}

static bool malformed_lessons_are_refused(void)
{
	const uint32_t top = value_add(value_of(SP), 8), saved = value_load(value_of(SP));
	const struct unwind_file_rule good = { 1, KEY_RETURN, RULE_STEP, top, saved, 0, 0 };
	const struct unwind_file_rule bad[] = {
		{ 1, KEY_START, RULE_STEP, top, saved, 0, 0 },
		{ 1, KEY_RETURN | KEY_IN_SPACE, RULE_STEP, top, saved, 0, 0 },
		{ 1, KEY_RETURN, RULE_STEP + 16, top, saved, 0, 0 },
		{ 1, KEY_RETURN, RULE_GROWING, top, saved, 0, 0 },
		{ 1, KEY_RETURN, RULE_STEP, top, value_of(LR), 0, 0 },
		{ 1, KEY_RETURN, RULE_STEP, top | VALUE_MEMORY, saved, 0, 0 },
		{ 1, KEY_RETURN, RULE_STEP, value_constant(8), saved, 0, 0 },
		{ 1, KEY_RETURN, RULE_SIGNAL, top, 0, 0, 0 },
		{ 1, KEY_EXACT, RULE_STEP, top, saved, value_of(PC), 0 },
		{ 1, KEY_IF_TRUE, RULE_EITHER_WAY, 0, 0, 0, 0 },
	};
	const struct unwind_lesson others[] = {
		{ .type = 0 },
		{ UNWIND_LESSON_PLACE, PID, .as.place = { CODE, CODE, 0, 1 } },
		{ UNWIND_LESSON_PLACE, PID, .as.place = { 0, CODE, 0, MAX_ID + 1 } },
		{ UNWIND_LESSON_START, PID, .as.start = { CODE, 0, 1 } },
	};
	bool right = takes(1, good) && !takes(0, good) && !takes(MAX_ID + 1, good);

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		right &= !takes(1, bad[i]);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		right &= !unwind_store_learn(partners->live.store, &others[i]);
	return right;
}

#define TEST(name)          \
	{                   \
#name, name \
	}

int main(void)
{
	static const struct {
		const char *name;
		bool (*passes)(void);
	} tests[] = {
		TEST(a_miss_is_finished_and_not_repeated),
		TEST(a_miss_further_out_keeps_the_frames_before_it),
		TEST(large_frames_with_untouched_pages),
		TEST(the_deepest_stack),
		TEST(a_handler_on_the_alternate_stack),
		TEST(a_miss_beyond_a_signal_frame),
		TEST(a_conditional_return_goes_by_the_flags),
		TEST(a_walk_has_a_bound_on_its_work),
		TEST(an_unreadable_frame_is_cut),
		TEST(processes_share_a_files_rules),
		TEST(a_reused_address_gets_no_old_rule),
		TEST(a_lesson_about_a_replaced_mapping_is_ignored),
		TEST(so_it_is_when_the_log_of_changes_has_overflowed),
		TEST(other_mappings_leave_the_rules_alone),
		TEST(an_ignored_lesson_is_given_again),
		TEST(a_child_starts_with_its_parents_mappings),
		TEST(a_reused_pid_gets_no_old_mapping),
		TEST(more_processes_than_the_store_holds),
		TEST(malformed_lessons_are_refused),
	};

	ksft_print_header();
	ksft_set_plan(ARRAY_SIZE(tests));
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		memset(touched, 0, sizeof(touched));
		fixture = fixture_new(&images[0], (struct unwind_range){});
		fixture->request.frames = frames;
		fixture->request.max_frames = MAX_FRAMES;
		partners = partners_new(UNWIND_MIN_STORE, UNWIND_PAGE, place);
		partners->live.page = read_page;
		partners->live.pid = PID;
		partners->bounds.arguments = STACK_END;
		begin();
		ksft_test_result(tests[i].passes(), "%s\n", tests[i].name);
		partners_free(partners);
		fixture_free(fixture);
	}
	ksft_finished();
}
