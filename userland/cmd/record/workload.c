// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/record/record.h"

/* If the recorder fails first, the pipe closes and the command never runs. */
static void run_when_told(char **argv, int go, int exec_error)
{
	char byte;

	if (read(go, &byte, 1) == 1) {
		execvp(argv[0], argv);
		if (write(exec_error, &errno, sizeof(errno)) < 0)
			_exit(126);
	}
	_exit(127);
}

void workload_prepare(struct workload *workload, char **argv)
{
	int go[2], exec_error[2];

	if (pipe2(go, O_CLOEXEC) || pipe2(exec_error, O_CLOEXEC))
		err(1, "pipe");
	*workload = (struct workload){ argv, fork(), go[1], exec_error[0], false, 0 };
	if (workload->pid < 0)
		err(1, "fork");
	if (!workload->pid) {
		close(go[1]);
		run_when_told(argv, go[0], exec_error[1]);
	}
	close(go[0]);
	close(exec_error[1]);
}

void workload_start(struct workload *workload)
{
	int error = 0;

	if (write(workload->go, "", 1) != 1 ||
	    read(workload->exec_error, &error, sizeof(error)) < 0)
		error = errno;
	if (error)
		errx(error == ENOENT ? 127 : 126, "cannot run '%s': %s", workload->argv[0],
		     strerror(error));
	close(workload->go);
	close(workload->exec_error);
}

bool workload_has_ended(struct workload *workload)
{
	int status;

	if (workload->pid && !workload->ended && waitpid(workload->pid, &status, WNOHANG) > 0) {
		workload->ended = true;
		workload->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	}
	return workload->ended;
}

void workload_stop(struct workload *workload)
{
	if (workload->pid && !workload_has_ended(workload))
		kill(workload->pid, SIGTERM);
}
