// SPDX-License-Identifier: GPL-2.0
/* The walk, the cache and the history, on stacks built by hand for a small Thumb program. */
#include <kselftest.h>
#include <string.h>

#include "fixture.h"

#define CODE 0x10000u
#define STACK 0x7e000000u
#define STACK_WORDS 2048
#define STACK_END (STACK + 4 * STACK_WORDS)

#define PUSH_R4_LR 0xb510
#define POP_R4_PC 0xbd10
#define BLX_R3 0x4798
#define BL 0xf7ff
#define BACK(halves) (0xfffe - (halves))

/* clang-format off */
static const uint16_t code[] __attribute__((aligned(4))) = {
	/*  0 leaf */      0x2000, 0x4770,
	/*  2 entry */     BLX_R3, 0xde00,
	/*  4 recursive */ PUSH_R4_LR, BLX_R3, POP_R4_PC,
	/*  7 other */     PUSH_R4_LR, BLX_R3, POP_R4_PC,
	/* 10 with r7 */   0xb580, 0xaf00, BLX_R3, 0x46bd, 0xbd80,
	/* 15 twin */      PUSH_R4_LR, BL, BACK(12), POP_R4_PC,
	/* 19 lookalike */ PUSH_R4_LR, BL, BACK(16), POP_R4_PC,
	/* 23 restorer */  0x27ad, 0xdf00,
	/* 25 trap */      0xde00,
	/* 26 itt eq; addeq sp, #8; popeq; add sp, #8; pop */
	0xbf04, 0xb002, POP_R4_PC, 0xb002, POP_R4_PC,
	/* 31 clone */     0x2778, 0xdf00, 0x2800, 0xd000, 0x4770, BLX_R3, 0xde00,
};
/* clang-format on */

#define AT(half) (CODE + 2 * (half) + 1)

enum {
	LEAF = AT(0),
	ENTRY = AT(2),
	IN_ENTRY = AT(3),
	IN_RECURSIVE = AT(6),
	IN_OTHER = AT(9),
	IN_WITH_R7 = AT(13),
	IN_TWIN = AT(18),
	RESTORER = AT(23),
	CONDITIONAL_POP = AT(28),
	AFTER_CLONE = AT(33),
};

static const struct unwind_image image = {
	.id = 1, .entry = ENTRY, .nr_segments = 1, .segments = { { code, CODE, sizeof(code) } }
};

static uint32_t stack[STACK_WORDS];
static struct fixture *fixture;
static struct unwind_result result;

/* The stack being built: its SP, the innermost return address, and r7. */
static uint32_t sp, lr, r7;

static uint32_t *word(uint32_t address)
{
	return &stack[(address - STACK) / 4];
}

static void begin(void)
{
	sp = STACK_END - 8;
	lr = IN_ENTRY;
	r7 = 0;
}

static void call(uint32_t return_address, uint32_t saved, int times)
{
	while (times--) {
		sp -= 8;
		word(sp)[0] = return_address == IN_WITH_R7 ? r7 : saved;
		word(sp)[1] = lr;
		if (return_address == IN_WITH_R7)
			r7 = sp;
		lr = return_address;
	}
}

static bool stops(enum unwind_stop stop, uint32_t nr_frames)
{
	result = fixture_unwind(fixture);
	return result.stop == stop && result.nr_frames == nr_frames;
}

static void sample(uint32_t dump)
{
	fixture_start(fixture, LEAF, sp, lr);
	fixture->regs.r[7] = r7;
	fixture->stacks[0] = (struct unwind_range){ word(sp), sp,
						    STACK_END - sp < dump ? STACK_END - sp : dump };
}

static bool sample_stops(uint32_t dump, enum unwind_stop stop, uint32_t nr_frames)
{
	sample(dump);
	return stops(stop, nr_frames);
}

static bool whole_stack(void)
{
	const struct unwind_frame *frames = fixture->frames;

	call(IN_OTHER, 0, 1);
	return sample_stops(-1, UNWIND_WHOLE, 3) && !result.stop_address &&
	       unwind_frame_is_exact(&frames[0]) && !unwind_frame_is_exact(&frames[1]) &&
	       unwind_frame_address(&frames[1]) == IN_OTHER - 1 &&
	       unwind_frame_sp(&frames[0]) == sp && unwind_frame_sp(&frames[2]) == sp + 8;
}

