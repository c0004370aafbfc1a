// SPDX-License-Identifier: GPL-2.0
#include <sys/utsname.h>

#include "capture/perf/chain.h"
#include "lib/heap/heap.h"

/* Old kernels stop at 255 entries, and new ones at 127 unless they are told otherwise. */
#define MAX_PART 255

/* MediaTek's kernels reset the device if too many aborts nest, and a wild pointer causes one. */
static bool counts_aborts(void)
{
	char *symbols = read_text("/proc/kallsyms");
	bool counts = symbols && strstr(symbols, " aee_stop_nested_panic\n");

	free(symbols);
	return counts;
}

/*
 * The walk does not turn page faults off. One is refused in an interrupt, or where a kernel with
 * CONFIG_PREEMPT holds preemption off. Anywhere else it would be handled, and sleep inside perf.
 */
bool user_chain_is_safe(const struct perf_event_attr *attr)
{
	bool in_interrupt =
		attr->type == PERF_TYPE_HARDWARE ||
		(attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CPU_CLOCK);
	struct utsname system;

	return (in_interrupt || (!uname(&system) && strstr(system.version, " PREEMPT "))) &&
	       !counts_aborts();
}

static record_u64 *append(record_u64 *to, const record_u64 *frames, uint32_t nr)
{
	return nr ? mempcpy(to, frames, min_u64(nr, MAX_PART) * sizeof(*to)) : to;
}

void complete_chain(struct sample *sample, const struct perf_event_header *header,
		    const struct perf_event_attr *attr, bool has_pc)
{
	static record_u64 chain[2 * (1 + MAX_PART) + 1];
	bool in_user = (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	const record_u64 *kernel, *user;
	uint32_t nr_kernel = sample_frames(sample, PERF_CONTEXT_KERNEL, &kernel);
	uint32_t nr_user = sample_frames(sample, PERF_CONTEXT_USER, &user);
	/* The kernel marks the user part if there is one, even if it finds nothing to put there. */
	bool is_kernel_thread = nr_kernel && !attr->exclude_callchain_user &&
				kernel + nr_kernel == sample->callchain + sample->nr;
	record_u64 *end = chain, ip = sample->ip;

	if (!in_user) {
		*end++ = PERF_CONTEXT_KERNEL;
		end = nr_kernel ? append(end, kernel, nr_kernel) : append(end, &ip, 1);
	}
	if (!is_kernel_thread)
		*end++ = PERF_CONTEXT_USER;
	if (nr_user && has_pc)
		end = append(end, user, nr_user);
	else if (in_user)
		end = append(append(end, &ip, 1), user, nr_user);
	sample->callchain = chain;
	sample->nr = end - chain;
}
