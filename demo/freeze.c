// SPDX-License-Identifier: GPL-2.0
/*
 * A small application with two faults to find: its UI thread stalls on a lock that another
 * thread holds while writing to disk, and its workers, forked from a preloaded parent, write to
 * data that they were meant to share.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define NR_ENTRIES 4096
#define NR_FRAMES 60

/* Small functions stay apart, so that the stacks tell the story. */
#define STEP __attribute__((noinline))

struct entry {
	int references;
	char text[252];
};

static pthread_mutex_t settings_lock = PTHREAD_MUTEX_INITIALIZER;
static char settings[256 << 10] = "theme=dark";
static struct entry *dictionary;
static int requests[2];

/* The file stays open, as the perf source cannot name one that was closed before it could look. */
STEP static void write_settings_file(void)
{
	static int fd = -1;

	if (fd < 0)
		fd = open("/disk/settings", O_WRONLY | O_CREAT, 0644);
	if (fd < 0 || lseek(fd, 0, SEEK_SET) || write(fd, settings, sizeof(settings)) < 0 ||
	    fsync(fd))
		err(1, "/disk/settings");
}

STEP static void *save_settings(void *unused)
{
	char request;

	prctl(PR_SET_NAME, "saver");
	while (read(requests[0], &request, 1) == 1) {
		pthread_mutex_lock(&settings_lock);
		write_settings_file();
		pthread_mutex_unlock(&settings_lock);
	}
	return unused;
}

STEP static char current_theme(void)
{
	char theme;

	pthread_mutex_lock(&settings_lock);
	theme = settings[6];
	pthread_mutex_unlock(&settings_lock);
	return theme;
}

STEP static void draw_frame(void)
{
	static volatile char pixels[200000];
	char theme = current_theme();

	for (size_t i = 0; i < sizeof(pixels); i++)
		pixels[i] = theme;
}

STEP static void *run_ui(void *unused)
{
	prctl(PR_SET_NAME, "ui");
	for (int frame = 0; frame < NR_FRAMES; frame++) {
		draw_frame();
		if (frame % 30 == 10 && write(requests[1], "", 1) != 1)
			err(1, "pipe");
		usleep(16000);
	}
	close(requests[1]);
	return unused;
}

STEP static void take_references(void)
{
	for (int i = 0; i < NR_ENTRIES; i++)
		dictionary[i].references++;
}

STEP static void override_settings(void)
{
	memset(settings, '#', 64 << 10);
	settings[0] = '\0';
}

STEP static void run_worker(void)
{
	prctl(PR_SET_NAME, "worker");
	take_references();
	override_settings();
	_exit(0);
}

int main(void)
{
	pthread_t ui, saver;

	dictionary = calloc(NR_ENTRIES, sizeof(*dictionary));
	if (!dictionary || pipe(requests))
		err(1, "start");
	for (int i = 0; i < NR_ENTRIES; i++)
		strcpy(dictionary[i].text, "preloaded");
	for (int i = 0; i < 2; i++) {
		if (!fork())
			run_worker();
		wait(NULL);
	}

	pthread_create(&saver, NULL, save_settings, NULL);
	pthread_create(&ui, NULL, run_ui, NULL);
	pthread_join(ui, NULL);
	pthread_join(saver, NULL);
	return 0;
}