static bool depth_limit(void)
{
	bool right = true;

	call(IN_RECURSIVE, 0, 4);
	for (uint32_t limit = 0; limit < 8; limit++) {
		fixture->request.max_frames = limit;
		right &= sample_stops(-1, limit < 6 ? UNWIND_DEPTH_LIMIT : UNWIND_WHOLE,
				      limit < 6 ? limit : 6);
	}
	return right;
}

static bool short_dump(void)
{
	call(IN_RECURSIVE, 0, 4);
	return sample_stops(20, UNWIND_STACK_CUT, 4) && result.stop_address == IN_RECURSIVE - 1 &&
	       sample_stops(0, UNWIND_STACK_CUT, 2);
}

static bool unknown_code(void)
{
	sample(-1);
	fixture->regs.r[UNWIND_PC] = 0x500000;
	return stops(UNWIND_NO_CODE, 1) && result.stop_address == 0x500000;
}

static bool null_call_keeps_its_callers(void)
{
	call(IN_OTHER, 0, 1);
	sample(-1);
	fixture->regs.r[UNWIND_PC] = 0;
	return stops(UNWIND_WHOLE, 3) && fixture->frames[1].pc == IN_OTHER;
}

/* Code that has run, as a JIT's has, may have changed LR and SP, and then r3 too. */
static bool wild_call_keeps_its_callers(void)
{
	call(IN_OTHER, 0, 1);
	sample(-1);
	fixture->regs.r[UNWIND_PC] = 0x500000;
	fixture->regs.r[3] = 0x500001;
	if (!stops(UNWIND_WHOLE, 3))
		return false;
	fixture->regs.r[UNWIND_PC] += 8;
	return stops(UNWIND_NO_CODE, 1);
}

static bool zero_is_no_proof_of_a_start(void)
{
	lr = 0;
	call(IN_OTHER, 0, 1);
	return sample_stops(-1, UNWIND_BAD_RETURN, 2);
}

static bool return_address_not_after_call(void)
{
	lr = IN_OTHER - 2;
	call(IN_RECURSIVE, 0, 1);
	return sample_stops(-1, UNWIND_BAD_RETURN, 2);
}

static bool only_sp_and_pc_known(void)
{
	call(IN_OTHER, 0, 2);
	sample(-1);
	fixture->regs.known = UNWIND_KNOWN(UNWIND_SP) | UNWIND_KNOWN(UNWIND_PC);
	if (!stops(UNWIND_NO_REGISTER, 1))
		return false;
	fixture->regs.r[UNWIND_PC] = IN_OTHER - 1;
	return stops(UNWIND_WHOLE, 3);
}

static bool frame_pointer_below_sp(void)
{
	call(IN_WITH_R7, 0, 1);
	r7 -= 64;
	return sample_stops(-1, UNWIND_BAD_FRAME, 2);
}

static bool flags_decide_conditional_pop(void)
{
	call(IN_OTHER, 0, 1);
	sp -= 8;
	*word(sp + 4) = IN_RECURSIVE;
	sample(-1);
	fixture->regs.r[UNWIND_PC] = CONDITIONAL_POP - 1;
	if (!stops(UNWIND_NO_REGISTER, 1))
		return false;
	fixture->regs.known |= UNWIND_KNOWN(UNWIND_CPSR);
	fixture->regs.r[UNWIND_CPSR] = 0x30;
	if (!stops(UNWIND_WHOLE, 2))
		return false;
	fixture->regs.r[UNWIND_CPSR] = 0x40000030;
	return stops(UNWIND_WHOLE, 3);
}

static bool new_thread(void)
{
	sample(-1);
	fixture->regs.r[UNWIND_PC] = AFTER_CLONE - 1;
	if (!stops(UNWIND_WHOLE, 1))
		return false;
	fixture->regs.r[0] = 1234;
	return stops(UNWIND_WHOLE, 2);
}

