// SPDX-License-Identifier: GPL-2.0
#include "cmd/remote_options.h"

bool take_remote_option(struct remote_options *options, int option)
{
	switch (option) {
	case OPTION_ADB:
		options->by_adb = true;
		options->serial = optarg;
		return true;
	case OPTION_SSH:
		if (!*optarg || *optarg == '-')
			errx(EXIT_USAGE,
			     "--ssh takes a host such as root@box, not '%s'. Put ssh's options in ~/.ssh/config",
			     optarg);
		options->host = optarg;
		return true;
	case OPTION_MODULE:
		options->module = optarg;
		return true;
	case OPTION_DEVICE_DIR:
		if (*optarg != '/' || strpbrk(optarg, "'\n"))
			errx(EXIT_USAGE,
			     "--device-dir takes a whole path with no quote in it, not '%s'",
			     optarg);
		options->folder = optarg;
		return true;
	default:
		return false;
	}
}

void settle_remote_options(const struct remote_options *options, const char *command)
{
	if (options->by_adb && options->host)
		errx(EXIT_USAGE, "--adb and --ssh both name a device: give one");
	if (is_remote(options) && IS_DEVICE_HELPER)
		errx(EXIT_USAGE,
		     "this is the device's armstack: --adb and --ssh are for the host's");
	if (!is_remote(options) && (options->module || options->folder))
		errx(EXIT_USAGE,
		     "--module and --device-dir apply to --adb or --ssh, which was not given");
	if (!is_remote(options) && !ON_ARM)
		errx(1,
		     "%s runs on the ARM device: reach that with --adb or --ssh HOST, or use 'make run'",
		     command);
}
