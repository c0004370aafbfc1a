/* SPDX-License-Identifier: GPL-2.0 */
/* The commands, and what they share. */
#ifndef COMMANDS_H
#define COMMANDS_H

#include "lib/heap/heap.h"

#ifdef __arm__
#define ON_ARM true
#else
#define ON_ARM false
#endif

/* The build sets this for the static helper, and the linker then drops what only a host needs. */
#ifndef IS_DEVICE_HELPER
#define IS_DEVICE_HELPER false
#endif

/* Each takes its own name as argv[0], and returns the exit status. */
int cmd_agent(int argc, char **argv);
int cmd_check(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_report(int argc, char **argv);

/* The argument of an option, or an exit with a message that names the option and the range. */
uint64_t parse_integer(const char *option, const char *text, uint64_t min, uint64_t max);
uint64_t parse_seconds(const char *option, const char *text);
uint64_t parse_milliseconds(const char *option, const char *text);

#endif
