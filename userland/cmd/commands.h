/* SPDX-License-Identifier: GPL-2.0 */
/* The commands, and what they share. */
#ifndef COMMANDS_H
#define COMMANDS_H

#include "lib/heap/heap.h"

/* Each takes its own name as argv[0], and returns the exit status. */
int cmd_check(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_report(int argc, char **argv);

/* The argument of an option, or an exit with a message that names the option and the range. */
uint64_t parse_integer(const char *option, const char *text, uint64_t min, uint64_t max);
uint64_t parse_seconds(const char *option, const char *text);
uint64_t parse_milliseconds(const char *option, const char *text);

#endif
