// SPDX-License-Identifier: GPL-2.0
/*
 * blocking: makes each blocking system call in a process of its own, under in_call(). The process
 * has the call's name. The program prints a line for each: the name, and "blocked" if it was still
 * in the call when it was killed, "absent" if the kernel does not have the call, or "returned".
 *
 * blocking system: waits for 40 children through system().
 * blocking disk: writes a file in /disk, in three ways that wait for it.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <linux/sched.h>
#include <mqueue.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "program.h"

#define ABSENT 77
#define SIGSET_SIZE 8

#define P(pointer) ((long)(pointer))

static char bytes[1 << 16];
static struct iovec vector = { bytes, 4096 };
static struct mmsghdr message = { .msg_hdr = { .msg_iov = &vector, .msg_iovlen = 1 } };
static const int32_t minute[2] = { 60, 0 };
static const int64_t minute64[2] = { 60, 0 };
static const sigset_t no_signals;
static uint32_t word;
static char locked_path[32], fifo_path[32];
static int empty_queue, full_queue, semaphore;

struct arguments {
	long r[6];
};

static struct call {
	const char *name;
	pid_t pid;
} calls[128];
static size_t nr_calls;

static long must(long result)
{
	if (result < 0 && errno == ENOSYS)
		_exit(ABSENT);
	MUST(result >= 0);
	return result;
}

/* Writes to it until it is full. */
static int filled(int fd)
{
	MUST(!fcntl(fd, F_SETFL, O_NONBLOCK));
	while (write(fd, bytes, 4096) > 0)
		;
	MUST(!fcntl(fd, F_SETFL, 0));
	return fd;
}

static int pipe_end(int end)
{
	int ends[2];

	MUST(!pipe(ends));
	return ends[end];
}

static int socket_end(int type)
{
	int ends[2];

	must(socketpair(AF_UNIX, type, 0, ends));
	return ends[0];
}

static struct sockaddr_un address = { AF_UNIX, "" };

static int listener(void)
{
	int fd = must(socket(AF_UNIX, SOCK_STREAM, 0));

	sprintf(address.sun_path + 1, "blocking-%d", getpid());
	MUST(!bind(fd, (void *)&address, sizeof(address)) && !listen(fd, 0));
	return fd;
}

/* A socket whose listener has no room for it. */
static int late_client(void)
{
	listener();
	while (!connect(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0), (void *)&address,
			sizeof(address)))
		;
	return socket(AF_UNIX, SOCK_STREAM, 0);
}

static int posix_queue(bool full)
{
	char name[32];
	int fd;

	sprintf(name, "/blocking-%d", getpid());
	fd = must(mq_open(name, O_RDWR | O_CREAT, 0600,
			  &(struct mq_attr){ .mq_maxmsg = 1, .mq_msgsize = 8 }));
	MUST(!mq_unlink(name) && !(full && mq_send(fd, bytes, 8, 0)));
	return fd;
}

static int terminal(void)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY);

	if (master < 0)
		_exit(ABSENT);
	return master;
}

static long aio_context(void)
{
	aio_context_t context = 0;

	must(syscall(SYS_io_setup, 1, &context));
	return context;
}

/* A child that lives as long as this process does. */
static pid_t child(void)
{
	pid_t pid = must(fork());

	if (!pid) {
		prctl(PR_SET_NAME, "offspring");
		nap(60000);
		_exit(0);
	}
	return pid;
}

/* Stops this process while it is in its call, and with resume lets it go on at once. */
static int interrupted(bool resume)
{
	if (!must(fork())) {
		prctl(PR_SET_NAME, "offspring");
		nap(20);
		kill(getppid(), SIGSTOP);
		nap(5);
		kill(getppid(), resume ? SIGCONT : 0);
		nap(60000);
		_exit(0);
	}
	return 0;
}

static FRAME void in_call(long number, const struct arguments *arguments)
{
	const long *with = arguments->r;

	/* A child that is made here has no CLONE_VM, so it can share no stack with its parent. */
	if (!must(syscall(number, with[0], with[1], with[2], with[3], with[4], with[5]))) {
		prctl(PR_SET_NAME, "offspring");
		if (number == SYS_clone || number == SYS_clone3)
			nap(60000);
	}
	_exit(0);
}

/* True in the new process. */
static bool begin(const char *name)
{
	pid_t pid = must(fork());

	calls[nr_calls++] = (struct call){ name, pid };
	if (!pid) {
		setpgid(0, 0);
		prctl(PR_SET_NAME, name);
	}
	return !pid;
}

