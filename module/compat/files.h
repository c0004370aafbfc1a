/* SPDX-License-Identifier: GPL-2.0 */
/* The device file. */
#ifndef ARMSTACK_COMPAT_FILES_H
#define ARMSTACK_COMPAT_FILES_H

#include <linux/poll.h>

#ifndef HAVE_POLL_T
#define __poll_t unsigned int
#define EPOLLIN POLLIN
#define EPOLLPRI POLLPRI
#define EPOLLERR POLLERR
#endif

#endif
