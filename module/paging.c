// SPDX-License-Identifier: GPL-2.0
#include <linux/mutex.h>

#include "paging.h"
#include "probes/probes.h"
#include "sample.h"
#include "tracepoints.h"

unsigned int armstack_paging_wanted;
bool armstack_paging_by_probes;

static DEFINE_MUTEX(paging_lock);
static unsigned int cow_users, fault_users;
/* The tracepoints can be switched before init and after exit, when nothing can be installed. */
static bool ready;
static unsigned int installed;

static int get_hooks(unsigned int event)
{
	int error = armstack_hook_get(&armstack_fault_hook);

	if (error || event != PAGING_COW)
		return error;
	error = armstack_hook_get(&armstack_copy_hook);
	if (error)
		armstack_hook_put(&armstack_fault_hook);
	return error;
}

static void put_hooks(unsigned int event)
{
	if (event == PAGING_COW)
		armstack_hook_put(&armstack_copy_hook);
	armstack_hook_put(&armstack_fault_hook);
}

/* Brings what is installed into line with what is wanted. */
static int update(void)
{
	unsigned int wanted = 0, event;
	int error = 0;

	if (ready)
		wanted = (cow_users ? PAGING_COW : 0) | (fault_users ? PAGING_FAULTS : 0);
	WRITE_ONCE(armstack_paging_wanted, wanted);
	if (armstack_paging_by_probes)
		return armstack_probes_update();

	for (event = PAGING_COW; !error && event <= PAGING_FAULTS; event <<= 1) {
		if (installed & ~wanted & event)
			put_hooks(event);
		else if (wanted & ~installed & event)
			error = get_hooks(event);
		if (!error)
			installed = (installed & ~event) | (wanted & event);
	}
	return error;
}

static unsigned int *users_of(unsigned int event)
{
	return event == PAGING_COW ? &cow_users : &fault_users;
}

bool armstack_paging_check(unsigned int event, char obstacle[OBSTACLE_SIZE])
{
	return armstack_paging_by_probes ||
	       (armstack_hook_check(&armstack_fault_hook, obstacle) &&
		(event != PAGING_COW || armstack_hook_check(&armstack_copy_hook, obstacle)));
}

int armstack_paging_get(unsigned int event)
{
	int error;

	mutex_lock(&paging_lock);
	++*users_of(event);
	error = update();
	if (error) {
		--*users_of(event);
		update();
	}
	mutex_unlock(&paging_lock);
	return error;
}

void armstack_paging_put(unsigned int event)
{
	mutex_lock(&paging_lock);
	--*users_of(event);
	update();
	mutex_unlock(&paging_lock);
}

int __init armstack_paging_init(void)
{
	int result = armstack_probes_register();

	if (result < 0)
		return result;
	armstack_pages_init();
	mutex_lock(&paging_lock);
	armstack_paging_by_probes = result;
	ready = true;
	update();
	mutex_unlock(&paging_lock);
	return 0;
}

void armstack_paging_exit(void)
{
	bool had_probes = armstack_paging_by_probes;

	mutex_lock(&paging_lock);
	ready = false;
	update();
	armstack_paging_by_probes = false;
	mutex_unlock(&paging_lock);
	if (had_probes)
		armstack_probes_unregister();
}

void armstack_report_paging(const struct paging *paging, enum mm_lock lock)
{
	struct sighting seen = { .value = paging->address, .returned_from = paging->returned_from };

	if (paging->copied == SOURCE_NOTHING && !paging->timed)
		return;
	armstack_trace_paging(paging, lock);
	if (paging->copied != SOURCE_NOTHING) {
		seen.type = ARMSTACK_COW;
		seen.flags = (paging->copied != SOURCE_FILE ? ARMSTACK_ANON : 0) |
			     (paging->remote ? ARMSTACK_REMOTE : 0);
		armstack_sample_fault(&seen);
	}
	if (paging->timed) {
		seen.type = ARMSTACK_TIMED_FAULT;
		seen.flags = paging->outcome << ARMSTACK_OUTCOME_SHIFT |
			     (paging->write ? ARMSTACK_WRITE : 0);
		seen.duration = paging->duration;
		armstack_sample_fault(&seen);
	}
}
