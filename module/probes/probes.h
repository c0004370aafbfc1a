/* SPDX-License-Identifier: GPL-2.0 */
/* Kprobes on the kernel's handling of faults. */
#ifndef ARMSTACK_PROBES_PROBES_H
#define ARMSTACK_PROBES_PROBES_H

#ifdef CONFIG_KPROBES

/* Returns 1 if they can be used, 0 if they cannot, and an error for a bad parameter. */
int armstack_probes_register(void);
void armstack_probes_unregister(void);

/* Arms those that the events in armstack_paging_wanted need, and no others. */
int armstack_probes_update(void);

#else

static inline int armstack_probes_register(void)
{
	return 0;
}

static inline void armstack_probes_unregister(void)
{
}

static inline int armstack_probes_update(void)
{
	return 0;
}

#endif
#endif
