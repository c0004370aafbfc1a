/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __ARM_PERF_READ_USER_H
#define __ARM_PERF_READ_USER_H

#include <linux/uaccess.h>

#ifdef CONFIG_MMU
/* Like __copy_from_user_inatomic(), but stops where that would fault. */
unsigned long perf_read_user(void *to, const void __user *from,
			     unsigned long len);
#else
#define perf_read_user __copy_from_user_inatomic
#endif

#endif
