// SPDX-License-Identifier: GPL-2.0
#include "needs.h"
#include "paging.h"

#define ALL_EVENTS (BIT(ARMSTACK_NR_EVENTS) - 1)
#define FAULTS (BIT(ARMSTACK_ANY_FAULT) | BIT(ARMSTACK_MINOR_FAULT) | BIT(ARMSTACK_MAJOR_FAULT))
#define WITH_ADDRESS (FAULTS | BIT(ARMSTACK_COW) | BIT(ARMSTACK_TIMED_FAULT))

/* A hook, or else an event of paging.h. */
static const struct need {
	struct hook *hook;
	unsigned int paging;
	u32 needed_by, helps;
} needs[] = {
	{ &armstack_thread_hook, 0, ALL_EVENTS },
	{ &armstack_mapping_hook, 0, ALL_EVENTS },
	/* Without it, a fork is told only when the child first runs. */
	{ &armstack_wakeup_hook, 0, BIT(ARMSTACK_WAKEUP), ALL_EVENTS },
	/* Without these, an address in a heap or a stack that has grown has no name. */
	{ &armstack_data_hook, 0, 0, WITH_ADDRESS },
	{ &armstack_fault_hook, 0, FAULTS, WITH_ADDRESS },
	{ NULL, PAGING_COW, BIT(ARMSTACK_COW) },
	{ NULL, PAGING_FAULTS, BIT(ARMSTACK_TIMED_FAULT) },
};

bool armstack_can_record(enum armstack_type event, char obstacle[OBSTACLE_SIZE])
{
	const struct need *need;

	for (need = needs; need < needs + ARRAY_SIZE(needs); need++)
		if (need->needed_by & BIT(event) &&
		    !(need->hook ? armstack_hook_check(need->hook, obstacle) :
				   armstack_paging_check(need->paging, obstacle)))
			return false;
	return true;
}

int armstack_get_needs(const struct armstack_open *asked, unsigned int *held)
{
	int i, error;

	*held = 0;
	for (i = 0; i < ARRAY_SIZE(needs); i++) {
		const struct need *need = &needs[i];

		if (!(asked->events & (need->needed_by | need->helps)))
			continue;
		error = need->hook ? armstack_hook_get(need->hook) :
				     armstack_paging_get(need->paging);
		if (!error) {
			*held |= BIT(i);
		} else if (asked->events & need->needed_by) {
			armstack_put_needs(*held);
			*held = 0;
			return error;
		}
	}
	return 0;
}

void armstack_put_needs(unsigned int held)
{
	int i;

	for (i = ARRAY_SIZE(needs) - 1; i >= 0; i--) {
		if (!(held & BIT(i)))
			continue;
		if (needs[i].hook)
			armstack_hook_put(needs[i].hook);
		else
			armstack_paging_put(needs[i].paging);
	}
}
