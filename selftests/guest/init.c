// SPDX-License-Identifier: GPL-2.0
/*
 * The guest's init: run one command, hand /out to the host, report the verdict.
 *
 * ttyAMA0 is the kernel's alone. The command's stdout and stderr leave by ttyAMA1 and ttyAMA2,
 * and the verdict by ttyAMA3, so nothing that is printed can pass for one.
 */
#include <fcntl.h>
#include <linux/random.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

/*
 * If the host wants /out, this file has the address and size of RAM that mem= hides from the
 * kernel. No faster channel exists in every kernel since 3.0.
 */
#define OUT_WINDOW "/.guest/out-window"

static void must(int ok, const char *what)
{
	if (ok)
		return;
	/* The kernel panics when init exits, which ends the run and shows this. */
	perror(what);
	exit(1);
}

static void mount_all(void)
{
	static const char *const dirs[] = { "/proc", "/sys",	 "/dev",      "/tmp", "/out",
					    "/disk", "/usr/bin", "/usr/sbin", "/sbin" };

	for (size_t i = 0; i < sizeof(dirs) / sizeof(dirs[0]); i++)
		mkdir(dirs[i], 0755);
	chmod("/", 0755);
	chmod("/tmp", 01777);
	chmod("/out", 01777);
	must(!mount("proc", "/proc", "proc", 0, NULL), "mount /proc (CONFIG_PROC_FS)");
	must(!mount("sysfs", "/sys", "sysfs", 0, NULL), "mount /sys (CONFIG_SYSFS)");
	must(!mount("dev", "/dev", "devtmpfs", 0, NULL), "mount /dev (CONFIG_DEVTMPFS)");

	/* A kernel may lack these. */
	mkdir("/dev/pts", 0755);
	mount("devpts", "/dev/pts", "devpts", 0, NULL);
	mount("debugfs", "/sys/kernel/debug", "debugfs", 0, NULL);
	mount("tracefs", "/sys/kernel/tracing", "tracefs", 0, NULL);
}

/* The board has no source of entropy, so getrandom() would block for ever. */
static void claim_entropy(void)
{
	int fd = open("/dev/urandom", O_WRONLY), bits = 4096;

	must(fd >= 0 && !ioctl(fd, RNDADDTOENTCNT, &bits), "RNDADDTOENTCNT");
	close(fd);
}

static int open_serial(const char *path)
{
	int fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	struct termios mode;

	must(fd >= 0 && !tcgetattr(fd, &mode), path);
	cfmakeraw(&mode);
	must(!tcsetattr(fd, TCSANOW, &mode), path);
	/* Old PL011 drivers send a NUL when opened, so the host skips the first line. */
	must(write(fd, "\n", 1) == 1, path);
	return fd;
}

static pid_t spawn(char *const argv[], int out, int err)
{
	pid_t pid = fork();
	sigset_t none;

	must(pid >= 0, "fork");
	if (pid)
		return pid;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(err, STDERR_FILENO);
	execv("/bin/busybox", argv);
	perror("/bin/busybox");
	_exit(127);
}

static int exit_code(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void finish(pid_t pid, const char *what)
{
	int status;

	must(waitpid(pid, &status, 0) == pid && !status, what);
}

static void relay(struct pollfd *from, int to)
{
	char bytes[4096];
	ssize_t size = read(from->fd, bytes, sizeof(bytes));

	if (size <= 0)
		from->fd = -1;
	else
		must(write(to, bytes, size) == size, "write to the serial port");
}

/* The command writes to pipes, so that it does not take the host for a terminal. */
static int run_command(void)
{
	int serial[2] = { open_serial("/dev/ttyAMA1"), open_serial("/dev/ttyAMA2") };
	struct pollfd fds[3] = { { .events = POLLIN }, { .events = POLLIN }, { .events = POLLIN } };
	int out[2], err[2], status, code = -1;
	struct signalfd_siginfo info;
	pid_t command, pid;
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);
	must(!pipe2(out, O_CLOEXEC) && !pipe2(err, O_CLOEXEC), "pipe");
	fds[0].fd = out[0];
	fds[1].fd = err[0];
	fds[2].fd = signalfd(-1, &child, SFD_CLOEXEC);
	must(fds[2].fd >= 0, "signalfd (CONFIG_SIGNALFD)");

	command = spawn((char *[]){ "sh", "/.guest/command", NULL }, out[1], err[1]);
	close(out[1]);
	close(err[1]);

	while (code < 0 || fds[0].fd >= 0 || fds[1].fd >= 0) {
		poll(fds, 3, -1);
		for (int i = 0; i < 2; i++)
			if (fds[i].revents)
				relay(&fds[i], serial[i]);
		if (!fds[2].revents || read(fds[2].fd, &info, sizeof(info)) < 0)
			continue;
		while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
			if (pid != command)
				continue;
			code = exit_code(status);
			/* What it left in the background would keep the pipes open. */
			kill(-1, SIGKILL);
		}
	}
	tcdrain(serial[0]);
	tcdrain(serial[1]);
	return code;
}

static char *map_window(long *size)
{
	int memory = open("/dev/mem", O_RDWR | O_CLOEXEC);
	FILE *file = fopen(OUT_WINDOW, "re");
	char line[64], *rest, *window;
	long long address;

	must(memory >= 0, "/dev/mem (CONFIG_DEVMEM)");
	must(file && fgets(line, sizeof(line), file), OUT_WINDOW);
	fclose(file);
	address = strtoll(line, &rest, 0);
	*size = strtol(rest, NULL, 0);
	window = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, address);
	must(window != MAP_FAILED, "map /dev/mem");
	return window;
}

/* Returns the size of the archive, or -1 if it does not fit. */
static long archive_out(void)
{
	long size = 0, room, got;
	char *window = map_window(&room);
	int archive[2];
	pid_t tar;

	must(!pipe2(archive, O_CLOEXEC), "pipe");
	tar = spawn((char *[]){ "tar", "-c", "-C", "/out", ".", NULL }, archive[1], STDERR_FILENO);
	close(archive[1]);

	while ((got = read(archive[0], window + size, room - size)) > 0)
		size += got;
	if (size == room)
		return -1;
	finish(tar, "archive /out");
	return size;
}

int main(void)
{
	int code, verdict;
	long size = 0;

	mount_all();
	claim_entropy();
	setenv("PATH", "/usr/local/bin:/usr/bin:/usr/sbin:/bin:/sbin", 1);
	setenv("HOME", "/", 1);
	finish(spawn((char *[]){ "busybox", "--install", "-s", NULL }, 1, 2), "busybox --install");

	code = run_command();
	if (!access(OUT_WINDOW, F_OK))
		size = archive_out();

	verdict = open_serial("/dev/ttyAMA3");
	dprintf(verdict, "%d %ld\n", code, size);
	for (;;)
		pause();
}
