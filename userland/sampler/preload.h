/* SPDX-License-Identifier: MIT */
/* What only the shared library does: it starts from the environment, and follows new threads. */
#ifndef SAMPLER_PRELOAD_H
#define SAMPLER_PRELOAD_H

#include <stdbool.h>

/* The environment started a recording. */
extern bool follow_threads;

#endif