/* Interrupts the leaf, and runs a handler in the lower half of the stack. */
static bool unwinds_handler(uint32_t trampoline, uint32_t context_offset, uint32_t flags)
{
	uint32_t frame = STACK + 1024, *context = word(frame + context_offset);

	call(IN_OTHER, 0, 1);
	context[0] = flags;
	memcpy(&context[8 + UNWIND_SP], (uint32_t[]){ sp, lr, LEAF - 1, 0x30 }, 16);
	fixture->stacks[1] = (struct unwind_range){ word(sp), sp, STACK_END - sp };
	sp = frame;
	lr = trampoline;
	call(IN_RECURSIVE, 0, 1);
	if (!sample_stops(512, UNWIND_STACK_CUT, 5))
		return false;
	fixture->request.nr_stacks = 2;
	return stops(UNWIND_WHOLE, 6) && unwind_frame_is_exact(&fixture->frames[2]) &&
	       unwind_frame_is_exact(&fixture->frames[3]) && fixture->frames[3].pc == LEAF - 1;
}

static bool signal_through_restorer(void)
{
	return unwinds_handler(RESTORER, 128, 0);
}

static bool signal_through_sigpage(void)
{
	return unwinds_handler(FIXTURE_SIGPAGE + 0x5c4, 128, 0);
}

static bool old_signal_through_vectors(void)
{
	return unwinds_handler(0xffff0509, 0, 0x5ac3c35a);
}

static bool helper_page(void)
{
	call(IN_OTHER, 0, 1);
	sample(-1);
	fixture->regs.r[UNWIND_PC] = 0xffff0fc8;
	return stops(UNWIND_WHOLE, 3);
}

static bool warm_walk_asks_nothing(void)
{
	call(IN_WITH_R7, 0, 3);
	call(IN_OTHER, 0, 3);
	sample_stops(-1, UNWIND_WHOLE, 8);
	fixture->nr_lookups = 0;
	return stops(UNWIND_WHOLE, 8) && !fixture->nr_lookups;
}

static bool new_space_forgets_layout(void)
{
	if (!sample_stops(-1, UNWIND_WHOLE, 2))
		return false;
	fixture->mapping.bias = 0x100000;
	fixture->space.id++;
	if (!stops(UNWIND_NO_CODE, 1))
		return false;
	fixture_start(fixture, LEAF + 0x100000, sp, lr + 0x100000);
	return stops(UNWIND_WHOLE, 2);
}

static bool flush_forgets_rules(void)
{
	sample_stops(-1, UNWIND_WHOLE, 2);
	fixture->mapping.bias = 0x100000;
	unwind_flush(fixture->unwinder);
	return stops(UNWIND_NO_CODE, 1);
}

static bool too_little_memory(void)
{
	return !unwind_init(stack, UNWIND_MIN_MEMORY - 1) &&
	       !unwind_history_init(stack, unwind_history_size(1) - 1);
}

static bool stop_names(void)
{
	return !strcmp(unwind_stop_name(0), "whole") && !strcmp(unwind_stop_name(2), "stack-cut") &&
	       !strcmp(unwind_stop_name(8), "unknown-mode") &&
	       !strcmp(unwind_stop_name(99), "unknown");
}

/* Property: skipping unchanged frames never changes the answer. */
static bool history_changes_nothing(void)
{
	static const uint32_t functions[] = { IN_RECURSIVE, IN_RECURSIVE, IN_OTHER, IN_WITH_R7 };
	struct unwind_frame plain[FIXTURE_FRAMES];
	uint32_t path[64] = { 0 };
	uint64_t seed = 1;

	for (int round = 0; round < 20000; round++) {
		uint32_t depth = next_random(&seed) % 64;

		path[next_random(&seed) % 64] = next_random(&seed) % (round & 1024 ? 4 : 3);
		fixture->request.dump_limit = round & 4096 ? 1024 : 0;
		begin();
		for (uint32_t i = 0; i < depth; i++)
			call(functions[path[i]], i, 1);
		fixture->request.history = NULL;
		if (!sample_stops(-1, UNWIND_WHOLE, depth + 2))
			return false;
		memcpy(plain, fixture->frames, sizeof(plain));
		memset(fixture->frames, 0, sizeof(plain));
		fixture->request.history = fixture->history;
		if (!stops(UNWIND_WHOLE, depth + 2) || result.nr_borrowed ||
		    memcmp(plain, fixture->frames, (depth + 2) * sizeof(plain[0])))
			return false;
	}
	return true;
}

