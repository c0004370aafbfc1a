/* SPDX-License-Identifier: GPL-2.0 */
/* What would make a kprobe crash this kernel. Each check logs its reason when it fails. */
#ifndef ARMSTACK_HAZARDS_H
#define ARMSTACK_HAZARDS_H

#include <linux/kprobes.h>

bool armstack_traps_can_nest(void);

/* The probe must have been registered, which gives it its address. */
bool armstack_can_arm(const struct kprobe *kprobe);

#endif
