// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/time.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/heap/names.h"
#include "remote/remote.h"
#include "remote/survey.h"

#define CLEAR_LINE "\r\033[K"
#define MAX_NOISE 1000
#define PROGRESS_STEP (256 << 10)

static struct {
	const struct remote_options *options;
	enum message_type job;
	struct link_session session;
	struct inbox inbox;
	char noise[MAX_NOISE];
	char **offers;
	size_t nr_offers, nr_taken;
	bool is_root, has_ended, has_interrupted;
	int status;
} remote;

static volatile sig_atomic_t interrupts, wants_save;

/* The beat comes from a timer, so that it goes on while the host is busy with a recording. */
static void on_signal(int number)
{
	int saved = errno;

	if (number == SIGALRM)
		message_send(remote.session.input, MESSAGE_BEAT, NULL, 0);
	else if (number == SIGUSR2)
		wants_save = true;
	else
		interrupts++;
	errno = saved;
}

static void catch_signal(int number)
{
	sigaction(number, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESTART },
		  NULL);
}

static void set_beat(time_t seconds)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ { seconds, 0 }, { seconds, 0 } }, NULL);
}

static void clear_line(void)
{
	if (isatty(STDERR_FILENO))
		fputs(CLEAR_LINE, stderr);
}

/* Returns what the link and the device's shell have said, which is a name. */
static const char *end_session(void)
{
	char *messages;

	set_beat(0);
	messages = link_end(&remote.session);
	return name_from_heap(reconcat(messages, remote.noise, messages, NULL));
}

static _Noreturn void give_up(const char *why)
{
	const char *said = end_session();

	clear_line();
	if (*said)
		warnx("%s", said);
	if (remote.job == MESSAGE_CHECK)
		errx(1, "%s: connect the device again, and repeat the command", why);
	errx(1,
	     "%s. The recorder stops by itself, and what it has recorded stays on the device. Repeat the command with --fetch to get that",
	     why);
}

static void tell(enum message_type type, const char *text)
{
	message_send_text(remote.session.input, type, text);
}

static void pass_on_signals(void)
{
	if (interrupts > 1)
		give_up("interrupted again");
	if (interrupts && !remote.has_interrupted)
		tell(MESSAGE_INTERRUPT, "");
	remote.has_interrupted = interrupts;
	if (wants_save)
		tell(MESSAGE_SAVE, "");
	wants_save = false;
}

/* False if the link has closed, or has been silent for too long. */
static bool read_message(struct message *message, bool is_greeted)
{
	uint64_t deadline = clock_time(CLOCK_MONOTONIC) + LONGEST_SILENCE * NSEC_PER_SEC;

	while (!inbox_take(&remote.inbox, message)) {
		if (is_greeted)
			pass_on_signals();
		if (poll(&(struct pollfd){ remote.inbox.fd, POLLIN, 0 }, 1, 1000) > 0 ?
			    !inbox_fill(&remote.inbox) :
			    clock_time(CLOCK_MONOTONIC) > deadline)
			return false;
	}
	return true;
}

/* Deals with those that can come at any time. */
static void note_message(const struct message *message)
{
	size_t used = strlen(remote.noise);

	if (message->type == MESSAGE_NOISE && message->size) {
		snprintf(remote.noise + used, MAX_NOISE - used, "%s%s", used ? " " : "",
			 message->text);
	} else if (message->type == MESSAGE_STDOUT || message->type == MESSAGE_STDERR) {
		FILE *out = message->type == MESSAGE_STDOUT ? stdout : stderr;

		fwrite(message->text, 1, message->size, out);
		fflush(out);
	} else if (message->type == MESSAGE_OFFER) {
		*APPEND(remote.offers, remote.nr_offers) = xstrdup(message->text);
	} else if (message->type == MESSAGE_ENDED) {
		remote.has_ended = true;
		remote.status = strtol(message->text, NULL, 10);
	}
}

static struct message next_message(void)
{
	struct message message;

	if (!read_message(&message, true))
		give_up("the link to the device has dropped");
	note_message(&message);
	return message;
}

/* Returns NULL, or what was said in place of a greeting. */
static const char *start_agent(const char *path)
{
	char *command = format_text("chmod 755 '%s' && '%s' agent '%s'", path, path, path);
	struct message message;

	*remote.noise = '\0';
	remote.session = link_start(command);
	remote.inbox = (struct inbox){ .fd = remote.session.output };
	free(command);
	while (read_message(&message, false)) {
		note_message(&message);
		if (message.type == MESSAGE_HELLO) {
			remote.is_root = !strcmp(message.text, "0");
			*remote.noise = '\0';
			return NULL;
		}
	}
	return end_session();
}

