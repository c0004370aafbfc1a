/* SPDX-License-Identifier: GPL-2.0 */
/* The module's device file. */
#ifndef CAPTURE_MODULE_DEVICE_H
#define CAPTURE_MODULE_DEVICE_H

#include "../module/abi.h"

/* Opens it and compares versions. Returns NULL, or else what would make that work. */
const char *device_open(int *fd);

/* NULL if the module can record the event now, else why not. It leaves no file open. */
const char *device_obstacle(enum armstack_type event);

#endif
