// SPDX-License-Identifier: GPL-2.0
/* humble COMMAND...: runs it as root, but without the right to raise its priority. */
#include <linux/capability.h>
#include <sys/prctl.h>

#include "program.h"

int main(int argc, char **argv)
{
	MUST(argc > 1 && !prctl(PR_CAPBSET_DROP, CAP_SYS_NICE));
	execvp(argv[1], argv + 1);
	err(1, "%s", argv[1]);
}
