/* SPDX-License-Identifier: GPL-2.0 */
/* The probes' handlers. */
#ifndef ARMSTACK_FAULT_H
#define ARMSTACK_FAULT_H

#include <linux/kprobes.h>

int armstack_on_fault(struct kprobe *kprobe, struct pt_regs *regs);
int armstack_on_new_page(struct kprobe *kprobe, struct pt_regs *regs);
int armstack_on_signal(struct kprobe *kprobe, struct pt_regs *regs);

#endif
