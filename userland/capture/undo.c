// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/undo.h"
#include "lib/heap/heap.h"
#include "lib/procfs/procfs.h"

#define SETTLE_STEP_US 500
#define SETTLE_STEPS 2000

struct undo {
	struct undo *next;
	char *path;
	char *value; /* to write there, or NULL to remove the file */
	pid_t guard; /* or -1 */
	int lifeline; /* the guard reads the other end of this pipe */
	int claim; /* holds the lock that tells other recorders of the change, or is -1 */
};

static struct undo *pending;

static void perform(const struct undo *undo)
{
	if (undo->value)
		write_setting(undo->path, undo->value);
	else
		unlink(undo->path);
}

/*
 * Whatever is aimed at the recorder must miss its guard. "killall -9 armstack" goes by the
 * executable as well as the name, so the guard becomes a shell where there is one.
 */
static __attribute__((noreturn)) void guard(const struct undo *undo, int lifeline)
{
	static const char *const shells[] = { "/bin/sh", "/system/bin/sh" };
	const char *script = undo->value ? "read end; echo \"$2\" >\"$1\"" : "read end; rm \"$1\"";
	char byte;

	setsid();
	signal(SIGHUP, SIG_IGN);
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	write_setting("/proc/self/oom_score_adj", "-1000");
	/* It must keep no event alive, and no pipe that someone reads to its end. */
	dup2(lifeline, STDIN_FILENO);
	fcntl(STDIN_FILENO, F_SETFD, 0);
	closefrom(STDIN_FILENO + 1);

	for (size_t i = 0; i < ARRAY_SIZE(shells); i++)
		execl(shells[i], "sh", "-c", script, "undo", undo->path, undo->value, NULL);
	while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
		;
	perform(undo);
	_exit(0);
}

/* Once it sleeps it is in place, and gives a recording of the whole system no records. */
static void let_settle(pid_t pid)
{
	struct proc_stat stat;

	for (int i = 0; i < SETTLE_STEPS && proc_stat(pid, pid, &stat) && !strchr("SZ", stat.state);
	     i++)
		usleep(SETTLE_STEP_US);
}

/*
 * Each recorder that needs a setting changed locks a byte of its file, and the last one puts it
 * back. These are write locks, so a user who cannot change the setting cannot keep it changed.
 */
static int claim_setting(const char *path)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = getpid(), .l_len = 1 };
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	fcntl(fd, F_SETLK, &lock);
	return fd;
}

bool is_changed_by_another(const char *path)
{
	struct flock lock = { .l_type = F_RDLCK };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool claimed = !fcntl(fd, F_GETLK, &lock) && lock.l_type != F_UNLCK;

	close(fd);
	return claimed;
}

static void undo_all(void)
{
	while (pending)
		undo_now(pending);
}

static struct undo *add_undo(char *path, char *value)
{
	struct undo *undo = xmalloc(sizeof(*undo));
	static bool registered;
	int ends[2];

	if (!registered)
		registered = !atexit(undo_all);
	*undo = (struct undo){ pending, path, value, -1, -1, -1 };
	pending = undo;
	if (pipe2(ends, O_CLOEXEC))
		return undo;
	undo->lifeline = ends[1];
	undo->guard = fork();
	if (!undo->guard)
		guard(undo, ends[0]);
	close(ends[0]);
	if (undo->guard > 0)
		let_settle(undo->guard);
	return undo;
}

static void forget(struct undo *undo)
{
	struct undo **link = &pending;

	while (*link != undo)
		link = &(*link)->next;
	*link = undo->next;
	if (undo->guard > 0) {
		kill(undo->guard, SIGKILL);
		waitpid(undo->guard, NULL, 0);
	}
	close(undo->lifeline);
	free(undo->path);
	free(undo->value);
	free(undo);
}

struct undo *change_setting(const char *path, const char *value, const char *old_value)
{
	struct undo *undo;

	if (access(path, W_OK))
		return NULL;
	undo = add_undo(xstrdup(path), xstrdup(old_value));
	if (undo->guard > 0 && write_setting(path, value)) {
		undo->claim = claim_setting(path);
		return undo;
	}
	forget(undo);
	return NULL;
}

void remove_at_end(const char *path)
{
	/* rm must not take the name for an option. */
	add_undo(concat(*path == '/' ? "" : "./", path, NULL), NULL);
}

void undo_now(struct undo *undo)
{
	if (!undo)
		return;
	/* Of two that end at once, each lets go before it looks, so one of them finds no other. */
	close(undo->claim);
	if (!undo->value || !is_changed_by_another(undo->path))
		perform(undo);
	forget(undo);
}

bool is_guard(pid_t pid)
{
	for (const struct undo *undo = pending; undo; undo = undo->next)
		if (undo->guard == pid)
			return true;
	return false;
}
