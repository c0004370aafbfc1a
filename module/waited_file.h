/* SPDX-License-Identifier: GPL-2.0 */
/* The file on which the current task is about to block. */
#ifndef ARMSTACK_WAITED_FILE_H
#define ARMSTACK_WAITED_FILE_H

#include "session.h"

/* Adds an ARMSTACK_SWITCH_OUT record with the file. False if there is no file, and nothing was added. */
bool armstack_block_on_file(struct session *session);

#endif
