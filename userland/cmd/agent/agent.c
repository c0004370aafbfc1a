// SPDX-License-Identifier: GPL-2.0
/* armstack agent PATH [WORD]: what --adb and --ssh run on the device. It is not for users. */
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "remote/agent/agent.h"

int cmd_agent(int argc, char **argv)
{
	struct stat named, own;

	/* It removes that file, which must be the copy that the host has sent. */
	if (argc < 2 || *argv[1] != '/' || !starts_with(lbasename(argv[1]), "armstack-") ||
	    stat(argv[1], &named) || stat("/proc/self/exe", &own) || named.st_ino != own.st_ino)
		errx(EXIT_USAGE, "agent is for armstack's own use: see --adb and --ssh");
	if (argc > 2 && !strcmp(argv[2], AGENT_TRIAL))
		return !message_send_text(STDOUT_FILENO, MESSAGE_HELLO,
					  format_text("%u", geteuid()));
	return agent_run(argv[1], argc == 2);
}
