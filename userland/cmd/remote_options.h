/* SPDX-License-Identifier: GPL-2.0 */
/* The options with which check and record run on a device, from the host. */
#ifndef CMD_REMOTE_OPTIONS_H
#define CMD_REMOTE_OPTIONS_H

#include <getopt.h>

#include "cmd/commands.h"
#include "remote/remote.h"

enum {
	OPTION_ADB = 1024,
	OPTION_SSH,
	OPTION_MODULE,
	OPTION_DEVICE_DIR,
};

/* clang-format off */
#define REMOTE_OPTIONS                                                  \
	{ "adb", optional_argument, NULL, OPTION_ADB },                 \
	{ "ssh", required_argument, NULL, OPTION_SSH },                 \
	{ "module", required_argument, NULL, OPTION_MODULE },           \
	{ "device-dir", required_argument, NULL, OPTION_DEVICE_DIR }
/* clang-format on */

#define REMOTE_USAGE                                                                      \
	"      --adb[=SERIAL]    run on the device that adb reaches\n"                    \
	"      --ssh HOST        run on the device that ssh reaches\n"                    \
	"      --module FILE     load this armstack.ko there, and unload it afterwards\n" \
	"      --device-dir DIR  the folder to use there: /data/local/tmp or /tmp by default\n"

/* Returns whether the option is one of those. */
bool take_remote_option(struct remote_options *options, int option);
/* Exits if they make no sense together, or if the command can run neither here nor there. */
void settle_remote_options(const struct remote_options *options, const char *command);

#endif
