/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints. */
#ifndef ARMSTACK_COMPAT_TRACING_H
#define ARMSTACK_COMPAT_TRACING_H

#include <linux/perf_event.h>

#include "frames.h"

#define perf_fetch_caller_regs fetch_own_regs

/* What a tracepoint calls for its first listener could not always fail. */
#ifdef HAVE_TRACEPOINT_REG_RESULT
#define TRACEPOINT_REG_TYPE int
#define TRACEPOINT_REG_RESULT(error) (error)
#else
#define TRACEPOINT_REG_TYPE void
#define TRACEPOINT_REG_RESULT(error) ((void)(error))
#endif

#endif
