// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded, this lets Android's runtimes start without the rest of Android. Its log goes to
 * standard error, and files stand in for ashmem where the kernel has none.
 */
#include "stand_ins.h"

#define ASHMEM "/dev/ashmem"
#define O_RDWR 02
#define O_CREAT 0100
#define ASHMEM_SET_NAME 0x41007701
#define ASHMEM_SET_SIZE 0x40047703
#define LOG_WARNING 5

int ashmem_create_region(const char *name, size_t size)
{
	char path[256];
	int fd = open(ASHMEM, O_RDWR);

	if (fd >= 0) {
		snprintf(path, sizeof(path), "%s", name);
		ioctl(fd, ASHMEM_SET_NAME, path);
		ioctl(fd, ASHMEM_SET_SIZE, size);
		return fd;
	}
	mkdir(ASHMEM, 0700);
	snprintf(path, sizeof(path), ASHMEM "/%s-%d", name, getpid());
	for (char *at = path + sizeof(ASHMEM); *at; at++)
		*at = *at == '/' ? '@' : *at;
	fd = open(path, O_RDWR | O_CREAT, 0600);
	unlink(path);
	if (fd >= 0 && ftruncate(fd, size)) {
		close(fd);
		return -1;
	}
	return fd;
}

int __android_log_print(int priority, const char *tag, const char *format, ...)
{
	char text[1024];
	va_list arguments;
	int length = snprintf(text, sizeof(text), "%.64s: ", tag);

	va_start(arguments, format);
	length += vsnprintf(text + length, sizeof(text) - length, format, arguments);
	va_end(arguments);
	length = length < (int)sizeof(text) ? length : (int)sizeof(text) - 1;
	text[length] = '\n';
	return priority < LOG_WARNING ? 0 : write(2, text, length + 1);
}

/* ICU's data is too large to be in most copies of a device, and the test program needs none. */
static void succeed(void)
{
}

static void give_no_version(unsigned char version[4])
{
	for (int i = 0; i < 4; i++)
		version[i] = 0;
}

#define SAME_AS(target) __attribute__((alias(#target)))

typeof(succeed) udata_setCommonData_51 SAME_AS(succeed);
typeof(succeed) u_init_51 SAME_AS(succeed);
typeof(give_no_version) ulocdata_getCLDRVersion_51 SAME_AS(give_no_version);
typeof(succeed) udata_setCommonData_53 SAME_AS(succeed);
typeof(succeed) u_init_53 SAME_AS(succeed);
typeof(give_no_version) ulocdata_getCLDRVersion_53 SAME_AS(give_no_version);