/* Only the new process evaluates the arguments. */
#define NAMED(name, call, ...) \
	(begin(name) ? in_call(SYS_##call, &(struct arguments){ { __VA_ARGS__ } }) : (void)0)
#define CALL(call, ...) NAMED(#call, call, __VA_ARGS__)

static void wait_for_locks(void)
{
	static const struct flock64 whole = { .l_type = F_WRLCK };
	static const struct sembuf down = { .sem_op = -1 };
	static uint32_t owner;
	struct futex_waitv waiter = { .uaddr = (uintptr_t)&word, .flags = FUTEX_32 };
	int fd = must(open(locked_path, O_RDWR | O_CREAT, 0600));

	MUST(!flock(fd, LOCK_EX) && !lockf(fd, F_LOCK, 0));
	owner = getpid();
	CALL(futex, P(&word), FUTEX_WAIT);
	CALL(futex_time64, P(&word), FUTEX_WAIT, 0, P(minute64));
	NAMED("futex_pi", futex, P(&owner), FUTEX_LOCK_PI_PRIVATE);
	NAMED("futex_restart", futex, P(&word), FUTEX_WAIT, interrupted(true), P(minute));
	CALL(futex_waitv, P(&waiter), 1);
	CALL(flock, open(locked_path, O_RDWR), LOCK_EX);
	CALL(fcntl64, fd, 14 /* F_SETLKW64 */, P(&whole));
	CALL(semop, must(semaphore), P(&down), 1);
	CALL(semtimedop, must(semaphore), P(&down), 1, P(minute));
}

static void sleep_and_poll(void)
{
	static const uint64_t user_signal = 1 << (SIGUSR1 - 1);

	CALL(nanosleep, P(minute));
	CALL(clock_nanosleep, CLOCK_MONOTONIC, 0, P(minute));
	NAMED("nanosleep64", clock_nanosleep_time64, CLOCK_MONOTONIC, 0, P(minute64));
	NAMED("sleep_restart", nanosleep, P(minute), interrupted(true));
	CALL(pause, 0);
	CALL(sigsuspend, 0);
	CALL(rt_sigsuspend, P(&no_signals), SIGSET_SIZE);
	CALL(rt_sigtimedwait, P(&user_signal), 0, 0, SIGSET_SIZE);
	NAMED("timerfd", read, must(timerfd_create(CLOCK_MONOTONIC, 0)), P(bytes), 8);
	NAMED("signalfd", read, must(signalfd(-1, &no_signals, 0)), P(bytes), 128);

	NAMED("select", _newselect, 0);
	CALL(pselect6, 0);
	CALL(pselect6_time64, 0);
	CALL(poll, 0, 0, -1);
	NAMED("poll_restart", poll, 0, interrupted(true), 60000);
	CALL(ppoll, 0);
	CALL(ppoll_time64, 0);
	CALL(epoll_wait, epoll_create(1), P(bytes), 1, -1);
	CALL(epoll_pwait, epoll_create(1), P(bytes), 1, -1);
	CALL(epoll_pwait2, epoll_create(1), P(bytes), 1);
	CALL(io_uring_enter, must(syscall(SYS_io_uring_setup, 1, bytes)), 0, 1,
	     IORING_ENTER_GETEVENTS);
	CALL(io_getevents, aio_context(), 1, 1, P(bytes));
}

static void wait_for_pipes(void)
{
	static const uint64_t most = UINT64_MAX - 1;

	NAMED("pipe_read", read, pipe_end(0), P(bytes), 1);
	NAMED("pipe_write", write, filled(pipe_end(1)), P(bytes), 4096);
	CALL(readv, pipe_end(0), P(&vector), 1);
	CALL(writev, filled(pipe_end(1)), P(&vector), 1);
	CALL(preadv2, pipe_end(0), P(&vector), 1, -1, -1);
	CALL(splice, pipe_end(0), 0, pipe_end(1), 0, 1);
	CALL(tee, pipe_end(0), pipe_end(1), 1);
	CALL(vmsplice, filled(pipe_end(1)), P(&vector), 1);
	NAMED("fifo_open", open, P(fifo_path), O_RDONLY);
	NAMED("eventfd_read", read, must(eventfd(0, 0)), P(bytes), 8);
	NAMED("eventfd_write", write, must(eventfd(1, 0)), P(&most), 8);
}

static void wait_for_messages(void)
{
	static const long text[2] = { 1 };

	NAMED("socket_read", read, socket_end(SOCK_STREAM), P(bytes), 1);
	NAMED("socket_write", write, filled(socket_end(SOCK_STREAM)), P(bytes), 4096);
	CALL(recv, socket_end(SOCK_STREAM), P(bytes), 1);
	CALL(recvfrom, socket_end(SOCK_DGRAM), P(bytes), 1);
	CALL(recvmsg, socket_end(SOCK_SEQPACKET), P(&message));
	CALL(recvmmsg, socket_end(SOCK_DGRAM), P(&message), 1);
	CALL(send, filled(socket_end(SOCK_STREAM)), P(bytes), 4096);
	CALL(sendto, filled(socket_end(SOCK_DGRAM)), P(bytes), 4096);
	CALL(sendmsg, filled(socket_end(SOCK_SEQPACKET)), P(&message));
	CALL(sendmmsg, filled(socket_end(SOCK_DGRAM)), P(&message), 1);
	CALL(sendfile64, filled(socket_end(SOCK_DGRAM)), open("/proc/self/exe", O_RDONLY), 0, 4096);
	CALL(accept, listener());
	CALL(accept4, listener());
	CALL(connect, late_client(), P(&address), sizeof(address));
	CALL(msgrcv, must(empty_queue), P(bytes), 4);
	CALL(msgsnd, must(full_queue), P(text), 4);
	CALL(mq_timedreceive, posix_queue(false), P(bytes), 8);
	CALL(mq_timedsend, posix_queue(true), P(bytes), 8);
}

static void wait_for_others(void)
{
	struct clone_args like_vfork = { .flags = CLONE_VFORK, .exit_signal = SIGCHLD };

	CALL(wait4, child());
	CALL(waitid, P_PID, child(), P(bytes), WEXITED);
	CALL(clone, CLONE_VFORK | SIGCHLD);
	CALL(clone3, P(&like_vfork), sizeof(like_vfork));

	NAMED("terminal", read, terminal(), P(bytes), 1);
	NAMED("stopped", kill, getpid(), SIGSTOP);
	NAMED("stopped_epoll", epoll_wait, epoll_create(1), P(bytes), 1, interrupted(false) - 1);
	NAMED("stopped_sleep", nanosleep, P(minute), interrupted(false));
}

static FRAME void in_system(void)
{
	MUST(!system("true")); /* NOLINT(cert-env33-c): it is the call under test */
}

static FRAME void in_write(int fd)
{
	MUST(write(fd, bytes, sizeof(bytes)) == sizeof(bytes));
}

static FRAME void in_fsync(int fd)
{
	MUST(!fsync(fd));
}

static FRAME void in_sync(void)
{
	sync();
	NO_TAIL_CALL();
}

static void wait_for_disk(void)
{
	char path[] = "/disk/XXXXXX";
	int fd = must(mkstemp(path));

	/* Or the disk's thread may preempt this one, and be done before it has had to wait. */
	MUST(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }));
	for (int i = 0; i < 8; i++) {
		in_write(must(open(path, O_WRONLY | O_SYNC)));
		MUST(write(fd, bytes, sizeof(bytes)) == sizeof(bytes));
		if (i % 2)
			in_fsync(fd);
		else
			in_sync();
	}
	/* Without kernel names, the recorder must find the descriptors still open. */
	nap(1000);
}

