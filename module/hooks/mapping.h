/* SPDX-License-Identifier: GPL-2.0 */
/* Telling of mappings. These may sleep. */
#ifndef ARMSTACK_HOOKS_MAPPING_H
#define ARMSTACK_HOOKS_MAPPING_H

#include "session.h"

/* The current task has faulted there, which may have made its stack grow. */
void armstack_tell_if_stack_grew(unsigned long address, unsigned long pages_before);

/* Tells all the mappings of each process that is marked as stale. */
void armstack_mend_mappings(struct session *session);

#endif
