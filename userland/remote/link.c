// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/heap/names.h"
#include "lib/procfs/procfs.h"
#include "remote/link.h"

#define SENT "armstack-sent"
#define MAX_WORDS 20
#define SEND_ATTEMPTS 2

static const struct remote_options *link_options;
/* adb or ssh, with the options that every call needs. */
static const char *prefix[MAX_WORDS];
static size_t prefix_size;
static char *socket_folder;

static void add_to_prefix(const char *option, const char *value)
{
	prefix[prefix_size++] = option;
	prefix[prefix_size++] = value;
}

/*
 * Ctrl-C must not end the link, which has yet to bring the recording. Only the first call stays in
 * the foreground, where ssh can ask for a password. The others share its connection.
 */
static pid_t spawn(const char *const *words, int input, int output, int messages)
{
	static bool is_first = true;
	const char *argv[2 * MAX_WORDS] = {};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t signals;
	int error;
	pid_t pid;

	memcpy(argv, prefix, sizeof(prefix));
	for (size_t i = 0; words[i]; i++)
		argv[prefix_size + i] = words[i];
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
	posix_spawnattr_init(&attributes);
	sigemptyset(&signals);
	sigaddset(&signals, SIGPIPE);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawnattr_setflags(&attributes,
				 POSIX_SPAWN_SETSIGDEF | (is_first ? 0 : POSIX_SPAWN_SETSID));
	is_first = false;
	error = posix_spawnp(&pid, argv[0], &actions, &attributes, (char **)argv, environ);
	if (error)
		errx(1, "cannot run %s: %s. Install it, or add its folder to PATH", argv[0],
		     strerror(error));
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return pid;
}

/* A pipe would stay open in the server that adb or ssh leaves running. */
static int new_messages(void)
{
	int fd = memfd_create("messages", MFD_CLOEXEC);

	if (fd < 0)
		err(1, "memfd_create");
	return fd;
}

static char *take_messages(int fd)
{
	char *text = read_text("/proc/self/fd/%d", fd) ?: xstrdup(""), *to = text;

	close(fd);
	for (const char *from = text; *from; from++)
		if (*from != '\r')
			*to++ = *from;
	while (to > text && to[-1] == '\n')
		to--;
	*to = '\0';
	return text;
}

static int wait_for(pid_t pid)
{
	int status = -1;

	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		;
	return status;
}

static char *run(const char *const *words, const char *input_path, int *status)
{
	int input = open(input_path, O_RDONLY | O_CLOEXEC), messages = new_messages();

	if (input < 0)
		err(1, "%s", input_path);
	*status = wait_for(spawn(words, input, messages, messages));
	close(input);
	return take_messages(messages);
}

static const char *first_word_of_command(void)
{
	return link_options->by_adb ? "shell" : link_options->host;
}

char *link_run(const char *command)
{
	int status;

	return run((const char *[]){ first_word_of_command(), command, NULL }, "/dev/null",
		   &status);
}

static char *try_to_send(const char *file, const char *path)
{
	char *command = format_text("cat >'%s' && echo " SENT, path), *output;
	int status;

	if (link_options->by_adb)
		output = run((const char *[]){ "push", file, path, NULL }, "/dev/null", &status);
	else
		output = run((const char *[]){ link_options->host, command, NULL }, file, &status);
	free(command);
	if (link_options->by_adb ? status : !strstr(output, SENT))
		return output;
	free(output);
	return NULL;
}

/* If the connection that ssh shares is lost, the call prints nothing, and the next makes a new one. */
char *link_send(const char *file, const char *path)
{
	for (int attempt = 0; attempt < SEND_ATTEMPTS; attempt++) {
		char *output = try_to_send(file, path);

		if (!output || *output)
			return output;
		free(output);
	}
	return xstrdup("the link closed without a message");
}

struct link_session link_start(const char *command)
{
	int input[2], output[2], messages = new_messages();
	pid_t pid;

	if (pipe2(input, O_CLOEXEC) || pipe2(output, O_CLOEXEC))
		err(1, "pipe");
	pid = spawn((const char *[]){ first_word_of_command(), command, NULL }, input[0], output[1],
		    messages);
	close(input[0]);
	close(output[1]);
	return (struct link_session){ pid, input[1], output[0], messages };
}

char *link_end(struct link_session *session)
{
	close(session->input);
	close(session->output);
	kill(session->pid, SIGKILL);
	wait_for(session->pid);
	return take_messages(session->messages);
}

static void check_state(const char *serial, const char *state)
{
	if (!strcmp(state, "unauthorized"))
		errx(1,
		     "%s has not allowed this computer: unlock it, and accept the prompt on its screen",
		     serial);
	if (starts_with(state, "no permissions"))
		errx(1, "adb may not open %s: add a udev rule for it, or join the group plugdev",
		     serial);
	if (strcmp(state, "device") && strcmp(state, "recovery"))
		errx(1, "%s is %s: plug it in again, or run 'adb reconnect'", serial, state);
}

/* Each line of the list is a serial number, a tab and a state. */
static void choose_adb_device(void)
{
	const char *wanted = link_options->serial ?: getenv("ANDROID_SERIAL");
	const char *serial = NULL, *state = NULL, *all = NULL;
	int status, count = 0;
	char *list = run((const char *[]){ "devices", NULL }, "/dev/null", &status);

	if (status)
		errx(1, "'adb devices' failed: %s", name_of(list));
	for (char *rest = list, *line; (line = strsep(&rest, "\n"));) {
		const char *its = name_of(strsep(&line, "\t"));

		if (!line)
			continue;
		all = all ? name_printf("%s, %s", all, its) : its;
		if (wanted && *wanted && strcmp(its, wanted))
			continue;
		count++;
		serial = its;
		state = name_of(line);
	}
	free(list);
	if (!all)
		errx(1,
		     "adb finds no device: plug one in and turn on USB debugging, or run 'adb connect ADDRESS'");
	if (!count)
		errx(1, "adb finds no device '%s': give --adb=SERIAL one of %s", name_of(wanted),
		     all);
	if (count > 1)
		errx(1, "adb finds %d devices: give --adb=SERIAL one of %s", count, all);
	check_state(serial, state);
	add_to_prefix("-s", serial);
}

static void close_ssh(void)
{
	char *socket = concat(socket_folder, "/socket", NULL);
	int status;

	if (!access(socket, F_OK))
		free(run((const char *[]){ "-O", "exit", link_options->host, NULL }, "/dev/null",
			 &status));
	unlink(socket);
	rmdir(socket_folder);
	free(socket);
}

static void prepare_ssh(void)
{
	/* The path of a socket must be short, so it is not under TMPDIR. */
	socket_folder = mkdtemp(xstrdup("/tmp/armstack-ssh-XXXXXX"));
	if (!socket_folder)
		err(1, "cannot make a folder in /tmp");
	atexit(close_ssh);
	add_to_prefix("-o", "ControlMaster=auto");
	add_to_prefix("-o", concat("ControlPath=", socket_folder, "/socket", NULL));
	add_to_prefix("-o", "ControlPersist=10");
	add_to_prefix("-o", "ServerAliveInterval=5");
	prefix[prefix_size++] = "-T";
}

void link_open(const struct remote_options *options)
{
	link_options = options;
	prefix[prefix_size++] = options->by_adb ? "adb" : "ssh";
	if (options->by_adb)
		choose_adb_device();
	else
		prepare_ssh();
}
