/* SPDX-License-Identifier: MIT */
/* Not for signal handlers. */
#ifndef SAMPLER_LOG_H
#define SAMPLER_LOG_H

/* Returns -error. */
int log_error(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));
void log_warning(const char *message);

#endif
