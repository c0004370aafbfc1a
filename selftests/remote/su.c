// SPDX-License-Identifier: GPL-2.0
/* As the su of Android's debug builds: it takes a user and a command's words, and knows no -c. */
#include <err.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc < 3 || strcmp(argv[1], "0"))
		errx(1, "invalid uid");
	if (setuid(0))
		err(1, "setuid");
	execv(argv[2], argv + 2);
	err(1, "%s", argv[2]);
}