/* These outlive their processes. An id is -1 if the kernel has no System V IPC. */
static void make_shared_objects(void)
{
	static const long text[2] = { 1 };

	sprintf(locked_path, "/tmp/locked-%d", getpid());
	sprintf(fifo_path, "/tmp/fifo-%d", getpid());
	MUST(!mkfifo(fifo_path, 0600));
	semaphore = semget(IPC_PRIVATE, 1, 0600);
	empty_queue = msgget(IPC_PRIVATE, 0600);
	full_queue = msgget(IPC_PRIVATE, 0600);
	while (!msgsnd(full_queue, text, 4, IPC_NOWAIT))
		;
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "system")) {
		for (int i = 0; i < 40; i++)
			in_system();
		return 0;
	}
	if (argc > 1 && !strcmp(argv[1], "disk")) {
		wait_for_disk();
		return 0;
	}
	make_shared_objects();
	wait_for_locks();
	sleep_and_poll();
	wait_for_pipes();
	wait_for_messages();
	wait_for_others();
	nap(1000);

	for (struct call *call = calls; call < calls + nr_calls; call++) {
		int status;

		kill(-call->pid, SIGKILL);
		MUST(waitpid(call->pid, &status, 0) == call->pid);
		if (WIFSIGNALED(status))
			printf("%s blocked\n", call->name);
		else
			printf("%s %s\n", call->name,
			       WEXITSTATUS(status) == ABSENT ? "absent" : "returned");
	}
	return 0;
}
