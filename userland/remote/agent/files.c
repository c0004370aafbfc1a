// SPDX-License-Identifier: GPL-2.0
/* The recordings on the device, and the files that the host asks for. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/files/zip.h"
#include "remote/agent/agent.h"

#define STORE_PREFIX "armstack-recording-"
/* The lock file is empty, unless its agent was asked to outlive the link. */
#define LOCK_NAME "/lock"
#define LOOKS_PER_SECOND 10

static void refuse_file(const char *why)
{
	tell_host(MESSAGE_NO_FILE, why, strlen(why));
}

static void send_number(enum message_type type, uint64_t number)
{
	char text[24];

	tell_host(type, text, snprintf(text, sizeof(text), "%llu", (unsigned long long)number));
}

static void send_range(int fd, uint64_t offset, uint64_t size)
{
	unsigned char bytes[MESSAGE_SIZE];
	uint32_t crc = 0;

	send_number(MESSAGE_SIZE_OF_FILE, size);
	for (ssize_t got; size; offset += got, size -= got) {
		got = pread(fd, bytes, min_u64(size, sizeof(bytes)), offset);
		if (got <= 0) {
			refuse_file(got ? strerror(errno) : "it changed while it was being read");
			return;
		}
		if (!tell_host(MESSAGE_BYTES, bytes, got))
			return;
		crc = crc32(crc, bytes, got);
	}
	send_number(MESSAGE_CHECKSUM, crc);
}

static void send_member(int fd, size_t size, const char *name)
{
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	struct zip_member member;

	if (bytes != MAP_FAILED && zip_member_named(bytes, size, name, &member))
		send_range(fd, member.offset, member.size);
	else
		refuse_file("its archive does not hold it");
	munmap(bytes, size);
}

void send_file(const char *path)
{
	const char *separator = strstr(path, ZIP_SEPARATOR);
	char *file = xstrndup(path, separator ? (size_t)(separator - path) : strlen(path));
	struct stat status;
	int fd = -1;

	/* To open a device can have effects. */
	errno = EINVAL;
	if (!stat(file, &status) && S_ISREG(status.st_mode))
		fd = open(file, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		refuse_file(strerror(errno));
	else if (separator)
		send_member(fd, status.st_size, separator + strlen(ZIP_SEPARATOR));
	else
		send_range(fd, 0, status.st_size);
	close(fd);
	free(file);
}

static int open_lock(const char *folder, int flags)
{
	char *path = concat(folder, LOCK_NAME, NULL);
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, 0600);

	free(path);
	return fd;
}

static bool try_lock(int fd)
{
	return !fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK });
}

/* Returns how many were left, and the oldest on the heap. Another user's folder is not trusted. */
static size_t find_left(const char *parent, char **oldest)
{
	DIR *folder = opendir(parent);
	time_t oldest_time = 0;
	size_t count = 0;

	*oldest = NULL;
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		char *path = concat(parent, "/", entry->d_name, NULL);
		struct stat status;

		if (starts_with(entry->d_name, STORE_PREFIX) && !lstat(path, &status) &&
		    S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
		    (!count++ || status.st_mtime < oldest_time)) {
			free(*oldest);
			*oldest = xstrdup(path);
			oldest_time = status.st_mtime;
		}
		free(path);
	}
	if (folder)
		closedir(folder);
	return count;
}

bool store_create(struct store *store, const char *parent)
{
	char *path = concat(parent, "/" STORE_PREFIX "XXXXXX", NULL), *left;

	if (find_left(parent, &left))
		tell_user(format_text(
			"another recording is on the device, in %s: --fetch brings it", left));
	free(left);
	store->lock = mkdtemp(path) ? open_lock(path, O_CREAT) : -1;
	if (store->lock >= 0 && try_lock(store->lock)) {
		store->path = path;
		return true;
	}
	tell_user(format_text(
		"cannot write in %s on the device: %m. Name another folder with --device-dir",
		parent));
	rmdir(path);
	free(path);
	return false;
}

void store_mark_detached(const struct store *store)
{
	if (ftruncate(store->lock, 1))
		tell_user(format_text("cannot mark %s, so --fetch will not stop this recorder: %m",
				      store->path));
}

/* An agent whose link has dropped may take as long as LONGEST_SILENCE to notice. */
static bool wait_for_lock(int fd)
{
	struct flock holder = { .l_type = F_WRLCK };

	if (lseek(fd, 0, SEEK_END) > 0 && !fcntl(fd, F_GETLK, &holder) && holder.l_type != F_UNLCK)
		kill(holder.l_pid, SIGTERM);
	for (int i = 0; i < 2 * LONGEST_SILENCE * LOOKS_PER_SECOND; i++) {
		if (try_lock(fd))
			return true;
		if (!tell_host(MESSAGE_ALIVE, NULL, 0))
			break;
		usleep(1000000 / LOOKS_PER_SECOND);
	}
	return false;
}

bool store_adopt(struct store *store, const char *parent)
{
	char *path;
	size_t count = find_left(parent, &path);

	if (!count) {
		tell_user(format_text(
			"no recording was left in %s on the device. If it was made with --device-dir, give that again",
			parent));
		return false;
	}
	store->lock = open_lock(path, O_CREAT);
	if (!wait_for_lock(store->lock)) {
		tell_user(format_text(
			"the recording in %s is still being made: end that armstack first", path));
		return false;
	}
	if (count > 1)
		tell_user(format_text(
			"this is the oldest of %zu recordings on the device: --fetch again for the next",
			count));
	store->path = path;
	return true;
}

/* Of a numbered file; else 0. A file that is being written has six digits, and maybe no letter. */
static unsigned int number_of(const char *name)
{
	const char *digits = name + strlen(RECORDING_NAME ".");

	return starts_with(name, RECORDING_NAME ".") && strlen(digits) < 6 ?
		       strtoul(digits, NULL, 10) :
		       0;
}

static void offer(char *path)
{
	if (!access(path, F_OK))
		tell_host(MESSAGE_OFFER, path, strlen(path));
	free(path);
}

void store_offer(struct store *store, bool at_end)
{
	DIR *folder = store->path ? opendir(store->path) : NULL;
	unsigned int last = 0;

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		last = max_u64(last, number_of(entry->d_name));
	closedir(folder);
	while (store->nr_offered < last)
		offer(format_text("%s/" RECORDING_NAME ".%u", store->path, ++store->nr_offered));
	if (at_end)
		offer(concat(store->path, "/" RECORDING_NAME, NULL));
}

void store_close(struct store *store)
{
	DIR *folder = store->path ? opendir(store->path) : NULL;
	bool has_recording = false;

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (number_of(entry->d_name) || !strcmp(entry->d_name, RECORDING_NAME))
			has_recording = true;
		else
			unlinkat(dirfd(folder), entry->d_name, 0);
	}
	closedir(folder);
	if (!has_recording)
		rmdir(store->path);
}
