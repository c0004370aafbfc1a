/* SPDX-License-Identifier: MIT */
/* The recording's file: how the first process begins it, and how the programs that it runs join in. */
#ifndef SAMPLER_OUTPUT_H
#define SAMPLER_OUTPUT_H

#include <fcntl.h>

#include "lib/basics.h"

#define OUTPUT_FLAGS (O_RDWR | O_APPEND)

/* These two log why they fail, and return a negative errno. */
int output_begin(const char *path);
/* Gives the name of the file's event, which lasts until the next call. */
int output_join(const char *path, int signal, const char **event);
void output_close(void);

/* Has the file say that samples are missing. It needs no descriptor, and is signal-safe. */
void output_raise_flag(void);

#endif
