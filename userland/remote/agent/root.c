// SPDX-License-Identifier: GPL-2.0
/* Each su has its own way to take a command, and some ask for a password, so each is tried first. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "remote/agent/agent.h"

/* Long enough to find the phone and allow it there. */
#define PATIENCE_SECONDS 30
#define SECONDS_BEFORE_HINT 2

static const struct way {
	const char *program, *option;
	bool takes_line; /* for a shell, and not the words themselves */
} ways[] = {
	{ "su", "-c", true }, /* SuperSU, Superuser, Magisk */
	{ "su", "0", false }, /* Android's debug builds */
	{ "sudo", "-n", false },
};

/* The host puts no quote in the path. */
static void run_by(const struct way *way, const char *path, const char *word)
{
	if (way->takes_line)
		execlp(way->program, way->program, way->option,
		       format_text("'%s' agent '%s' %s", path, path, word), NULL);
	else
		execlp(way->program, way->program, way->option, path, "agent", path, word, NULL);
}

static bool says_root(int fd)
{
	struct inbox inbox = { .fd = fd };
	struct message message;

	for (int seconds = 0; seconds < PATIENCE_SECONDS;) {
		if (poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 1000) <= 0) {
			message_send(STDOUT_FILENO, MESSAGE_ALIVE, NULL, 0);
			if (++seconds == SECONDS_BEFORE_HINT)
				tell_user(
					xstrdup("waiting for su: allow it on the device's screen"));
			continue;
		}
		if (!inbox_fill(&inbox))
			break;
		while (inbox_take(&inbox, &message))
			if (message.type == MESSAGE_HELLO)
				return !strcmp(message.text, "0");
	}
	return false;
}

static bool gives_root(const struct way *way, const char *path)
{
	bool is_root;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return false;
	pid = fork();
	if (!pid) {
		/* With no terminal, it cannot ask for a password. */
		setsid();
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		run_by(way, path, AGENT_TRIAL);
		_exit(127);
	}
	close(ends[1]);
	is_root = pid > 0 && says_root(ends[0]);
	close(ends[0]);
	if (pid > 0 && (is_root || !kill(pid, SIGKILL)))
		waitpid(pid, NULL, 0);
	return is_root;
}

void become_root(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		if (gives_root(&ways[i], path))
			run_by(&ways[i], path, AGENT_AS_ROOT);
}
