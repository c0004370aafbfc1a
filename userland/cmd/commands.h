/* SPDX-License-Identifier: GPL-2.0 */
/* Each command takes its own name as argv[0], and returns the exit status. */
#ifndef COMMANDS_H
#define COMMANDS_H

int cmd_check(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_report(int argc, char **argv);

#endif
