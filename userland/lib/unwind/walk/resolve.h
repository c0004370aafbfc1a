/* SPDX-License-Identifier: MIT */
#ifndef UNWIND_RESOLVE_H
#define UNWIND_RESOLVE_H

#include "lib/unwind/rules/sources.h"

struct unwinder {
	struct cache cache;
	struct unwind_regs interrupted; /* from the last signal frame */
	/* The return address that the last walk did not take for a frame, and its SP; or an SP of 0. */
	uint32_t refused_pc, refused_sp;
	uint32_t last_new; /* the address that was last added to the cache of a space */
	struct explorer explorer;
};

/* The rule for a run-time address, good until the next call; NULL if it is in no known code. */
const struct rule *unwind_resolve(struct unwinder *unwinder, const struct unwind_space *space,
				  uint32_t address, enum cache_key key);

/* Makes a site of a run-time address, for further analysis; false if it is in no known file. */
bool unwind_locate(struct unwinder *unwinder, const struct unwind_space *space, uint32_t address,
		   bool is_return, struct site *site);

#endif
