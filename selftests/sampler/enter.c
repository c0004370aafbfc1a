// SPDX-License-Identifier: GPL-2.0
/*
 * enter PROGRAM...: runs it in /device/inputs, with /device as its root and without privileges.
 * A device's C library may have the same path as the guest's own.
 */
#include <err.h>
#include <unistd.h>

#define USER 1000

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(125, "give a program");
	if (chroot("/device") || chdir("/inputs") || setgid(USER) || setuid(USER))
		err(125, "/device");
	execv(argv[1], argv + 1);
	err(125, "%s", argv[1]);
}
