// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "capture/undo.h"
#include "remote/agent/agent.h"

#define MAX_ARGUMENT_BYTES (128 << 10)
#define MODULE_NAME "armstack"

/* What the agent listens to. The last three are pipes from the command, or -1. */
enum {
	FROM_HOST,
	FROM_STDOUT,
	FROM_STDERR,
	FROM_READY,
	NR_INPUTS
};

static struct {
	const char *path, *folder;
	struct pollfd inputs[NR_INPUTS];
	char *arguments;
	size_t arguments_size;
	struct store store;
	int session; /* see leave_session() */
	pid_t child; /* or 0 */
	bool has_failed, has_module, detaches, is_detached, is_ready, wants_save, is_done;
} agent;

static volatile sig_atomic_t link_is_down, is_told_to_stop;

static void on_signal(int number)
{
	if (number == SIGTERM)
		is_told_to_stop = true;
	if (number != SIGCHLD)
		link_is_down = true;
}

/* On a link that has gone silent, a write would block for ever. The alarm ends it. */
bool tell_host(enum message_type type, const void *bytes, size_t size)
{
	if (link_is_down)
		return false;
	if (!message_send(STDOUT_FILENO, type, bytes, min_u64(size, MESSAGE_SIZE)))
		link_is_down = true;
	else if (type == MESSAGE_BYTES || type == MESSAGE_ALIVE)
		alarm(LONGEST_SILENCE);
	return !link_is_down;
}

static void tell_and_free(enum message_type type, char *text)
{
	tell_host(type, text, strlen(text));
	free(text);
}

void tell_user(char *text)
{
	tell_and_free(MESSAGE_STDERR, reconcat(text, "armstack: ", text, "\n", NULL));
}

static void tell_end(int status)
{
	store_offer(&agent.store, true);
	tell_and_free(MESSAGE_ENDED, format_text("%d", status));
}

static void load_module(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), error;
	size_t size = lseek(fd, 0, SEEK_END);
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	error = bytes == MAP_FAILED || syscall(SYS_init_module, bytes, size, "") ? errno : 0;
	munmap(bytes, size);
	close(fd);
	unlink(path);
	agent.has_module = !error;
	agent.has_failed = error && error != EEXIST;
	if (error == EEXIST)
		tell_user(xstrdup("armstack.ko is loaded already, so that one is used, and stays"));
	else if (error == EPERM || error == ENOSYS)
		tell_user(format_text(
			"cannot load the module: %s",
			geteuid() ?
				"that needs root" :
				"this kernel takes none. 'armstack check' says what else would serve"));
	else if (error)
		tell_user(format_text(
			"cannot load the module: %s. The device's dmesg says why, and armstack-module builds one for its kernel",
			strerror(error)));
}

static char **make_argv(const char *command, int ready)
{
	char **argv = NULL;
	size_t count = 0;

	*APPEND(argv, count) = "armstack";
	*APPEND(argv, count) = (char *)command;
	if (agent.store.path) {
		*APPEND(argv, count) =
			concat("--output=", agent.store.path, "/" RECORDING_NAME, NULL);
		*APPEND(argv, count) = format_text("--ready-fd=%d", dup(ready));
	}
	for (size_t at = 0; at < agent.arguments_size; at += strlen(agent.arguments + at) + 1)
		*APPEND(argv, count) = agent.arguments + at;
	*APPEND(argv, count) = NULL;
	return argv;
}

