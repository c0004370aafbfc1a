// SPDX-License-Identifier: GPL-2.0
/*
 * Callchains for perf events, with or without a PMU. Moved here from
 * perf_event.c, whose copyright notices apply.
 */

#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include <asm/stacktrace.h>
