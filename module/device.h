/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/armstack */
#ifndef ARMSTACK_DEVICE_H
#define ARMSTACK_DEVICE_H

#include <linux/miscdevice.h>

extern struct miscdevice armstack_device;

#endif