static const char *explain(const char *folder, const char *said, bool was_sent)
{
	if (strstr(said, "No space left"))
		return name_printf("%s on the device is full", folder);
	if (was_sent && strstr(said, "ermission denied"))
		return name_printf(
			"%s on the device lets no program run, as when it is mounted noexec",
			folder);
	return name_printf("cannot %s the helper in %s on the device (%s)",
			   was_sent ? "run" : "put", folder, said);
}

/* Returns NULL once the agent runs there. Otherwise nothing is left in the folder. */
static const char *deploy(const char *helper, const char *folder)
{
	const char *module = remote.options->module, *said;
	char *path, *module_path;
	uint32_t number = 0;
	bool was_sent;

	if (getrandom(&number, sizeof(number), 0) < 0)
		err(1, "getrandom");
	path = format_text("%s/armstack-%06x", folder, number & 0xffffff);
	module_path = concat(path, ".ko", NULL);
	said = link_send(helper, path) ?: module ? link_send(module, module_path) : NULL;
	was_sent = !said;
	said = said ? name_of(said) : interrupts ? "" : start_agent(path);
	if (said)
		free(link_run(format_text("rm '%s'; rm '%s'", path, module_path)));
	else if (module)
		tell(MESSAGE_LOAD, module_path);
	if (said && interrupts)
		exit(128 + SIGINT);
	return said ? explain(folder, said, was_sent) : NULL;
}

static void send_words(char *const *words)
{
	for (; *words; words++) {
		size_t size = strlen(*words) + 1;

		for (size_t at = 0; at < size; at += MESSAGE_SIZE)
			message_send(remote.session.input, MESSAGE_ARGUMENTS, *words + at,
				     min_u64(size - at, MESSAGE_SIZE));
	}
}

void remote_start(const struct remote_options *options, enum message_type job, char *const *words,
		  bool saves)
{
	const char *failures = NULL, *failure = NULL;
	struct survey survey;

	if (options->module && access(options->module, R_OK))
		err(1, "--module %s", options->module);
	remote.options = options;
	remote.job = job;
	signal(SIGPIPE, SIG_IGN);
	catch_signal(SIGINT);
	catch_signal(SIGTERM);
	if (saves)
		catch_signal(SIGUSR2);
	survey = survey_device(options);
	for (size_t i = 0; survey.folders[i] && (!i || failure); i++) {
		failure = deploy(survey.helper, survey.folders[i]);
		failures = failures && failure ? name_printf("%s; %s", failures, failure) : failure;
	}
	if (failure)
		errx(1, "%s. Name a folder that has room and lets programs run with --device-dir",
		     failures);
	catch_signal(SIGALRM);
	set_beat(BEAT_INTERVAL);
	send_words(words);
	tell(job, "");
}

const char *remote_next_offer(void)
{
	while (remote.nr_taken == remote.nr_offers && !remote.has_ended)
		next_message();
	return remote.nr_taken < remote.nr_offers ? remote.offers[remote.nr_taken++] : NULL;
}

static void show_progress(const char *path, uint64_t before, uint64_t done, uint64_t size)
{
	if (before / PROGRESS_STEP != done / PROGRESS_STEP && isatty(STDERR_FILENO))
		fprintf(stderr, CLEAR_LINE "fetching %s: %" PRIu64 " of %" PRIu64 " KiB ",
			name_of(lbasename(path)), done >> 10, size >> 10);
}

const char *remote_get(const char *path, int fd)
{
	uint64_t size = 0, done = 0;
	const char *failure = NULL;
	struct message message;
	uint32_t crc = 0;

	tell(MESSAGE_GET, path);
	do {
		message = next_message();
		if (message.type == MESSAGE_SIZE_OF_FILE)
			size = strtoull(message.text, NULL, 10);
		if (message.type != MESSAGE_BYTES)
			continue;
		errno = ENOSPC; /* which a short write does not set */
		if (!failure && write(fd, message.text, message.size) != (ssize_t)message.size)
			failure = strerror(errno);
		crc = crc32(crc, (const unsigned char *)message.text, message.size);
		show_progress(path, done, done + message.size, size);
		done += message.size;
	} while (message.type != MESSAGE_CHECKSUM && message.type != MESSAGE_NO_FILE);
	clear_line();
	if (message.type == MESSAGE_NO_FILE)
		return name_of(message.text);
	if (done != size || crc != strtoul(message.text, NULL, 10))
		return "the link has damaged it";
	return failure;
}

void remote_remove(const char *path)
{
	tell(MESSAGE_REMOVE, path);
}

int remote_finish(void)
{
	struct message message;

	tell(MESSAGE_QUIT, "");
	while (read_message(&message, false) && message.type != MESSAGE_BYE)
		note_message(&message);
	end_session();
	if (remote.status && !remote.is_root && !remote.nr_offers)
		warnx("the device's shell is not root, and neither su nor sudo gave root: %s",
		      remote.options->by_adb ?
			      "run 'adb root', or allow the shell in the device's superuser app" :
			      "log in as root");
	return remote.status;
}
