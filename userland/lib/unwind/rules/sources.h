/* SPDX-License-Identifier: MIT */
/* The sources of rules. Addresses are link-time ones; a "pc" has the Thumb bit. */
#ifndef UNWIND_SOURCES_H
#define UNWIND_SOURCES_H

#include "lib/unwind/plain/cache.h"
#include "lib/unwind/decode/patterns.h"

/* The place a rule is wanted for, and the memory to work in. */
struct site {
	struct explorer *explorer;
	struct cache *cache;
	const struct unwind_image *image;
	const struct unwind_range *code;
	uint32_t pc;
	bool is_return; /* pc follows a call in progress, so LR and r0-r3 are gone */
	struct conditions conditions;
};

/* Each fills in the values of a rule, and leaves its kind to the caller. */

/* exidx.c. Right at call sites, and not inside a prologue or epilogue. */
bool unwind_rule_from_tables(const struct site *site, struct rule *rule);

/* epilogue.c: follows the code forwards to a return. */
enum ending {
	ENDING_RETURN, /* the rule is proved */
	ENDING_RESUME, /* so it is, but the caller may go on at any instruction */
	ENDING_TAIL_CALL, /* the rule holds if a jump through a register leaves the function */
	ENDING_GOTO, /* none found; there are computed jumps, and no sign of a frame */
	ENDING_NONE, /* none found, and no sign of a frame */
	ENDING_SWITCH, /* longjmp or a throw, where any register may be the target's */
	ENDING_LOST, /* never returned: a quick search must be done again with care */
	ENDING_FRAMED, /* none found, but the code behaves as if registers had been saved */
};

enum ending unwind_rule_from_epilogue(const struct site *site, struct rule *rule);

/* For each of r4-r10: how far below the caller's SP its value is, or one of these. */
enum {
	PLACE_UNKNOWN,
	PLACE_UNCHANGED
};

void unwind_find_saved_registers(const struct site *site, uint16_t *places);

/* prologue.c: finds where the frame was built, and follows the code from there. */
bool unwind_rule_from_prologue(const struct site *site, enum ending ending, struct rule *rule);

/* Likewise, where the function's entry is known and LR has not been touched since. */
bool unwind_rule_from_entry(const struct site *site, uint32_t entry, struct rule *rule);

/* If the function at entry makes a frame and then jumps through a register: the rule there. */
bool unwind_rule_for_dispatcher(const struct site *site, uint32_t entry, struct rule *rule);
/* The nearest instruction before the site that saves LR, or 0. */
uint32_t unwind_find_prologue(const struct site *site, uint32_t pc);

/* Whether ARM code runs from there to the site with no branch, and so still has that frame. */
bool unwind_runs_from_prologue(const struct site *site);

/* Where the prologue that saves LR at pc starts: *reserved bytes may be taken before it. */
uint32_t unwind_prologue_start(const struct unwind_range *code, uint32_t pc, uint32_t *reserved);

/* Whether the prologue that saves LR at pc plainly builds the frame that the rule describes. */
bool unwind_prologue_fits(const struct unwind_range *code, uint32_t pc, const struct rule *rule);

/* saved_sp.c: for a frame that SP is loaded back from. It gives the values of RULE_SAVED_SP. */
bool unwind_rule_from_saved_sp(const struct site *site, struct rule *rule);

/* growing.c: if the function's frame has no fixed size, replaces the values of a rule for it. */
bool unwind_rule_for_growing_frame(const struct site *site, struct rule *rule);

/* callers.c: for a function that calls others without having saved LR. */
enum rule_kind unwind_rule_from_callers(const struct site *site, struct rule *rule);
/* The return address of the next call of entry in the site's segment, or with last 0 the first. */
uint32_t unwind_next_caller(const struct site *site, uint32_t entry, uint32_t last);

/* kernel.c. These two set the kind as well. */
bool unwind_rule_for_trampoline(const struct site *site, struct rule *rule);
bool unwind_rule_for_kernel_page(const struct unwind_image *image, uint32_t address, bool is_return,
				 struct rule *rule);

#define HELPER_PAGE 0xffff0000u

/* choose.c: asks the sources in the right order. It may change the site's mode. */
void unwind_choose_rule(struct site *site, enum cache_key key, struct rule *rule);

#endif