/* In a session of its own, the command ends only when the agent says so, or dies. */
static void run_child(const char *command, const int *outputs)
{
	sigset_t none;

	setsid();
	prctl(PR_SET_PDEATHSIG, SIGINT);
	signal(SIGPIPE, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(outputs[FROM_STDOUT], STDOUT_FILENO);
	dup2(outputs[FROM_STDERR], STDERR_FILENO);
	execv(agent.path, make_argv(command, outputs[FROM_READY]));
	warn("cannot run %s", agent.path);
	_exit(126);
}

static void start_child(const char *command)
{
	int outputs[NR_INPUTS], ends[2];

	for (int i = FROM_STDOUT; i < NR_INPUTS; i++) {
		if (pipe2(ends, O_CLOEXEC))
			err(1, "pipe");
		fcntl(ends[0], F_SETFL, O_NONBLOCK);
		agent.inputs[i].fd = ends[0];
		outputs[i] = ends[1];
	}
	agent.child = fork();
	if (!agent.child)
		run_child(command, outputs);
	if (agent.child < 0) {
		tell_user(format_text("cannot start the helper: %m"));
		agent.child = 0;
		tell_end(1);
	}
	for (int i = FROM_STDOUT; i < NR_INPUTS; i++)
		close(outputs[i]);
}

static void start(enum message_type type)
{
	bool is_ready = !agent.has_failed;

	if (is_ready && type == MESSAGE_FETCH)
		tell_end(!store_adopt(&agent.store, agent.folder));
	else if (is_ready && type == MESSAGE_CHECK)
		start_child("check");
	else if (is_ready && store_create(&agent.store, agent.folder))
		start_child("record");
	else
		tell_end(1);
	agent.detaches = type == MESSAGE_DETACH;
}

static void add_arguments(const struct message *message)
{
	if (agent.arguments_size + message->size > MAX_ARGUMENT_BYTES) {
		if (!agent.has_failed)
			tell_user(format_text("the command is longer than %d bytes",
					      MAX_ARGUMENT_BYTES));
		agent.has_failed = true;
		return;
	}
	agent.arguments = xrealloc(agent.arguments, agent.arguments_size + message->size + 1);
	memcpy(agent.arguments + agent.arguments_size, message->text, message->size + 1);
	agent.arguments_size += message->size;
}

/* As Ctrl-C would, it reaches the recorded command too. */
static void interrupt_child(void)
{
	if (agent.child && kill(-agent.child, SIGINT))
		kill(agent.child, SIGINT);
}

static void obey(const struct message *message)
{
	switch (message->type) {
	case MESSAGE_BEAT:
		tell_host(MESSAGE_ALIVE, NULL, 0);
		store_offer(&agent.store, false);
		break;
	case MESSAGE_ARGUMENTS:
		add_arguments(message);
		break;
	case MESSAGE_LOAD:
		load_module(message->text);
		break;
	case MESSAGE_CHECK:
	case MESSAGE_RECORD:
	case MESSAGE_DETACH:
	case MESSAGE_FETCH:
		start(message->type);
		break;
	case MESSAGE_INTERRUPT:
		interrupt_child();
		break;
	case MESSAGE_SAVE:
		agent.wants_save = true;
		break;
	case MESSAGE_GET:
		send_file(message->text);
		break;
	case MESSAGE_REMOVE:
		if (agent.store.path && starts_with(message->text, agent.store.path))
			unlink(message->text);
		break;
	case MESSAGE_QUIT:
		agent.is_done = true;
		break;
	default:
		break;
	}
}

static void listen_to_host(void)
{
	static struct inbox inbox = { .fd = STDIN_FILENO };
	struct message message;

	if (!inbox_fill(&inbox))
		link_is_down = true;
	while (!link_is_down && inbox_take(&inbox, &message))
		obey(&message);
}

/* Returns whether there may be more. */
static bool relay(int input)
{
	int *fd = &agent.inputs[input].fd;
	char bytes[MESSAGE_SIZE];
	ssize_t got = read(*fd, bytes, sizeof(bytes));

	if (!got) {
		close(*fd);
		*fd = -1;
	} else if (got > 0 && input == FROM_READY) {
		agent.is_ready = true;
	} else if (got > 0) {
		tell_host(input == FROM_STDOUT ? MESSAGE_STDOUT : MESSAGE_STDERR, bytes, got);
	}
	return got == sizeof(bytes);
}

/* A program that the command has left behind may still hold the pipes. */
static void reap_child(void)
{
	int status;

	if (!agent.child || waitpid(agent.child, &status, WNOHANG) <= 0)
		return;
	agent.child = 0;
	for (int input = FROM_STDOUT; input < NR_INPUTS; input++) {
		/* A pipe holds 64 KiB. */
		for (int i = 0; i <= (64 << 10) / MESSAGE_SIZE && relay(input); i++)
			;
		close(agent.inputs[input].fd);
		agent.inputs[input].fd = -1;
	}
	if (WIFSIGNALED(status))
		tell_user(format_text("the helper was killed by signal %d", WTERMSIG(status)));
	tell_end(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static void detach(void)
{
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	store_mark_detached(&agent.store);
	tell_and_free(MESSAGE_ENDED, xstrdup("0"));
	tell_host(MESSAGE_BYE, NULL, 0);
	agent.is_detached = true;
	link_is_down = true;
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nothing, fd);
	close(nothing);
	close(agent.session);
}

static void serve(void)
{
	bool has_interrupted = false;
	sigset_t none;

	sigemptyset(&none);
	while (agent.child || !(link_is_down || agent.is_done)) {
		if ((link_is_down || agent.is_done) && (!agent.is_detached || is_told_to_stop) &&
		    !has_interrupted) {
			interrupt_child();
			has_interrupted = true;
		}
		agent.inputs[FROM_HOST].fd = link_is_down ? -1 : STDIN_FILENO;
		if (ppoll(agent.inputs, NR_INPUTS, NULL, &none) > 0) {
			for (int input = FROM_STDOUT; input < NR_INPUTS; input++)
				if (agent.inputs[input].revents)
					relay(input);
			if (agent.inputs[FROM_HOST].revents)
				listen_to_host();
		}
		reap_child();
		if (agent.child && agent.is_ready && agent.wants_save)
			agent.wants_save = kill(agent.child, SIGUSR2);
		if (agent.child && agent.is_ready && agent.detaches && !link_is_down)
			detach();
	}
}

/* SIGALRM must interrupt a write. The others come only while the agent sleeps, so none is missed. */
static void catch_signals(void)
{
	static const int numbers[] = { SIGCHLD, SIGHUP, SIGINT, SIGTERM };
	struct sigaction action = { .sa_handler = on_signal };
	sigset_t blocked;

	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		sigaction(numbers[i], &action, NULL);
		sigaddset(&blocked, numbers[i]);
	}
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	sigaction(SIGALRM, &action, NULL);
	signal(SIGPIPE, SIG_IGN);
}

/*
 * adbd and sshd end the link when their child ends, and may kill it when the link drops. So that
 * process only waits for a pipe to close, and the agent goes on in another.
 */
static void leave_session(void)
{
	int ends[2];
	char byte;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (pid) {
		close(ends[1]);
		_exit(read(ends[0], &byte, 1) < 0);
	}
	setsid();
	close(ends[0]);
	agent.session = ends[1];
}

int agent_run(const char *path, bool may_ask_for_root)
{
	struct termios mode;

	if (!tcgetattr(STDIN_FILENO, &mode)) {
		cfmakeraw(&mode);
		tcsetattr(STDIN_FILENO, TCSANOW, &mode);
	}
	if (geteuid() && may_ask_for_root)
		become_root(path);
	leave_session();
	remove_at_end(path);
	catch_signals();
	agent.path = path;
	agent.folder = xstrndup(path, lbasename(path) - 1 - path);
	for (int i = 0; i < NR_INPUTS; i++)
		agent.inputs[i] = (struct pollfd){ -1, POLLIN, 0 };
	alarm(LONGEST_SILENCE);
	tell_and_free(MESSAGE_HELLO, format_text("%u", geteuid()));
	serve();
	if (agent.has_module && syscall(SYS_delete_module, MODULE_NAME, O_NONBLOCK))
		tell_user(format_text("the module stays loaded: %m"));
	unlink(path);
	store_close(&agent.store);
	tell_host(MESSAGE_BYE, NULL, 0);
	return 0;
}
