// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "capture/advice.h"
#include "capture/module/device.h"
#include "capture/undo.h"
#include "lib/heap/names.h"
#include "lib/procfs/procfs.h"

#define DEVICE "/dev/armstack"
#define MISC_MAJOR 10

/* Returns -1 if the kernel has no such device. Each line is a number and a name. */
static int minor_number(void)
{
	char *list = read_text("/proc/misc"), *line = list ? strstr(list, " armstack\n") : NULL;
	int minor = -1;

	if (line) {
		*line = '\0';
		minor = strtol(strrchr(list, '\n') ?: list, NULL, 10);
	}
	free(list);
	return minor;
}

/*
 * Old boxes have nothing that makes the node, and Android takes a moment to. One that is left from
 * an earlier insmod may now be another driver's. Returns NULL, and sets errno, if there is none.
 */
static const char *node_of(dev_t device)
{
	static const char *own;
	struct stat node;

	if (!stat(DEVICE, &node) && node.st_rdev == device)
		return DEVICE;
	if (!own) {
		own = name_printf(DEVICE ".%d", getpid());
		remove_at_end(own);
	}
	unlink(own);
	return mknod(own, S_IFCHR | 0600, device) ? NULL : own;
}

static const char *fix_for(int error)
{
	if (error == EXDEV)
		return "run armstack outside the container, where process ids are the kernel's own";
	if ((error == EACCES || error == EPERM) && geteuid())
		return "run as root: " DEVICE " is for root alone";
	if (error == EACCES || error == EPERM)
		return DEVICE
			" is denied to root: it needs CAP_SYS_ADMIN, and SELinux must allow it";
	return name_printf("cannot open or make " DEVICE ": %s", strerror(error));
}

static const char *fix_for_absence(void)
{
	if (module_is_loaded())
		return "the loaded armstack.ko has only tracepoints: rmmod it, and insmod the one that was built with this armstack";
	return kernel_takes_module() ?
		       "insmod armstack.ko" :
		       "armstack.ko needs a kernel with CONFIG_MODULES and CONFIG_KALLSYMS";
}

static const char *greet(int fd)
{
	struct armstack_hello hello = { ARMSTACK_ABI_VERSION, 0 };

	if (ioctl(fd, ARMSTACK_HELLO, &hello) && errno != EPROTO)
		return name_printf(DEVICE " is not armstack.ko's: %s", strerror(errno));
	if (hello.module_version == ARMSTACK_ABI_VERSION)
		return NULL;
	return name_printf(
		"armstack.ko has interface version %u and this armstack has version %u: rmmod it, and insmod the one that was built with this armstack",
		hello.module_version, ARMSTACK_ABI_VERSION);
}

const char *device_open(int *fd)
{
	int minor = minor_number();
	const char *node, *fix;

	if (minor < 0)
		return fix_for_absence();
	node = node_of(makedev(MISC_MAJOR, minor));
	*fd = node ? open(node, O_RDWR | O_CLOEXEC) : -1;
	if (*fd < 0)
		return fix_for(errno);
	fix = greet(*fd);
	if (fix)
		close(*fd);
	return fix;
}

const char *device_obstacle(enum armstack_type event)
{
	struct armstack_explain explain = { event, "" };
	int fd;
	const char *fix = device_open(&fd);

	if (fix)
		return fix;
	if (ioctl(fd, ARMSTACK_EXPLAIN, &explain))
		fix = strerror(errno);
	else if (explain.obstacle[0])
		fix = name_printf("armstack.ko %.*s", (int)sizeof(explain.obstacle),
				  explain.obstacle);
	close(fd);
	return fix;
}