/* 24 frames under one caller, sampled whole with a dump of 32 frames. */
static bool start_descent(uint32_t caller, uint32_t saved)
{
	fixture->request.history = fixture->history;
	begin();
	call(caller, 0, 1);
	call(IN_RECURSIVE, saved, 24);
	return sample_stops(256, UNWIND_WHOLE, 27);
}

static bool deep_stack_is_completed(void)
{
	bool right = start_descent(IN_OTHER, 1);

	for (uint32_t count = 47; count < 200; count += 20) {
		call(IN_RECURSIVE, count, 20);
		right &= sample_stops(256, UNWIND_WHOLE, count) &&
			 result.nr_borrowed == count - 34 &&
			 fixture->frames[count - 2].pc == IN_OTHER;
	}
	return right;
}

static bool no_join_without_overlap(void)
{
	start_descent(IN_OTHER, 1);
	call(IN_RECURSIVE, 1, 40);
	return sample_stops(256, UNWIND_STACK_CUT, 34);
}

static bool no_join_if_saved_registers_differ(void)
{
	start_descent(IN_OTHER, 1);
	begin();
	call(IN_RECURSIVE, 2, 45);
	return sample_stops(256, UNWIND_STACK_CUT, 34);
}

static bool no_join_after_two_callers_were_seen(void)
{
	start_descent(IN_OTHER, 1);
	start_descent(IN_RECURSIVE, 1);
	call(IN_RECURSIVE, 1, 20);
	return sample_stops(256, UNWIND_STACK_CUT, 34);
}

static bool no_join_if_code_has_lookalike_caller(void)
{
	start_descent(IN_TWIN, 1);
	call(IN_RECURSIVE, 1, 20);
	return sample_stops(256, UNWIND_STACK_CUT, 34);
}

static bool no_join_across_spaces(void)
{
	start_descent(IN_OTHER, 1);
	call(IN_RECURSIVE, 1, 20);
	fixture->space.id++;
	return sample_stops(256, UNWIND_STACK_CUT, 34);
}

static bool child_inherits_history(void)
{
	static uint64_t memory[256];

	start_descent(IN_OTHER, 1);
	fixture->request.history = unwind_history_init(memory, sizeof(memory));
	unwind_history_inherit(fixture->request.history, fixture->history, 1, ++fixture->space.id);
	return sample_stops(64, UNWIND_WHOLE, 27) && result.nr_borrowed == 17;
}

#define TEST(name)          \
	{                   \
#name, name \
	}

static const struct {
	const char *name;
	bool (*run)(void);
} tests[] = {
	TEST(whole_stack),
	TEST(depth_limit),
	TEST(short_dump),
	TEST(unknown_code),
	TEST(null_call_keeps_its_callers),
	TEST(wild_call_keeps_its_callers),
	TEST(zero_is_no_proof_of_a_start),
	TEST(return_address_not_after_call),
	TEST(only_sp_and_pc_known),
	TEST(frame_pointer_below_sp),
	TEST(flags_decide_conditional_pop),
	TEST(new_thread),
	TEST(signal_through_restorer),
	TEST(signal_through_sigpage),
	TEST(old_signal_through_vectors),
	TEST(helper_page),
	TEST(warm_walk_asks_nothing),
	TEST(new_space_forgets_layout),
	TEST(flush_forgets_rules),
	TEST(too_little_memory),
	TEST(stop_names),
	TEST(history_changes_nothing),
	TEST(deep_stack_is_completed),
	TEST(no_join_without_overlap),
	TEST(no_join_if_saved_registers_differ),
	TEST(no_join_after_two_callers_were_seen),
	TEST(no_join_if_code_has_lookalike_caller),
	TEST(no_join_across_spaces),
	TEST(child_inherits_history),
};

int main(void)
{
	ksft_print_header();
	ksft_set_plan(ARRAY_SIZE(tests));
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		memset(stack, 0, sizeof(stack));
		fixture = fixture_new(&image, (struct unwind_range){ 0 });
		begin();
		ksft_test_result(tests[i].run(), "%s\n", tests[i].name);
		fixture_free(fixture);
	}
	ksft_finished();
}
