// SPDX-License-Identifier: GPL-2.0
/* Which instructions get the rule of a sampled one, in a small Thumb program. */
#include <inttypes.h>
#include <kselftest.h>

#include "fixture.h"
#include "lib/unwind/rules/spread.h"
#include "lib/unwind/walk/resolve.h"

#define CODE 0x10000u
#define AT(half) (CODE + 2 * (half) + THUMB)
#define NR_HALVES 64
#define HALVES(first, last) ((2ULL << (last)) - (1ULL << (first)))

/* clang-format off */
static const uint16_t code[256] __attribute__((aligned(4))) = {
	/*  0 push {r4, lr}; movs; cmp; beq 9 */        0xb510, 0x2401, 0x2800, 0xd004,
	/*  4 blx r3; adds; cmp; bne 2; pop {r4, pc} */ 0x4798, 0x3401, 0x2c09, 0xd1f9, 0xbd10,
	/*  9 movs; blx r2, which never returns */      0x2002, 0x4790,
	/* 11 a leaf: movs; bx lr */                    0x2000, 0x4770,
	/* 13 push; movs; sub sp; movs; add sp; pop */  0xb510, 0x2000, 0xb082, 0x2000, 0xb002, 0xbd10,
	/* 19 push; cmp; bhi 24; movs; pop */           0xb510, 0x2803, 0xd801, 0x2000, 0xbd10,
	/* 24 a leaf: movs; bx lr */                    0x2000, 0x4770,
	/* 26 a leaf: movs; svc; cmp; bx lr */          0x2000, 0xdf00, 0x2800, 0x4770,
	/* 30 push {r4, lr}; movs; str r7, [sp]; beq 35; movs r7 */ 0xb510, 0x2000, 0x9700, 0xd000, 0x2700,
	/* 35 movs; ldr r7, [sp]; movs; pop {r4, pc} */ 0x2000, 0x9f00, 0x2000, 0xbd10,
	/* 39 push {r7, lr}; movs; mov r7, sp; beq 44; sub sp */ 0xb580, 0x2000, 0x466f, 0xd000, 0xb082,
	/* 44 movs; mov sp, r7; pop {r7, pc} */ 0x2000, 0x46bd, 0xbd80,
};
/* clang-format on */

static const struct unwind_image image = { 1, CODE + 0x1000, .nr_segments = 1,
					   .segments = { { code, CODE, sizeof(code) } } };

/* A bit for each halfword that has a rule afterwards; all are set if one has a wrong rule. */
static uint64_t spread_from(uint32_t half)
{
	struct fixture *fixture = fixture_new(&image, (struct unwind_range){});
	struct unwinder *unwinder = fixture->unwinder;
	struct rule rule = *unwind_resolve(unwinder, &fixture->space, AT(half), KEY_EXACT);
	struct spread spread;
	uint64_t found = 0;
	struct site site;

	unwind_locate(unwinder, &fixture->space, AT(half), false, &site);
	unwind_spread_rule(&site, &rule, &spread);
	for (uint32_t i = 0; i < NR_HALVES; i++) {
		const struct rule *there = unwind_stretch_find(&unwinder->cache, image.id, AT(i));

		if (there)
			found |= rule_same_values(there, &rule) ? 1ULL << i : ~0ULL;
	}
	fixture_free(fixture);
	return found;
}

int main(void)
{
	static const struct {
		const char *name;
		uint32_t from;
		uint64_t expected;
	} tests[] = {
		{ "a body is covered, up to a call that never returns", 1, HALVES(1, 10) },
		{ "a leaf is covered up to its return", 11, HALVES(11, 12) },
		{ "a prologue keeps its rule to itself", 13, HALVES(13, 13) },
		{ "a rule ends where SP moves", 14, HALVES(14, 15) },
		{ "an impossible default does not lead into the next function", 20,
		  HALVES(20, 23) },
		{ "a rule ends at a system call", 26, HALVES(26, 27) },
		{ "a rule ends where a register is saved in the frame", 31, HALVES(31, 32) },
		{ "and where it is restored", 35, HALVES(35, 36) },
		{ "a rule from SP ends where a frame pointer is set", 40, HALVES(40, 41) },
	};

	ksft_print_header();
	ksft_set_plan(ARRAY_SIZE(tests));
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		uint64_t found = spread_from(tests[i].from);

		if (found != tests[i].expected)
			ksft_print_msg("%#" PRIx64 ", not %#" PRIx64 "\n", found,
				       tests[i].expected);
		ksft_test_result(found == tests[i].expected, "%s\n", tests[i].name);
	}
	ksft_finished();
}
