// SPDX-License-Identifier: GPL-2.0
#include "lib/heap/names.h"
#include "profile/own_code.h"

enum owner {
	OWN,
	PLATFORM, /* a library that came with the system */
	RUNTIME, /* the C library, and what stands for it in other languages */
	NOBODY
};

/* These are beginnings, apart from the calls, which a static program has in its own file. */
/* clang-format off */
static const char *const runtime_files[] = {
	"libc.so", "libc-", "libpthread", "librt", "libuClibc", "ld-", "linker",
	"libstdc++", "libc++", "libgcc", "[v",
	NULL
};
static const char *const runtime_functions[] = {
	"_", "pthread_", "sem_", "futex", "lll_", "std::", "runtime.",
	"runtime/", "syscall", "sync.", "epoll_", "fcntl", "clock_nanosleep",
	NULL
};
static const char *const calls[] = {
	"read", "write", "pread", "pwrite", "pread64", "pwrite64", "readv",
	"writev", "open", "open64", "close", "fsync", "fdatasync", "sync",
	"msync", "flock", "lockf", "ioctl", "poll", "ppoll", "select",
	"pselect", "accept", "accept4", "connect", "recv", "recvfrom", "recvmsg",
	"send", "sendto", "sendmsg", "nanosleep", "usleep", "sleep", "pause",
	"wait", "wait4", "waitpid", "waitid", "sched_yield", "memcpy", "memset",
	NULL
};
static const char *const platform_folders[] = {
	"/system/lib", "/system/framework/", "/system/vendor/", "/vendor/lib",
	"/lib/", "/usr/lib/",
	NULL
};
static const char *const platform_classes[] = {
	"java.", "javax.", "sun.", "libcore.",
	"dalvik.", "android.", "com.android.internal.",
	NULL
};
/* clang-format on */

static bool is_listed(const char *const *list, const char *name)
{
	for (size_t i = 0; list[i]; i++)
		if (list == calls ? !strcmp(name, list[i]) : starts_with(name, list[i]))
			return true;
	return false;
}

static enum owner owner_of(const struct frame *frame)
{
	if (frame->kind == FRAME_KERNEL || frame->kind == FRAME_TAG)
		return NOBODY;
	if (frame->kind == FRAME_JAVA)
		return is_listed(platform_classes, frame->function) ? PLATFORM : OWN;
	if (is_listed(runtime_files, lbasename(frame->library)) ||
	    is_listed(runtime_functions, frame->function) || is_listed(calls, frame->function))
		return RUNTIME;
	return is_listed(platform_folders, frame->library) ? PLATFORM : OWN;
}

/* Of a kernel thread: the first function that is not the scheduler's. */
static const char *kernel_function(const struct stack *stack)
{
	const char *found = NULL;

	for (; stack; stack = stack->caller) {
		if (stack->frame->kind != FRAME_KERNEL)
			continue;
		found = stack->frame->name;
		if (!strstr(found, "schedule") && !strstr(found, "wake") && !strstr(found, "ttwu"))
			break;
	}
	return found;
}

struct place_in_code place_of(const struct stack *stack)
{
	const struct frame *innermost[NOBODY + 1] = {}, *caller;
	const char *call = NULL;

	for (const struct stack *at = stack; at && !innermost[OWN]; at = at->caller) {
		enum owner owner = owner_of(at->frame);

		if (owner == RUNTIME && !innermost[PLATFORM] && !strstr(at->frame->function, "+0x"))
			call = at->frame->function;
		innermost[owner] = innermost[owner] ?: at->frame;
	}
	caller = innermost[OWN] ?: innermost[PLATFORM];
	if (caller)
		return (struct place_in_code){ caller->name, call, false };
	if (innermost[RUNTIME])
		return (struct place_in_code){ innermost[RUNTIME]->name, NULL, false };
	return (struct place_in_code){ kernel_function(stack), NULL, true };
}
