/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks that a session needs for what it has asked. */
#ifndef ARMSTACK_NEEDS_H
#define ARMSTACK_NEEDS_H

#include "abi.h"
#include "hooks/hook.h"

/* Whether that event could be recorded now. If not, writes the reason. */
bool armstack_can_record(enum armstack_type event, char obstacle[OBSTACLE_SIZE]);

/* Installs them all or none. Sets *held to what must be put back. */
int armstack_get_needs(const struct armstack_open *asked, unsigned int *held);
void armstack_put_needs(unsigned int held);

#endif
